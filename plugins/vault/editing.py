"""Changing vaults and their items. Every change, deletion too, adds a signed revision."""

import shutil
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec

from memoryguard_hooks import Database, MemoryGuardError, note_erased
from memoryguard_hooks.storage import backups, erasures
from memoryguard_hooks.storage.tables import new_id, timestamp
from memoryguard_hooks.system.errors import tolerated

from . import enrolment, revisions
from .contents import ID, TOP, Contents, Entry, check_settled
from .crypto import seal
from .keys import id_of
from .layout import erase_item
from .master import Owner
from .revisions import CHUNK, Revision

MAX_NAME = 200


class Editor(Contents):
    def __init__(self, owner: Owner) -> None:
        super().__init__(owner.layout, owner)
        self.owner = owner

    def tidy(self) -> None:
        """Update a vault of 0.1.0, and finish what a killed command began. Reading needs neither."""
        with suppress(OSError), tolerated("store_unwritable"):
            if self.owner.stored and self.owner.stored.format == 1:
                self.owner.save()
            self._sign_inherited()
            self.erase_purged()
        enrolment.keep_up(self.owner.layout, self.owner)

    def create(self, name: str) -> Entry:
        with self.db.transaction():
            return self._add(Entry(TOP, new_id("v"), self.free(TOP, name), "vault"))

    def put(self, vault: str, name: str, kind: str, encoding: str, parts: Iterable[bytes]) -> Entry:
        """Add an item, or a revision of the one with this name or id."""
        with self.db.transaction():
            parent, key_id = self.live(TOP, vault).id, self.owner.writing_key()
            entry = self.find(parent, name) if ID.fullmatch(name) else self.named(parent, name)
            entry = entry or Entry(parent, new_id("i"), self.free(parent, name), kind)
            if entry.kind != kind:
                raise MemoryGuardError(
                    "wrong_kind", f"{entry.id} is a {entry.kind}, and stays one. Choose another name."
                )
            content, size, hashed = new_id("c"), 0, sha256()
            key = self.keys.derive("content", parent, entry.id, content, key_id=key_id)
            for position, chunk in enumerate(_chunks(parts)):
                hashed.update(sealed := seal(key, chunk, position))
                self.db.run("INSERT INTO chunks VALUES (?, ?, ?, ?)", (entry.id, content, position, sealed))
                size += len(chunk)
            stored = {"content": content, "content_key": key_id, "size": size, "digest": hashed.hexdigest()}
            return self._add(entry, encoding=encoding, deleted=False, **stored)

    def rename(self, parent: str, wanted: str, name: str) -> Entry:
        with self.db.transaction():
            return self._add(check_settled(self.find(parent, wanted)), name=self.free(parent, name))

    def delete(self, parent: str, wanted: str) -> Entry:
        with self.db.transaction():
            entry = self.find(parent, wanted)
            return entry if entry.deleted and not entry.conflict else self._add(entry, deleted=True)

    def restore(self, parent: str, wanted: str, revision: str | None = None, *, trust: bool = False) -> Entry:
        """Undelete, with the content of `revision` if one is given. That also settles a conflict."""
        with self.db.transaction():
            old = self.find(parent, wanted, revision, trust=trust)
            entry = None
            with tolerated("vault_damaged", "key_missing"):  # This is the way past a head that does not open.
                entry = next(iter(self.heads(parent, old.id)), None)
            if revision is None:
                check_settled(old)
            if entry and not (entry.deleted or entry.conflict) and entry.content == old.content:
                return entry
            name = entry.name if entry and old.revision not in entry.conflict else old.name
            return self._add(old, name=name, deleted=False)

    def purge(self, parent: str, wanted: str) -> str:
        """Erase a deleted, unreadable or quarantined item with all of its revisions. Returns its id."""
        if self.owner.layout.sync_state.exists() and self._is_unreadable(parent, wanted):
            self._drop(parent, wanted)
            return wanted
        with self.owner.changing(self.db):
            if not self._is_unreadable(parent, wanted):
                entry = self.find(parent, wanted)
                if not entry.deleted:
                    raise MemoryGuardError("invalid_argument", f"{entry.id} is not deleted. Delete it first.")
                wanted = entry.id
            if self.owner.is_member:
                self.owner.say(purges=[wanted])
        shutil.rmtree(self.owner.layout.clone, ignore_errors=True)
        self._erase([wanted])
        return wanted

    def erase_purged(self) -> list[str]:
        """Erase what a member purged, if it is still here."""
        purged, home = self.keys.members.purged, self.owner.layout.given_home
        if purged - erasures.erased(home):  # Even what never was here may be in a backup.
            note_erased(home, purged)
        here = self.db.run("SELECT DISTINCT id FROM revisions WHERE parent != ''") if purged else []
        if found := [row["id"] for row in here if row["id"] in purged]:
            self._erase(found)
        return found

    def free(self, parent: str, name: str) -> str:
        """The name as it is stored, if it is valid and not taken."""
        if other := self.named(parent, name := valid_name(name)):
            which = f"{other.id}, which is deleted," if other.deleted else other.id
            raise MemoryGuardError("name_taken", f"{which} has that name. Rename it, or choose another.")
        return name

    def _is_unreadable(self, parent: str, item_id: str) -> bool:
        return item_id in (*self.entries(parent)[1], *self.quarantined(parent))

    def _drop(self, parent: str, item_id: str) -> None:
        """Here alone, since another device may have it whole. A forgery can bear a real item's id."""
        with self.db.transaction():
            self.db.run("DELETE FROM revisions WHERE parent = ? AND id = ?", (parent, item_id))
            if not self.db.value("SELECT 1 FROM revisions WHERE id = ?", (item_id,)):
                erase_item(self.db, item_id)

    def _erase(self, item_ids: Collection[str]) -> None:
        def erase(db: Database) -> None:
            for item_id in item_ids:
                erase_item(db, item_id)

        note_erased(home := self.owner.layout.given_home, item_ids)
        backups.erase_for_good(home, self.db, erase)

    def _add(self, before: Entry, **changes: Any) -> Entry:
        """The new revision replaces every head."""
        heads = self._head_rows(self._rows(before.parent, before.id)) if before.revision else []
        number = max([before.number, *(row["number"] for row in heads if isinstance(row["number"], int))]) + 1
        key_id = self.owner.writing_key()
        entry = msgspec.structs.replace(
            before,
            revision=new_id("r"),
            number=number,
            changed_at=timestamp(),
            device="",
            conflict=(),
            **changes,
        )
        place = (entry.revision, entry.parent, entry.id, entry.number)
        sealed = seal(self.keys.derive("entries", key_id=key_id), msgspec.json.encode(entry), *place)
        follows = " ".join(str(row["revision"]) for row in heads)
        revision = Revision(*place, sealed, follows, key_id, entry.content, entry.size, entry.digest)
        revisions.store(self.db, revision.signed_by(self.owner.device))
        return msgspec.structs.replace(entry, device=self.owner.member().id)

    def _sign_inherited(self) -> None:
        """Sign what 0.1.0 wrote, so that it can travel. A restore can bring more of it at any time."""
        unsigned = "author = '' AND NOT rejected"
        if not self.owner.is_member or not revisions.every(self.db, unsigned):
            return
        digests = {"": ""}
        with self.db.transaction():
            self.owner.check_current()
            for revision in revisions.every(self.db, unsigned):
                with tolerated("vault_damaged"):
                    entry = self.open(msgspec.structs.asdict(revision))
                    known = {"key_id": id_of(self.keys.first), "content": entry.content, "size": entry.size}
                    revision = msgspec.structs.replace(revision, **known)
                    if entry.content not in digests:
                        digests[entry.content] = revisions.digest_of(revisions.chunks(self.db, revision))
                    revision = msgspec.structs.replace(revision, digest=digests[entry.content])
                    revisions.store(self.db, revision.signed_by(self.owner.device))


def valid_name(name: str) -> str:
    """The name as it is stored."""
    name = unicodedata.normalize("NFC", name)
    controls = any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
    if not name.strip() or len(name) > MAX_NAME or controls or ID.fullmatch(name):
        raise MemoryGuardError(
            "invalid_argument", f"A name is one line of 1 to {MAX_NAME} characters, and not like an id."
        )
    return name


def _chunks(parts: Iterable[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for part in parts:
        pending += part
        while len(pending) >= CHUNK:
            yield bytes(pending[:CHUNK])
            del pending[:CHUNK]
    if pending:
        yield bytes(pending)
