"""`key.json`: this device's keys under its password, and the list of members."""

import os
from typing import Literal, NamedTuple

import msgspec

from memoryguard_hooks import MemoryGuardError

from .crypto import Stretching, digest, seal, unseal
from .errors import damaged, not_initialized
from .keys import Keys
from .layout import Layout
from .members import Members, Signed

MIN_PASSWORD = 8


class Password(NamedTuple):
    """A password, once stretched."""

    stretching: Stretching
    key: bytes

    @classmethod
    def chosen(cls, text: str) -> "Password":
        if len(text) < MIN_PASSWORD:
            raise MemoryGuardError(
                "weak_password",
                f"A password needs at least {MIN_PASSWORD} characters. Several words do well.",
            )
        return cls.typed(text, Stretching.fresh())

    @classmethod
    def typed(cls, text: str, stretching: Stretching) -> "Password":
        return cls(stretching, stretching.key(text))


class Secrets(msgspec.Struct):
    ring: list[bytes]
    # The current one last. The others open envelopes that were sent before their sender heard of a rotation.
    seeds: list[bytes]


class Wrapping(msgspec.Struct):
    """Format 1 is 0.1.0's: it seals one master key, and has no members."""

    format: Literal[1, 2]
    store_id: str
    argon2id: Stretching
    sealed: bytes
    device: str = ""  # This device's signing key.
    statements: list[Signed] = []
    enrolment: str = ""  # The fingerprint of the one enrolment for which master keys may be wrapped.
    seal: bytes = b""  # Vouches for those three to a reader that has no password.

    @classmethod
    def of(
        cls, keys: Keys, password: Password, seeds: list[bytes], device: str, enrolment: str
    ) -> "Wrapping":
        signed = list(keys.members.signed.values())
        made = cls(2, keys.store_id, password.stretching, b"", device, signed, enrolment)
        secrets = msgspec.json.encode(Secrets(list(keys.ring.values()), seeds))
        made.sealed = seal(password.key, secrets, "password", keys.store_id, made._list())
        made.seal = seal(keys.derive("members"), b"", made._list())
        return made

    def open(self, password: Password) -> Secrets:
        place, wrong = ("password", self.store_id), wrong_password()
        if self.format == 1:
            return Secrets([unseal(password.key, self.sealed, *place, refusal=wrong)], [])
        plain = unseal(password.key, self.sealed, *place, self._list(), refusal=wrong)
        return msgspec.json.decode(plain, type=Secrets)

    def members(self, keys: Keys) -> Members:
        if self.format == 1:
            return Members()
        unseal(keys.derive("members"), self.seal, self._list(), refusal=damaged("The vault's key.json"))
        return Members(self.statements)

    def lists_this_device(self, keys: Keys) -> bool:
        return self.format == 1 or self.device in self.members(keys).current

    def _list(self) -> str:
        return digest("members", self.device, self.enrolment, *(each.id for each in self.statements))


def load(layout: Layout) -> Wrapping:
    path = layout.password_wrapping
    if not path.exists():
        if layout.request.exists():
            raise waiting()
        if layout.unfinished.exists() or not os.path.exists(layout.contents.path):
            raise not_initialized(layout.home)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Wrapping)
    except (FileNotFoundError, ValueError, msgspec.MsgspecError):
        remedy = (
            "Restore it from a copy, or move it aside and run `memoryguard vault recover FILE`. Upgrade if a "
            "newer release wrote it."
        )
        raise damaged(path, remedy) from None


def wrong_password() -> MemoryGuardError:
    return MemoryGuardError(
        "wrong_password",
        "That is not the vault's password, or its key.json was changed. Try again, or give the recovery code "
        "to `memoryguard vault recover`.",
    )


def waiting() -> MemoryGuardError:
    return MemoryGuardError(
        "not_approved",
        "This device has asked to join. Give its code to `memoryguard vault device approve` on a member, "
        "then run `memoryguard vault sync` here.",
    )
