"""An export's rows while it is imported. They wait on the disk, since it may not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

import msgspec

from ..storage.tables import KEYS, Row

_KEYS = KEYS | {"changes": "decision_id"}


class Rows:
    """One table's rows, in the order in which they came. `in` asks for a key."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._table = db, table
        once = "UNIQUE ON CONFLICT REPLACE" * (table == "decisions")
        db.execute(f"CREATE TABLE {table} (key TEXT {once}, subject TEXT, row BLOB)")
        for column in ("key", "subject"):
            db.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column}) WHERE {column} NOT NULL")

    def add(self, row: Row) -> None:
        values = row[_KEYS[self._table]], row.get("row_key"), msgspec.json.encode(row)
        try:
            self._db.execute(f"INSERT INTO {self._table} VALUES (?, ?, ?)", values)
        except sqlite3.OperationalError as error:
            raise OSError(f"The temporary folder has no room for a copy of it ({error})") from error

    def get(self, key: str) -> Row | None:
        return next(self.under(key), None)

    def under(self, key: str) -> Iterator[Row]:
        """Changes are under their decision's id."""
        return self._select("key = ?", key)

    def about(self, row_key: str) -> Iterator[Row]:
        """The changes to one row."""
        return self._select("subject = ?", row_key)

    def repeated_key(self) -> str | None:
        found = self._db.execute(f"SELECT key FROM {self._table} GROUP BY key HAVING count(*) > 1").fetchone()
        return found[0] if found else None

    def __iter__(self) -> Iterator[Row]:
        return self._select("1")

    def __contains__(self, key: object) -> bool:
        return bool(self._db.execute(f"SELECT 1 FROM {self._table} WHERE key = ?", (key,)).fetchone())

    def _select(self, where: str, *values: str) -> Iterator[Row]:
        rows = self._db.execute(f"SELECT row FROM {self._table} WHERE {where} ORDER BY rowid", values)
        return (msgspec.json.decode(row) for (row,) in rows)


Content = dict[str, Rows]


@contextmanager
def spooled() -> Iterator[Content]:
    """Empty tables in SQLite's own temporary file, which is private, and is gone however the process ends."""
    with closing(sqlite3.connect("", isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        yield {table: Rows(db, table) for table in _KEYS}
