"""Reading memory."""

import json
from collections import Counter
from typing import Annotated

from msgspec import Meta

from ..catalog import operation
from ..context import Context
from ..memory import notes, recall, records, rules
from ..memory.records import Kind, Policy
from ..storage import tables
from ..storage.tables import Row
from .arguments import Limit, Offset, Status, page, statuses

UpTo20 = Annotated[int, Meta(ge=1, le=20)]


@operation("memory", listed=True, words="上下文 启动 加载 规则")
def context_bootstrap(
    context: Context,
    *,
    task: str,
    project_hint: str | None = None,
    max_items: UpTo20 = 12,
    max_chars: Annotated[int, Meta(ge=256, le=12_000)] = 6_000,
    max_tokens: Annotated[int, Meta(ge=1)] | None = None,
) -> Row:
    """Get the mandatory rules and the memories that bear on a task. Call it if no hook gave you them."""
    context.take_hint(project_hint)
    mandatory = rules.checked_pack(context.db, context.viewer)

    def fits(text: str) -> bool:
        text = text.removeprefix(notes.HEADING)
        return len(text) <= max_chars and (max_tokens is None or rules.tokens(text) <= max_tokens)

    found = notes.gather(context, task, max_items, fits, held={})
    relevant = [
        {**records.short(context, each), "body": notes.excerpt(each["body"])} for each in found.records
    ]
    used = {
        "items": len(relevant),
        "chars": sum(len(each["body"]) for each in relevant),
        "omitted": found.omitted,
    }
    offers = context.plugins.call("memoryguard_bootstrap", context=context, task=task)
    return {
        "knowledge": [],
        "codegraph": None,
        **{name: part for offer in offers for name, part in offer.items()},
        "mandatory": [records.short(context, rule) for rule in mandatory],
        "relevant": relevant,
        "budget": {
            "mandatory": rules.budget(mandatory),
            "max_items": max_items,
            "max_chars": max_chars,
            **used,
        },
        "warnings": rules.warnings(mandatory),
    }


@operation("memory", listed=True, words="搜索 查找 检索 记忆")
def memory_search(
    context: Context, *, query: str = "", status: Status = "active", limit: UpTo20 = 5
) -> list[Row]:
    """Search shared memory by keywords; without a query, list the newest."""
    if not query.strip():
        return list(memory_list.run(context, status=status, limit=limit)["items"])

    def wanted(record: Row) -> bool:
        return record["status"] in statuses(status) and records.in_view(context, record)

    found = records.marked(context, recall.search(context, query, limit, wanted))
    return [records.short(context, record) for record in found]


@operation("memory", listed=True, words="读取 查看 记忆")
def memory_read(context: Context, *, memory_id: str) -> Row:
    """Read one memory whole, with its provenance and what it replaced."""
    (record,) = records.marked(context, [records.get(context, memory_id)])
    family = {memory_id: record}
    waiting = [record]
    while waiting and len(family) < 50:
        member = waiting.pop()
        for other_id in {*member["supersedes"], member["superseded_by"]} - {None, *family}:
            other = tables.load(context.db, "memories", other_id)
            if other and records.visible(context, other):
                family[other_id] = other
                waiting.append(other)
    chain = sorted(family.values(), key=lambda member: member["created_at"]) if len(family) > 1 else []
    return {**records.full(context, record), "chain": [records.short(context, member) for member in chain]}


@operation("memory", words="列出 列表 记忆")
def memory_list(
    context: Context,
    *,
    status: Status = "active",
    kind: Kind | None = None,
    injection_policy: Policy | None = None,
    all_projects: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Row:
    """List memories, newest first. Only the user can list other projects'."""
    rows = [
        row
        for row in _survey(context, all_projects)
        if row["status"] in statuses(status) and kind in (None, row["kind"])
        if injection_policy in (None, row["injection_policy"])
    ]
    listed = page(rows, limit, offset)
    return {
        **listed,
        "items": [records.short(context, records.get(context, r["memory_id"])) for r in listed["items"]],
    }


@operation("memory", listed=True, words="状态 统计 数量")
def memory_status(context: Context) -> Row:
    """Count the memories that you can see, and name your group and project."""
    rows = _survey(context, all_projects=False)
    live = [row for row in rows if row["status"] in records.LIVE]
    return {
        "total_records": len(rows),
        "active_count": len(live),
        "status_counts": dict(Counter(row["status"] for row in rows)),
        "kind_counts": dict(Counter(row["kind"] for row in live)),
        "scope": {
            "agent_instance_id": context.caller.agent,
            "share_group_id": context.group,
            "project_ref": context.project,
            "project": context.checkout.name if context.checkout else None,
        },
    }


def _survey(context: Context, all_projects: bool) -> list[Row]:
    """Enough of every record in view to count and filter it, without loading its text."""
    rows = context.db.run(
        """SELECT memory_id, status, kind, injection_policy,
            agent_instance_id, share_group_id, project_ref, audience
        FROM memories WHERE ? OR project_ref IS NULL OR project_ref = ? ORDER BY seq DESC""",
        (all_projects, context.project),
    )
    outlines = ({**row, "audience": json.loads(row["audience"])} for row in rows)
    return [outline for outline in outlines if records.visible(context, outline)]
