"""Undo: a new decision that puts rows back as they were, unless later changes depend on them."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..memory import projects, records, versions
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from . import quarantine, refiling
from .ledger import Decision, deciding
from .reverting import is_other_claim, reverted

_PURGED = "That memory was purged, and a purge cannot be undone. Write it again if you need it."


class Blocked(NamedTuple):
    """A decision that cannot be undone, because those in `by` have built on it."""

    decision_id: str
    memory_id: str | None
    by: list[str]
    reason: str


def undo_decision(context: Context, decision_id: str, *, skip_blocked: bool = False) -> Row:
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
        if _is_erased(context.db, entry):
            raise MemoryGuardError("irreversible", _PURGED)
        return _undo(context, [entry], conversation=False, skip_blocked=skip_blocked)


def undo_session(context: Context, session_id: str, *, skip_blocked: bool = False) -> Row:
    """Undo all that still stands of a conversation's writes. If some cannot be, none is, or the rest."""
    with context.db.transaction():
        standing = "session_id = ? AND session_id != '' AND undone_by IS NULL ORDER BY seq DESC"
        entries = [
            entry
            for entry in tables.select(context.db, "decisions", standing, (session_id,))
            # A write and its own undo cancel out.
            if _owns(context, entry)
            and not _is_erased(context.db, entry)
            and not _cancels_own(context.db, entry)
        ]
        if not entries:
            raise MemoryGuardError(
                "decision_not_found", "That conversation has nothing left to undo. See `memoryguard log`."
            )
        return _undo(context, entries, conversation=True, skip_blocked=skip_blocked)


def _owns(context: Context, entry: Row) -> bool:
    mine = (entry["agent_instance_id"], entry["share_group_id"]) == (context.caller.agent, context.group)
    return mine or context.caller.operator


def _changes(db: Database, entry: Row, *names: str) -> list[Row]:
    changes = tables.select(db, "changes", "decision_id = ? ORDER BY seq", (entry["decision_id"],))
    return [change for change in changes if not names or change["table_name"] in names]


def _is_erased(db: Database, entry: Row) -> bool:
    """Whether it is a purge, or all that it changed has been purged."""
    gone = entry["memory_id"] and not tables.load(db, "memories", entry["memory_id"])
    return entry["operation"] == "memory_purge" or bool(gone and not _changes(db, entry, "memories"))


def _cancels_own(db: Database, entry: Row) -> bool:
    undone = _changes(db, entry, "decisions") if entry["operation"] == "decision_undo" else []
    return bool(undone) and all(change["after"]["session_id"] == entry["session_id"] for change in undone)


def _undo(context: Context, entries: list[Row], *, conversation: bool, skip_blocked: bool) -> Row:
    undone, blocked = [], []
    with deciding(context, "decision_undo", unless_idle=True) as decision:
        for entry in entries:
            if obstacle := _revert(decision, entry, conversation):
                blocked.append(obstacle)
            else:
                undone.append(entry)
        if blocked and not skip_blocked:
            raise _refusal(blocked, rest=bool(undone))
        if undone:
            subject = tables.load(context.db, "memories", undone[-1]["memory_id"])  # It may be purged.
            decision.explain("undone", _summary(undone), subject["memory_id"] if subject else None)
        warnings = list(dict.fromkeys(_discard_originals(decision)))
        decision.remarks += warnings
        moves = [_moved(*sides) for sides in decision.touched("bindings")]
        for move in moves:
            place = f"in the group {move['after']}" if move["after"] else "cut off from memory and rules"
            decision.remarks.append(f"{move['agent_instance_id']} is then {place}.")
        for _, after in decision.touched("aliases"):
            if after and (folder := projects.folder(after["alias"])):
                decision.remarks.append(f"{folder} then gets the memories of its earlier project instead.")
    changed = [record for record in decision.changed_records() if records.visible(context, record)]
    return {
        "decision_id": decision.id if undone else None,
        "reason": decision.reason,
        "undone": [entry["decision_id"] for entry in undone],
        "blocked": [each._asdict() for each in blocked],
        "bindings": moves,
        "warnings": warnings,
        "records": [records.short(context, record) for record in changed],
    }


