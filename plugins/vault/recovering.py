"""Getting back in: from an archive, or with the recovery code alone where only the password is lost."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from memoryguard_hooks import Database, MemoryGuardError
from memoryguard_hooks.storage import erasures
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

from . import audit, codes, devices, key_file, master, mirror, private_files, revisions
from .archive import Archive
from .contents import Contents
from .crypto import Identity, new_key
from .editing import Editor
from .errors import damaged
from .key_file import Password, Wrapping
from .keys import Keys, id_of, received
from .layout import Layout, connect, has_revisions, has_vault
from .master import Owner
from .members import Members
from .revisions import Revision


class Asking(NamedTuple):
    """What may have to be asked of the user, once all else is verified."""

    new_password: Callable[[], str]
    local_password: Callable[[], str]
    are_own: Callable[[int], bool]  # Whether so many revisions, signed here by no member, are the user's.


def check_fits(layout: Layout, archive: Archive) -> Wrapping | None:
    """The `key.json` here, if the archive's vault is here already."""
    if not has_vault(layout) or not layout.password_wrapping.exists():
        return None
    if (stored := key_file.load(layout)).store_id != archive.header.store_id:
        raise _another(layout)
    return stored


def from_archive(layout: Layout, archive: Archive, typed: str, name: str, asking: Asking) -> Row:
    """Into a vault that is here, it only adds. Nothing changes until all of the archive is verified."""
    stored, password = check_fits(layout, archive), None
    sponsor = _code(typed)
    if not sponsor or not archive.unlock_by_code(sponsor):
        password = Password.typed(typed, archive.header.argon2id)
        sponsor = archive.unlock_by_password(password, _wrong_secret(is_code=bool(sponsor)))
    opening, held = archive.verify()
    members = Members.verified(opening.statements, archive.refusal())
    # Anyone can seal an archive to the code's public key, but not with the vault's first key in it.
    if not opening.ring or id_of(opening.ring[0]) != members.said[members.root].makes:
        raise archive.refusal()
    keys = Keys(archive.header.store_id, opening.ring, members)
    if not password:
        _check_code(members, sponsor)
    owner = None
    if stored and stored.format > 1:  # One of 0.1.0 holds nothing that the archive's keys lack.
        owner = _local_owner(layout, typed, asking) if password else None
        here = owner.members if owner else _members_of(stored)
        if here.root != members.root:
            raise _another(layout)
        keys.members = here.merged(members.signed.values())
    if not stored and has_revisions(layout):
        _check_is_same(layout, held)
    if not password:
        _check_code(keys.members, sponsor)
        keys.learn(received(keys.store_id, keys.members, [sponsor]))
        password = Password.chosen(asking.new_password())

    with master.preparing(layout):
        if check_fits(layout, archive) != stored:
            raise master.overtaken()
        master.clear_unfinished(layout)
        with closing(connect(layout.contents)) as db:
            if owner:
                with owner.changing():
                    owner.members = keys.members
                    owner.learn(keys.ring.values())
            # A new key.json comes last: until then there is no half-filled vault that looks whole.
            added = _take(layout, db, keys.members, archive)
            owner = owner or _enter(layout, db, keys, password, sponsor, name, stored, asking)
    if opening.remote and not mirror.State.load(layout).url:
        mirror.State(opening.remote).save(layout)
    return {**_finish(owner), "revisions": len(held), "added": added, "created_at": opening.created_at}


def from_folder(layout: Layout, typed: str, name: str, asking: Asking) -> Row:
    """Open the vault that is here with the code, under a new password."""
    stored, code = key_file.load(layout), _code(typed)
    if not code or stored.format == 1:
        raise _wrong_code()
    members = _members_of(stored)
    _check_code(members, code)
    if not (ring := received(stored.store_id, members, [code])):
        raise damaged(layout.password_wrapping)
    keys = Keys(stored.store_id, ring, members)
    with closing(Contents(layout, keys)) as contents:
        password = Password.chosen(asking.new_password())
        owner = _enter(layout, contents.db, keys, password, code, name, stored, asking)
    private_files.remove(layout.unfinished)
    return _finish(owner)


