"""Looking after stored records: versions, restoring, locking, merging and purging."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from ..governance import authorize, checking, disputes, merge, neighbours
from ..governance.ledger import Decision, deciding
from ..governance.quarantine import TEXT_FIELDS, inspect
from ..governance.update import editable
from ..memory import records, versions
from ..memory.audience import REACH, overlap
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .arguments import Revisions, check_revisions
from .catalog import operation
from .decisions import readable_reason

Ids = Annotated[list[str], Meta(min_length=2, max_length=20)]
_CONTENT = (*TEXT_FIELDS, "kind", "injection_policy", "priority", "checks_approved", "expires_at")


@operation("memory", words="history revisions 版本 历史")
def memory_versions(context: Context, *, memory_id: str) -> list[Row]:
    """List a memory's revisions, oldest first, each with the decision that made it."""
    record = records.get(context, memory_id)
    # An undone release leaves the original in the ledger, where no agent may find it.
    withheld = versions.withheld(context.db, record) and not context.caller.operator
    found: dict[tuple[int, str], Row] = {}
    for change in tables.select(context.db, "changes", "row_key = ? ORDER BY seq", (memory_id,)):
        state = change["after"]
        if records.visible(context, state) and (state["status"] == "quarantined" or not withheld):
            entry = tables.load(context.db, "decisions", change["decision_id"]) or {}
            version = {
                name: state[name]
                for name in ("revision", "status", "locked", *_CONTENT, *REACH, "updated_at")
            }
            if not context.caller.operator:  # An earlier release's screen may have let a secret through.
                version |= inspect(context.plugins, version, record)[0]
            reason = readable_reason(context, entry["reason"])
            version.update(decision_id=change["decision_id"], by=entry["agent_instance_id"], reason=reason)
            found.setdefault((state["revision"], state["updated_at"]), version)
    return [found[key] for key in sorted(found)]


@operation("memory", changes=True, previews=True, operator=True)
def memory_rollback(
    context: Context, *, memory_id: str, revision: int, expected_revision: int | None = None
) -> Row:
    """Give a memory the text, and any checks, that it had at an earlier revision. All else about it stays."""
    with deciding(context, "memory_rollback") as decision:
        editable(context, memory_id, expected_revision)
        past = memory_versions.run(context, memory_id=memory_id)
        texts = {each["revision"]: each for each in past if each["status"] != "quarantined"}
        if revision not in texts:
            raise MemoryGuardError(
                "invalid_argument",
                f"There is no revision {revision} in use. See `memoryguard memory versions {memory_id}`.",
            )
        then = {name: texts[revision][name] for name in ("body", *checking.ADVICE)}
        authorize.check_content(decision.revise(memory_id, **then))
        decision.explain("rolled_back", f"Rolled back to the text of revision {revision}.", memory_id)
    return decision.result()


