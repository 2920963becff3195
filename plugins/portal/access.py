"""Clients, exposures, grants and the hashes of their tokens.

The file is declared to nothing that exports or backs up. It is never migrated either, since a
migration keeps a copy: a new format takes a new name.
"""

import json
import os
import secrets
from hashlib import sha256
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from memoryguard_hooks import Database
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

CLIENT_SECONDS = 30 * 86_400
GRANT_SECONDS = 8 * 3_600
TOKEN_SECONDS = {"code": 60, "access": 600, "refresh": GRANT_SECONDS}
_KEPT_GRANTS = 200
_SCHEMA = (
    "CREATE TABLE run (url TEXT NOT NULL)",
    "CREATE TABLE clients (client_id TEXT PRIMARY KEY, name, redirect_uris, created_at, expires_at)",
    """CREATE TABLE exposures (
        exposure_id TEXT PRIMARY KEY, project_ref UNIQUE, project, folder, share_group_id, scopes,
        created_at, expires_at
    )""",
    # A connection check's grant has no client and no exposure.
    """CREATE TABLE grants (
        grant_id TEXT PRIMARY KEY, client_id, client_name, exposure_id, project_ref, project, folder,
        share_group_id, scopes, created_at, expires_at, used_at, ended_at, reason
    )""",
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, kind, grant_id, expires_at, request, spent DEFAULT 0)",
    "CREATE INDEX tokens_by_grant ON tokens (grant_id)",
)
_JSON = {"redirect_uris", "scopes", "request"}
_NOW = "SELECT * FROM {} WHERE expires_at > ? AND {} ORDER BY rowid"


def _hashed(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


class Access:
    """Opened for a `with` block, by the server and by the user's commands alike."""

    def __init__(self, home: str) -> None:
        self._folder = os.path.join(home, "portal")
        self.db = Database(os.path.join(self._folder, "access-1.db"), [_SCHEMA])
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
                self._insert("run", {"url": url})

    def tidy(self) -> None:
        """Clear away what has lapsed. No check relies on this."""
        now = timestamp()
        with self.db.transaction():
            unused = "SELECT grant_id FROM tokens WHERE kind = 'code' AND NOT spent AND expires_at <= ?"
            self.revoke("The client never collected it.", f"grant_id IN ({unused})", now)
            self.db.run(
                "UPDATE grants SET ended_at = expires_at, reason = 'It expired.'"
                " WHERE ended_at IS NULL AND expires_at <= ?",
                (now,),
            )
            for table in ("clients", "exposures"):
                self.db.run(f"DELETE FROM {table} WHERE expires_at <= ?", (now,))
            ended = "SELECT grant_id FROM grants WHERE ended_at NOT NULL"
            self.db.run(f"DELETE FROM tokens WHERE grant_id IN ({ended})")
            old = f"{ended} ORDER BY ended_at DESC LIMIT -1 OFFSET {_KEPT_GRANTS}"
            self.db.run(f"DELETE FROM grants WHERE grant_id IN ({old})")

    def select(self, sql: str, *values: object) -> list[Row]:
        return [
            {name: json.loads(value) if name in _JSON else value for name, value in dict(row).items()}
            for row in self.db.run(sql, values)
        ]

    def current(self, table: str, where: str = "1", *values: object) -> list[Row]:
        """The rows that have not lapsed."""
        return self.select(_NOW.format(table, where), timestamp(), *values)

    def _insert(self, table: str, row: Row) -> Row:
        values = [json.dumps(value) if name in _JSON else value for name, value in row.items()]
        self.db.run(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)
        return row

    def register(self, client_id: str, name: str, redirect_uris: list[str]) -> None:
        self.tidy()
        client = {"client_id": client_id, "name": name, "redirect_uris": redirect_uris}
        self._insert("clients", client | _lasting(CLIENT_SECONDS))

    def expose(self, place: Row, scopes: list[str], seconds: float) -> Row:
        with self.db.transaction():
            revoked = self.end_exposure(place["project_ref"])
            exposure = {"exposure_id": new_id("e"), **place, "scopes": scopes, **_lasting(seconds)}
            return self._insert("exposures", exposure) | {"revoked": revoked}

    def end_exposure(self, project_ref: str, reason: str = "Its exposure was ended.") -> int:
        with self.db.transaction():
            self.db.run("DELETE FROM exposures WHERE project_ref = ?", (project_ref,))
            return self.revoke(reason, "project_ref = ?", project_ref)

    def grant(self, client: Row, exposure: Row, scopes: list[str]) -> Row:
        """It lapses with the client's registration or the exposure, if either comes first."""
        place = ("exposure_id", "project_ref", "project", "folder", "share_group_id")
        grant = {"grant_id": new_id("g"), "client_id": client.get("client_id"), "client_name": client["name"]}
        grant |= {name: exposure.get(name) for name in place} | {"scopes": scopes} | _lasting(GRANT_SECONDS)
        grant["expires_at"] = min(each["expires_at"] for each in (grant, client, exposure) if each)
        self.tidy()
        return self._insert("grants", grant)

    def live(self, grant_id: str) -> Row | None:
        return next(iter(self.current("grants", "grant_id = ? AND ended_at IS NULL", grant_id)), None)

    def revoke(self, reason: str, where: str, *values: object) -> int:
        now = timestamp()
        ended = self.db.run(
            "UPDATE grants SET ended_at = ?, reason = ?"
            f" WHERE ended_at IS NULL AND expires_at > ? AND {where} RETURNING 1",
            (now, reason, now, *values),
        )
        return len(ended)

    def issue(self, kind: str, grant: Row, request: Row | None = None) -> str:
        token = secrets.token_urlsafe(32)
        row = {"hash": _hashed(token), "kind": kind, "grant_id": grant["grant_id"], "request": request}
        self._insert("tokens", row | {"expires_at": timestamp(TOKEN_SECONDS[kind])})
        return token

    def holder(self, kind: str, token: str) -> Row | None:
        """The live grant that a token stands for. Showing a spent one revokes its grant."""
        for row in self.select("SELECT * FROM tokens WHERE hash = ? AND kind = ?", _hashed(token), kind):
            if row["spent"]:
                what = "code" if kind == "code" else "refresh token"
                self.revoke(f"Its {what} was used twice.", "grant_id = ?", row["grant_id"])
            elif row["expires_at"] > timestamp() and (grant := self.live(row["grant_id"])):
                return grant | {"request": row["request"]}
        return None

    def spend(self, token: str) -> None:
        self.db.run("UPDATE tokens SET spent = 1 WHERE hash = ?", (_hashed(token),))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.db.close()


def _lasting(seconds: float) -> Row:
    return {"created_at": timestamp(), "expires_at": timestamp(seconds)}
