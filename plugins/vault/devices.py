"""What the owner does to the list of members: rotating, revoking, and replacing the recovery code."""

from collections.abc import Callable, Iterable

import msgspec

from memoryguard_hooks import Database, MemoryGuardError
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

from . import audit, codes, revisions
from .crypto import Identity, new_key, unseal
from .errors import damaged
from .key_file import Password
from .keys import Keys
from .master import Owner
from .members import Member


class _Label(msgspec.Struct):
    name: str = ""
    added_at: str = ""


def listed(owner: Owner) -> list[Row]:
    """Each member once, whatever keys it has had."""
    members = owner.members
    latest = {each.id: each for each in (*members.admitted.values(), *members.current.values())}
    return [
        {
            "device_id": each.id,
            "kind": each.kind,
            **msgspec.structs.asdict(_label(owner, each)),
            "revoked": each.signing not in members.current,
            "this_device": each.signing == owner.device.signing,
        }
        for each in latest.values()
    ]


def find(owner: Owner, wanted: str) -> Row:
    """By id, or by a name that one member has."""
    found = [each for each in listed(owner) if wanted and wanted in (each["device_id"], each["name"])]
    found = [each for each in found if not each["revoked"]] or found[-1:]
    if len(found) != 1:
        problem = "Several devices have that name" if found else "No device has that id or name"
        raise MemoryGuardError("device_not_found", f"{problem}. See `memoryguard vault device list` for ids.")
    return found[0]


def rotate(owner: Owner, db: Database, password: Password) -> None:
    """The old key.json holds this device's keys too. With new ones, no master key is fit, so one is made."""
    with owner.changing(db):
        old, new = owner.member(), Identity(new_key())
        successor = msgspec.structs.replace(old, signing=new.signing, exchange=new.exchange)
        owner.say(admits=[successor], removes=removal(owner, db, [old]))
        owner.become(new)
        owner.password = password
    audit.note_done(owner.layout, owner, "rotated")


def revoke(owner: Owner, db: Database, device_id: str) -> None:
    with owner.changing(db):
        owner.member()
        if ending := [each for each in owner.members.current.values() if each.id == device_id]:
            owner.say(removes=removal(owner, db, ending))
    audit.note_done(owner.layout, owner, "device_revoked", device_id=device_id)


def replace_code(owner: Owner, db: Database, announce: Callable[[str, bool], object]) -> None:
    """`announce` gets the new code, and whether there was an old one, which works until then."""
    code, old = codes.new(codes.RECOVERY), owner.members.codes()
    with owner.changing():
        owner.member()
        owner.admit_code(code)
    announce(code, bool(old))
    if old:
        with owner.changing(db):
            owner.say(removes=removal(owner, db, old))
    audit.note_done(owner.layout, owner, "recovery_code_made")


def removal(keys: Keys, db: Database, ending: Iterable[Member]) -> dict[str, list[str]]:
    """Each one's signing key, with all that it has signed so far. Nothing else of its will ever count."""
    statements = keys.members.signed.items()
    return {
        member.signing: [
            *(each_id for each_id, each in statements if each.author == member.signing),
            *(
                each.fingerprint
                for each in revisions.every(db, "author = ? AND NOT rejected", member.signing)
            ),
        ]
        for member in ending
    }


def _label(keys: Keys, member: Member) -> _Label:
    with tolerated("key_missing", "vault_damaged"):
        key = keys.derive("members", "label", key_id=member.key_id)
        try:
            return msgspec.json.decode(unseal(key, member.label, member.id, refusal=damaged("")), type=_Label)
        except msgspec.MsgspecError:
            pass  # A device must not be able to hide from the list, or break it.
    return _Label()
