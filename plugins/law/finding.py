"""Finding provisions, by a citation or by their words."""

import json
import re

from memoryguard_hooks import Database, MemoryGuardError, parse_query, text_index
from memoryguard_hooks.storage.tables import Row

from . import citing, store

_CANDIDATES = 200
_IN_TEXT, _IN_CAPTION, _SUPPLEMENTARY = 0.5, 0.5, 0.6
_LONGEST_CITATION = 200


def cited(db: Database, law_id: str, citation: citing.Citation) -> Row | None:
    """A provision, or the lines of one. Several are joined, as when all of a supplement is asked for."""
    query = "SELECT * FROM provisions WHERE law_id = ? AND part = ? ORDER BY number"
    rows = list(map(dict, db.run(query, (law_id, citation.part))))
    if citation.article:
        rows = [row for row in rows if row["span"] == citation.article] or [
            row for row in rows if ":" in row["span"] and citing.covers(row["span"], citation.article)
        ]
    elif citation.name:
        rows = [row for row in rows if row["name"] == citation.name]
    elif citation.paragraph or citation.item or not citation.part:
        rows = [row for row in rows if not (row["span"] or row["name"])]
    if citation.paragraph or citation.item:
        rows = [piece for row in rows for piece in _pieces(row, citation)]
    if len(rows) < 2:
        return rows[0] if rows else None
    joined = rows[0] | {"text": "\n\n".join(row["text"] for row in rows)}
    if citation.article or citation.name:
        return joined
    return joined | {"article": re.sub(r"^(附則(?:（.*?）)?).*", r"\1", joined["article"]), "caption": ""}


def _pieces(row: Row, citation: citing.Citation) -> list[Row]:
    places = [
        (paragraph, start, end)
        for paragraph, item, start, end in json.loads(row["places"])
        if (not citation.paragraph or citing.covers(paragraph, citation.paragraph))
        and (item and citing.covers(item, citation.item) if citation.item else not item)
    ]
    if len(paragraphs := dict.fromkeys(place[0] for place in places)) > 1:
        raise MemoryGuardError(
            "invalid_argument", f"Paragraphs {', '.join(paragraphs)} each have that item. Name one, as 第1項."
        )
    lines = row["text"].split("\n")
    item = citation.item and "第{}号{}{}".format(*citation.item.replace("_", "の").partition("の"))
    return [
        row | {"article": f"{row['article']}第{paragraph}項{item}", "text": "\n".join(lines[start:end])}
        for paragraph, start, end in places
    ]


def _named(db: Database, query: str, law: Row | None) -> list[Row]:
    """What a query cites, if it is a citation such as 民法709条. In one `law`, it needs no title."""
    if len(query) > _LONGEST_CITATION:
        return []
    for at in range(len(query) - 1, -1, -1):
        laws = store.called(db, query[:at]) if at else [law] if law else []
        wanted = [each["law_id"] for each in laws if law in (None, each)]
        if found := [row for each in wanted if (row := cited(db, each, citing.parse(query[at:])))]:
            return found
    return []


def search(db: Database, query: str, law: Row | None, limit: int) -> list[Row]:
    """The index knows pairs of characters, so those of its best that have the very words go first."""
    if named := _named(db, query, law):
        return named[:limit]
    words = citing.folded(query).split()
    weights = parse_query(query).weights
    # Nearly every article has one of a word's characters.
    telling = {term: weight for term, weight in weights.items() if len(term) > 1 or term in words}
    view = text_index.View(db, store.INDEX, lambda law_id: not law or law_id == law["law_id"])
    scores = view.match(telling or weights).scores
    best = sorted(scores, key=lambda number: (-scores[number], number))[:_CANDIDATES]
    among = "SELECT * FROM provisions WHERE number IN (SELECT value FROM json_each(?))"
    rows = list(map(dict, db.run(among, (json.dumps(best),))))

    def worth(row: Row) -> float:
        text, caption = citing.folded(row["text"]), citing.folded(row["caption"])
        held = sum(_IN_TEXT * (word in text) + _IN_CAPTION * (word in caption) for word in words)
        held += caption.strip("()") == "".join(words)
        return float(scores[row["number"]] * (1 + held / len(words)) * (_SUPPLEMENTARY if row["part"] else 1))

    return sorted(rows, key=worth, reverse=True)[:limit]
