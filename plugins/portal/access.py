"""The portal's own file: its exposures, with the clients and grants.

The file is declared to nothing that exports or backs up. It is never migrated either, since a
migration keeps a copy: a new format takes a new name.
"""

import json
import os

from filelock import BaseFileLock, FileLock, Timeout

from memoryguard_hooks import Context, Database
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

from .grants import TABLES, Grants, lasting

_SCHEMA = (
    "CREATE TABLE run (url TEXT NOT NULL)",
    """CREATE TABLE exposures (
        exposure_id TEXT PRIMARY KEY, project_ref UNIQUE, project, folder, share_group_id, scopes,
        created_at, expires_at
    )""",
    *TABLES,
)


class Access(Grants):
    """Opened by the server and by the user's commands alike."""

    def __init__(self, home: str) -> None:
        self._folder = os.path.join(home, "portal")
        super().__init__(Database(os.path.join(self._folder, "access-1.db"), [_SCHEMA]))
        self.db.run("PRAGMA synchronous = NORMAL")  # A power cut ends every grant anyway.

    def lock(self, patience: float) -> BaseFileLock:
        """Held for as long as a portal runs. The system frees it however that ends."""
        return FileLock(os.path.join(self._folder, "running.lock"), timeout=patience, thread_local=False)

    def url(self) -> str | None:
        """The running portal's address. What a killed one left open is ended here."""
        try:
            with self.lock(0):
                self.begin(None)
        except Timeout:
            self.tidy()
        url: str | None = self.db.value("SELECT url FROM run")
        return url

    def begin(self, url: str | None) -> None:
        """Note a start, or with None a stop. Nothing exposed or granted outlives either."""
        with self.db.transaction():
            self.tidy()
            self.revoke("The portal stopped.", "1")
            self.db.run("DELETE FROM exposures")
            self.db.run("DELETE FROM run")
            if url:
                self.insert("run", {"url": url})

    def tidy(self) -> None:
        with self.db.transaction():
            super().tidy()
            self.db.run("DELETE FROM exposures WHERE expires_at <= ?", (timestamp(),))

    def expose(self, place: Row, scopes: list[str], seconds: float) -> Row:
        with self.db.transaction():
            revoked = self.end_exposure(place["project_ref"])
            exposure = {"exposure_id": new_id("e"), **place, "scopes": scopes, **lasting(seconds)}
            return self.insert("exposures", exposure) | {"revoked": revoked}

    def widen(self, exposure: Row, scopes: list[str]) -> Row:
        """Its grants go on, with the scopes that they had."""
        sql = "UPDATE exposures SET scopes = ? WHERE exposure_id = ?"
        self.db.run(sql, (json.dumps(scopes), exposure["exposure_id"]))
        return exposure | {"scopes": scopes, "revoked": 0}

    def end_exposure(self, project_ref: str, reason: str = "Its exposure was ended.") -> int:
        with self.db.transaction():
            self.db.run("DELETE FROM exposures WHERE project_ref = ?", (project_ref,))
            return self.revoke(reason, "project_ref = ?", project_ref)

    def end_if_linked(self, context: Context, exposed: list[Row]) -> bool:
        """The user consented to one project, not to the one that it has since become part of."""
        projects = Projects(context) if exposed else None
        refs = [each["project_ref"] for each in exposed]
        linked = [ref for ref in refs if projects and projects.now(ref) != ref]
        for project_ref in linked:
            self.end_exposure(project_ref, "Its project was linked to another.")
        return bool(linked)