def _enter(
    layout: Layout,
    db: Database,
    keys: Keys,
    password: Password,
    sponsor: Identity,
    name: str,
    stored: Wrapping | None,
    asking: Asking,
) -> Owner:
    """Become a member with new keys, on the sponsor's word. Any that this machine had before end."""
    owner = Owner(layout, keys, password, [new_key()], stored)
    unlisted = _unlisted_work(db, keys.members, stored.device) if stored else []
    # Without the password, only the user can vouch that key.json names this device's own keys.
    adopted = unlisted if unlisted and asking.are_own(len(unlisted)) else []
    with owner.changing(db):
        if sponsor.signing in keys.members.current:  # A revoked device's archive is only read.
            former = keys.members.current.get(stored.device) if stored else None
            newcomer = owner.newcomer(owner.device.signing, owner.device.exchange, name)
            owner.say(
                sponsor, admits=[newcomer], removes=devices.removal(keys, db, [former] if former else [])
            )
            for each in adopted:
                revisions.store(db, each.signed_by(owner.device))
    return owner


def _unlisted_work(db: Database, members: Members, signing: str) -> list[Revision]:
    """What a device wrote after an outdated archive had admitted it, which proved to count for nothing."""
    if not signing or signing in members.admitted or signing in members.kept:
        return []
    return [each for each in revisions.every(db, "author = ? AND NOT rejected", signing) if each.is_sound()]


def _take(layout: Layout, db: Database, members: Members, archive: Archive) -> int:
    gone, added = members.purged | erasures.erased(layout.given_home), 0
    with db.transaction():
        for revision, content in archive.read()[1]:
            if revision.id in gone:
                continue
            if content is None:
                added += revisions.take(db, members, revision)
            elif not revisions.is_intact(db, revision):
                revisions.take_content(db, revision, content)
    return added


def _finish(owner: Owner) -> Row:
    private_files.remove(owner.layout.request)
    with closing(Editor(owner)) as editor:
        editor.tidy()
    has_log = os.path.exists(owner.layout.audit.path)
    audit.note_done(owner.layout, owner, "recovered" if has_log else audit.CREATED)
    return {"store_id": owner.store_id, "member": owner.is_member, "devices": devices.listed(owner)}


def _local_owner(layout: Layout, typed: str, asking: Asking) -> Owner:
    with tolerated("wrong_password"):
        return master.unlock(layout, typed)
    return master.unlock(layout, asking.local_password())


def _members_of(stored: Wrapping) -> Members:
    return Members.verified(stored.statements, damaged("The vault's key.json"))


def _code(typed: str) -> Identity | None:
    code = codes.parsed(typed, codes.RECOVERY)
    return Identity(code.encode()) if code else None


def _check_code(members: Members, code: Identity) -> None:
    has_signed = any(each.author == code.signing for each in members.signed.values())
    if not has_signed or code.signing not in members.current:
        raise _wrong_code()


def _check_is_same(layout: Layout, held: list[Revision]) -> None:
    """With its key.json lost, a vault is known by its revisions."""
    with closing(connect(layout.contents)) as db:
        if not {each.revision for each in held} & {each.revision for each in revisions.every(db)}:
            raise _another(layout)


def _another(layout: Layout) -> MemoryGuardError:
    return MemoryGuardError(
        "vault_exists",
        f"{layout.folder} holds another vault than the archive's, and was left alone. Move the folder aside, "
        "or set MEMORYGUARD_HOME to another data directory.",
    )


def _wrong_code() -> MemoryGuardError:
    return MemoryGuardError(
        "wrong_code", "That is not this vault's recovery code, or it was replaced. Nothing was changed."
    )


def _wrong_secret(is_code: bool) -> MemoryGuardError:
    return MemoryGuardError(
        "wrong_code" if is_code else "wrong_password",
        "That is neither the password nor the recovery code from when the archive was written, or the "
        "archive was changed. Nothing was recovered.",
    )
