"""Reading vaults and their items: which revisions count, and what they hold."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .crypto import unseal
from .errors import damaged
from .keys import Keys
from .layout import Layout, connect
from .revisions import CHUNK, Revision, shelf

TOP = ""  # The parent of every vault.
ID = re.compile(r"[vir]_[0-9a-f]{16}")
BAD_SIGNATURE, REVOKED = "bad_signature", "revoked_device"
_REMEDY = (
    "Restore vault.db from a copy, or run `memoryguard vault recover FILE`. Without either, `memoryguard "
    "vault history` with the ids lists the revisions to try, and `vault purge` erases an item."
)


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One revision of a vault or an item."""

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
    content_key: str = ""  # A rename after a rotation leaves the content under its old key.
    digest: str = ""
    # The rest is worked out on reading, and not sealed.
    device: str = ""
    conflict: tuple[str, ...] = ()  # The heads, if they differ and this is one of them.
    quarantined: str = ""

    def shown(self) -> Row:
        item = {"item_id": self.id, "kind": self.kind, "encoding": self.encoding, "total": self.size}
        fields = {
            name: getattr(self, name) for name in ("name", "revision", "number", "deleted", "changed_at")
        }
        state = {
            "device": self.device,
            "conflict": list(self.conflict),
            "quarantined": self.quarantined or None,
        }
        return {"vault_id": self.parent or self.id, **(item if self.parent else {}), **fields, **state}


