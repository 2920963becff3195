"""What a record passed on to those that replaced or absorbed it, which its purge must reach too."""

import json

from ..governance.replacing import INHERITS
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row

# A field's name, and one of its items as JSON.
Part = tuple[str, str]
_INHERITED = tables.CUES
_LISTS = (*_INHERITED, "checks")  # An old backup lacks some.
ERASED = "Erased by a purge."


def erase(db: Database, memory_id: str) -> set[str]:
    """Take its cues, checks, metadata and other wordings out of its heirs and their past. Returns those."""
    versions = [each["after"] for each in _changes(db, memory_id) if each["after"]]
    waiting = [(memory_id, set().union(*map(_parts, versions)))]
    stripped = set()
    while waiting:
        giver, parts = waiting.pop()
        for heir in _heirs(db, giver):
            if got := _received(heir, parts):
                _strip(db, heir["row_key"], got)
                waiting.append((heir["row_key"], got))
                stripped.add(heir["row_key"])
    return stripped


def _heirs(db: Database, memory_id: str) -> list[Row]:
    """The changes by which other records took its place, or that of a part of it."""
    replacing = """seq IN (SELECT heir.seq FROM changes AS own
        CROSS JOIN changes AS heir USING (decision_id) CROSS JOIN decisions USING (decision_id)
        WHERE own.row_key = :id AND heir.row_key != :id AND heir.table_name = 'memories'
            AND heir.after NOT NULL AND (instr(own.after, heir.row_key) OR (memory_id = heir.row_key
                AND json_extract(own.before, '$.body') != json_extract(own.after, '$.body')))
            -- A write says what it inherited. What it has besides, its writer gave it.
            AND (operation != 'memory_write' OR instr(reason, :inherits) OR reason = :erased))"""
    return tables.select(db, "changes", replacing, {"id": memory_id, "inherits": INHERITS, "erased": ERASED})


def _changes(db: Database, memory_id: str) -> list[Row]:
    return tables.select(db, "changes", "row_key = ?", (memory_id,))


def _parts(record: Row | None) -> set[Part]:
    if not record:
        return set()
    items = {name: record.get(name, []) for name in _LISTS}
    items["metadata"] = record["metadata"].items()
    items["provenance"] = [source["wording"] for source in record["provenance"] if "wording" in source]
    return {(name, json.dumps(item)) for name in items for item in items[name]}


def _received(change: Row, parts: set[Part]) -> set[Part]:
    gained = _parts(change["after"]) - _parts(change["before"])
    if not change["before"]:
        # A new record inherits a list whole or not at all, so one with items of its own is all its own.
        own = {name for name, _ in gained - parts}
        gained = {part for part in gained if part[0] in _INHERITED and part[0] not in own}
    return gained & parts


def _strip(db: Database, heir: str, parts: set[Part]) -> None:
    def kept(name: str, item: object) -> bool:
        return (name, json.dumps(item)) not in parts

    def stripped(record: Row) -> Row:
        lists = {name: [item for item in record[name] if kept(name, item)] for name in record.keys() & _LISTS}
        metadata = dict(item for item in record["metadata"].items() if kept("metadata", item))
        sources = [
            {key: value for key, value in source.items() if key != "wording" or kept("provenance", value)}
            for source in record["provenance"]
        ]
        return record | lists | {"metadata": metadata, "provenance": sources}

    if record := tables.load(db, "memories", heir):
        tables.save(db, "memories", stripped(record))
    for change in _changes(db, heir):
        sides = {side: change[side] and stripped(change[side]) for side in ("before", "after")}
        again = "ON CONFLICT DO UPDATE SET before = excluded.before, after = excluded.after"
        tables.insert(db, "changes", change | sides, again)
    for _, item in parts:
        quoting = "instr(result, ?) AND instr(result, ?)"
        db.run(f"UPDATE receipts SET result = '{{\"purged\": true}}' WHERE {quoting}", (heir, item[1:-1]))
