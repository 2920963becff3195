"""The compare stage: which stored records a text stands beside, in every project that it reaches, and how."""

import re
from functools import lru_cache

from ..memory import latest, notes, preferences, recall, records, rules
from ..memory.audience import overlap
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row, plain
from ..system.hints import NamedTuple
from ..text.framing import framed
from . import siblings
from .judge import Comparison, compare, contradiction, without_values

# In each project and group, comparing ends after this many that agree, or this many in all.
AGREEING, COMPARED = 8, 40
_LABEL = r"\[(m_[0-9a-f]{16})[^\]\n]{0,300}\]"


class Neighbour(NamedTuple):
    record: Row
    comparison: Comparison

    @property
    def id(self) -> str:
        return str(self.record["memory_id"])

    @property
    def opposed(self) -> bool:
        return self.comparison.relation in ("conflict", "correction")


def find(context: Context, draft: Row) -> list[Neighbour]:
    found: dict[str, Neighbour] = {}

    def meet(record: Row) -> bool:
        """Compare with a record if it can be served with the draft. Returns whether the two agree."""
        own = record["memory_id"]
        if own == draft["memory_id"] or record["status"] not in records.OPEN or not overlap(record, draft):
            return False
        found[own] = found.get(own) or beside(record, draft)
        return not found[own].opposed

    for record in tables.select(context.db, "memories", "digest = ?", (tables.digest(draft["body"]),)):
        meet(record)
    # Records that share a value with the draft rank first, but one that contradicts it has another value.
    texts = dict.fromkeys((draft["body"], without_values(draft["body"])))
    for closest in recall.neighbours(context, draft, texts):
        agreeing, limit = 0, len(found) + COMPARED
        for record in closest:
            agreeing += meet(record)
            if agreeing == AGREEING or len(found) == limit:
                break
    if draft["injection_policy"] == "always":  # Rules are few, and all of them are read together.
        for rule in tables.select(context.db, "memories", rules.IN_FORCE):
            meet(rule)
    return list(found.values())


def beside(record: Row, draft: Row) -> Neighbour:
    if plain(record["body"]) == plain(draft["body"]):
        return Neighbour(record, Comparison("duplicate", "The wording is the same.", False))
    return Neighbour(record, siblings.weighed(_compared(record["body"], draft["body"]), record, draft))


@lru_cache(maxsize=2 * COMPARED)  # The gate asks again of a record that a repeat has changed.
def _compared(old: str, new: str) -> Comparison:
    comparison = compare(old, new)
    # Which of two texts came later must not decide whether their contradiction is seen.
    if comparison.relation == "new" and (reverse := contradiction(new, old)):
        return Comparison("conflict", reverse, False)
    return comparison


def echoed(context: Context, body: str) -> Row | None:
    """The record that `body` merely repeats, when it is text that we injected, labels and all."""
    if "[m_" not in body:
        return None
    quoted = [tables.load(context.db, "memories", id_) for id_ in re.findall(_LABEL, body)[:100]]
    known = [record for record in quoted if record and records.visible(context, record)]
    rest = plain(re.sub(_LABEL, "", body))
    texts = [text for record in known for text in (record["body"], *notes.excerpts(record["body"]))]
    ours = [
        notes.HEADING,
        latest.HEADING,
        preferences.HEADING,
        rules.HEADING,
        *texts,
        *(framed("", text).removeprefix("- []") for text in texts),
    ]
    for text in sorted(ours, key=len, reverse=True):
        rest = rest.replace(plain(text), "")
    return known[0] if known and not any(map(str.isalnum, rest)) else None
