"""Revisions and content in the sealed, signed form in which they are stored and travel."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from memoryguard_hooks import Database

from .crypto import SEAL_BYTES, Identity, digest, is_signed
from .members import Members

CHUNK = 2**16
SEALED_CHUNK = CHUNK + SEAL_BYTES
UNSOUND, SOUND, STANDING = range(3)  # What a revision is worth.
_Count = Annotated[int, Meta(ge=0, le=2**53)]
_Short = Annotated[str, Meta(max_length=64)]
_HexOrNone = Annotated[str, Meta(pattern=r"\A([0-9a-f]{64})?\Z")]


class Revision(msgspec.Struct, frozen=True):
    """0.1.0 wrote only the first five fields. Anyone can sign one, so each field is bounded."""

    revision: Annotated[str, Meta(pattern=r"\Ar_[0-9a-f]{16}\Z")]
    parent: Annotated[str, Meta(pattern=r"\A(v_[0-9a-f]{16})?\Z")]
    id: Annotated[str, Meta(pattern=r"\A[vi]_[0-9a-f]{16}\Z")]
    number: _Count
    sealed: Annotated[bytes, Meta(max_length=CHUNK)]
    follows: Annotated[str, Meta(max_length=CHUNK)]  # Ids, between spaces.
    key_id: _Short
    content: _Short
    size: _Count
    digest: _HexOrNone
    author: _HexOrNone = ""
    signature: Annotated[bytes, Meta(max_length=CHUNK)] = b""

    @classmethod
    def of(cls, row: Any) -> "Revision | None":
        """None if the row is damaged."""
        try:
            return msgspec.convert(dict(row), cls, builtin_types=[bytes])
        except msgspec.ValidationError:
            return None

    @property
    def place(self) -> tuple[object, ...]:
        return self.revision, self.parent, self.id, self.number

    @property
    def chunk_count(self) -> int:
        return -(-self.size // CHUNK)

    def describes(self, parts: Iterable[bytes]) -> bool:
        """Whether these are its sealed chunks. Its signer may have lied about their length."""
        hashed, length = sha256(), 0
        for part in parts:
            hashed.update(part)
            length += len(part)
        return (hashed.hexdigest(), length) == (self.digest, self.size + self.chunk_count * SEAL_BYTES)

    @property
    def fingerprint(self) -> str:
        """What is signed, and what a removal keeps."""
        content = (self.content, self.size, self.digest)
        return digest(
            "revision", *self.place, self.sealed.hex(), self.follows, self.key_id, *content, self.author
        )

    def signed_by(self, author: Identity) -> "Revision":
        unsigned = msgspec.structs.replace(self, author=author.signing)
        return msgspec.structs.replace(unsigned, signature=author.sign(unsigned.fingerprint.encode()))

    def is_sound(self) -> bool:
        return is_signed(self.author, self.fingerprint.encode(), self.signature)

    def stands(self, members: Members) -> bool:
        """If it is sound."""
        return members.stands(self.author, self.fingerprint)

    def worth(self, members: Members) -> int:
        """Of two copies with one id, the worthier is kept."""
        if not self.is_sound():
            return UNSOUND
        return STANDING if self.stands(members) else SOUND


def every(db: Database, where: str = "1", *values: object) -> list[Revision]:
    rows = db.run(f"SELECT * FROM revisions WHERE {where} ORDER BY rowid", values)
    return [revision for row in rows if (revision := Revision.of(row))]


def store(db: Database, revision: Revision, *, rejected: bool = False) -> None:
    row = {**msgspec.structs.asdict(revision), "rejected": rejected}
    db.run(
        f"""INSERT INTO revisions ({", ".join(row)}) VALUES ({", ".join("?" * len(row))})
        ON CONFLICT (revision) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in row)}""",
        [*row.values()],
    )


def take(db: Database, members: Members, offered: Revision) -> bool:
    """Store a revision from elsewhere, unless the copy here is as good. A bad signature is marked."""
    worth = offered.worth(members)
    for row in db.run("SELECT * FROM revisions WHERE revision = ?", (offered.revision,)):
        here = Revision.of(row)
        if worth <= (here.worth(members) if here else UNSOUND):
            return False
    store(db, offered, rejected=worth == UNSOUND)
    return True


def shelf(db: Database, item_id: str, content: str, content_digest: str) -> str | None:
    """The name under which a content's chunks are here, if they are.

    What was written here lies under its id. What arrived lies under its digest, so that no sender can
    overwrite another's chunks by choosing their id.
    """
    for name in (content_digest, content):
        if db.value("SELECT 1 FROM chunks WHERE id = ? AND content = ? LIMIT 1", (item_id, name)):
            return name
    return None


def has_content(db: Database, revision: Revision) -> bool:
    return shelf(db, revision.id, revision.content, revision.digest) is not None


def chunks(db: Database, revision: Revision) -> Iterator[bytes]:
    name = shelf(db, revision.id, revision.content, revision.digest)
    query = "SELECT CAST(sealed AS BLOB) FROM chunks WHERE id = ? AND content = ? ORDER BY position"
    return (row[0] for row in db.stream(query, (revision.id, name)))


def digest_of(parts: Iterable[bytes]) -> str:
    hashed = sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()


def is_intact(db: Database, revision: Revision) -> bool:
    return revision.describes(chunks(db, revision))


def take_content(db: Database, revision: Revision, parts: Iterable[bytes]) -> None:
    """Store sealed chunks that were checked against the digest, in the place of any that are here."""
    name = shelf(db, revision.id, revision.content, revision.digest)
    if name == revision.digest:
        db.run("DELETE FROM chunks WHERE id = ? AND content = ?", (revision.id, name))
    for position, sealed in enumerate(parts):
        db.run("INSERT INTO chunks VALUES (?, ?, ?, ?)", (revision.id, revision.digest, position, sealed))


def with_content(revisions: Iterable[Revision], members: Members) -> list[Revision]:
    """One revision for each content that is not empty: one that stands, if any does."""
    standing_last = sorted(revisions, key=lambda each: each.stands(members))
    return list({(each.id, each.digest): each for each in standing_last if each.size}.values())
