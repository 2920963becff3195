"""What another store has changed in a record that this one has too, field by field."""

from typing import NamedTuple

from ..governance.checking import ADVICE
from ..governance.reverting import carried
from ..memory import records
from ..memory.audience import REACH
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from .archive import SNAPSHOT

_SINGLE = ("body", "kind", "status", "superseded_by", "confidence", "locked", "injection_policy", "priority")
_LISTS = (*tables.CUES, "supersedes")
FIELDS = (*_SINGLE, *REACH, *_LISTS, "metadata", "expires_at", *ADVICE)
# The operation that takes in another machine's records as they are now, without their past.
ARRIVAL = "memory_sync"


class Combined(NamedTuple):
    record: Row
    clashes: list[str]  # The fields that both sides changed. They keep this store's value.


def combine(base: Row, mine: Row, theirs: Row) -> Combined:
    """`mine` with what `theirs` has changed since `base`. No clock decides anything."""
    record, clashes, worded = dict(mine), [], {side["body"]: side for side in (theirs, mine)}
    base, mine, theirs = (_comparable(side, base) for side in (base, mine, theirs))
    for name in FIELDS:
        was, here, there = base[name], mine[name], theirs[name]
        if there in (was, here):
            continue
        if here == was:
            record[name] = there
        elif name in _LISTS:
            record[name] = carried(here, was, there)
        else:
            clashes.append(name)
    if mine["body"] != theirs["body"]:  # Checks go with the words that they were made for.
        record |= {name: worded[record["body"]][name] for name in ADVICE}
    if theirs["locked"] > mine["locked"] and mine["body"] not in (base["body"], theirs["body"]):
        # A lock was of the text that it saw, and an agent may have written this one.
        record.update(locked=False, injection_policy=mine["injection_policy"])
        clashes.append("locked")
    # A deletion was of the text and the end that it saw, not of what has been written here since.
    if (
        record["status"] in records.RETIRED
        and mine["status"] in records.OPEN
        and any(mine[name] != base[name] for name in ("body", "expires_at"))
    ):
        clashes.append("status")
    if {"status", "superseded_by"} & {*clashes}:
        record.update(status=mine["status"], superseded_by=mine["superseded_by"])
    # Nor did what replaced a text here replace what has been written there since.
    if (
        record["status"] == "superseded"
        and theirs["status"] in records.OPEN
        and record["body"] != mine["body"]
    ):
        record.update(status=theirs["status"], superseded_by=None)
    if (
        record["injection_policy"] == "always" != mine["injection_policy"]
        and record["status"] == "conflicted"
    ):
        record["status"] = theirs["status"]
    news = [
        source for source in theirs["provenance"] if source not in (*base["provenance"], *mine["provenance"])
    ]
    wishes = [*records.asks(record), *records.asks(mine)]
    return Combined(records.asking(record | {"provenance": mine["provenance"] + news}, wishes), clashes)


def _comparable(record: Row, base: Row) -> Row:
    """A rule that only waits for a yes in one store has not been made a note there."""
    grants = (records.GRANTS[name] for name in records.asks(record))
    waiting = {field: value for field, value in grants if base[field] == value}
    return records.undisputed(record) | waiting


def last_seen(db: Database, theirs: Row, mine: Row, their_past: list[Row]) -> Row:
    """A base where the stores share no decision: the last snapshot taken in, or else the first version.

    A value that this store has had and has left behind is no news, whatever the base.
    """
    key = {"id": theirs["memory_id"], "snapshot": SNAPSHOT}
    snapshots = (
        "row_key = :id AND decision_id IN (SELECT decision_id FROM decisions WHERE operation = :snapshot)"
    )
    taken = [change["after"] for change in tables.select(db, "changes", snapshots, key)]
    past = [change["after"] for change in tables.select(db, "changes", "row_key = :id ORDER BY seq", key)]
    base = max(taken, key=lambda record: record["updated_at"]) if taken else [*past, mine][0]
    if taken and base["updated_at"] > theirs["updated_at"]:  # An older file of the same store.
        return theirs
    if not taken and _arrived(db, mine):
        base = _before_arrival(base, theirs, mine, their_past)
    if base["status"] == "superseded":  # It was a duplicate here from the start.
        base = base | {name: theirs[name] for name in ("status", "superseded_by")}
    base, mine, theirs = map(records.undisputed, (base, mine, theirs))
    known = [name for name in FIELDS if any(records.undisputed(each)[name] == theirs[name] for each in past)]
    return base | {name: theirs[name] for name in known if mine[name] != base[name]}


def _arrived(db: Database, record: Row) -> bool:
    first = "SELECT operation FROM changes JOIN decisions USING (decision_id) WHERE row_key = ?"
    return bool(db.value(f"{first} ORDER BY changes.seq", (record["memory_id"],)) == ARRIVAL)


def _before_arrival(arrived: Row, theirs: Row, mine: Row, their_past: list[Row]) -> Row:
    """What arrived may be later than all that they know. Theirs is news only if they have had that too.

    A text that they have edited may also be one that never travelled, so it becomes a conflict.
    """
    arrived, theirs, *past = map(records.undisputed, (arrived, theirs, *their_past))
    later = [name for name in FIELDS if all(each[name] != arrived[name] for each in past)]
    older = {name: theirs[name] for name in later}
    if "body" in later and mine["status"] in records.OPEN:
        older["body"] = past[0]["body"] if past else ""
    return arrived | older
