"""What is remembered of a project and of each checkout. It lies in the memory store, and commits with it."""

from typing import Literal, TypeVar

import msgspec

from memoryguard_hooks.memory import team
from memoryguard_hooks.storage.database import Database

T = TypeVar("T")


class Consent(msgspec.Struct):
    answer: Literal["", "yes", "no"] = ""
    rules: list[str] = []  # The `terms` of each that the user has said yes to.


class Seen(msgspec.Struct, array_like=True):
    """What became of one version of a file. It holds none of its text."""

    memory_id: str
    # "own": the user has a memory that says it. "repeat": another file does.
    # "ended": it is deleted, expired or purged.
    state: Literal["served", "own", "repeat", "waiting", "ended", "problem"]
    digest: int = 0
    own_mark: str = ""
    reason: str = ""


class Followed(msgspec.Struct):
    """`watching.py` reads the last four in SQL."""

    files: dict[str, Seen] = {}
    agreed: str = ""
    stamp: str = ""
    digests: list[int] = []
    own_mark: str = ""
    reminder: str = ""


def load(db: Database, place: str, kind: type[T]) -> T:
    return msgspec.json.decode(
        db.value("SELECT state FROM places WHERE place = ?", (place,)) or "{}", type=kind
    )


def save(db: Database, place: str, value: Consent | Followed) -> None:
    db.run("INSERT OR REPLACE INTO places VALUES (?, ?)", (place, msgspec.json.encode(value).decode()))


def consent(db: Database, project: str | None) -> Consent:
    return load(db, f"{team.ANSWERS}{project}", Consent)


def save_consent(db: Database, project: str, given: Consent) -> None:
    save(db, f"{team.ANSWERS}{project}", given)
