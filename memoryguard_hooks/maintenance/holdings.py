"""What each backup holds that the store does not. Dates decide nothing here, since a clock can be wrong."""

import os
from typing import NamedTuple

from ..storage import backups
from ..storage.database import Database
from ..storage.schema import MIGRATIONS
from ..storage.tables import Row
from ..system.errors import tolerated
from . import checks, files

_ERASED = """SELECT memory_id FROM decisions WHERE operation = 'memory_purge'
    UNION SELECT row_key FROM changes WHERE table_name = 'memories' AND after IS NULL"""


class Holding(NamedTuple):
    """The ids in one memory file. The ledger only grows, so a store holds all of its own earlier copies."""

    path: str
    memories: set[str]
    erased: set[str]
    decisions: set[str]
    last_change: str | None

    @classmethod
    def of(cls, db: Database) -> "Holding":
        queries = ("SELECT memory_id FROM memories", _ERASED, "SELECT decision_id FROM decisions")
        memories, erased, decisions = ({row[0] for row in db.run(query)} for query in queries)
        return cls(db.path, memories, erased, decisions, db.value("SELECT max(created_at) FROM decisions"))

    def covers(self, other: "Holding") -> bool:
        """Whether nothing would be lost with `other`."""
        wanted = other.memories - self.erased
        return not wanted or (wanted <= self.memories and other.decisions <= self.decisions)

    def named(self, *prefixes: str) -> bool:
        return os.path.basename(self.path).startswith(prefixes)

    @property
    def summary(self) -> Row:
        return {"path": self.path, "last_change": self.last_change, "records": len(self.memories)}

    def __str__(self) -> str:
        return f"{self.path} ({len(self.memories):,} records; last change {self.last_change or 'unknown'})"


def sound(home: str) -> list[Holding]:
    """The sound backups, the best to go back to first."""
    return _sound(home, (backups.DAMAGED,))


def beyond(home: str, store: Holding) -> list[Holding]:
    """The sound backups that hold what the store lacks, and have not been merged into it."""
    return _sound(home, (backups.DAMAGED, backups.MERGED), store)


def _worth(backup: Holding) -> tuple[object, ...]:
    current = not backup.named(backups.KEPT, backups.MERGED)
    return bool(backup.memories), current, len(backup.decisions), backup.path


def _sound(home: str, left_out: tuple[str, ...], unless_in: Holding | None = None) -> list[Holding]:
    found = []
    for path in backups.paths(home):
        if os.path.basename(path).startswith(left_out):
            continue
        # One that cannot be looked at now must not pass for one that holds nothing.
        with tolerated(*files.LOST), files.as_it_is(path) as db:
            held, known = Holding.of(db), db.value("PRAGMA user_version") <= len(MIGRATIONS)
            if known and not (unless_in and unless_in.covers(held)):
                checks.verify_store(db)
                found.append(held)
    return sorted(found, key=_worth, reverse=True)


def offer(backup: Holding) -> str:
    return (
        f"`memoryguard doctor --restore` brings in what the store lacks of the backup {backup}. "
        "If you do not want it, delete that file."
    )
