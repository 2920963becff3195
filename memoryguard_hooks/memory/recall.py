"""Finding the records that bear on a text."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..storage import tables, text_index
from ..storage.tables import Row

if TYPE_CHECKING:
    from ..context import Context

Filter = Callable[[Row], bool]

MAX_QUERY_CHARACTERS = 4_000
MAX_TERMS = 32
_CANDIDATES = 200
_FILLER_WORDS = (
    "a about all also am an and any are as at be been but by can could did do does for from get had has have "
    "he her his how i if in into is it its just let like me my need no not now of on or our please should "
    "so some than thanks that the their them then there these they this to up us use want was we were what "
    "when where which who why will with would you your"
)
_FILLER = frozenset(_FILLER_WORDS.split())


def search(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """The best matches that pass `wanted`, however weak, best first."""
    return [record for record, _ in _ranked(context, text, limit, wanted)]


def neighbours(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """The records that a new text should be compared with."""
    return search(context, text, limit, wanted)


def relevant(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """Like `search`, but only matches good enough to offer unasked."""
    return [record for record, share in _ranked(context, text, limit, wanted) if share >= 0.2]


def _ranked(context: Context, text: str, limit: int, wanted: Filter) -> list[tuple[Row, float]]:
    """Matches, each with the share of the query's weight that it holds."""
    db = context.db
    words = list(dict.fromkeys(text_index.terms(text[:MAX_QUERY_CHARACTERS])))
    words = ([word for word in words if word not in _FILLER] or words)[:MAX_TERMS]
    total = db.value("SELECT max(seq) FROM memories") or 0
    scores: dict[int, float] = {}
    possible = 0.0
    for word in words:
        rows = db.run("SELECT rowid FROM memory_index WHERE memory_index MATCH ?", (f'"{word}"',))
        weight = math.log(1 + (total + 1) / max(1, len(rows)))
        possible += weight
        for (number,) in rows:
            scores[number] = scores.get(number, 0) + weight
    found = []
    for number in sorted(scores, key=lambda number: (-scores[number], -number))[:_CANDIDATES]:
        (record,) = tables.select(db, "memories", "seq = ?", (number,))
        if wanted(record):
            found.append((record, scores[number] / possible))
        if len(found) == limit:
            break
    return found
