"""The vectors of one text index's entries, in a file that can always be made again.

Nothing tells us of a change. A search compares the index's stamps with ours and catches up, which
covers writes, undo, imports and restored backups alike.
"""

import json
import math
import os
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from operator import mul

from memoryguard_hooks import Database, MemoryGuardError, Searchable, text_index
from memoryguard_hooks.storage.database import discard
from memoryguard_hooks.system.errors import tolerated

from . import TABLE_FILE, signs
from .tokens import READ_CHARACTERS, TokenTable, unusable

SUFFIX = ".vectors.db"
_CANDIDATES = 48
# Unrelated texts often come this close.
_CHANCE = 0.1
MIGRATIONS = [
    (
        """CREATE TABLE vectors (
            number INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, stamp INTEGER NOT NULL,
            owner TEXT NOT NULL, signs BLOB NOT NULL, vector BLOB NOT NULL
        )""",
        "CREATE INDEX vectors_shelf ON vectors (shelf)",
        # A shelf's signs side by side, so that a search reads a few rows rather than thousands.
        """CREATE TABLE packs (
            shelf INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, complete INTEGER NOT NULL,
            numbers BLOB NOT NULL, signs BLOB NOT NULL
        )""",
    )
]


class Vectors:
    def __init__(self, db: Database, table: TokenTable) -> None:
        self._db, self._table = db, table

    def similar(self, text: str, view: Searchable) -> dict[int, float]:
        """By how much each of the nearest entries is closer to `text` than chance."""
        vector = self._table.vector(text)
        if not any(vector):
            return {}
        rows = self._db.run(
            "SELECT * FROM packs WHERE shelf IN (SELECT value FROM json_each(?))",
            (json.dumps([*view.shelves]),),
        )
        packs = [row for row in rows if row["stamp"] == view.shelves[row["shelf"]]]
        numbers = b"".join(pack["numbers"] for pack in packs)
        near = signs.nearest(vector, b"".join(pack["signs"] for pack in packs), _CANDIDATES)
        rows = self._db.run(
            "SELECT number, vector FROM vectors WHERE number IN (SELECT value FROM json_each(?))",
            (json.dumps([struct.unpack_from("<q", numbers, 8 * at)[0] for at in near]),),
        )
        length, cosines = math.hypot(*vector), {}
        for number, stored in rows:
            other = struct.unpack(f"{len(vector)}b", stored)
            cosines[number] = sum(map(mul, vector, other)) / (length * math.hypot(*other) or 1)
        # In a large store even the last candidate is close, and shows what chance can do there.
        chance = max(_CHANCE, min(cosines.values()) if len(cosines) == _CANDIDATES else 0)
        return {number: cosine - chance for number, cosine in cosines.items() if cosine > chance}

    def catch_up(self, view: Searchable, characters: float) -> None:
        """Embed about so much changed text, newest first, unless another process is at it."""
        current = dict(map(tuple, self._db.run("SELECT shelf, stamp FROM packs WHERE complete")))
        with self._db.impatient():
            for shelf, stamp in reversed(view.shelves.items()):
                if current.get(shelf) != stamp and characters > 0:
                    characters = self.refresh(view, shelf, characters)

    def forget_emptied(self, view: Searchable) -> None:
        """No search looks at a shelf that has lost all its entries, so catching up never clears one."""
        stocked = json.dumps([*text_index.View(view.db, view.index, lambda _: True).shelves])
        emptied = "WHERE shelf NOT IN (SELECT value FROM json_each(?))"
        with self._db.transaction():
            for table in ("vectors", "packs"):
                self._db.run(f"DELETE FROM {table} {emptied}", (stocked,))
        self._db.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def refresh(self, view: Searchable, shelf: int, characters: float) -> float:
        """Bring one shelf up to date as far as `characters` goes, and return what is left of that."""
        db = self._db
        with db.transaction():
            entries = view.entries(shelf)
            held = dict(map(tuple, db.run("SELECT number, stamp FROM vectors WHERE shelf = ?", (shelf,))))
            for number, _ in held.items() - entries.items():
                db.run("DELETE FROM vectors WHERE number = ?", (number,))
            waiting = sorted(entries.items() - held.items())
            while waiting and characters > 0:
                number, stamp = waiting.pop()
                if found := view.text(number):
                    owner, text = found
                    vector = self._table.vector(text)
                    packed = struct.pack(f"{len(vector)}b", *vector)
                    row = (number, shelf, stamp, owner, signs.of(vector), packed)
                    db.run("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?, ?, ?)", row)
                    characters -= min(READ_CHARACTERS, max(100, len(text)))
            rows = db.run("SELECT number, signs FROM vectors WHERE shelf = ?", (shelf,))
            numbers = struct.pack(f"<{len(rows)}q", *(row["number"] for row in rows))
            pack = shelf, view.shelves[shelf], not waiting, numbers, b"".join(row["signs"] for row in rows)
            db.run("INSERT OR REPLACE INTO packs VALUES (?, ?, ?, ?, ?)", pack)
        # Repacking costs about as much as this much text, however little had changed.
        return characters - 500


@contextmanager
def opened(folder: str, view: Searchable) -> Iterator[Vectors]:
    with closing(TokenTable(os.path.join(folder, TABLE_FILE))) as table, _database(folder, view) as db:
        yield Vectors(db, table)


def erase(folder: str, view: Searchable, owner: str) -> None:
    # A damaged file is deleted, with all it held.
    with tolerated("semantic_unusable"), _database(folder, view) as db:
        with db.transaction():
            db.run("DELETE FROM vectors WHERE owner = ?", (owner,))
            db.run("DELETE FROM packs")  # A stale pack of any shelf may still hold its signs.
        if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise MemoryGuardError("busy", f"Another process is reading {db.path}; try again")


@contextmanager
def _database(folder: str, view: Searchable) -> Iterator[Database]:
    path = os.path.join(folder, view.index + SUFFIX)
    try:
        with closing(Database(path, MIGRATIONS, patience=2.0)) as db:
            db.run("PRAGMA synchronous = OFF")
            db.run("PRAGMA secure_delete = ON")
            yield db
    except MemoryGuardError as error:
        if error.code != "store_corrupt" or path not in str(error):
            raise
        discard(path)
        raise unusable(path) from error
