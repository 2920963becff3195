"""The compare stage: which stored records a new text stands beside, and how."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import TYPE_CHECKING

from ..memory import notes, recall, records, rules
from ..memory.audience import overlap
from ..storage import tables
from ..storage.tables import Row, plain
from .decide import Neighbour
from .judge import Comparison, compare

if TYPE_CHECKING:
    from ..context import Context

COMPARED = 8
_LABEL = r"\[(m_[0-9a-f]{16})[^\]\n]{0,300}\]"


def find(context: Context, draft: Row, apart_from: Container[str] = ()) -> list[Neighbour]:
    def wanted(record: Row) -> bool:
        return (
            record["status"] in records.OPEN
            and record["memory_id"] != draft["memory_id"]
            and record["memory_id"] not in apart_from
            and overlap(record, draft)
            and records.visible(context, record)
        )

    body = draft["body"]
    exact = filter(wanted, tables.select(context.db, "memories", "digest = ?", (tables.digest(body),)))
    found = {
        record["memory_id"]: record
        for record in [*exact, *recall.neighbours(context, body, COMPARED, wanted)]
    }
    return [Neighbour(record, _compared(context, record, body)) for record in found.values()]


def _compared(context: Context, record: Row, body: str) -> Comparison:
    if plain(record["body"]) == plain(body):
        return Comparison("duplicate", "The wording is the same.", False)
    comparison = compare(record["body"], body)
    if context.caller.door != "import" or comparison.relation == "duplicate":
        return comparison
    if record["provenance"][0]["session_id"] == context.caller.session:
        return Comparison("new", "They stood side by side in the import.", False)
    # A file does not say when it was written, so it cannot be known to be the later word.
    return comparison._replace(relation="conflict") if comparison.relation == "correction" else comparison


def echoed(context: Context, body: str) -> Row | None:
    """The record that `body` merely repeats, when it is text that we injected, labels and all."""
    if "[m_" not in body:
        return None
    quoted = [tables.load(context.db, "memories", id_) for id_ in re.findall(_LABEL, body)[:100]]
    known = [record for record in quoted if record and records.visible(context, record)]
    rest = plain(re.sub(_LABEL, "", body))
    ours = [
        notes.HEADING,
        rules.HEADING,
        *(text for r in known for text in (r["body"], notes.excerpt(r["body"]))),
    ]
    for text in sorted(ours, key=len, reverse=True):
        rest = rest.replace(plain(text), "")
    return known[0] if known and not any(map(str.isalnum, rest)) else None
