"""All that cannot be rebuilt, in the parts that the core and the plugins give, and copying their files."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from ..extension.manager import OWN_PACKAGE, Plugins
from ..extension.resources import BackupPart, StoreFile
from ..memory.context import OPERATOR, Caller, Context
from ..memory.purges import PURGES_FILE
from ..storage import schema
from ..storage.database import STORE_FILE, Database
from ..storage.erasures import ERASURES_FILE
from ..system.home import size, write_private
from ..tasks.register import Tasks
from . import checks, files

MEMORY, SETTINGS = "memory", "settings"
_HOOKS = {"memoryguard_backup_parts", "memoryguard_store_files"}


class File(NamedTuple):
    """One file of a part, in whichever data directory. Only a SQLite file has `store`."""

    name: str
    store: StoreFile | None

    def path(self, home: str) -> str:
        return os.path.join(home, *self.name.split("/"))

    def copy(self, source: str, target: str) -> None:
        """The copy is consistent and checked, and no writer waits for it."""
        if not self.store:
            write_private(target, Path(source).read_bytes())
            return
        with files.as_it_is(source) as db:
            db.copy_to(target, self.verify)

    def verify(self, db: Database) -> None:
        if self.name == STORE_FILE:
            checks.verify_store(db)
        else:
            db.verify()


class Parts:
    """`left_out` has a sentence for each plugin whose data is out of reach."""

    def __init__(self, context: Context) -> None:
        self.home, known, off = context.home, context.plugins.known, set(context.plugins.disabled)
        # What a bundled plugin stored outlasts its being switched off. A stranger's code is not run.
        strangers = {name for name in off & known.keys() if known[name]["package"] != OWN_PACKAGE}
        self.plugins = Plugins(self.home, strangers) if off - strangers else context.plugins
        with files.Onlooker(context.app, context.caller, settings=context.settings) as onlooker:
            given = self.plugins.collect("memoryguard_backup_parts", BackupPart, context=onlooker)
            stores = self.plugins.collect("memoryguard_store_files", StoreFile, context=onlooker)
        store = StoreFile(context.store_path, schema.MIGRATIONS, expected=True)
        marks = [os.path.join(self.home, name) for name in (PURGES_FILE, ERASURES_FILE)]
        # The store is copied last, so that it knows every project that the other files name.
        core = [BackupPart(SETTINGS, [context.settings.path]), BackupPart(MEMORY, [*marks, store])]
        claimed = {_path(file) for part in (*given, *core) for file in part.files}
        given += [
            BackupPart(files.name(self.home, file.path), [file])
            for file in stores
            if not (file.derived or file.local) and file.path not in claimed
        ]
        self.all = {part.name: part for part in (*given, *core)}
        self.left_out = [
            f"The plugin {name} {'is off' if name in strangers else 'failed'}, so its data is left out."
            for name in sorted(strangers | self.plugins.failures.keys())
            if _HOOKS & set(known[name]["hooks"])
        ]
        self.left_out += [
            f"{path} is outside the data directory, so it is left out."
            for part in given
            for path in map(_path, part.files)
            if not self._is_inside(path)
        ]

    def _is_inside(self, path: str) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(self.home)

    def files(self, name: str) -> list[File]:
        return [
            File(files.name(self.home, _path(file)), file if isinstance(file, StoreFile) else None)
            for file in self.all[name].files
            if self._is_inside(_path(file))
        ]

    def stored(self, name: str, home: str) -> list[File]:
        """The part's files that hold something in this data directory."""
        return [file for file in self.files(name) if size(file.path(home))]

    def due(self, name: str) -> list[File]:
        """Those that are stored here, or should be: copying one that is lost says so."""
        stored = self.stored(name, self.home)
        return [file for file in self.files(name) if file in stored or (stored and is_expected(file))]


def is_expected(file: File) -> bool:
    return bool(file.store and file.store.expected)


def _path(file: StoreFile | str) -> str:
    return file.path if isinstance(file, StoreFile) else file


class Folder:
    """Stands in for the `App` of a data directory that no door has opened."""

    def __init__(self, home: str, plugins: Plugins, catalog: Any = None) -> None:
        self.home, self.plugins, self.catalog = home, plugins, catalog

    def open_tasks(self, patience: float) -> Tasks:
        return Tasks(self.home, patience)

    def context(self, *, probe: bool) -> Context:
        return Context(self, Caller(OPERATOR, "import", operator=True), probe=probe)