@operation("memory", changes=True, previews=True, operator=True)
def memory_restore(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Bring back a deleted or superseded memory. Whatever replaced it stays too, in conflict with it."""
    with deciding(context, "memory_restore") as decision:
        record = records.get(context, memory_id, expected_revision)
        if record["status"] not in records.RETIRED:
            raise MemoryGuardError(
                "invalid_argument", f"{memory_id} is {record['status']}: there is nothing to restore."
            )
        past = [version["status"] for version in memory_versions.run(context, memory_id=memory_id)]
        status = next((status for status in reversed(past) if status not in records.RETIRED), "active")
        restored = decision.revise(memory_id, status=status, superseded_by=None)
        if successor := tables.load(context.db, "memories", record["superseded_by"]):
            rest = [other for other in successor["supersedes"] if other != memory_id]
            successor = decision.revise(successor["memory_id"], supersedes=rest)
            last = records.last_successor(successor, partial(tables.load, context.db, "memories"))
            _dispute_successor(decision, restored, last)
        decision.explain("restored", "Restored on request.", memory_id)
    return decision.result()


def _dispute_successor(decision: Decision, restored: Row, successor: Row | None) -> None:
    """What replaced a record disagrees with it, even in words whose disagreement the judge cannot see."""
    if not successor or not {restored["status"], successor["status"]} <= {*records.LIVE}:
        return
    merged = decision.db.value(
        """SELECT operation = 'memory_merge' FROM changes JOIN decisions USING (decision_id) WHERE row_key = ?
        AND json_extract(after, '$.status') = 'superseded' ORDER BY decisions.seq DESC""",
        (restored["memory_id"],),
    )
    unseen = neighbours.beside(restored, successor).comparison.relation == "new"
    if unseen and not merged and overlap(restored, successor):
        disputes.dispute(decision, successor["memory_id"], restored["memory_id"], disputes.RESTORED)
        decision.remarks.append(f"It conflicts with {successor['memory_id']}, which had replaced it.")


def _set_lock(context: Context, memory_id: str, expected_revision: int | None, verb: str) -> Row:
    with deciding(context, f"memory_{verb}") as decision:
        records.get(context, memory_id, expected_revision)
        decision.revise(memory_id, locked=verb == "lock")
        decision.explain(f"{verb}ed", f"{verb.capitalize()}ed on request.", memory_id)
    return decision.result()


@operation("memory", changes=True, previews=True, operator=True)
def memory_lock(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Keep agents and later writes from changing a memory."""
    return _set_lock(context, memory_id, expected_revision, "lock")


@operation("memory", changes=True, previews=True, operator=True)
def memory_unlock(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Let agents change a memory again."""
    return _set_lock(context, memory_id, expected_revision, "unlock")


@operation("memory", changes=True, operator=True)
def memory_purge(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Erase a memory from the store, its versions, the ledger and the backups. This cannot be undone."""
    from ..maintenance.purge import purge

    return purge(context, memory_id, expected_revision)


@operation("memory", words="duplicates 合并 预览 去重")
def memory_merge_safe_preview(context: Context, *, memory_ids: Ids, keep: str | None = None) -> Row:
    """Say whether memories can be merged with nothing lost, which would be kept, and who would lose what."""
    keeper, others = merge.members(context, memory_ids, keep)
    objections = merge.objections(keeper, others)
    # Only the user can make an unsafe merge, and so only the user can rehearse one.
    asked = {"memory_ids": memory_ids, "keep": keeper["memory_id"], "preview": True}
    rehearsal = context.call("memory_merge", **asked) if context.caller.operator else {}
    return {
        "safe": not objections,
        "objections": objections,
        "keep": records.short(context, keeper),
        "retire": [records.short(context, other) for other in others],
        "effects": rehearsal.get("effects", []),
    }


@operation("memory", changes=True, previews=True, words="duplicates 合并 去重")
def memory_merge_safe(
    context: Context, *, memory_ids: Ids, expected_revisions: Revisions | None = None
) -> Row:
    """Merge duplicates into one memory, if nothing is lost by it."""
    if objections := merge.objections(*merge.members(context, memory_ids)):
        check_revisions(context, expected_revisions)
        raise MemoryGuardError(
            "merge_unsafe",
            f"Nothing was merged. {' '.join(objections)} Edit or supersede them instead; the user can "
            "merge them anyway with `memoryguard memory merge --force`.",
        )
    return dict(memory_merge.run(context, memory_ids=memory_ids, expected_revisions=expected_revisions))


@operation("memory", changes=True, previews=True, operator=True)
def memory_merge(
    context: Context, *, memory_ids: Ids, keep: str | None = None, expected_revisions: Revisions | None = None
) -> Row:
    """Merge memories whatever the judge thinks. All but `keep` are superseded, and stay in the chain."""
    with deciding(context, "memory_merge") as decision:
        check_revisions(context, expected_revisions)
        keeper, others = merge.members(context, memory_ids, keep)
        for other in others:
            merge.merge(decision, keeper["memory_id"], other)
        merged = ", ".join(other["memory_id"] for other in others)
        decision.explain("merged", f"Merged {merged} into it.", keeper["memory_id"])
    return decision.result()
