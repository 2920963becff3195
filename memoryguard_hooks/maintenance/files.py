"""Every SQLite file in the data directory, looked at without creating or migrating any."""

import os
from contextlib import closing
from functools import cached_property

from ..extension.resources import StoreFile
from ..memory.context import Context
from ..storage import runtime, schema
from ..storage.database import Database
from ..storage.tables import INDEXES, Row
from ..system.errors import MemoryGuardError
from ..system.home import size
from ..tasks.register import MIGRATIONS as TASK_MIGRATIONS

# The failures which show that a file is of no use, and not only that it cannot be looked at now.
LOST = ("store_corrupt", "store_missing")
_STATES = {"store_corrupt": "damaged", "store_missing": "missing", "busy": "busy"}


class Onlooker(Context):
    """A plugin may consult the store to list its files, and that must not migrate it either."""

    @cached_property
    def db(self) -> Database:
        return Database(self.store_path, None, patience=self.patience, create=False)


def declared(context: Context) -> list[StoreFile]:
    """The files that exist or should, the memory file first."""
    home = context.home
    files = [
        StoreFile(context.store_path, schema.MIGRATIONS, expected=schema.had_store(home), indexes=INDEXES),
        StoreFile(os.path.join(home, runtime.RUNTIME_FILE), runtime.MIGRATIONS, derived=True),
        StoreFile(os.path.join(home, "tasks", "tasks.db"), TASK_MIGRATIONS, derived=True),
    ]
    with Onlooker(context.app, context.caller, context.workspace, settings=context.settings) as onlooker:
        files += context.plugins.collect("memoryguard_store_files", StoreFile, context=onlooker)
    return [file for file in {file.path: file for file in files}.values() if file.expected or size(file.path)]


def name(home: str, path: str) -> str:
    return path.removeprefix(os.path.join(home, "")).replace(os.sep, "/")


def as_it_is(path: str, patience: float = 10.0) -> closing[Database]:
    return closing(Database(path, None, patience=patience, create=False))


def describe(context: Context, file: StoreFile) -> Row:
    """What the header says. `state` is ok, outdated, too_new, missing, damaged, busy or unreadable."""
    facts: Row = {"name": name(context.home, file.path), "path": file.path, "derived": file.derived}
    facts |= {"bytes": size(file.path, f"{file.path}-wal"), "reclaimable_bytes": 0, "error": None}
    facts |= {"format": None, "current_format": len(file.migrations)}
    try:
        with as_it_is(file.path, context.patience) as db:
            version, known = db.value("PRAGMA user_version"), len(file.migrations)
            if file.expected and known and not version:
                raise MemoryGuardError("store_missing", f"{file.path} has been emptied.")
            used = db.value("PRAGMA page_count") - db.value("PRAGMA freelist_count")
            spare = max(0, facts["bytes"] - used * db.value("PRAGMA page_size"))
    except MemoryGuardError as error:
        return facts | failed(error)
    state = "ok" if version == known else "outdated" if version < known else "too_new"
    return facts | {"state": state, "format": version, "reclaimable_bytes": spare}


def failed(error: MemoryGuardError) -> Row:
    return {"state": _STATES.get(error.code, "unreadable"), "error": str(error)}
