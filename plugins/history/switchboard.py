"""Whether archiving is on in a project, and when it was.

`history off` is recorded apart from the settings, so that it outlasts a lost settings file.
"""

from __future__ import annotations

import json
import os
import time

from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.hints import TYPE_CHECKING

from . import ARCHIVE, BY_PROJECT

if TYPE_CHECKING:
    from .store import HistoryFile

States = list[tuple[str, bool]]
_DEFAULTS = {"archive": True, "by_project": {}, "halted": False}


class Switchboard:
    def __init__(self, archive: HistoryFile) -> None:
        self._archive, self._context = archive, archive.context
        self._noted = False
        self._ids: dict[str, list[str]] = {}

    def is_on(self, folder: str) -> bool:
        return self._is_on(self._project_ids(folder))

    def is_on_in(self, project: str) -> bool:
        return self._is_on(Projects(self._context).ids(project))

    def _is_on(self, project_ids: list[str]) -> bool:
        settings = self._settings()
        if not settings or not all(on for _, on in self._switched(project_ids)[-1:]):
            return False
        return self._allows(settings, project_ids)

    def changes(self, folder: str) -> tuple[States, States]:
        """Each time that `history on` or `off` set the state, and each time that the settings did."""
        self.note_edits()
        past, ids = self._past_settings(), self._project_ids(folder)
        return self._switched(ids), [(at, self._allows(s, ids) and not s["halted"]) for at, s in past]

    def switch(self, project: str, on: bool) -> None:
        self.note_edits()
        self._archive.db.run("INSERT INTO switches VALUES (?, ?, ?)", (timestamp(), project, on))

    def note_edits(self) -> None:
        """Catch up with a settings file that was edited directly.

        Once only, since in a long import the settings that this process read grow stale.
        """
        if not self._noted:
            path = self._context.settings.path
            age = time.time() - os.path.getmtime(path) if os.path.exists(path) else 0
            self.note_settings(timestamp(-max(0, age)))

    def note_settings(self, at: str) -> None:
        self._noted = True
        last_at, last = [("", _DEFAULTS), *self._past_settings()][-1]
        if (settings := self._settings()) and settings != last:
            at = max(at, min(last_at, timestamp()))  # A file that was put back can have an old time.
            self._archive.db.run("INSERT INTO past_settings VALUES (?, ?)", (at, json.dumps(settings)))

    def _settings(self) -> Row | None:
        """None for a broken file, whose defaults must not switch archiving on."""
        settings = self._context.settings
        if settings.error and not settings.names():
            return None
        halted = self._archive.is_halted("history")
        return {"archive": settings[ARCHIVE], "by_project": settings[BY_PROJECT], "halted": halted}

    def _past_settings(self) -> list[tuple[str, Row]]:
        return [(row["at"], json.loads(row["settings"])) for row in self._rows("past_settings")]

    def _allows(self, settings: Row, project_ids: list[str]) -> bool:
        by_project = settings["by_project"]
        own = (by_project[each] for each in project_ids if each in by_project)
        return bool(next(own, settings["archive"]))

    def _switched(self, project_ids: list[str]) -> States:
        states, default, own = [], True, None
        for at, project, on in map(dict.values, self._rows("switches")):
            if project == "all":
                default, own = on, (None if own and not on else own)
            elif project in project_ids:
                own = on
            states.append((at, bool(default if own is None else own)))
        return states

    def _rows(self, table: str) -> list[Row]:
        query = f"SELECT * FROM {table} ORDER BY rowid"
        return list(map(dict, self._archive.db.run(query))) if self._archive.exists else []

    def _project_ids(self, folder: str) -> list[str]:
        if not (ids := self._ids.get(folder)):
            ids = Projects(self._context).ids(self._archive.project_of(folder, register=False))
            self._ids[folder] = ids if ids[0] else []  # Archiving may yet register it.
        return ids
