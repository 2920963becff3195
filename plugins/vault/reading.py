"""All that a client can do. These are declared like operations, but no catalog holds them."""

from base64 import urlsafe_b64encode
from contextlib import closing
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta

from memoryguard_hooks import MemoryGuardError, operation
from memoryguard_hooks.operations.arguments import Offset, page
from memoryguard_hooks.storage.tables import Row

from . import audit, enrolment, grants
from .contents import TOP, Contents
from .errors import damaged

VaultId = Annotated[str, Meta(pattern="^v_[0-9a-f]{16}$", max_length=18)]
ItemId = Annotated[str, Meta(pattern="^i_[0-9a-f]{16}$", max_length=18)]
Revision = Annotated[str, Meta(pattern="^r_[0-9a-f]{16}$", max_length=18)]
Count = Annotated[int, Meta(ge=1, le=100)]
Start = Annotated[int, Meta(ge=0, le=2**53)]
Length = Annotated[int, Meta(ge=1, le=65536)]
# As base64, this fits what hosts let a tool return.
DEFAULT_LENGTH = 16384
_TELL_THE_USER = "The user can purge it, or restore vault.db from a copy. The rest can be read by id."


class Reader(NamedTuple):
    contents: Contents
    vault_ids: list[str]

    def vault(self, vault_id: str) -> str:
        if vault_id not in self.vault_ids:
            raise MemoryGuardError(
                "vault_not_granted",
                "This grant does not cover that vault. A list with no vault shows its own.",
            )
        return self.contents.live(TOP, vault_id).id


@operation("unattended")
def unattended_list(
    reader: Reader,
    *,
    vault_id: VaultId | None = None,
    include_deleted: bool = False,
    limit: Count = 50,
    offset: Offset = 0,
) -> Row:
    """List the vaults of this grant or, with vault_id, one vault's items. Metadata only."""
    if not vault_id:
        vaults = [reader.contents.find(TOP, each) for each in reader.vault_ids]
        return page([vault.shown() for vault in vaults if not vault.deleted], limit, offset)
    entries, broken = reader.contents.entries(reader.vault(vault_id))
    for item_id, error in broken.items():
        raise damaged(item_id, _TELL_THE_USER) if error.code == "vault_damaged" else error
    return page([entry.shown() for entry in entries if include_deleted or not entry.deleted], limit, offset)


@operation("unattended")
def unattended_history(
    reader: Reader, *, vault_id: VaultId, item_id: ItemId, limit: Count = 50, offset: Offset = 0
) -> Row:
    """List an item's revisions, newest first. Metadata only."""
    entries, whole = reader.contents.history(reader.vault(vault_id), item_id)
    if not whole:
        raise damaged(f"The history of {item_id}", _TELL_THE_USER)
    return page([each.shown() for each in entries], limit, offset)


@operation("unattended")
def unattended_read(
    reader: Reader,
    *,
    vault_id: VaultId,
    item_id: ItemId,
    revision: Revision | None = None,
    offset: Start = 0,
    limit: Length = DEFAULT_LENGTH,
) -> Row:
    """Read bytes of a note, card or file, as unpadded base64url. Until next is null, call again with it as
    offset, and with the revision that was returned. A card's protected field gives a credential's item_id."""
    return _range(reader, vault_id, item_id, revision, offset, limit, credential=False)


@operation("unattended")
def unattended_credential_bytes(
    reader: Reader,
    *,
    vault_id: VaultId,
    item_id: ItemId,
    revision: Revision | None = None,
    offset: Start = 0,
    limit: Length = DEFAULT_LENGTH,
) -> Row:
    """Read bytes of a credential, paged as by unattended_read. This reveals a secret."""
    return _range(reader, vault_id, item_id, revision, offset, limit, credential=True)


READS = {
    each.name: each
    for each in (unattended_list, unattended_history, unattended_read, unattended_credential_bytes)
}


def call(home: str, client_file: Path, name: str, arguments: object) -> Row:
    """The one way in. Nothing is kept between calls, and nothing is returned before its entry commits."""
    if name not in READS:
        raise MemoryGuardError("unknown_operation", f"This server offers only {', '.join(READS)}.")
    values = READS[name].checked(arguments)
    client = grants.Client.load(client_file)
    layout = grants.store_of(client, home)
    keys = enrolment.unlock(layout)
    action, asked = name.removeprefix("unattended_"), {"grant_id": client.grant_id, **values}
    try:
        vault_ids = grants.permitted(layout, keys, client)
        with closing(Contents(layout, keys)) as contents:
            result: Row = READS[name].run(Reader(contents, vault_ids), **values)
    except MemoryGuardError as error:
        audit.note(layout, keys, action, outcome=error.code, **asked)
        raise
    if "data" in result:
        asked.update(
            revision=result["revision"], bytes=(result["next"] or result["total"]) - result["offset"]
        )
    audit.note(layout, keys, action, outcome="ok", **asked)
    grants.permitted(layout, keys, client)  # The log may have kept us waiting past a lock or a revocation.
    return result


def base64url(data: bytes) -> str:
    return urlsafe_b64encode(data).rstrip(b"=").decode()


def _range(
    reader: Reader,
    vault_id: str,
    item_id: str,
    revision: str | None,
    offset: int,
    limit: int,
    credential: bool,
) -> Row:
    contents, parent = reader.contents, reader.vault(vault_id)
    entry = contents.find(parent, item_id, revision) if revision else contents.live(parent, item_id)
    if (entry.kind == "credential") != credential:
        other = "read (unattended_read)" if credential else "credential-bytes (unattended_credential_bytes)"
        raise MemoryGuardError("wrong_kind", f"{item_id} is a {entry.kind}. Use {other}.")
    if offset > entry.size:
        raise MemoryGuardError("invalid_range", f"That offset is past the end. Use 0 to {entry.size}.")
    end = offset + limit
    return {
        "data": base64url(b"".join(contents.read(entry, offset, end))),
        "offset": offset,
        "total": entry.size,
        "next": end if end < entry.size else None,
        "revision": entry.revision,
        "encoding": entry.encoding,
    }
