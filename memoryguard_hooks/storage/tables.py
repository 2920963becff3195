"""Rows as plain dictionaries, which is also how the ledger and exports hold them."""

import json
import os
import time
import zlib
from collections.abc import Iterator

from ..system.hints import Any
from . import text_index
from .database import Database, Parameters, sqlite3

Row = dict[str, Any]

MEMORY_INDEX = "memory_index"
KEYS = {
    "memories": "memory_id",
    "links": "link_id",
    "feedback": "feedback_id",
    "decisions": "decision_id",
    "projects": "project_ref",
    "aliases": "alias",
    "checkouts": "alias",
    "sources": "source_id",
    "bindings": "agent_instance_id",
}
# What brings a memory, besides its own words.
TRIGGERS = ("paths", "commands", "errors")
CUES = ("keywords", *TRIGGERS)
JSON = {"supersedes", "provenance", "audience", *CUES, "metadata", "checks", "before", "after"}
_FLAGS = {"locked", "checks_approved"}


def new_id(prefix: str) -> str:
    """Random, so that stores from different machines can be merged."""
    return f"{prefix}_{os.urandom(8).hex()}"


def timestamp(offset: float = 0) -> str:
    return time_of(time.time() + offset)


def time_of(seconds: float) -> str:
    """UTC, in a form that sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


def plain(body: str) -> str:
    """The form in which two texts are exact duplicates."""
    return " ".join(body.split()).rstrip(".。")


def digest(body: str) -> int:
    return zlib.crc32(plain(body).encode())


def searchable(record: Row) -> str:
    return "\n".join([record["body"], *(cue for name in CUES for cue in record.get(name, ()))])


def _indexed_text(db: Database, number: int) -> str:
    return "".join(map(searchable, select(db, "memories", "seq = ?", (number,))))


INDEXES = {MEMORY_INDEX: _indexed_text}


def select(db: Database, table: str, where: str = "1", parameters: Parameters = ()) -> list[Row]:
    return list(map(_decoded, db.run(f"SELECT * FROM {table} WHERE {where}", parameters)))


def stream(db: Database, table: str, where: str = "1", parameters: Parameters = ()) -> Iterator[Row]:
    """Like `select`, where the rows may not all fit in memory."""
    return map(_decoded, db.stream(f"SELECT * FROM {table} WHERE {where}", parameters))


def _decoded(stored: sqlite3.Row) -> Row:
    row = dict(zip(stored.keys(), stored, strict=True))  # By name, each column would be searched for.
    row.pop("seq", None)
    row.pop("digest", None)
    for column in JSON & row.keys():
        # Most hold an empty list, and a guard reads every rule at every call.
        row[column] = [] if row[column] == "[]" else row[column] and json.loads(row[column])
    for column in _FLAGS & row.keys():
        row[column] = bool(row[column])
    return row


def load(db: Database, table: str, key: str) -> Row | None:
    rows = select(db, table, f"{KEYS[table]} = ?", (key,))
    return rows[0] if rows else None


def insert(db: Database, table: str, row: Row, on_conflict: str = "") -> None:
    values = [
        json.dumps(value, ensure_ascii=False) if column in JSON and value is not None else value
        for column, value in row.items()
    ]
    marks = ", ".join("?" * len(row))
    db.run(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks}) {on_conflict}", values)


def add_new(db: Database, table: str, row: Any) -> bool:
    """Add a row as another file of the same schema gave it, unless its key is here. Says whether it did."""
    values = dict(row)
    insert = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return bool(db.run(f"{insert} ON CONFLICT DO NOTHING RETURNING 1", [*values.values()]))


def save(db: Database, table: str, row: Row) -> None:
    """Insert or replace a row, keeping the text index in step."""
    if table == "memories":
        row = {**row, "digest": digest(row["body"])}
    updates = ", ".join(f"{column} = excluded.{column}" for column in row)
    insert(db, table, row, f"ON CONFLICT ({KEYS[table]}) DO UPDATE SET {updates}")
    if table == "memories":
        label = json.dumps([row["project_ref"], row["share_group_id"], row["status"]])
        text_index.put(db, MEMORY_INDEX, _number(db, row["memory_id"]), searchable(row), label)


def delete(db: Database, table: str, key: str) -> None:
    if table == "memories":
        text_index.remove(db, MEMORY_INDEX, _number(db, key))
    db.run(f"DELETE FROM {table} WHERE {KEYS[table]} = ?", (key,))


def _number(db: Database, memory_id: str) -> int:
    return db.value("SELECT seq FROM memories WHERE memory_id = ?", (memory_id,)) or 0
