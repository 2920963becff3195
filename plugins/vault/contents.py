"""Vaults and their items, as sealed revisions and chunks. Every change, deletion too, adds a revision."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import msgspec

from memoryguard_hooks import MemoryGuardError, note_erased
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

from .crypto import Keys, seal, unseal
from .errors import damaged
from .layout import Layout, connect, erase_item

CHUNK = 2**16
MAX_NAME = 200
TOP = ""  # The parent of every vault.
_ID = re.compile(r"[vir]_[0-9a-f]{16}")
_REMEDY = (
    "Restore vault.db from a copy. Without one, `memoryguard vault history` with the ids lists the revisions "
    "to try, and `vault purge` erases an item."
)


class Entry(msgspec.Struct, frozen=True):
    """One revision of a vault or an item. All of it is sealed."""

    parent: str
    id: str
    name: str
    kind: str
    encoding: str = ""
    content: str = ""
    size: int = 0
    deleted: bool = False
    revision: str = ""
    number: int = 0
    changed_at: str = ""

    def shown(self) -> Row:
        item = {"item_id": self.id, "kind": self.kind, "encoding": self.encoding, "total": self.size}
        fields = {
            name: getattr(self, name) for name in ("name", "revision", "number", "deleted", "changed_at")
        }
        return {"vault_id": self.parent or self.id, **(item if self.parent else {}), **fields}


class Contents:
    def __init__(self, layout: Layout, keys: Keys) -> None:
        path = layout.contents.path
        if not os.path.exists(path) or not os.path.getsize(path):  # A new, empty one would hide the loss.
            raise damaged(path)
        self.db = connect(layout.contents)
        self.keys, self._home = keys, layout.given_home
        self._entry_key = keys.derive("entries")

    def entries(self, parent: str) -> tuple[list[Entry], list[str]]:
        """The newest revision of each child, oldest child first, and the ids of those that do not open."""
        rows = self.db.run(
            """SELECT revisions.* FROM revisions JOIN (
                SELECT parent, id, max(number) AS number, min(rowid) AS born FROM revisions
                WHERE parent = ? GROUP BY id
            ) USING (parent, id, number) ORDER BY born""",
            (parent,),
        )
        return self._open_all(rows)

    def named(self, parent: str, name: str) -> Entry | None:
        """A deleted entry keeps its name, so a name never comes to mean something else unnoticed."""
        entries, broken = self.entries(parent)
        name = unicodedata.normalize("NFC", name)
        found = next((entry for entry in entries if entry.name == name), None)
        if broken and not found:
            raise damaged(broken[0], _REMEDY)
        return found

    def find(self, parent: str, wanted: str, revision: str | None = None) -> Entry:
        """By id or name: the newest revision, or the one asked for. Either may be a deleted one."""
        if not _ID.fullmatch(wanted):
            wanted = entry.id if (entry := self.named(parent, wanted)) else ""
        rows = self.db.run(
            """SELECT * FROM revisions WHERE parent = :parent AND id = :id
            AND (:revision IS NULL OR revision = :revision) ORDER BY number DESC LIMIT 1""",
            {"parent": parent, "id": wanted, "revision": revision and _id_or_nothing(revision)},
        )
        if rows:
            return self._open(rows[0])
        if revision is not None and self.find(parent, wanted):
            raise MemoryGuardError("revision_not_found", f"{wanted} has no such revision. See its history.")
        if parent:
            raise MemoryGuardError("item_not_found", "That vault has no such item. List it to get the ids.")
        raise MemoryGuardError("vault_not_found", "There is no such vault. See `memoryguard vault list`.")

    def live(self, parent: str, wanted: str) -> Entry:
        entry = self.find(parent, wanted)
        if entry.deleted:
            other_way = f"Ask for its revision {entry.revision}, or restore" if parent else "Restore"
            raise MemoryGuardError(
                "item_deleted" if parent else "vault_deleted",
                f"{entry.id} is deleted. {other_way} it with `memoryguard vault restore`.",
            )
        return entry

    def history(self, parent: str, wanted: str) -> tuple[list[Entry], bool]:
        """The revisions that open, newest first, and whether they are all. One query, so edits can go on."""
        wanted = wanted if _ID.fullmatch(wanted) else self.find(parent, wanted).id
        opened, broken = self._open_all(
            self.db.run(
                "SELECT * FROM revisions WHERE parent = ? AND id = ? ORDER BY number DESC", (parent, wanted)
            )
        )
        opened = opened or [self.find(parent, wanted)]  # Which says why there is none.
        return opened, not broken and len(opened) == opened[0].number

    def read(self, entry: Entry, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Opens only the chunks in the range. The sealed size says how many there must be."""
        end = entry.size if end is None else min(end, entry.size)
        key = self.keys.derive("content", entry.parent, entry.id, entry.content)
        refusal = damaged(f"The content of {entry.id} at {entry.revision}", _REMEDY)
        for position in range(start // CHUNK, -(-end // CHUNK)):
            sealed = self.db.value(
                "SELECT sealed FROM chunks WHERE id = ? AND content = ? AND position = ?",
                (entry.id, entry.content, position),
            )
            at = position * CHUNK
            yield unseal(key, sealed, position, refusal=refusal)[max(start - at, 0) : end - at]

    def create(self, name: str) -> Entry:
        with self.db.transaction():
            return self._add(Entry(TOP, new_id("v"), self.free(TOP, name), "vault"))

    def put(self, vault: str, name: str, kind: str, encoding: str, parts: Iterable[bytes]) -> Entry:
        """Add an item, or a revision of the one with this name or id."""
        with self.db.transaction():
            parent = self.live(TOP, vault).id
            entry = self.find(parent, name) if _ID.fullmatch(name) else self.named(parent, name)
            entry = entry or Entry(parent, new_id("i"), self.free(parent, name), kind)
            if entry.kind != kind:
                raise MemoryGuardError(
                    "wrong_kind", f"{entry.id} is a {entry.kind}, and stays one. Choose another name."
                )
            content, size = new_id("c"), 0
            key = self.keys.derive("content", parent, entry.id, content)
            for position, chunk in enumerate(_chunks(parts)):
                row = (entry.id, content, position, seal(key, chunk, position))
                self.db.run("INSERT INTO chunks VALUES (?, ?, ?, ?)", row)
                size += len(chunk)
            return self._add(entry, encoding=encoding, content=content, size=size, deleted=False)

    def rename(self, parent: str, wanted: str, name: str) -> Entry:
        with self.db.transaction():
            return self._add(self.find(parent, wanted), name=self.free(parent, name))

    def delete(self, parent: str, wanted: str) -> Entry:
        with self.db.transaction():
            entry = self.find(parent, wanted)
            return entry if entry.deleted else self._add(entry, deleted=True)

    def restore(self, parent: str, wanted: str, revision: str | None = None) -> Entry:
        """Undelete, with the content of `revision` if one is given."""
        with self.db.transaction():
            entry, old = self.find(parent, wanted), self.find(parent, wanted, revision)
            if not entry.deleted and entry.content == old.content:
                return entry
            return self._add(entry, encoding=old.encoding, content=old.content, size=old.size, deleted=False)

    def purge(self, parent: str, wanted: str) -> str:
        """Erase a deleted or damaged item with all of its revisions. Returns its id."""
        self.db.run("PRAGMA secure_delete = ON")
        with self.db.transaction():
            if wanted not in self.entries(parent)[1]:
                entry = self.find(parent, wanted)
                if not entry.deleted:
                    raise MemoryGuardError("invalid_argument", f"{entry.id} is not deleted. Delete it first.")
                wanted = entry.id
            erase_item(self.db, wanted)
        note_erased(self._home, [wanted])
        backups.erase_everywhere(self._home, self.db, partial(erase_item, item_id=wanted))
        return wanted

    def close(self) -> None:
        self.db.close()

    def free(self, parent: str, name: str) -> str:
        """The name as it is stored, if it is valid and not taken."""
        name = unicodedata.normalize("NFC", name)
        controls = any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
        if not name.strip() or len(name) > MAX_NAME or controls or _ID.fullmatch(name):
            raise MemoryGuardError(
                "invalid_argument", f"A name is one line of 1 to {MAX_NAME} characters, and not like an id."
            )
        if other := self.named(parent, name):
            which = f"{other.id}, which is deleted," if other.deleted else other.id
            raise MemoryGuardError("name_taken", f"{which} has that name. Rename it, or choose another.")
        return name

    def _add(self, before: Entry, **changes: Any) -> Entry:
        entry = msgspec.structs.replace(
            before, revision=new_id("r"), number=before.number + 1, changed_at=timestamp(), **changes
        )
        place = (entry.revision, entry.parent, entry.id, entry.number)
        sealed = seal(self._entry_key, msgspec.json.encode(entry), *place)
        self.db.run("INSERT INTO revisions VALUES (?, ?, ?, ?, ?)", (*place, sealed))
        return entry

    def _open_all(self, rows: Iterable[Any]) -> tuple[list[Entry], list[str]]:
        opened, broken = [], []
        for row in rows:
            try:
                opened.append(self._open(row))
            except MemoryGuardError:
                broken.append(str(row["id"]))
        return opened, broken

    def _open(self, row: Any) -> Entry:
        *place, sealed = row
        plain = unseal(self._entry_key, sealed, *place, refusal=damaged(row["id"], _REMEDY))
        return msgspec.json.decode(plain, type=Entry)


def _id_or_nothing(text: str) -> str:
    return text if _ID.fullmatch(text) else ""


def _chunks(parts: Iterable[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for part in parts:
        pending += part
        while len(pending) >= CHUNK:
            yield bytes(pending[:CHUNK])
            del pending[:CHUNK]
    if pending:
        yield bytes(pending)
