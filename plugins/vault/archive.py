"""The vault as one encrypted file, written and read as a stream. See docs/vault-design.md."""

import itertools
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

import msgspec

from memoryguard_hooks import Database, MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp

from . import private_files, revisions
from .crypto import Hex, Identity, Stretching, new_key, seal, send, unseal
from .key_file import Password
from .keys import split
from .master import Owner
from .members import Signed
from .revisions import Revision

_FAMILY = b"MemoryGuard vault archive "
_MAGIC = _FAMILY + b"1\n"
_MAX_FRAME = 2**25  # Room for the statements of a vault of some 400,000 revisions.


class Header(msgspec.Struct):
    store_id: str
    argon2id: Stretching
    # The archive's key and the device's seed. If the code gave the seed, replacing it would not help.
    by_password: bytes
    by_code: dict[Hex, bytes]


class Opening(msgspec.Struct, tag=True):
    created_at: str
    ring: list[bytes]
    statements: list[Signed]
    remote: str


class _Revision(msgspec.Struct, tag=True):
    revision: Revision


class _Content(msgspec.Struct, tag=True):
    """The frames after it are this revision's sealed chunks."""

    revision: Revision


class _End(msgspec.Struct, tag=True):
    pass


_Record = Opening | _Revision | _Content | _End


def write(owner: Owner, db: Database, path: Path, remote: str) -> Row:
    """What is damaged here is named and left out, since the rest needs a backup all the more."""
    key = new_key()
    by_password = seal(owner.password.key, key + owner.device.seed, "archive", owner.store_id)
    by_code = {
        each.exchange: send(each.exchange, key, "archive", owner.store_id) for each in owner.members.codes()
    }
    header = msgspec.json.encode(Header(owner.store_id, owner.password.stretching, by_password, by_code))
    opening = Opening(timestamp(), list(owner.ring.values()), list(owner.members.signed.values()), remote)
    with db.snapshot():
        owner.check_current()
        sound = [each for each in revisions.every(db, "NOT rejected") if each.is_sound()]
        good = {each.revision for each in sound}
        rows = db.run("SELECT revision, id FROM revisions WHERE NOT rejected")
        left_out = {str(row["id"]) for row in rows if row["revision"] not in good}

        def records() -> Iterator[bytes]:
            yield msgspec.json.encode(opening)
            yield from (msgspec.json.encode(_Revision(each)) for each in sound)
            for each in revisions.with_content(sound, owner.members):
                if revisions.is_intact(db, each):
                    yield msgspec.json.encode(_Content(each))
                    yield from revisions.chunks(db, each)
                elif each.stands(owner.members):
                    left_out.add(each.id)
            yield msgspec.json.encode(_End())

        bound = sha256(header).hexdigest()
        sealed = (seal(key, record, bound, position) for position, record in enumerate(records()))
        frames = map(_framed, itertools.chain([header], sealed))
        private_files.publish_anywhere(path, itertools.chain([_MAGIC], frames))
    return {
        "path": str(path),
        "bytes": path.stat().st_size,
        "revisions": len(sound),
        "incomplete": sorted(left_out),
        "opens_with_code": bool(by_code),
    }


def _framed(part: bytes) -> bytes:
    if len(part) > _MAX_FRAME:
        raise MemoryGuardError(
            "too_large",
            "The list of members has outgrown an archive, so none was written. Use `memoryguard backup`.",
        )
    return len(part).to_bytes(4) + part


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        if (start := file.read(len(_MAGIC))) != _MAGIC:
            if start.startswith(_FAMILY) and len(start) == len(_MAGIC):
                raise self.refusal("is damaged, or a newer release wrote it", "Upgrade, or use another copy.")
            if start.startswith(b"PK"):
                raise self.refusal(
                    "is a ZIP file", "What `memoryguard backup` wrote goes to `memoryguard restore`."
                )
            raise self.refusal(
                "is not a vault's archive", "Name a file that `memoryguard vault backup` wrote."
            )
        header = self._frame()
        try:
            self.header = msgspec.json.decode(header, type=Header)
        except (ValueError, msgspec.MsgspecError, RecursionError):
            raise self.refusal() from None
        self._bound, self._start, self._key = sha256(header).hexdigest(), file.tell(), b""

    def unlock_by_code(self, code: Identity) -> bool:
        sealed = self.header.by_code.get(code.exchange, b"")
        self._key = code.receive(sealed, "archive", self.header.store_id)
        return bool(self._key)

    def unlock_by_password(self, password: Password, refusal: MemoryGuardError) -> Identity:
        """Returns the device that wrote it."""
        place = ("archive", self.header.store_id)
        self._key, seed = split(unseal(password.key, self.header.by_password, *place, refusal=refusal))
        return Identity(seed)

    def verify(self) -> tuple[Opening, list[Revision]]:
        """Read all of it."""
        opening, records = self.read()
        return opening, [revision for revision, content in records if content is None]

    def read(self) -> tuple[Opening, Iterator[tuple[Revision, Iterator[bytes] | None]]]:
        """Each revision, and then each content. A content counts only once the next record was asked for."""
        self.file.seek(self._start)
        frames = (
            unseal(self._key, self._frame(), self._bound, position, refusal=self.refusal())
            for position in itertools.count()
        )
        if not isinstance(opening := self._record(next(frames)), Opening):
            raise self.refusal()
        return opening, self._records(frames)

    def refusal(
        self, fault: str = "is cut short or was changed", remedy: str = "Use another copy."
    ) -> MemoryGuardError:
        return MemoryGuardError(
            "archive_invalid", f"Nothing was recovered: {self.file.name} {fault}. {remedy}"
        )

    def _records(self, frames: Iterator[bytes]) -> Iterator[tuple[Revision, Iterator[bytes] | None]]:
        while not isinstance(record := self._record(next(frames)), _End):
            if isinstance(record, Opening) or not record.revision.is_sound():
                raise self.refusal()
            content = self._content(record.revision, frames) if isinstance(record, _Content) else None
            yield record.revision, content
            for _ in content or ():  # What the reader passed over.
                pass
        if self.file.read(1):
            raise self.refusal()

    def _content(self, revision: Revision, frames: Iterator[bytes]) -> Iterator[bytes]:
        hashed = sha256()
        for chunk in itertools.islice(frames, revision.chunk_count):
            hashed.update(chunk)
            yield chunk
        if hashed.hexdigest() != revision.digest:
            raise self.refusal()

    def _record(self, plain: bytes) -> _Record:
        try:
            record: _Record = msgspec.json.decode(plain, type=_Record)
            return record
        except (ValueError, msgspec.MsgspecError, RecursionError):
            raise self.refusal() from None

    def _frame(self) -> bytes:
        length = int.from_bytes(self.file.read(4))
        if not 0 < length <= _MAX_FRAME or len(frame := self.file.read(length)) < length:
            raise self.refusal()
        return frame
