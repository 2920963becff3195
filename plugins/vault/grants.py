"""Grants: a token in a client's file, which may read some vaults."""

import hmac
import os
import secrets
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

from . import access, audit, key_file, private_files
from .access import Grant
from .contents import TOP, Contents
from .crypto import seal, unseal
from .errors import not_a_member
from .keys import Keys
from .layout import Layout


class Client(msgspec.Struct):
    """A client file. It names its store, because schedulers and hosts give a job another environment."""

    format: Literal[1]
    home: Annotated[str, Meta(pattern=r"\A[^\x00]+\Z")]
    grant_id: Annotated[str, Meta(pattern=r"\Ag_[0-9a-f]{16}\Z")]
    token: str

    @classmethod
    def load(cls, path: Path) -> "Client":
        try:
            data = private_files.read(path)
            private_files.check_parents(path)
            return msgspec.json.decode(data.decode("utf-8-sig"), type=cls)
        except (FileNotFoundError, NotADirectoryError):
            problem = "does not exist"
        except (ValueError, msgspec.MsgspecError, RecursionError) as error:
            problem = f"is not a client file ({error})"
        raise MemoryGuardError(
            "invalid_client_file", f"{path} {problem}. `memoryguard unattended mint` makes one."
        )


def check_destination(path: Path) -> None:
    private_files.check_new(path)
    private_files.check_parents(path)


def mint(layout: Layout, keys: Keys, vaults: Sequence[str], path: Path) -> Row:
    check_destination(path)
    with closing(Contents(layout, keys)) as contents:
        vault_ids = list(dict.fromkeys(contents.live(TOP, vault).id for vault in vaults))
    client = Client(1, layout.home, new_id("g"), secrets.token_urlsafe(32))
    grant = Grant(vault_ids, str(path), timestamp(), _hash(client.token))
    with access.editing(layout) as current:
        place = _place(current.enrolled(layout).id, client.grant_id, grant)
        grant.seal = seal(keys.derive("grants"), b"", *place)
        audit.note(layout, keys, "mint", grant_id=client.grant_id, vault_ids=vault_ids)
        current.grants[client.grant_id] = grant
        current.save(layout)
    try:
        private_files.publish(path, [msgspec.json.encode(client), b"\n"])
    except BaseException as error:
        revoke(layout, keys, client.grant_id)
        if not isinstance(error, OSError | MemoryGuardError):
            raise
        raise MemoryGuardError(
            "publish_failed", f"The client file could not be made, so {client.grant_id} was revoked. {error}"
        ) from error
    return {"grant_id": client.grant_id, "vault_ids": vault_ids, "client_file": str(path)}


def revoke(layout: Layout, keys: Keys, grant_id: str) -> Row:
    with access.editing(layout) as current:
        if not (grant := current.grants.get(grant_id)):
            raise MemoryGuardError(
                "grant_not_found", "No grant has that id. See `memoryguard unattended status`."
            )
        grant.revoke()
        current.save(layout)
    audit.note_done(layout, keys, "revoke", grant_id=grant_id)
    return {"grant_id": grant_id, "revoked_at": grant.revoked_at}


def store_of(client: Client, home: str) -> Layout:
    """`home` is this process's data directory, which counts only when it was chosen."""
    return Layout(home if os.environ.get("MEMORYGUARD_HOME") else client.home)


def permitted(layout: Layout, keys: Keys, client: Client) -> list[str]:
    """The ids of the vaults that the client may read at this moment."""
    current = access.load(layout)
    enrolment, grant = current.enrolled(layout), current.grants.get(client.grant_id)
    if current.state(layout) == "locked":
        raise access.locked()
    if grant and grant.revoked_at:
        raise MemoryGuardError(
            "grant_revoked", f"{client.grant_id} was revoked. Ask the user for a new grant."
        )
    invalid = MemoryGuardError(
        "grant_invalid", f"The client file matches no grant of {layout.home}. Ask the user for a new one."
    )
    if not grant or not hmac.compare_digest(grant.token_sha256.encode(), _hash(client.token).encode()):
        raise invalid
    unseal(keys.derive("grants"), grant.seal, *_place(enrolment.id, client.grant_id, grant), refusal=invalid)
    if not key_file.load(layout).lists_this_device(keys):
        raise not_a_member()
    return grant.vault_ids


def _place(enrolment_id: str, grant_id: str, grant: Grant) -> tuple[object, ...]:
    return enrolment_id, grant_id, grant.token_sha256, grant.vault_ids


def _hash(token: str) -> str:
    return sha256(token.encode()).hexdigest()
