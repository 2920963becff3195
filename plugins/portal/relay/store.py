"""A relay's file: accounts and devices, with the clients and grants. It holds nothing that was relayed."""

import os
import secrets

from memoryguard_hooks import Database, MemoryGuardError
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

from ..grants import TABLES, Grants, hashed, lasting
from .protocol import LINK_SECONDS

MAX_DEVICES = 20
MAX_GRANTS = 100
MAX_UNCONFIRMED = 10_000
_SCHEMA = (
    *TABLES,
    "ALTER TABLE grants ADD COLUMN account",
    "ALTER TABLE grants ADD COLUMN label",
    "CREATE INDEX tokens_by_age ON tokens (kind, expires_at)",
    "CREATE INDEX grants_by_account ON grants (account)",
    "CREATE TABLE accounts (account TEXT PRIMARY KEY, password, created_at)",
    "CREATE TABLE sessions (hash TEXT PRIMARY KEY, account, created_at, expires_at)",
    # A row is one revision of a device, and what it offers never changes. A grant's `exposure_id` names it.
    # Until it is confirmed it has a `link` and no account, and expires with the link instead of at `until`.
    """CREATE TABLE devices (
        device_id TEXT PRIMARY KEY, credential UNIQUE, link UNIQUE, account, name, project_ref, project,
        share_group_id, scopes, created_at, expires_at, until, era DEFAULT ''
    )""",
    "CREATE INDEX devices_by_account ON devices (account)",
)


class Store(Grants):
    COPIED = (*Grants.COPIED, "account", "label")
    OWNER = "account"

    def __init__(self, home: str) -> None:
        super().__init__(Database(os.path.join(home, "relay", "relay.db"), [_SCHEMA]))

    def tidy(self) -> None:
        with self.db.transaction():
            super().tidy()
            for table in ("devices", "sessions"):
                self.db.run(f"DELETE FROM {table} WHERE expires_at <= ?", (timestamp(),))

    def enrol(self, credential: str, offer: Row, days: int) -> str:
        """Note a device that belongs to nobody yet, and return the code that confirms it."""
        code = secrets.token_urlsafe(24)
        device = {"device_id": new_id("d"), "credential": hashed(credential), "link": hashed(code)}
        with self.db.transaction():
            self.db.run("DELETE FROM devices WHERE account IS NULL AND expires_at <= ?", (timestamp(),))
            if self.db.value("SELECT 1 FROM devices WHERE credential = ?", (device["credential"],)):
                raise MemoryGuardError("already_registered", "Each registration needs a new credential.")
            if self.db.value("SELECT count(*) FROM devices WHERE account IS NULL") >= MAX_UNCONFIRMED:
                raise MemoryGuardError("busy", "Too many devices wait to be confirmed. Try in 5 minutes.")
            self.insert(
                "devices", device | offer | lasting(LINK_SECONDS) | {"until": timestamp(days * 86_400)}
            )
        return code

    def device(self, credential: str) -> Row | None:
        return self.one("devices", "credential = ?", hashed(credential))

    def unconfirmed(self, code: str) -> Row | None:
        return self.one("devices", "link = ?", hashed(code))

    def confirm(self, device: Row, account: str) -> None:
        with self.db.transaction():
            if len(self.offers(account)) >= MAX_DEVICES:
                raise MemoryGuardError(
                    "too_many_devices", f"An account has {MAX_DEVICES} devices at most. Revoke one first."
                )
            self.db.run(
                "UPDATE devices SET account = ?, link = NULL, expires_at = until WHERE device_id = ?",
                (account, device["device_id"]),
            )

    def offers(self, account: str) -> list[Row]:
        """The account's devices, in the form that grants are made on."""
        return [
            each | {"exposure_id": each["device_id"], "label": f"{each['project']} on {each['name']}"}
            for each in self.current("devices", "account = ?", account)
        ]

    def grants(self, account: str) -> list[Row]:
        return self.current("grants", "account = ? AND ended_at IS NULL AND client_id NOT NULL", account)

    def grant(self, client: Row, offer: Row, scopes: list[str], **outcome: str) -> Row:
        with self.db.transaction():
            grant = super().grant(client, offer, scopes, **outcome)
            if len(self.grants(offer["account"])) > MAX_GRANTS:
                raise MemoryGuardError(
                    "too_many_grants", f"An account has {MAX_GRANTS} grants at most. Revoke one first."
                )
            return grant

    def enter_era(self, device: Row, era: str) -> None:
        if era != device["era"]:
            with self.db.transaction():
                self.db.run("UPDATE devices SET era = ? WHERE device_id = ?", (era, device["device_id"]))
                self.revoke("You revoked it on its device.", "exposure_id = ?", device["device_id"])

    def end_device(self, device_id: str, reason: str) -> None:
        with self.db.transaction():
            self.db.run("DELETE FROM devices WHERE device_id = ?", (device_id,))
            self.revoke(reason, "exposure_id = ?", device_id)
