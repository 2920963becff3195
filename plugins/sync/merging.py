"""A record that both sides have, field by field against the last version that they had in common."""

from memoryguard_hooks.memory import records
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer.changes import FIELDS, Combined, combine

# All that could weaken a record.
_UNDER_LOCK = [name for name in FIELDS if name not in ("keywords", "supersedes", "metadata", "confidence")]


def lock_first(base: Row, mine: Row, theirs: Row) -> tuple[Row, Row] | None:
    """The two sides, if just the first has locked the record since `base`."""
    unlocked, locked = sorted((mine, theirs), key=lambda side: side["locked"])
    is_new = locked["locked"] and not (unlocked["locked"] or base["locked"])
    return (locked, unlocked) if is_new and locked["status"] in records.OPEN else None


def merged(base: Row, mine: Row, theirs: Row) -> Combined:
    record, clashes = combine(base, mine, theirs)
    if sides := lock_first(base, mine, theirs):
        # The other machine's agents knew of no lock, so the record stays as the user saw it.
        was, locked, other = map(records.undisputed, (base, *sides))
        overruled = [name for name in _UNDER_LOCK if other[name] not in (was[name], locked[name])]
        return Combined(record | {name: sides[0][name] for name in _UNDER_LOCK}, overruled)
    # A deletion here was of the text that it saw, as one there would have been.
    rewritten_there = theirs["status"] in records.OPEN and theirs["body"] == record["body"] != mine["body"]
    if mine["status"] == "deleted" != base["status"] and rewritten_there:
        record["status"] = theirs["status"]
    return Combined(record, clashes)


def guessed_base(db: Database, mine: Row, theirs: Row, *, rewritten: bool) -> Row:
    """Where no common version is known. A value that this store has had is no news, and a text that it has
    not had is a conflict. Nothing else in a `rewritten` remote is known to be newer than what is here.
    """
    changes = tables.select(
        db, "changes", "row_key = ? AND after NOT NULL ORDER BY seq", (mine["memory_id"],)
    )
    past = [records.undisputed(each) for each in (*(change["after"] for change in changes), mine)]
    had = {name: theirs[name] for name in FIELDS if any(each[name] == theirs[name] for each in past)}
    return (theirs if rewritten else past[0] | had) | {"body": had.get("body", "")}
