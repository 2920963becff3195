"""Reading memory."""

import json
import re
from collections import Counter
from typing import Annotated, Literal, get_args

from msgspec import Meta

from ..memory import fields, followed, notes, preferences, recall, records, rules, stops, team
from ..memory.bindings import ANY_GROUP
from ..memory.context import Context
from ..memory.fields import Kind, Policy
from ..memory.query import parse_query
from ..storage import tables
from ..storage.tables import Row
from .arguments import Limit, Offset, Status, paged, statuses
from .catalog import operation

UpTo20 = Annotated[int, Meta(ge=1, le=20)]
STALE_BATCH = 1_000
_AMONG = "IN (SELECT value FROM json_each(?))"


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
    if project_hint:  # The catalog has seen only to the checkout that the host named.
        team.keep_up(context)
    followed.keep_up(context)
    mandatory = rules.checked_pack(context.db, context.viewer)

    def fits(text: str) -> bool:
        text = text.removeprefix(notes.HEADING)
        return len(text) <= max_chars and (max_tokens is None or rules.tokens(text) <= max_tokens)

    standing = preferences.standing(context)
    found = notes.gather(context, task, max_items, fits, held={})
    relevant = [
        {**records.short(context, each), "body": notes.excerpt(each["body"])} for each in found.records
    ]
    used = {
        "items": len(relevant),
        "chars": sum(len(each["body"]) for each in relevant),
        "omitted": found.omitted,
    }
    listed = {each["memory_id"] for each in relevant}
    offers = context.plugins.call("memoryguard_bootstrap", context=context, task=task)
    return {
        **{name: part for offer in offers for name, part in offer.items()},
        "mandatory": [records.short(context, rule) for rule in mandatory],
        "relevant": relevant,
        "preferences": [records.short(context, each) for each in standing if each["memory_id"] not in listed],
        "budget": {
            "mandatory": rules.budget(rules.render(mandatory)),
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
    if not query.strip() or _ids_in(query):
        return list(memory_list.run(context, query=query, status=status, limit=limit)["items"])

    followed.keep_up(context)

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


@operation("memory", words="filter 列出 列表 筛选 记忆")
def memory_list(
    context: Context,
    *,
    status: Literal[Status, "all"] = "active",
    query: str = "",
    kind: Kind | None = None,
    injection_policy: Policy | None = None,
    agent: str | None = None,
    session_id: str | None = None,
    memory_ids: Annotated[list[str], Meta(max_length=1000)] | None = None,
    all_projects: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Row:
    """List memories: the newest, or those that best match a query. Only the user can list other
    projects'. agent and session_id keep to what one agent or conversation wrote."""
    followed.keep_up(context)
    if named := _ids_in(query):  # Whoever has an id wants that memory, in any state.
        memory_ids, query, status = named, "", "all" if status == "active" else status
        all_projects = True
    wanted = get_args(fields.Status) if status == "all" else statuses(status)
    evidence = "EXISTS (SELECT 1 FROM json_each(provenance) WHERE json_extract(value, '$.{}') = ?)"
    filters = {
        f"status {_AMONG}": json.dumps(wanted),
        "kind = ?": kind,
        "injection_policy = ?": injection_policy,
        evidence.format("agent_instance_id"): agent,
        evidence.format("session_id"): session_id,
        f"memory_id {_AMONG}": None if memory_ids is None else json.dumps(memory_ids),
    }
    numbers = _numbers(context, all_projects, filters)
    if query.strip():
        scores = _scores(context, query, set(wanted), all_projects and context.caller.operator)
        numbers = sorted(filter(scores.__contains__, numbers), key=scores.__getitem__, reverse=True)
    found = _loaded(context, numbers[offset : offset + limit])
    return paged([_listed(context, record) for record in found], len(numbers), offset)


@operation("memory", operator=True)
def memory_list_stale(context: Context, *, offset: Offset = 0) -> Row:
    """List the memories that name code which is gone, among this project's 1,000 newest from `offset`."""
    numbers = _numbers(context, False, {f"status {_AMONG}": json.dumps(records.LIVE)})
    found = _loaded(context, numbers[offset : offset + STALE_BATCH])
    stale = [_listed(context, each) for each in records.marked(context, found) if "possibly_stale" in each]
    return paged(found, len(numbers), offset) | {"items": stale, "checked": len(found)}


@operation("memory", listed=True, words="状态 统计 数量")
def memory_status(context: Context) -> Row:
    """Count the memories that you can see, and name your group and project."""
    numbers = json.dumps(_numbers(context, False, {}))
    rows = context.db.run(
        f"SELECT status, kind FROM memories WHERE seq {_AMONG} ORDER BY seq DESC", (numbers,)
    )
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


def _ids_in(query: str) -> list[str]:
    """The ids that a query consists of, however they were copied."""
    words = [word.strip("[](),.`'\"") for word in query.lower().split()]
    return words if all(re.fullmatch(r"m_[0-9a-f]{16}", word) for word in words) else []


def _scores(context: Context, text: str, wanted: set[str], everywhere: bool) -> dict[int, float]:
    """As in `memory_search`, only live records are found by their meaning as well as their words."""
    query = parse_query(text, beginnings=context.caller.operator)
    live, others = (
        recall.Memories(context, part, everywhere=everywhere)
        for part in (wanted.intersection(records.LIVE), wanted.difference(records.LIVE))
    )
    return others.match(query.weights).scores | live.scores(context, query)


def _loaded(context: Context, numbers: list[int]) -> list[Row]:
    return [row for seq in numbers for row in tables.select(context.db, "memories", "seq = ?", (seq,))]


def _listed(context: Context, record: Row) -> Row:
    shown = records.short(context, record)
    if until := stops.lifted_until(context, record):
        shown["lifted_until"] = until
    return {**shown, "project_ref": record["project_ref"]} if context.caller.operator else shown


def _numbers(context: Context, all_projects: bool, filters: Row) -> list[int]:
    """The row numbers of the records in view, newest first. `filters` maps conditions to a value or None."""
    conditions = {condition: value for condition, value in filters.items() if value is not None}
    operator = context.caller.operator
    if not (all_projects and operator):
        conditions[f"(project_ref IS NULL OR project_ref {_AMONG})"] = json.dumps(context.projects)
    if not operator:
        conditions[f"share_group_id {_AMONG}"] = json.dumps([context.group, ANY_GROUP])
    where, values = " AND ".join(conditions) or "1", list(conditions.values())
    rows = context.db.run(
        f"SELECT seq, audience != '[]', iif(agent_instance_id = ?, memory_id, '') FROM memories"
        f" WHERE {where} ORDER BY seq DESC",
        [team.TEAM, *values],
    )
    holdings = team.Holdings(context)

    def addressed_here(number: int) -> bool:
        return any(records.visible(context, record) for record in _loaded(context, [number]))

    # Without an audience, the group and the project settle who may read a record.
    return [
        number
        for number, narrowed, teams in rows
        if operator or not narrowed or addressed_here(number)
        if not teams or (all_projects and operator) or holdings.has(teams)
    ]
