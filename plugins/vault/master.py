"""The master key, and its wrapping under the password."""

import os
from pathlib import Path
from typing import Literal

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.tables import new_id

from . import audit, private_files
from .crypto import Keys, Stretching, new_key, seal, unseal
from .errors import damaged, not_initialized
from .layout import Layout, connect, store_id

MIN_PASSWORD = 8


class Wrapping(msgspec.Struct):
    format: Literal[1]
    store_id: str
    argon2id: Stretching
    sealed: bytes

    def open(self, password: str) -> Keys:
        wrong = MemoryGuardError(
            "wrong_password", "That is not the vault's password, or its key.json was changed. Try again."
        )
        master = unseal(self.argon2id.key(password), self.sealed, "password", self.store_id, refusal=wrong)
        return Keys(self.store_id, master)


def load(layout: Layout) -> Wrapping:
    path = layout.password_wrapping
    if not _exists(layout):
        raise not_initialized(layout.home)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Wrapping)
    except (FileNotFoundError, ValueError, msgspec.MsgspecError):
        raise damaged(path, "Restore it from a copy, or upgrade if a newer release wrote it.") from None


def check_absent(layout: Layout) -> None:
    if _exists(layout):
        raise MemoryGuardError(
            "vault_exists",
            f"{layout.folder} already holds a vault, and was left alone. `memoryguard vault password` "
            "changes its password; to start afresh, move the folder aside.",
        )


def create(layout: Layout, password: str) -> Keys:
    check_absent(layout)
    keys = Keys(new_id("s"), new_key())
    wrapping = _wrap(keys, password)
    for folder in (layout.home, layout.folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    private_files.publish(layout.password_wrapping, [wrapping])
    connect(layout.contents).close()
    audit.note_done(layout, keys, audit.CREATED)
    return keys


def change_password(layout: Layout, keys: Keys, password: str) -> None:
    wrapping = _wrap(keys, password)
    with backups.locked(layout.given_home):
        private_files.replace(layout.password_wrapping, wrapping)
        for copy in map(Path, backups.copies(layout.given_home, layout.wrapping_as_named)):
            if store_id(copy) == keys.store_id:  # Or the old password would open the vault through it.
                private_files.replace(copy, wrapping)
    audit.note_done(layout, keys, "password_changed")


def _exists(layout: Layout) -> bool:
    return layout.password_wrapping.exists() or os.path.exists(layout.contents.path)


def _wrap(keys: Keys, password: str) -> bytes:
    if len(password) < MIN_PASSWORD:
        raise MemoryGuardError(
            "weak_password", f"A password needs at least {MIN_PASSWORD} characters. Several words do well."
        )
    stretching = Stretching.fresh()
    sealed = seal(stretching.key(password), keys.master, "password", keys.store_id)
    return msgspec.json.encode(Wrapping(1, keys.store_id, stretching, sealed))
