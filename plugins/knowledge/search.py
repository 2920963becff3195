"""Finding chunks and citing them. A prompt hook loads this."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from memoryguard_hooks import parse_query, text_index

from .library import CITED_CHUNKS, HEADING_INDEX, Chunks, Library

if TYPE_CHECKING:
    from memoryguard_hooks import Row

_HEADING_WORTH = 0.7


def cited(chunk: Row) -> Row:
    """A row of `CITED_CHUNKS` as callers see it."""
    headings = json.loads(chunk["headings"])
    below_title = headings[1:] if headings[:1] == [chunk["title"]] and headings[1:] else headings
    return {
        **{name: chunk[name] for name in ("chunk_id", "document_id", "book_id", "book", "title")},
        "path": absolute(chunk["folder"], chunk["path"]),
        **{name: chunk[name] for name in ("line", "end_line", "page")},
        "chapter": below_title[0] if headings else "",
        "section": " > ".join(headings),
        "text": chunk["text"],
    }


def absolute(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def citation(chunk: Row) -> str:
    return f"{chunk['path']}, page {chunk['page']}" if chunk["page"] else f"{chunk['path']}:{chunk['line']}"


def search(library: Library, books: list[Row], text: str, limit: int) -> list[Row]:
    """The best matches, however weak."""
    query = parse_query(text)
    scores = Chunks(library.db, books).scores(library.context, query)
    for number, score in _headings(library, books).match(query.weights).scores.items():
        scores[number] = scores.get(number, 0) + _HEADING_WORTH * score
    return list(islice(ranked(library, books, scores, "text"), limit))


def _headings(library: Library, books: list[Row]) -> text_index.View:
    return text_index.View(library.db, HEADING_INDEX, {book["book_id"] for book in books}.__contains__)


def ranked(library: Library, books: list[Row], scores: dict[int, float], distinct: str) -> Iterator[Row]:
    """Best first, and only the first with each value of `distinct`."""
    allowed, seen = {book["book_id"] for book in books}, set()
    for number in sorted(scores, key=lambda number: (-scores[number], number)):
        for row in library.db.run(f"{CITED_CHUNKS} WHERE number = ?", (number,)):
            # A plugin's similarities may name any number.
            if row["book_id"] in allowed and row[distinct] not in seen:
                seen.add(row[distinct])
                yield cited(dict(row))
