"""Short-lived state shared by hook processes. Losing it repeats some context and empties `why`, no more."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator

from ..system.errors import MemoryGuardError, log_error
from ..system.hints import Any
from .database import Database, Migration, Parameters, discard

RUNTIME_FILE = "runtime.db"
DAY = 86_400
LOG = "log/"  # Scopes that start so say what happened, and not what a context holds.
MIGRATIONS: list[Migration] = [
    (
        """CREATE TABLE state (
            scope TEXT, key TEXT, value TEXT NOT NULL, expires REAL NOT NULL, PRIMARY KEY (scope, key)
        ) WITHOUT ROWID""",
        "CREATE INDEX state_expires ON state (expires)",
    )
]


class Runtime:
    """JSON values by scope and key. No method raises; with `keep=False` nothing is read or written."""

    def __init__(self, home: str, *, keep: bool = True) -> None:
        self._home = home
        self._path = os.path.join(home, RUNTIME_FILE)
        self._usable = keep and os.path.isdir(home)
        self._db: Database | None = None

    def read(self, scope: str) -> dict[str, Any]:
        rows = self._run("SELECT key, value FROM state WHERE scope = ? AND expires > ?", (scope, time.time()))
        return {key: json.loads(value) for key, value in rows}

    def write(self, scope: str, values: dict[str, Any], *, seconds: float = 30 * DAY) -> None:
        if values:
            texts = json.dumps({key: json.dumps(value) for key, value in values.items()}, ensure_ascii=False)
            insert = "INSERT OR REPLACE INTO state SELECT ?, key, value, ? FROM json_each(?)"
            self._run(insert, (scope, time.time() + seconds, texts))

    def take(self, scope: str) -> dict[str, Any]:
        """Read a scope and empty it, so that of two processes only one gets each value."""
        rows = self._run("DELETE FROM state WHERE scope = ? RETURNING key, value, expires", (scope,))
        return {key: json.loads(value) for key, value, expires in rows if expires > time.time()}

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Keep other processes from writing meanwhile, as parallel tool calls' hooks would."""
        self._run("BEGIN IMMEDIATE", ())
        try:
            yield
        finally:
            self._run("COMMIT", ())

    def erase(self, doomed: Callable[[str, Any], bool]) -> bool:
        """Erase for good each entry, expired or not, for which `doomed(scope, value)` holds.

        Returns False if the text may still be in the file or its log.
        """
        if not os.path.exists(self._path):
            return True
        for scope, key, value in self._run("SELECT scope, key, value FROM state", ()):
            if doomed(scope, json.loads(value)):
                self._run("DELETE FROM state WHERE scope = ? AND key = ?", (scope, key))
        # Even with no match: an entry that was replaced or swept can linger in the log or a free page.
        self._run("VACUUM", ())
        with contextlib.suppress(MemoryGuardError):
            if self._usable and self._db:
                return self._db.empty_log()
        return not os.path.exists(self._path)  # A damaged one has been deleted.

    def expired(self) -> int:
        return sum(
            row[0] for row in self._run("SELECT count(*) FROM state WHERE expires < ?", (time.time(),))
        )

    def sweep(self, *, everything: bool = False) -> None:
        self._run("DELETE FROM state WHERE expires < ?", (time.time(),))
        if everything:
            self._run("DELETE FROM state WHERE instr(scope, ?) != 1", (LOG,))

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _run(self, sql: str, parameters: Parameters) -> list[Any]:
        if not self._usable:
            return []
        try:
            if not self._db:
                self._db = Database(self._path, MIGRATIONS, patience=1.0)
                self._db.run("PRAGMA synchronous = OFF")
                self._db.run("PRAGMA secure_delete = ON")
            return self._db.run(sql, parameters)
        except (MemoryGuardError, OSError) as error:
            self._usable = False
            if isinstance(error, MemoryGuardError) and error.code == "store_corrupt":
                self.close()
                with contextlib.suppress(OSError):
                    discard(self._path)
            else:
                log_error(self._home, "runtime state", error)
            return []
