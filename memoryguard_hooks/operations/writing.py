"""Writing, updating and deleting memory."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ..catalog import operation
from ..context import Context
from ..governance.ledger import deciding
from ..governance.update import update
from ..governance.write import write
from ..memory import records
from ..memory.records import Kind, Policy, Scope
from ..storage.tables import Row
from .arguments import Note, Priority, Target, entries


@operation("memory", changes=True, listed=True, words="写入 保存 记住 添加 记忆")
def memory_write(
    context: Context,
    *,
    body: str,
    kind: Kind | None = None,
    scope: Scope | None = None,
    audience: list[Target] | None = None,
    injection_policy: Policy = "relevant",
    priority: Priority = 0,
    keywords: tuple[str, ...] = (),
    paths: tuple[str, ...] = (),
    supersedes: str | None = None,
    project_hint: str | None = None,
    write_policy: Literal["auto", "propose_only"] | None = None,
    metadata: dict[str, Any] | None = None,
) -> Row:
    """Save one lasting, self-contained fact, decision or preference for every agent.

    scope "user" is for personal preferences, in every project. injection_policy "always" makes a mandatory
    rule: only when the user asks for one. keywords: other words a search might use. paths: code it is about.
    supersedes: the id of a memory it corrects. Check related[] in the result.
    """
    context.take_hint(project_hint)
    return write(
        context,
        body,
        kind=kind,
        scope=scope,
        audience=entries(audience),
        injection_policy=injection_policy,
        priority=priority,
        keywords=keywords,
        paths=paths,
        supersedes=supersedes,
        propose_only=write_policy == "propose_only",
        metadata=metadata,
    )


@operation("memory", words="preview dry-run 预览 检查 重复 冲突")
def semantic_check(
    context: Context,
    *,
    body: str,
    scope: Scope | None = None,
    injection_policy: Policy = "relevant",
    supersedes: str | None = None,
    project_hint: str | None = None,
) -> Row:
    """Say what writing this text would do, without writing it."""
    context.take_hint(project_hint)
    with context.db.transaction(keep=False):
        result = write(context, body, scope=scope, injection_policy=injection_policy, supersedes=supersedes)
    return {name: result[name] for name in ("mutation_kind", "reason", "kind", "status", "related")}


class Edit(msgspec.Struct, forbid_unknown_fields=True):
    memory_id: str
    body: str | None = None
    kind: Kind | None = None
    injection_policy: Policy | None = None
    priority: Priority | None = None
    audience: list[Target] | None = None
    expected_revision: int | None = None


@operation("memory", changes=True, listed=True, words="更新 修改 编辑 记忆")
def memory_update(
    context: Context,
    *,
    memory_id: str,
    body: str | None = None,
    kind: Kind | None = None,
    injection_policy: Policy | None = None,
    priority: Priority | None = None,
    audience: list[Target] | None = None,
    expected_revision: int | None = None,
    related_updates: Annotated[list[Edit], Meta(max_length=19)] | None = None,
    preview: bool = False,
    reason: Note = "",
) -> Row:
    """Edit a memory in place; related_updates apply with it, all or nothing."""
    edits = [Edit(memory_id, body, kind, injection_policy, priority, audience, expected_revision)]
    with context.db.transaction(keep=not preview):
        result = update(context, msgspec.to_builtins([*edits, *(related_updates or [])]), reason)
    return {**result, "decision_id": None, "preview": True} if preview else result


@operation("memory", changes=True, listed=True, words="删除 忘记 记忆")
def memory_delete(context: Context, *, memory_id: str) -> Row:
    """Delete a wrong or obsolete memory. It can be restored."""
    with deciding(context, "memory_delete") as decision:
        records.changeable(context, memory_id)
        decision.revise(memory_id, status="deleted")
        decision.explain("deleted", "Deleted on request.", memory_id)
    return decision.result()