class Contents:
    def __init__(self, layout: Layout, keys: Keys) -> None:
        path = layout.contents.path
        if not os.path.exists(path) or not os.path.getsize(path):  # A new, empty one would hide the loss.
            raise damaged(path)
        self.db = connect(layout.contents)
        self.keys = keys

    def entries(self, parent: str) -> tuple[list[Entry], dict[str, MemoryGuardError]]:
        """Each child as it is now, the oldest first; and why those that do not open do not."""
        opened, broken = [], {}
        for entry_id, rows in self._children(parent).items():
            try:
                opened += self._heads(rows)[:1]
            except MemoryGuardError as error:
                broken[entry_id] = error
        return opened, broken

    def quarantined(self, parent: str) -> list[str]:
        """The ids of the children that have no other revisions than quarantined ones."""
        return [each for each, rows in self._children(parent).items() if all(map(self._quarantine, rows))]

    def held_back(self, parent: str) -> dict[str, str]:
        """For each child whose newest revision is a revoked device's, that revision."""
        newest = (_newest_first(rows)[0] for rows in self._children(parent).values())
        return {row["id"]: row["revision"] for row in newest if self._quarantine(row) == REVOKED}

    def named(self, parent: str, name: str) -> Entry | None:
        """A deleted entry keeps its name, so a name never comes to mean something else unnoticed."""
        entries, broken = self.entries(parent)
        name = unicodedata.normalize("NFC", name)
        found = [entry for entry in entries if name in self._names(entry)]
        if len(found) > 1:
            raise MemoryGuardError(
                "name_ambiguous",
                f"Several devices gave that name, to {' and '.join(each.id for each in found)}. Use an id, "
                "and `memoryguard vault rename` one.",
            )
        if broken and not found:
            raise next(iter(broken.values()))
        return found[0] if found else None

    def heads(self, parent: str, entry_id: str) -> list[Entry]:
        return self._heads(self._rows(parent, entry_id))

    def find(self, parent: str, wanted: str, revision: str | None = None, *, trust: bool = False) -> Entry:
        """By id or name: a head, or the revision that is asked for. Either may be a deleted one."""
        rows = self._rows(parent, wanted)
        if revision is None:
            if heads := self._heads(rows):
                return heads[0]
            revision = rows[0]["revision"]
        for row in rows:
            if row["revision"] == revision:
                if (why := self._quarantine(row)) and not (trust and why == REVOKED):
                    raise _quarantined(row, why)
                return self.open(row)
        raise MemoryGuardError(
            "revision_not_found", f"{rows[0]['id']} has no such revision. See its history."
        )

    def live(self, parent: str, wanted: str) -> Entry:
        """A conflict over a vault's name does not close its items."""
        entry = self.find(parent, wanted)
        if parent:
            check_settled(entry)
        if entry.deleted:
            other_way = f"Ask for its revision {entry.revision}, or restore" if parent else "Restore"
            raise MemoryGuardError(
                "item_deleted" if parent else "vault_deleted",
                f"{entry.id} is deleted. {other_way} it with `memoryguard vault restore`.",
            )
        return entry

    def history(self, parent: str, wanted: str) -> tuple[list[Entry], bool]:
        """The revisions that open or are quarantined, newest first, and whether they are all."""
        rows, listed, errors = self._rows(parent, wanted), [], []
        for row in rows:
            try:
                listed.append(self._flagged(row) or self.open(row))
            except MemoryGuardError as error:
                errors.append(error)
        if not listed:
            raise errors[0]
        heads = {} if errors else {head.revision: head for head in self._heads(rows)}
        followed = {each for row in rows if not self._quarantine(row) for each in _follows(row)}
        is_whole = not errors and followed <= {row["revision"] for row in rows}
        return [heads.get(entry.revision, entry) for entry in listed], is_whole

    def read(self, entry: Entry, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Opens only the chunks in the range. The sealed size says how many there must be."""
        end = entry.size if end is None else min(end, entry.size)
        key = self.keys.derive("content", entry.parent, entry.id, entry.content, key_id=entry.content_key)
        name = shelf(self.db, entry.id, entry.content, entry.digest)
        if entry.size and name is None:
            raise MemoryGuardError(
                "content_missing",
                f"The content of {entry.id} at {entry.revision} is not on this device: it is too large for "
                "git, or was lost. Run `memoryguard vault backup` where it was stored, and `vault recover` "
                "here.",
            )
        refusal = damaged(f"The content of {entry.id} at {entry.revision}", _REMEDY)
        for position in range(start // CHUNK, -(-end // CHUNK)):
            sealed = self.db.value(
                "SELECT sealed FROM chunks WHERE id = ? AND content = ? AND position = ?",
                (entry.id, name, position),
            )
            at = position * CHUNK
            yield unseal(key, sealed, position, refusal=refusal)[max(start - at, 0) : end - at]

    def open(self, row: Any) -> Entry:
        """Whether its author still counts is not checked here."""
        revision, refusal = Revision.of(row), damaged(row["id"], _REMEDY)
        if not revision:
            raise refusal
        is_inherited = self.keys.members.inherits and not revision.author and not revision.key_id
        if not is_inherited and not revision.is_sound():
            raise refusal
        key = self.keys.derive("entries", key_id=revision.key_id)
        try:
            entry = msgspec.json.decode(
                unseal(key, revision.sealed, *revision.place, refusal=refusal), type=Entry
            )
        except msgspec.MsgspecError:
            raise refusal from None
        if (entry.revision, entry.parent, entry.id, entry.number) != revision.place:
            raise refusal
        device = revision.author and self.keys.members.device_of(revision.author)
        return msgspec.structs.replace(
            entry, digest=revision.digest, device=device, conflict=(), quarantined=""
        )

    def close(self) -> None:
        self.db.close()

    def _children(self, parent: str) -> dict[str, list[Any]]:
        found = defaultdict(list)
        for row in self.db.run("SELECT * FROM revisions WHERE parent = ? ORDER BY rowid", (parent,)):
            found[str(row["id"])].append(row)
        return found

    def _rows(self, parent: str, wanted: str) -> list[Any]:
        """All of one entry's, newest first. One query, so edits can go on."""
        if not ID.fullmatch(wanted):
            wanted = entry.id if (entry := self.named(parent, wanted)) else ""
        if rows := self.db.run("SELECT * FROM revisions WHERE parent = ? AND id = ?", (parent, wanted)):
            return _newest_first(rows)
        if parent:
            raise MemoryGuardError("item_not_found", "That vault has no such item. List it to get the ids.")
        raise MemoryGuardError("vault_not_found", "There is no such vault. See `memoryguard vault list`.")

    def _head_rows(self, rows: list[Any]) -> list[Any]:
        """The revisions that count and that no other replaces."""
        heads, replaced = [], set()
        for row in _newest_first(rows):
            if row["revision"] not in replaced:
                if self._quarantine(row):
                    continue
                heads.append(row)
            replaced.update([] if row["rejected"] else _follows(row))
        return heads

    def _heads(self, rows: list[Any]) -> list[Entry]:
        """Those that are not deleted come first."""
        heads = [self.open(row) for row in self._head_rows(rows)]
        if len({(head.name, head.content, head.deleted) for head in heads}) > 1:
            conflict = tuple(head.revision for head in heads)
            heads = [msgspec.structs.replace(head, conflict=conflict) for head in heads]
        return sorted(heads, key=lambda head: head.deleted)

    def _names(self, entry: Entry) -> set[str]:
        return {head.name for head in (self.heads(entry.parent, entry.id) if entry.conflict else [entry])}

    def _quarantine(self, row: Any) -> str:
        """Why a revision does not count, if so. One that was damaged here is not passed over like these."""
        if row["rejected"]:
            return BAD_SIGNATURE
        if not row["author"] or row["author"] in self.keys.members.current:
            return ""
        revision = Revision.of(row)
        return REVOKED if revision and not revision.stands(self.keys.members) and revision.is_sound() else ""

    def _flagged(self, row: Any) -> Entry | None:
        """A quarantined revision, without a word of what it says."""
        if not (why := self._quarantine(row)):
            return None
        device = self.keys.members.device_of(row["author"]) if why == REVOKED else ""
        place = {"revision": row["revision"], "number": row["number"]}
        return Entry(row["parent"], row["id"], "", "", device=device, quarantined=why, **place)


def check_settled(entry: Entry) -> Entry:
    if entry.conflict:
        raise MemoryGuardError(
            "item_conflict",
            f"{entry.id} was changed on several devices. Name one of the revisions "
            f"{', '.join(entry.conflict)}. The user settles it with `memoryguard vault restore --revision`, "
            "or by storing it anew.",
        )
    return entry


def _follows(row: Any) -> list[str]:
    return str(row["follows"]).split()


def _newest_first(rows: list[Any]) -> list[Any]:
    """In the same order on every device. A damaged number comes first, to be noticed."""

    def depth(row: Any) -> tuple[float, str]:
        return row["number"] if isinstance(row["number"], int) else float("inf"), str(row["revision"])

    return sorted(rows, key=depth, reverse=True)


def _quarantined(row: Any, why: str) -> MemoryGuardError:
    if why == BAD_SIGNATURE:
        cause = "arrived with a bad signature. A sync of the device that wrote it puts that right."
    else:
        cause = (
            "comes from a revoked device. If it is the user's own work, `memoryguard vault restore "
            "--revision --trust` takes it."
        )
    return MemoryGuardError("revision_quarantined", f"{row['revision']} of {row['id']} {cause}")
