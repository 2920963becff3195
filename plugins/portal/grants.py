"""Clients, grants and the hashes of their tokens, as the portal's file and a relay's both hold them."""

import json
import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import Self

from memoryguard_hooks import Database
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

CLIENT_SECONDS = 30 * 86_400
# A refresh token is good for as long as its grant, which no client's registration outlasts.
TOKEN_SECONDS = {"code": 60, "access": 600, "refresh": CLIENT_SECONDS}
REFUSED = "You refused it."
TABLES = (
    "CREATE TABLE clients (client_id TEXT PRIMARY KEY, name, redirect_uris, created_at, expires_at)",
    # A connection check's grant has no client and no project.
    """CREATE TABLE grants (
        grant_id TEXT PRIMARY KEY, client_id, client_name, exposure_id, project_ref, project, folder,
        share_group_id, scopes, created_at, expires_at, used_at, ended_at, reason
    )""",
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, kind, grant_id, expires_at, request, spent DEFAULT 0)",
    "CREATE INDEX tokens_by_grant ON tokens (grant_id)",
)
_KEPT_GRANTS = 200
_JSON = {"redirect_uris", "scopes", "request"}
_NOW = "SELECT * FROM {} WHERE expires_at > ? AND {} ORDER BY rowid"


def hashed(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def lasting(seconds: float) -> Row:
    return {"created_at": timestamp(), "expires_at": timestamp(seconds)}


class Grants:
    """Opened for a `with` block."""

    # What a grant takes from the offer that it was made on.
    COPIED: Sequence[str] = ("exposure_id", "project_ref", "project", "folder", "share_group_id")
    # SQL for whose a grant is. Each owner's ended grants are counted apart.
    OWNER = "NULL"

    def __init__(self, db: Database) -> None:
        self.db = db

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
            self.db.run("DELETE FROM clients WHERE expires_at <= ?", (now,))
            self.db.run("DELETE FROM tokens WHERE kind = 'access' AND expires_at <= ?", (now,))
            ended = "SELECT grant_id FROM grants WHERE ended_at NOT NULL"
            self.db.run(f"DELETE FROM tokens WHERE grant_id IN ({ended})")
            # Neither checks nor refusals, which any program can cause, push real endings out.
            self.db.run(
                f"""DELETE FROM grants WHERE grant_id IN (SELECT grant_id FROM (
                    SELECT grant_id, client_id, row_number() OVER (
                        PARTITION BY {self.OWNER}, reason = ? ORDER BY ended_at DESC
                    ) AS age
                    FROM grants WHERE ended_at NOT NULL
                ) WHERE age > {_KEPT_GRANTS} OR client_id IS NULL)""",
                (REFUSED,),
            )

    def select(self, sql: str, *values: object) -> list[Row]:
        return [
            {name: json.loads(value) if name in _JSON else value for name, value in dict(row).items()}
            for row in self.db.run(sql, values)
        ]

    def current(self, table: str, where: str = "1", *values: object) -> list[Row]:
        """The rows that have not lapsed."""
        return self.select(_NOW.format(table, where), timestamp(), *values)

    def one(self, table: str, where: str, *values: object) -> Row | None:
        return next(iter(self.current(table, where, *values)), None)

    def insert(self, table: str, row: Row) -> Row:
        values = [json.dumps(value) if name in _JSON else value for name, value in row.items()]
        self.db.run(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)
        return row

    def register(self, client_id: str, name: str, redirect_uris: list[str]) -> Row:
        client = {"client_id": client_id, "name": name, "redirect_uris": redirect_uris}
        with self.db.transaction():
            self.db.run("DELETE FROM clients WHERE client_id = ?", (client_id,))
            return self.insert("clients", client | lasting(CLIENT_SECONDS))

    def grant(self, client: Row, offer: Row, scopes: list[str], **outcome: str) -> Row:
        """It lapses with the client's registration or the offer, whichever comes first."""
        grant = {"grant_id": new_id("g"), "client_id": client.get("client_id"), "client_name": client["name"]}
        grant |= (
            {name: offer.get(name) for name in self.COPIED} | {"scopes": scopes} | lasting(CLIENT_SECONDS)
        )
        grant["expires_at"] = min(
            each["expires_at"] for each in (grant, client, offer) if "expires_at" in each
        )
        self.tidy()
        return self.insert("grants", grant | outcome)

    def live(self, grant_id: str) -> Row | None:
        return self.one("grants", "grant_id = ? AND ended_at IS NULL", grant_id)

    def note_use(self, grant: Row) -> None:
        if (grant["used_at"] or "") < timestamp(-30):
            with self.db.impatient():
                self.db.run(
                    "UPDATE grants SET used_at = ? WHERE grant_id = ?", (timestamp(), grant["grant_id"])
                )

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
        row = {"hash": hashed(token), "kind": kind, "grant_id": grant["grant_id"], "request": request}
        self.insert("tokens", row | {"expires_at": timestamp(TOKEN_SECONDS[kind])})
        return token

    def holder(self, kind: str, token: str) -> Row | None:
        """The live grant that a token stands for. Showing a spent one revokes its grant."""
        for row in self.select("SELECT * FROM tokens WHERE hash = ? AND kind = ?", hashed(token), kind):
            if row["spent"]:
                what = "code" if kind == "code" else "refresh token"
                self.revoke(f"Its {what} was used twice.", "grant_id = ?", row["grant_id"])
            elif row["expires_at"] > timestamp() and (grant := self.live(row["grant_id"])):
                return grant | {"request": row["request"]}
        return None

    def is_unspent(self, token: str) -> bool:
        return bool(self.one("tokens", "hash = ? AND NOT spent", hashed(token)))

    def spend(self, token: str) -> None:
        self.db.run("UPDATE tokens SET spent = 1 WHERE hash = ?", (hashed(token),))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.db.close()


def latest_endings(ended: list[Row]) -> list[Row]:
    """What a page lists of ended grants, which come newest first: ten, and three refusals besides."""
    refusals = [each for each in ended if each["reason"] == REFUSED]
    shown = [each for each in ended if each["reason"] != REFUSED][:10] + refusals[:3]
    return sorted(shown, key=lambda each: each["ended_at"], reverse=True)