def _moved(before: Row | None, after: Row | None) -> Row:
    agent = (before or after or {})["agent_instance_id"]
    return {
        "agent_instance_id": agent,
        "before": before and before["share_group_id"],
        "after": after and after["share_group_id"],
    }


def _revert(decision: Decision, entry: Row, conversation: bool) -> Blocked | None:
    """Take one decision back whole, or say what stands in the way."""
    changes = _changes(decision.db, entry)
    aliases = [change for change in changes if change["table_name"] == "aliases" and change["after"]]
    if later := refiling.stranded(decision.db, aliases):
        return _would_strand(decision, entry, later)
    victories = _victories_since(decision.db, entry)
    learnt = refiling.learnt_since(decision.db, aliases)
    rows: list[tuple[str, str, Row | None]] = [("aliases", row["alias"], row) for row in learnt]
    for change in (change for change in changes if change["table_name"] != "links"):
        table, key = change["table_name"], change["row_key"]
        current = tables.load(decision.db, table, key)
        if table != "memories":
            if current not in (change["before"], change["after"]):
                return _blocked(decision, change)
            rows.append((table, key, change["before"]))
        elif current:  # Or it was purged since, and there is nothing to put back.
            if not (
                record := reverted(change["before"], change["after"], current, conversation, decision.by_user)
            ):
                return _blocked(decision, change)
            if key in victories and current["status"] in records.LIVE and is_other_claim(current, record):
                return _blocked(decision, change, victories[key])
            revived = current["status"] in records.RETIRED and record["status"] not in records.RETIRED
            if revived and not decision.by_user and _retired_by_user(decision.db, key):
                return _blocked(decision, change)
            rows.append((table, key, record))
            if not change["before"] and record["status"] in records.LIVE:
                decision.remarks.append(f"{key} stays, because it was said elsewhere too.")
    for table, key, row in rows:
        if row:
            decision.put(table, row)
        else:
            decision.remove(table, key)
    _revert_links(decision, entry, changes)
    decision.put("decisions", {**entry, "undone_by": decision.id})
    return None


def _victories_since(db: Database, entry: Row) -> dict[str, str]:
    """Of the records that a decision changed, those for which a later one set another aside."""
    later = """SELECT memory_id, decision_id FROM decisions CROSS JOIN changes USING (decision_id)
        WHERE decisions.seq > (SELECT seq FROM decisions WHERE decision_id = :decision_id)
            AND created_at >= :created_at  -- An import brings older ones.
            AND undone_by IS NULL AND operation != 'decision_undo'
            AND memory_id IN (SELECT row_key FROM changes WHERE decision_id = :decision_id)
            AND table_name = 'memories' AND row_key != memory_id
            AND json_extract(before, '$.body', '$.audience') != json_extract(after, '$.body', '$.audience')"""
    return dict(map(tuple, db.run(later, entry)))


def _retired_by_user(db: Database, memory_id: str) -> bool:
    last = """SELECT agent_instance_id FROM changes JOIN decisions USING (decision_id)
        WHERE row_key = ? AND json_extract(before, '$.status') != json_extract(after, '$.status')
            AND undone_by IS NULL AND operation != 'decision_undo' ORDER BY decisions.seq DESC"""
    return bool(db.value(last, (memory_id,)) == OPERATOR)


