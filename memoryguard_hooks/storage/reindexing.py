"""Bringing a text index that an earlier release filled up to today's terms, a step at a time.

An entry is replaced in place, so searches go on meanwhile and its vector stays.
"""

import time
from collections.abc import Callable, Mapping

from . import text_index
from .database import Database

# For each index of a file, the way from an entry's number to its text.
Texts = Mapping[str, Callable[[Database, int], str | None]]

# A step ends at whichever comes first, and takes a few milliseconds.
_ENTRIES, _CHARACTERS = 200, 10_000


def is_due(db: Database, indexes: Texts) -> bool:
    return any(text_index.unchecked(db, index) for index in indexes)


def advance(db: Database, indexes: Texts, seconds: float = float("inf")) -> None:
    """Take one step in each index, and more for as long as `seconds` allows. The newest entries go first."""
    deadline = time.monotonic() + seconds
    while is_due(db, indexes):
        with db.transaction():
            for index, text_of in indexes.items():
                _step(db, index, text_of)
        if time.monotonic() >= deadline:
            return


def _step(db: Database, index: str, text_of: Callable[[Database, int], str | None]) -> None:
    query = f"SELECT number FROM {index}_entries WHERE number <= ? ORDER BY number DESC LIMIT {_ENTRIES + 1}"
    characters = left = 0
    for done, (number,) in enumerate(db.run(query, (text_index.unchecked(db, index),))):
        if done == _ENTRIES or characters >= _CHARACTERS:
            left = number
            break
        text = text_of(db, number) or ""
        if not text.isascii():  # The terms of ASCII text have never changed.
            text_index.replace_terms(db, index, number, text)
            characters += len(text)
    text_index.note_unchecked(db, index, left)
