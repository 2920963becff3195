"""Looking after stored records: versions, restoring, locking, merging and purging."""

from typing import Annotated

from msgspec import Meta

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError
from ..governance import merge
from ..governance.ledger import deciding
from ..governance.purge import purge
from ..governance.quarantine import TEXT_FIELDS
from ..governance.write import REACH, place
from ..memory import records
from ..storage import tables
from ..storage.tables import Row

Ids = Annotated[list[str], Meta(min_length=2, max_length=20)]
_CONTENT = (*TEXT_FIELDS, "kind", "injection_policy", "priority")


@operation("memory", words="history revisions 版本 历史")
def memory_versions(context: Context, *, memory_id: str) -> list[Row]:
    """List a memory's revisions, oldest first, each with the decision that made it."""
    # An undone release leaves the original in the ledger, where no agent may find it.
    withheld = records.get(context, memory_id)["status"] == "quarantined" and not context.caller.operator
    versions: dict[tuple[int, str], Row] = {}
    for change in tables.select(context.db, "changes", "row_key = ? ORDER BY seq", (memory_id,)):
        state = change["after"]
        if records.visible(context, state) and (state["status"] == "quarantined" or not withheld):
            entry = tables.load(context.db, "decisions", change["decision_id"]) or {}
            version = {
                name: state[name]
                for name in ("revision", "status", "locked", *_CONTENT, *REACH, "updated_at")
            }
            version.update(
                decision_id=change["decision_id"], by=entry["agent_instance_id"], reason=entry["reason"]
            )
            versions.setdefault((state["revision"], state["updated_at"]), version)
    return [versions[key] for key in sorted(versions)]


@operation("memory", changes=True, operator=True)
def memory_rollback(
    context: Context, *, memory_id: str, revision: int, expected_revision: int | None = None
) -> Row:
    """Give a memory the content that it had at an earlier revision. Its status stays."""
    with deciding(context, "memory_rollback") as decision:
        record = records.get(context, memory_id)
        if expected_revision not in (None, record["revision"]):
            raise MemoryGuardError(
                "revision_conflict",
                f"{memory_id} is at revision {record['revision']}, not {expected_revision}. "
                f"Check its present text, then try again: {record['body']}",
            )
        versions = {
            version["revision"]: version for version in memory_versions.run(context, memory_id=memory_id)
        }
        if revision not in versions:
            raise MemoryGuardError(
                "invalid_argument",
                f"There is no revision {revision}. See `memoryguard memory versions {memory_id}`.",
            )
        version = versions[revision]
        readdressed = version["audience"] != record["audience"]
        decision.revise(memory_id, **{name: version[name] for name in (*_CONTENT, *REACH * readdressed)})
        decision.explain("rolled_back", f"Rolled back to revision {revision}.", memory_id)
    return decision.result()


@operation("memory", changes=True, operator=True)
def memory_restore(context: Context, *, memory_id: str) -> Row:
    """Bring back a deleted or superseded memory. Whatever replaced it stays too."""
    with deciding(context, "memory_restore") as decision:
        record = records.get(context, memory_id)
        if record["status"] not in records.RETIRED:
            raise MemoryGuardError(
                "invalid_argument", f"{memory_id} is {record['status']}: there is nothing to restore."
            )
        past = [version["status"] for version in memory_versions.run(context, memory_id=memory_id)]
        status = next((status for status in reversed(past) if status not in records.RETIRED), "active")
        decision.revise(memory_id, status=status, superseded_by=None)
        if successor := tables.load(context.db, "memories", record["superseded_by"]):
            rest = [other for other in successor["supersedes"] if other != memory_id]
            decision.revise(successor["memory_id"], supersedes=rest)
        decision.explain("restored", "Restored on request.", memory_id)
    return decision.result()


@operation("memory", changes=True, operator=True)
def memory_accept(context: Context, *, memory_id: str) -> Row:
    """Put a proposed memory to use. It is compared with the others like any new one."""
    with deciding(context, "memory_accept") as decision:
        record = records.get(context, memory_id)
        if record["status"] != "low_confidence":
            raise MemoryGuardError("invalid_argument", f"{memory_id} is {record['status']}, not proposed.")
        place(decision, {**record, "status": "active", "confidence": 1.0}, None)
        if decision.memory_id != memory_id:
            decision.retire(memory_id, str(decision.memory_id))
        decision.explain("accepted", "Accepted on request.", decision.memory_id)
    return decision.result()


def _set_lock(context: Context, memory_id: str, verb: str) -> Row:
    with deciding(context, f"memory_{verb}") as decision:
        records.get(context, memory_id)
        decision.revise(memory_id, locked=verb == "lock")
        decision.explain(f"{verb}ed", f"{verb.capitalize()}ed on request.", memory_id)
    return decision.result()


@operation("memory", changes=True, operator=True)
def memory_lock(context: Context, *, memory_id: str) -> Row:
    """Keep agents and later writes from changing a memory."""
    return _set_lock(context, memory_id, "lock")


@operation("memory", changes=True, operator=True)
def memory_unlock(context: Context, *, memory_id: str) -> Row:
    """Let agents change a memory again."""
    return _set_lock(context, memory_id, "unlock")


@operation("memory", changes=True, operator=True)
def memory_purge(context: Context, *, memory_id: str) -> Row:
    """Erase a memory from the store, its versions, the ledger and the backups. This cannot be undone."""
    return purge(context, memory_id)


@operation("memory", words="duplicates 合并 预览 去重")
def memory_merge_safe_preview(context: Context, *, memory_ids: Ids) -> Row:
    """Say whether memories can be merged with nothing lost, and which would be kept."""
    keeper, others = merge.members(context, memory_ids)
    objections = merge.objections(keeper, others)
    return {
        "safe": not objections,
        "objections": objections,
        "keep": records.short(context, keeper),
        "retire": [records.short(context, other) for other in others],
    }


@operation("memory", changes=True, words="duplicates 合并 去重")
def memory_merge_safe(context: Context, *, memory_ids: Ids) -> Row:
    """Merge duplicates into one memory, if nothing is lost by it."""
    with context.db.transaction():
        if objections := merge.objections(*merge.members(context, memory_ids)):
            raise MemoryGuardError(
                "merge_unsafe",
                f"Nothing was merged. {' '.join(objections)} Edit or supersede them instead; the user can "
                "merge them anyway with `memoryguard memory merge --force`.",
            )
        return dict(memory_merge.run(context, memory_ids=memory_ids))


@operation("memory", changes=True, operator=True)
def memory_merge(context: Context, *, memory_ids: Ids) -> Row:
    """Merge memories whatever the judge thinks. The others are superseded, and stay in the chain."""
    with deciding(context, "memory_merge") as decision:
        keeper, others = merge.members(context, memory_ids)
        for other in others:
            merge.merge(decision, keeper["memory_id"], other)
        merged = ", ".join(other["memory_id"] for other in others)
        decision.explain("merged", f"Merged {merged} into it.", keeper["memory_id"])
    return decision.result()
