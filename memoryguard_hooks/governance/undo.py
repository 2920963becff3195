"""Undo: a new decision that puts rows back as they were, unless later changes depend on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import MemoryGuardError
from ..memory import records
from ..memory.records import substance
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from .ledger import Decision, deciding

if TYPE_CHECKING:
    from ..context import Context

_PURGED = "That memory was purged, and a purge cannot be undone. Write it again if you need it."


def undo_decision(context: Context, decision_id: str) -> Row:
    with context.db.transaction():
        entry = tables.load(context.db, "decisions", decision_id)
        if not entry or not _owns(context, entry):
            raise MemoryGuardError(
                "decision_not_found", "No decision that you may undo has that id. See `memoryguard log`."
            )
        if entry["undone_by"]:
            raise MemoryGuardError(
                "already_undone",
                f"{decision_id} was undone by {entry['undone_by']}. Undo that decision to bring it back.",
            )
        return _undo(context, [entry])


def undo_session(context: Context, session_id: str) -> Row:
    """Undo all that still stands of one conversation's writes, or none of it."""
    with context.db.transaction():
        standing = "session_id = ? AND session_id != '' AND undone_by IS NULL ORDER BY seq DESC"
        entries = [
            e for e in tables.select(context.db, "decisions", standing, (session_id,)) if _owns(context, e)
        ]
        # A write and its own undo cancel out.
        entries = [entry for entry in entries if not _cancels_own(context.db, entry)]
        if not entries:
            raise MemoryGuardError(
                "decision_not_found", "That conversation has nothing left to undo. See `memoryguard log`."
            )
        return _undo(context, entries)


def _owns(context: Context, entry: Row) -> bool:
    mine = (entry["agent_instance_id"], entry["share_group_id"]) == (context.caller.agent, context.group)
    return mine or context.caller.operator


def _cancels_own(db: Database, entry: Row) -> bool:
    if entry["operation"] != "decision_undo":
        return False
    undone = tables.select(
        db, "changes", "decision_id = ? AND table_name = 'decisions'", (entry["decision_id"],)
    )
    return all(change["after"]["session_id"] == entry["session_id"] for change in undone)


def _undo(context: Context, entries: list[Row]) -> Row:
    with deciding(context, "decision_undo") as decision:
        for entry in entries:
            if entry["operation"] == "memory_purge":
                raise MemoryGuardError("irreversible", _PURGED)
            for change in tables.select(context.db, "changes", "decision_id = ?", (entry["decision_id"],)):
                _revert(decision, change)
            decision.put("decisions", {**entry, "undone_by": decision.id})
        subject = entries[-1]["memory_id"]
        if subject and not tables.load(context.db, "memories", subject) and not decision.touched("memories"):
            raise MemoryGuardError("irreversible", _PURGED)
        undone = [entry["decision_id"] for entry in entries]
        decision.explain("undone", f"Undoes {', '.join(undone)}.", subject)
    changed = [
        after for _, after in decision.touched("memories") if after and records.visible(context, after)
    ]
    return {
        "decision_id": decision.id,
        "undone": undone,
        "records": [records.short(context, r) for r in changed],
    }


def _revert(decision: Decision, change: Row) -> None:
    table, key, before = change["table_name"], change["row_key"], change["before"]
    current = tables.load(decision.db, table, key)
    if table == "memories" and not current:  # Purged since: there is nothing to put back.
        return
    # Links follow their records: the ledger closes any that no longer make sense.
    if table != "links" and substance(current) != substance(change["after"]):
        raise _depended_on(decision.db, change)
    if before:
        decision.put(table, before)
    elif table == "memories":
        decision.revise(key, status="deleted", supersedes=[])
    elif current:
        decision.remove(table, key)


def _depended_on(db: Database, change: Row) -> MemoryGuardError:
    later = db.run(
        """SELECT decision_id FROM changes JOIN decisions USING (decision_id)
        WHERE row_key = :row_key AND undone_by IS NULL AND operation != 'decision_undo'
            AND decisions.seq > (SELECT seq FROM decisions WHERE decision_id = :decision_id)
        ORDER BY decisions.seq DESC LIMIT 10""",
        change,
    )
    culprits = ", ".join(row[0] for row in later) or "a later change (see `memoryguard log`)"
    return MemoryGuardError(
        "undo_conflict",
        f"Nothing was undone: since {change['decision_id']}, {change['row_key']} was changed by {culprits}. "
        "Undo those first, in that order, or edit or delete the record directly.",
    )
