"""A relay's accounts: their passwords, and signing in."""

import os
import re
import secrets
import time
import unicodedata
from collections.abc import Hashable

import anyio.to_thread
from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp

from ..grants import hashed, lasting
from .store import Store

SESSION_SECONDS = 12 * 3_600
COST: Row = {"iterations": 3, "lanes": 1, "memory_cost": 64 * 1024}
_SHORTEST, _LONGEST = 12, 1_024
_WINDOW_SECONDS = 300


def _bytes(password: str) -> bytes:
    """A terminal and a browser may compose the same letters differently."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _hash(password: str) -> str:
    return Argon2id(salt=os.urandom(16), length=32, **COST).derive_phc_encoded(_bytes(password))


def _fits(password: str, stored: str | None) -> bool:
    if not stored:
        _hash(password)  # So that an unknown name takes as long.
        return False
    try:
        Argon2id.verify_phc_encoded(_bytes(password), stored)
    except InvalidKey:
        return False
    return True


def _password(store: Store, name: str) -> str | None:
    stored: str | None = store.db.value("SELECT password FROM accounts WHERE account = ?", (name,))
    return stored


def named(store: Store, name: str, *, new: bool = False) -> str:
    """The name as it is stored, if such an account exists or, with `new`, can be made."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.@+-]{0,63}", name := name.lower()):
        raise MemoryGuardError("invalid_argument", "A name has up to 64 letters, digits and any of _.@+-")
    if new and _password(store, name):
        raise MemoryGuardError("account_exists", "That account exists. See `memoryguard relay account`.")
    if not (new or _password(store, name)):
        raise MemoryGuardError("account_not_found", "No such account. See `memoryguard relay account list`.")
    return name


def set_password(store: Store, name: str, password: str, *, new: bool = False) -> None:
    """It signs the account out everywhere."""
    if not _SHORTEST <= len(password) <= _LONGEST:
        raise MemoryGuardError("invalid_argument", f"A password has {_SHORTEST} to {_LONGEST:,} characters.")
    stored = _hash(password)
    with store.db.transaction():
        name = named(store, name, new=new)
        store.db.run(
            "INSERT INTO accounts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET password = excluded.password",
            (name, stored, timestamp()),
        )
        store.db.run("DELETE FROM sessions WHERE account = ?", (name,))


def remove(store: Store, name: str) -> None:
    with store.db.transaction():
        store.db.run(
            "DELETE FROM tokens WHERE grant_id IN (SELECT grant_id FROM grants WHERE account = ?)", (name,)
        )
        for table in ("grants", "devices", "sessions", "accounts"):
            store.db.run(f"DELETE FROM {table} WHERE account = ?", (name,))


def listed(store: Store) -> list[Row]:
    return [
        each | {"devices": len(store.offers(each["account"])), "grants": len(store.grants(each["account"]))}
        for each in store.select("SELECT account, created_at FROM accounts ORDER BY account")
    ]


class Throttle:
    """Counts attempts for 5 minutes from a key's first. In memory, as a mistyped name may be a password."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, tuple[float, int]] = {}  # The oldest first.

    def take(self, limits: dict[Hashable, int]) -> None:
        now, counts = time.time(), self._counts
        while counts and counts[oldest := next(iter(counts))][0] <= now - _WINDOW_SECONDS:
            del counts[oldest]
        if any(counts.get(key, (now, 0))[1] >= limit for key, limit in limits.items()):
            raise MemoryGuardError("throttled", "Too many attempts. Try again in 5 minutes.")
        self.add(limits, 1)

    def add(self, limits: dict[Hashable, int], change: int) -> None:
        for key in limits:
            since, count = self._counts.get(key, (time.time(), 0))
            self._counts[key] = since, count + change


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store, self._throttle = store, Throttle()
        self._hashing = anyio.CapacityLimiter(2)

    async def sign_in(self, name: str, password: str, address: str) -> str:
        """Return the sign-in's token."""
        name = name.strip().lower()[:100]
        # The limit on a name alone is high, since a stranger who reaches it keeps its owner out too.
        limits: dict[Hashable, int] = {(name, address): 5, (None, address): 20, (name, None): 50}
        self._throttle.take(limits)  # Beforehand, or attempts made at once would all pass.
        stored = _password(self._store, name)
        fits = await anyio.to_thread.run_sync(_fits, password[:_LONGEST], stored, limiter=self._hashing)
        if not fits or stored != _password(self._store, name):
            raise MemoryGuardError("sign_in_failed", "The name or the password is wrong.")
        self._throttle.add(limits, -1)
        token = secrets.token_urlsafe(32)
        self._store.insert("sessions", {"hash": hashed(token), "account": name} | lasting(SESSION_SECONDS))
        return token

    def account(self, token: str) -> str | None:
        session = self._store.one("sessions", "hash = ?", hashed(token))
        return session["account"] if session else None

    def sign_out(self, token: str) -> None:
        self._store.db.run("DELETE FROM sessions WHERE hash = ?", (hashed(token),))
