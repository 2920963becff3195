"""One SQLite file: opening, migrating, transactions, and errors that a person can act on."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice

from ..system import platforms
from ..system.errors import MemoryGuardError, tolerated
from ..system.hints import TYPE_CHECKING, Any
from ..system.home import STORE_FILE as STORE_FILE
from ..system.home import size, unwritable
from . import waiting

if TYPE_CHECKING:
    import sqlite3 as sqlite3
else:
    import _sqlite3 as sqlite3  # The package adds only adapters for dates, which are slow to import.

OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
WAYS_ON = (
    "`memoryguard doctor --restore` goes back to the latest sound backup, and "
    "`memoryguard storage start-anew` starts an empty store. Both keep what is left of the old one."
)

# Damage that SQLite reports as an ordinary error.
_SIGNS_OF_DAMAGE = (
    "no such table",
    "unsupported file format",
    "vtable constructor",
    "invalid fts5 file",
    "Could not decode",
)
_TAKES_THE_LOCK = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE", "VACUUM")
# The endings of a SQLite file and of those that make up its log.
PARTS = ("", "-wal", "-shm", "-journal")

Migration = Sequence[str]
Parameters = Sequence[object] | Mapping[str, object]


def require_sqlite() -> None:
    if tuple(map(int, sqlite3.sqlite_version.split("."))) < OLDEST_SQLITE:
        raise _unfit("{}.{} or later is needed".format(*OLDEST_SQLITE))


def _unfit(why: str) -> MemoryGuardError:
    return MemoryGuardError(
        "sqlite_unfit",
        f"This Python has SQLite {sqlite3.sqlite_version}, and {why}. Install MemoryGuard with a Python that "
        "brings its own: in its clone, run `uv tool install --force --managed-python .`",
    )


def discard(path: str) -> None:
    """Delete a SQLite file with its log."""
    for suffix in PARTS:
        with suppress(FileNotFoundError):
            os.remove(path + suffix)


class Database:
    """A file at the version `len(migrations)`; with None, at whatever version it has.

    `patience` is how many seconds to wait for a lock. Without `create`, a file that is missing or holds
    nothing is refused. Where nothing can be written, the file is still read.
    """

    def __init__(
        self,
        path: str,
        migrations: Sequence[Migration] | None,
        *,
        patience: float = 10.0,
        create: bool = True,
    ) -> None:
        self.path = path
        self.patience = patience
        # Work on other files that must be done if, and only if, the open transaction commits.
        self.before_commit: list[Callable[[], object]] = []
        # The same, for work that cannot be taken back, such as erasing.
        self.after_commit: list[Callable[[], object]] = []
        self._unlocked_since: int | None = None
        require_sqlite()
        # Before SQLite sees it, which would delete the log of an empty file.
        if not create and not size(path):
            raise self._missing()
        if not os.path.exists(path):
            try:
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
                os.close(os.open(path, os.O_CREAT, 0o600))
            except OSError as error:
                raise unwritable(path, str(error)) from error
        version = self._open()
        try:
            # SQLite reads the lost end of a page as zeros. A log may hold the page of a failed checkpoint.
            if size(path) % self.value("PRAGMA page_size") and not size(f"{path}-wal"):
                raise self.corrupt("it ends in the middle of a page")
            if migrations and not create and not version:
                raise self._missing()
            if migrations and self._version(len(migrations)) < len(migrations):
                self._bring_up_to_date(migrations)
            elif migrations and self.value("PRAGMA journal_mode") != self._journal_mode():
                with self.impatient():  # It was moved or restored here. If it is in use, the next try counts.
                    self.run(f"PRAGMA journal_mode = {self._journal_mode()}")
        except BaseException:
            self.close()
            raise

    def _journal_mode(self) -> str:
        """WAL needs memory that all of a file's users share, which a network cannot give."""
        return "delete" if platforms.on_network(os.path.dirname(self.path)) else "wal"

    def _open(self) -> int:
        """Connect, and return the version. Even a reader must make a -shm file, or else do without one."""
        with tolerated("store_unwritable"):
            return self._connect(self.path)
        from pathlib import Path

        address = Path(self.path).absolute().as_uri()
        try:
            return self._connect(f"{address}?mode=ro&readonly_shm=1")
        except MemoryGuardError as error:
            if error.code != "store_unwritable" or size(f"{self.path}-wal"):
                raise
        # With no log, the file alone holds every change.
        self._unlocked_since = os.stat(self.path).st_mtime_ns
        return self._connect(f"{address}?immutable=1")

    def _connect(self, target: str) -> int:
        try:
            self.connection = sqlite3.connect(
                target, timeout=self.patience, isolation_level=None, uri=target != self.path
            )
        except sqlite3.Error as error:
            raise self._explained(error) from error
        self.connection.row_factory = sqlite3.Row
        try:
            return int(self.value("PRAGMA user_version"))
        except BaseException:
            self.close()
            raise

    def run(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        if self.connection.in_transaction or not sql.startswith(_TAKES_THE_LOCK):
            return self._execute(sql, parameters)
        with closing(waiting.turns(self.path, self.patience)) as turns, self.waiting_at_most(0):
            for _ in turns:
                with tolerated("busy"):
                    return self._execute(sql, parameters)
        raise self._busy()

    def _execute(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error
        except UnicodeDecodeError as error:  # SQLite's complaint quoted a damaged part of the schema.
            raise self.corrupt("malformed database schema") from error

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[sqlite3.Row]:
        """The rows of a query one by one, where they may not all fit in memory."""
        try:
            yield from iter(self.connection.execute(sql, parameters).fetchone, None)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """Have less patience with locks inside the block."""
        patience = self.patience
        try:
            self._set_patience(min(seconds, patience))
            yield
        finally:
            self._set_patience(patience)

    def _set_patience(self, seconds: float) -> None:
        self.patience = seconds
        self._execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, keep: bool = True) -> Iterator[None]:
        """Hold the write lock; all of the block happens or none. It nests. `keep=False` rehearses.

        Writers get the lock in the order in which they asked, so a job of short transactions starves none.
        """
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
        with tolerated("busy", "store_unwritable"), self.waiting_at_most(0.05):
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one version of the file throughout, whatever others write meanwhile."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self.connection.rollback()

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
        return self.empty_log()

    def empty_log(self) -> bool:
        """Returns False if another program's reading kept the log from being emptied."""
        deadline = time.monotonic() + self.patience
        while True:
            # Writers are kept out while this waits for readers, so it soon goes to the back of the line.
            with closing(waiting.turns(self.path, self.patience)) as turns, self.waiting_at_most(0.05):
                if any(not self.value("PRAGMA wal_checkpoint(TRUNCATE)") for _ in islice(turns, 3)):
                    return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)

    def copy_to(self, path: str, check: Callable[["Database"], None] | None = None) -> None:
        """Write a consistent, owner-only copy that appears whole, and past `check`, or not at all."""
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        draft = f"{path}.{os.getpid()}.tmp"
        os.close(os.open(draft, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o600))
        try:
            with closing(sqlite3.connect(draft)) as copy:
                self.connection.backup(copy)
            if check:  # On the copy, so that no writer waits for it.
                with closing(Database(draft, None, create=False)) as made:
                    check(made)
            platforms.replace(draft, path)
        except sqlite3.Error as error:
            raise self._explained(error) from error
        except MemoryGuardError as error:
            if error.code != "store_corrupt":
                raise
            raise self.corrupt("its copy failed the check") from error
        finally:
            discard(draft)

    def close(self) -> None:
        self.connection.close()

    def _version(self, known: int) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > known:
            raise MemoryGuardError(
                "store_too_new",
                f"{self.path} was written by a newer MemoryGuard (format {version}; this one reads up to "
                f"{known}) and was left untouched. Upgrade the memoryguard-hooks package. If you have, "
                "restart the agent or program that still runs the old one.",
            )
        return version

    def _bring_up_to_date(self, migrations: Sequence[Migration]) -> None:
        with suppress(OSError), tolerated("store_unwritable"):
            self._migrate(migrations)
            return
        # A file that cannot be written must still give its rules, so a copy in memory is migrated instead.
        with closing(self.connection) as stored:
            self._connect(":memory:")
            try:
                stored.backup(self.connection)
            except sqlite3.Error as error:
                raise self._explained(error) from error
        self._apply(migrations)
        self.run("PRAGMA query_only = ON")

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        from ..system.locks import held

        # SQLite does not wait for a lock when it switches to WAL, so first openers take turns here.
        refusal = f"Another process is upgrading {self.path}. Try again."
        with held(f"{self.path}.lock", self.patience, refusal):
            version = self._version(len(migrations))
            if version == len(migrations):
                return
            if version:
                self.copy_to(format_backup_path(self.path, version))
            self.run(f"PRAGMA journal_mode = {self._journal_mode()}")
            self._apply(migrations)

    def _apply(self, migrations: Sequence[Migration]) -> None:
        with self.transaction():
            for migration in migrations[self.value("PRAGMA user_version") :]:
                for statement in migration:
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(migrations)}")

    def _explained(self, error: sqlite3.Error) -> Exception:
        kind = getattr(error, "sqlite_errorname", "SQLITE_").split("_")[1]
        if kind in ("BUSY", "LOCKED", "PROTOCOL"):
            return self._busy()
        if str(error).startswith(("no such module: fts5", "no such function: json", "no such table: json_")):
            return _unfit("it was built without FTS5 or JSON")
        if kind in ("CORRUPT", "NOTADB") or str(error).startswith(_SIGNS_OF_DAMAGE):
            return self.corrupt(str(error))
        if kind in ("READONLY", "CANTOPEN", "PERM", "FULL", "IOERR"):
            return unwritable(self.path, str(error))
        return error

    def _busy(self) -> MemoryGuardError:
        return MemoryGuardError(
            "busy",
            f"{self.path} is locked by another program. Close that program or wait, then try again; "
            "`memoryguard doctor` checks the store.",
        )

    def _missing(self) -> MemoryGuardError:
        return MemoryGuardError("store_missing", f"{self.path} is missing or empty.")

    def corrupt(self, detail: str) -> MemoryGuardError:
        if self._unlocked_since and self._unlocked_since != os.stat(self.path).st_mtime_ns:
            return self._busy()  # It was read with no lock, and a program outside our sandbox wrote to it.
        if os.path.basename(self.path) == STORE_FILE:
            remedy = WAYS_ON
        else:
            remedy = (
                "`memoryguard doctor --restore` puts a daily copy in its place, if there is one. "
                "Move it aside with its -wal file to let it start empty."
            )
        return MemoryGuardError("store_corrupt", f"{self.path} is corrupt ({detail}). {remedy}")


def format_backup_path(path: str, version: int) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, "backups", f"format-{version}-{name}")
