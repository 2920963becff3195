"""The second wrapping of the master keys, whose own key a backend keeps."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, new_id
from memoryguard_hooks.system.errors import tolerated

from . import access, audit, key_file, private_files
from .access import Enrolment
from .backends import BACKENDS
from .crypto import digest, new_key, seal, unseal
from .keys import Keys, split
from .layout import Layout

if TYPE_CHECKING:
    from .master import Owner


class _Later(msgspec.Struct):
    """The keys after the first. They have a file of their own so that adding one can never undo a lock."""

    key_ids: list[str] = []
    sealed: bytes = b""


def check_off(layout: Layout) -> None:
    if (state := access.load(layout).state(layout)) in ("enabled", "locked"):
        remedy = "`memoryguard unattended resume` lifts the lock. " if state == "locked" else ""
        raise MemoryGuardError(
            "already_enabled", f"Unattended access is already enabled. {remedy}To change backend, disable it."
        )


def enable(layout: Layout, keys: Owner, backend: str) -> None:
    kind = BACKENDS[backend]
    location = kind.location(_key_name(layout, keys))
    fields = {"id": new_id("e"), "store_id": keys.store_id, "folder": str(layout.folder)}
    enrolment = msgspec.convert({**fields, "backend": backend, "location": location}, Enrolment)
    with access.editing(layout) as current:
        check_off(layout)
        secret = new_key().hex()
        kind(location).put(secret)
        enrolment.seal = seal(keys.derive("enrolment"), b"", secret, *_place(layout, enrolment))
        with keys.changing():
            keys.enrolment = _fingerprint(enrolment)
        wrapping, later = _wrap(layout, keys, enrolment)
        # A copied store comes with the grants of its original.
        audit.note(layout, keys, "enable", backend=backend, revoked=current.revoke_all())
        current.enrolment = enrolment
        current.save(layout)
        private_files.replace(layout.later_wrapping, later)
        private_files.replace(layout.unattended_wrapping, wrapping)


def resume(layout: Layout, keys: Owner) -> None:
    with access.editing(layout) as current:
        wrapping, later = _wrap(layout, keys, current.enrolled(layout))
        audit.note(layout, keys, "resume")
        private_files.replace(layout.later_wrapping, later)
        private_files.replace(layout.unattended_wrapping, wrapping)


def present(layout: Layout) -> str:
    """The fingerprint of the enrolment that `access.json` claims, if any."""
    with tolerated("vault_damaged"):
        if enrolment := access.load(layout).enrolment:
            return _fingerprint(enrolment)
    return ""


def is_behind(layout: Layout, keys: Keys) -> bool:
    """Whether unattended reads are on, and lack one of these keys."""
    if keys.later().keys() - _later(layout).key_ids:
        with tolerated("vault_damaged"):  # Reads then say so themselves.
            return access.load(layout).state(layout) == "enabled"
    return False


def keep_up(layout: Layout, keys: Owner) -> None:
    """Give unattended reads the keys that they lack. If the backend fails, they stay behind."""
    if is_behind(layout, keys):
        with suppress(MemoryGuardError, OSError), access.editing(layout) as current:
            private_files.replace(layout.later_wrapping, _wrap(layout, keys, current.enrolled(layout))[1])
            if not layout.unattended_wrapping.exists():  # It was locked meanwhile.
                private_files.remove(layout.later_wrapping)


def disable(layout: Layout, keys: Keys) -> Row:
    """Access has ended before the backend is touched. If that fails, running this again finishes it."""
    layout.lock()
    with access.editing(layout) as current:
        revoked, enrolment = current.revoke_all(), current.enrolment
        # The key that a copied store names is its original's.
        own = enrolment is not None and _key_name(layout, keys) in enrolment.location
        if enrolment:
            enrolment.enabled = False
        current.save(layout)
        layout.lock()  # Again: a `resume` may have had its turn before ours.
        try:
            if enrolment and own:
                BACKENDS[enrolment.backend](enrolment.location).remove()
        except (MemoryGuardError, OSError) as error:
            with suppress(MemoryGuardError):  # The key that is left matters more than the log.
                audit.note_done(layout, keys, "disable", revoked=revoked, outcome="cleanup_failed")
            raise MemoryGuardError(
                "cleanup_failed",
                f"Access is off and every grant is revoked, but the backend still holds a key. {error} "
                "Then run `memoryguard unattended disable` again.",
            ) from error
        current.enrolment = None
        current.save(layout)
    audit.note_done(layout, keys, "disable", revoked=revoked)
    return {"state": "disabled", "revoked": revoked, "key_removed": own}


def unlock(layout: Layout) -> Keys:
    """The keys, without the password."""
    enrolment = access.load(layout).enrolled(layout)
    try:
        wrapping = layout.unattended_wrapping.read_bytes()
    except FileNotFoundError:
        raise access.locked() from None
    key, place = _key(layout, enrolment), _place(layout, enrolment)
    refusal = access.not_enrolled(layout)
    keys = Keys(enrolment.store_id, [unseal(key, wrapping, *place, refusal=refusal)])
    if sealed := _later(layout).sealed:
        keys.learn(split(unseal(keys.derive("later", key.hex()), sealed, *place, refusal=refusal)))
    keys.members = key_file.load(layout).members(keys)
    return keys


def _later(layout: Layout) -> _Later:
    try:
        return msgspec.json.decode(layout.later_wrapping.read_bytes(), type=_Later)
    except (FileNotFoundError, ValueError, msgspec.MsgspecError):
        return _Later()


def _wrap(layout: Layout, keys: Owner, enrolment: Enrolment) -> tuple[bytes, bytes]:
    """The first key's wrapping, and that of the later ones."""
    # An edited access.json must not get them wrapped under a key of the editor's choosing. Its seal alone
    # would not do: the first master key, which makes that, may be the one that leaked.
    if _fingerprint(enrolment) != keys.enrolment:
        raise access.not_enrolled(layout)
    key, place = _key(layout, enrolment), _place(layout, enrolment)
    unseal(keys.derive("enrolment"), enrolment.seal, key.hex(), *place, refusal=access.not_enrolled(layout))
    later = seal(keys.derive("later", key.hex()), b"".join(keys.later().values()), *place)
    return seal(key, keys.first, *place), msgspec.json.encode(_Later(list(keys.later()), later))


def _fingerprint(enrolment: Enrolment) -> str:
    return digest("enrolment", msgspec.to_builtins(enrolment))


def _key(layout: Layout, enrolment: Enrolment) -> bytes:
    secret = BACKENDS[enrolment.backend](enrolment.location).get() or ""
    if not re.fullmatch("[0-9a-f]{64}", secret):
        raise access.not_enrolled(layout)
    return bytes.fromhex(secret)


def _key_name(layout: Layout, keys: Keys) -> str:
    return sha256(json.dumps([keys.store_id, str(layout.folder)]).encode()).hexdigest()[:32]


def _place(layout: Layout, enrolment: Enrolment) -> tuple[str, ...]:
    return "unattended", enrolment.store_id, str(layout.folder), enrolment.id, enrolment.backend
