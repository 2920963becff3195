"""Writing, updating and deleting memory."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ..governance import authorize, replacing
from ..governance.ledger import Decision, deciding
from ..governance.update import update
from ..governance.write import write
from ..memory import records
from ..memory.context import Context
from ..memory.fields import Kind, Policy, Scope
from ..storage.tables import Row
from .arguments import Checks, Note, Priority, Target, entries
from .catalog import operation


@operation("memory", changes=True, previews=True, listed=True, words="写入 保存 记住 添加 记忆")
def memory_write(
    context: Context,
    *,
    body: str,
    kind: Kind | None = None,
    scope: Scope | None = None,
    audience: list[Target] | None = None,
    injection_policy: Policy | None = None,
    priority: Priority | None = None,
    keywords: tuple[str, ...] = (),
    paths: tuple[str, ...] = (),
    commands: tuple[str, ...] = (),
    errors: tuple[str, ...] = (),
    expires_at: str = "",
    checks: Checks | None = None,
    supersedes: str | None = None,
    project_hint: str | None = None,
    write_policy: Literal["auto", "propose_only"] | None = None,
    metadata: dict[str, Any] | None = None,
) -> Row:
    """Save one lasting, self-contained fact, decision or preference for every agent.

    Always give 3-8 keywords: other words a task might use for it. Give paths, commands and errors that it is
    about, and it comes at such a call. Example: body "Start Redis before e2e tests", keywords ["cache",
    "playwright", "integration"], paths ["e2e/"], commands ["pnpm test:e2e"], errors ["ECONNREFUSED :6379"].
    scope "user" is for personal preferences, in every project. supersedes: the id of a memory it corrects.
    expires_at: a date, only if the user named an end. Check related[] in the result.
    injection_policy "always" makes a mandatory rule: only when the user asks for one. Give a rule that
    forbids something checks, which stop such calls once the user agrees: each is {command: "git push *
    main"}, {path: "dist/"} or {added: "console.log(", path?}, with action "deny" or "confirm".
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
        commands=commands,
        errors=errors,
        expires_at=expires_at,
        checks=checks,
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
    injection_policy: Policy | None = None,
    supersedes: str | None = None,
    project_hint: str | None = None,
) -> Row:
    """Say what writing this text would do, without writing it."""
    context.take_hint(project_hint)
    asked = {"scope": scope, "injection_policy": injection_policy, "supersedes": supersedes}
    result = context.call("memory_write", body=body, **asked, preview=True)
    return {name: result[name] for name in ("mutation_kind", "reason", "kind", "status", "related")}


class Edit(msgspec.Struct, forbid_unknown_fields=True):
    memory_id: str
    body: str | None = None
    kind: Kind | None = None
    injection_policy: Policy | None = None
    priority: Priority | None = None
    scope: Scope | None = None
    audience: list[Target] | None = None
    checks: Checks | None = None
    expected_revision: int | None = None
    keywords: list[str] | None = None
    paths: list[str] | None = None
    commands: list[str] | None = None
    errors: list[str] | None = None
    expires_at: str | None = None


@operation("memory", changes=True, previews=True, listed=True, words="更新 修改 编辑 记忆")
def memory_update(
    context: Context,
    *,
    memory_id: str,
    body: str | None = None,
    kind: Kind | None = None,
    injection_policy: Policy | None = None,
    priority: Priority | None = None,
    scope: Scope | None = None,
    audience: list[Target] | None = None,
    keywords: list[str] | None = None,
    paths: list[str] | None = None,
    commands: list[str] | None = None,
    errors: list[str] | None = None,
    expires_at: str | None = None,
    checks: Checks | None = None,
    expected_revision: int | None = None,
    related_updates: Annotated[list[Edit], Meta(max_length=19)] | None = None,
    reason: Note = "",
) -> Row:
    """Edit a memory in place; a list replaces the old one. related_updates apply with it, all or nothing."""
    edit = Edit(memory_id, body, kind, injection_policy, priority, scope, audience, checks, expected_revision)
    edit.keywords, edit.paths, edit.commands, edit.errors = keywords, paths, commands, errors
    edit.expires_at = expires_at
    return update(context, msgspec.to_builtins([edit, *(related_updates or [])]), reason)


@operation("memory", changes=True, previews=True, listed=True, words="删除 忘记 记忆")
def memory_delete(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Delete a wrong or obsolete memory. It can be restored."""
    with deciding(context, "memory_delete") as decision:
        record = records.changeable(context, memory_id, expected_revision)
        if decision.may_change(record):
            decision.revise(memory_id, status="deleted")
            decision.explain("deleted", "Deleted on request.", memory_id)
        else:
            _set_aside_here(decision, record)
        ways = [
            each for each in replacing.ways_back(context.db, memory_id) if records.visible(context, each[0])
        ]
        if record["status"] == "quarantined":
            decision.remarks.append("Its original is kept until the user purges it.")
    return decision.result() | {
        "reason": "\n".join([decision.reason, *(_offer(old, way) for old, way in ways)]),
        "restorable": [records.short(context, old) | way for old, way in ways],
    }


def _set_aside_here(decision: Decision, rule: Row) -> None:
    """An agent takes an every-project rule away from its own project only."""
    here = authorize.target(decision.context, {"target_type": "project", "effect": "exclude"})
    replacing.exempt(decision, rule, [here])
    reason = "It no longer applies in this project. Only the user can delete it for the others: tell them."
    decision.explain("excepted", reason, rule["memory_id"])


def _offer(old: Row, way: Row) -> str:
    own, command = old["memory_id"], f"memory restore {old['memory_id']}"
    if "exception_id" in way:
        command = f"rule except --revoke {way['exception_id']}"
    elif "rollback_to" in way:
        command = f"memory rollback {own} {way['rollback_to']}"
    return f"It had replaced {own}, {records.quoted(old)}. For that back: memoryguard {command}"
