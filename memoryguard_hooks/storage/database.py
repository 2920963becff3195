"""One SQLite file: opening, migrating, transactions, and errors that a person can act on."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ..errors import MemoryGuardError

STORE_FILE = "memory.db"

# Damage that SQLite reports as an ordinary error.
_SIGNS_OF_DAMAGE = (
    "no such table",
    "unsupported file format",
    "vtable constructor",
    "invalid fts5 file",
    "Could not decode",
)

Migration = Sequence[str]
Parameters = Sequence[object] | Mapping[str, object]


class Database:
    """A file in WAL mode at the version `len(migrations)`; with None, at whatever version it has.

    `patience` is how many seconds to wait for a lock.
    """

    def __init__(self, path: str, migrations: Sequence[Migration] | None, *, patience: float = 10.0) -> None:
        self.path = path
        self.patience = patience
        # Work on other files that must be done if, and only if, the open transaction commits.
        self.before_commit: list[Callable[[], None]] = []
        # The same, for work that cannot be taken back, such as erasing.
        self.after_commit: list[Callable[[], None]] = []
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            os.close(os.open(path, os.O_CREAT, 0o600))
        try:
            self.connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
        except sqlite3.Error as error:
            raise self._explained(error) from error
        self.connection.row_factory = sqlite3.Row
        try:
            if migrations and self._version(len(migrations)) < len(migrations):
                self._migrate(migrations)
        except BaseException:
            self.close()
            raise

    def run(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error
        except UnicodeDecodeError as error:  # SQLite's complaint quoted a damaged part of the schema.
            raise self.corrupt("malformed database schema") from error

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, keep: bool = True) -> Iterator[None]:
        """Hold the write lock; all of the block happens or none. It nests. `keep=False` rehearses."""
        outermost = not self.connection.in_transaction
        before, after = len(self.before_commit), len(self.after_commit)
        self.run("BEGIN IMMEDIATE" if outermost else "SAVEPOINT step")
        kept = False
        try:
            yield
            if keep:
                while outermost and self.before_commit:
                    self.before_commit.pop(0)()
                self.run("COMMIT" if outermost else "RELEASE step")
                kept = True
                while outermost and self.after_commit:
                    self.after_commit.pop(0)()
        finally:
            if not kept:
                del self.before_commit[before:], self.after_commit[after:]
                # SQLite has already rolled back after some errors, a full disk among them.
                if self.connection.in_transaction:
                    for statement in ["ROLLBACK"] if outermost else ["ROLLBACK TO step", "RELEASE step"]:
                        self.run(statement)

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """For bookkeeping that can wait for another day: give up at once on a locked or read-only file."""
        self.run("PRAGMA busy_timeout = 50")
        try:
            yield
        except MemoryGuardError as error:
            if error.code not in ("busy", "store_unwritable"):
                raise
        finally:
            self.run(f"PRAGMA busy_timeout = {int(self.patience * 1000)}")

    def verify(self, *, thorough: bool = False) -> None:
        """Read the whole file, and raise if any of it is damaged. `thorough` compares indexes with rows."""
        if (verdict := self.value(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)")) != "ok":
            raise self.corrupt(" ".join(verdict.split()))
        for index in self.text_indexes() if thorough else []:
            # Only newer SQLite includes this above. It writes nothing, but wants the write lock.
            with self.impatient(), self.transaction(keep=False):
                self.run(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")

    def text_indexes(self) -> list[str]:
        """The quoted names of the full-text tables."""
        virtual = "sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%' AND sql NOT LIKE '%fts5vocab%'"
        return [
            row[0] for row in self.run(f"""SELECT printf('"%w"', name) FROM sqlite_master WHERE {virtual}""")
        ]

    def scrub(self, *, shrink: bool = True) -> bool:
        """Drop the deleted text that indexes' old segments, the log and, with `shrink`, free pages hold.

        Returns False if another program's reading kept the log from being emptied.
        """
        for index in self.text_indexes():
            self.run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        if shrink:
            self.run("VACUUM")
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, path: str) -> None:
        """Write a consistent, owner-only copy that appears whole or not at all."""
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        draft = f"{path}.{os.getpid()}.tmp"
        os.close(os.open(draft, os.O_CREAT, 0o600))
        try:
            with closing(sqlite3.connect(draft)) as copy:
                self.connection.backup(copy)
            os.replace(draft, path)
        except sqlite3.Error as error:
            os.remove(draft)
            raise self._explained(error) from error

    def close(self) -> None:
        self.connection.close()

    def _version(self, known: int) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > known:
            raise MemoryGuardError(
                "store_too_new",
                f"{self.path} was written by a newer MemoryGuard (format {version}; this one reads up to "
                f"{known}) and was left untouched. Upgrade the memoryguard-hooks package.",
            )
        return version

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        from filelock import FileLock, Timeout

        # SQLite does not wait for a lock when it switches to WAL, so first openers take turns here.
        try:
            with FileLock(self.path + ".lock", timeout=self.patience):
                version = self._version(len(migrations))
                if version == len(migrations):
                    return
                if version:
                    self.copy_to(format_backup_path(self.path, version))
                self.run("PRAGMA journal_mode = WAL")
                with self.transaction():
                    for migration in migrations[version:]:
                        for statement in migration:
                            self.run(statement)
                    self.run(f"PRAGMA user_version = {len(migrations)}")
        except Timeout as error:
            raise MemoryGuardError("busy", f"Another process is upgrading {self.path}. Try again.") from error

    def _explained(self, error: sqlite3.Error) -> Exception:
        kind = getattr(error, "sqlite_errorname", "SQLITE_").split("_")[1]
        if kind in ("BUSY", "LOCKED"):
            return MemoryGuardError(
                "busy",
                f"{self.path} is locked by another program. Close that program or wait, then try again; "
                "`memoryguard doctor` checks the store.",
            )
        if kind in ("CORRUPT", "NOTADB") or str(error).startswith(_SIGNS_OF_DAMAGE):
            return self.corrupt(str(error))
        if kind in ("READONLY", "CANTOPEN", "PERM", "FULL", "IOERR"):
            return MemoryGuardError(
                "store_unwritable",
                f"{self.path} is read-only or its disk is full ({error}). Make it and its folder writable "
                "or free some space, then run `memoryguard doctor`.",
            )
        return error

    def corrupt(self, detail: str) -> MemoryGuardError:
        if os.path.basename(self.path) == STORE_FILE:
            remedy = "`memoryguard doctor --restore` keeps it and goes back to the latest sound backup."
        else:
            remedy = "Move it aside with its -wal file, then put a copy in its place or let it start empty."
        return MemoryGuardError("store_corrupt", f"{self.path} is corrupt ({detail}). {remedy}")


def format_backup_path(path: str, version: int) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, "backups", f"format-{version}-{name}")
