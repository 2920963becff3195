"""The database of a plugin that follows transcripts. A prompt may ask it something, and reads none."""

import os
from collections.abc import Sequence

from ..memory import checkouts, projects
from ..memory.context import Context
from ..storage.database import Database, Migration
from ..system.hints import Self
from ..system.settings import DISABLED, MODE


class FollowerFile:
    SCHEMA = (
        """CREATE TABLE transcripts (
            path BLOB PRIMARY KEY, provider TEXT NOT NULL,
            size INTEGER NOT NULL,  -- when last read; the position stops short of a half-written line
            position INTEGER NOT NULL, tail INTEGER NOT NULL, damaged INTEGER NOT NULL,
            notes TEXT NOT NULL, changed_at TEXT NOT NULL
        )""",
        "CREATE INDEX transcripts_recent ON transcripts (changed_at)",
    )
    file_name: str
    migrations: Sequence[Migration]

    def __init__(self, context: Context) -> None:
        self.context = context
        self.path = os.path.join(context.home, self.file_name)
        self._db: Database | None = None
        self._projects: dict[str, str] = {}

    @property
    def db(self) -> Database:
        if not self._db:
            self._db = Database(self.path, self.migrations, patience=self.context.patience)
            self._db.run("PRAGMA synchronous = NORMAL")
            self._db.run("PRAGMA secure_delete = ON")
        return self._db

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._db:
            self._db.close()

    def project_of(self, folder: str, *, register: bool = True) -> str:
        """The id of a folder's project, or "" if it has none."""
        if not self._projects.get(folder):
            # Another system's path, such as C:\shop, must not be taken for a folder in the current project.
            whole = folder and os.path.join(os.sep, folder.replace("\0", ""))
            db, checkout = self.context.db, checkouts.locate(whole)
            found = checkout and (
                projects.find(db, checkout) or (register and projects.register(db, checkout))
            )
            self._projects[folder] = found or ""
        return self._projects[folder]

    def is_halted(self, plugin: str) -> bool:
        """Whether the user has paused the hooks, or disabled that plugin."""
        return self.context.settings[MODE] == "paused" or plugin in self.context.settings[DISABLED]