def _revert_links(decision: Decision, entry: Row, changes: list[Row]) -> None:
    """Links block nothing. One comes back only between the texts that it was about."""
    earlier = {change["row_key"]: change["before"] for change in changes}

    def reads_as_then(memory_id: str) -> bool:
        then = earlier.get(memory_id) or versions.as_of(decision.db, memory_id, entry["decision_id"])
        now = tables.load(decision.db, "memories", memory_id)
        return bool(now and (not then or then["body"] == now["body"]))

    links = [change for change in changes if change["table_name"] == "links"]
    for change in (change for change in links if not change["before"]):
        decision.remove("links", change["row_key"])
    for link in filter(None, (change["before"] for change in links)):
        ends = (link["memory_id"], link["other_id"])
        present = records.links_between(decision.db, *ends)
        if all(map(reads_as_then, ends)) and not any(each["kind"] == "conflict" for each in present):
            for each in present:
                decision.remove("links", each["link_id"])
            decision.put("links", link)


def _discard_originals(decision: Decision) -> Iterator[str]:
    """A write that was held back and is now undone has left nothing to release. Yields what that means."""
    for before, after in decision.touched("memories"):
        if before and after and (before["status"], after["status"]) == ("quarantined", "deleted"):
            if after["provenance"][0]["door"] == "prompt" and not decision.by_user:
                continue  # The user typed it, so it is not an agent's to erase.
            decision.db.after_commit.append(
                partial(quarantine.discard, decision.context.home, after["memory_id"])
            )
            past = tables.select(decision.db, "changes", "row_key = ?", (after["memory_id"],))
            if any(change["after"]["status"] not in ("quarantined", "deleted") for change in past):
                purge = f"`memoryguard memory purge {after['memory_id']}`"
                yield f"It was once released, so the ledger has its text until {purge}."
            else:
                yield "Text that is still held in quarantine is erased for good."


def _summary(undone: list[Row]) -> str:
    if len(undone) == 1:
        return f"Undoes {undone[0]['decision_id']} ({undone[0]['outcome']})."
    outcomes = Counter(entry["outcome"] for entry in undone)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    return f"Undoes {len(undone)} decisions of one conversation or import ({counts})."


def _blocked(decision: Decision, change: Row, *known: str) -> Blocked:
    later = decision.db.run(
        f"""SELECT decision_id FROM changes JOIN decisions USING (decision_id)
        WHERE row_key = :row_key AND undone_by IS NULL AND operation != 'decision_undo'
            AND decisions.seq > (SELECT seq FROM decisions WHERE decision_id = :decision_id)
            AND outcome != 'deduplicated' AND NOT (outcome = 'conflicted' AND memory_id != :row_key
                AND json_extract(after, '$.status') IN {records.LIVE})
        ORDER BY decisions.seq DESC LIMIT 10""",
        change,
    )
    culprits = list(dict.fromkeys([*known, *(row[0] for row in later)]))
    record = tables.load(decision.db, "memories", change["row_key"])
    seen = record and records.visible(decision.context, record)
    what = f"{change['row_key']}, {records.quoted(record)}," if record and seen else change["row_key"]
    by = ", ".join(culprits) or "a later change (see `memoryguard log`)"
    reason = f"Since {change['decision_id']}, {what} was changed by {by}."
    return Blocked(change["decision_id"], change["row_key"] if record else None, culprits, reason)


def _would_strand(decision: Decision, entry: Row, later: dict[str, str]) -> Blocked:
    record = decision.record(next(iter(later.values())))
    reason = (
        f"Since {entry['decision_id']}, that folder has gained memories by {', '.join(later)}, such as "
        f"{records.quoted(record)}, which would then reach nobody. `memoryguard project link` keeps them."
    )
    return Blocked(entry["decision_id"], record["memory_id"], list(later), reason)


def _refusal(blocked: list[Blocked], *, rest: bool) -> MemoryGuardError:
    more = f" There are {len(blocked) - 10} more." * (len(blocked) > 10)
    return MemoryGuardError(
        "undo_conflict",
        f"Nothing was undone. {' '.join(each.reason for each in blocked[:10])}{more} Undo those first, "
        "in that order, or edit or delete the record directly."
        + " To undo all the rest, add --skip-blocked."
        * rest,
    )
