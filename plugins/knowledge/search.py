"""Finding chunks and citing them. A prompt hook loads this."""

import json
import os
from collections.abc import Callable, Iterator

from memoryguard_hooks import parse_query, text_index
from memoryguard_hooks.storage.tables import Row

from .library import HEADING_INDEX, Chunks, Library

_HEADING_WORTH = 0.7


def cited(chunk: Row) -> Row:
    """A row of `Library.chunks` as callers see it."""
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


def search(library: Library, books: list[Row], text: str, *, per_project: bool) -> Iterator[Row]:
    """All matches, best first. The same words come once, or once for each project."""
    query = parse_query(text, beginnings=library.context.caller.operator)
    by_text = Chunks(library, books).scores(library.context, query)
    scores = with_headings(library, books, query.weights, by_text)
    if not per_project:
        return ranked(library, books, scores, lambda chunk: chunk["text"])
    projects = {book["book_id"]: book["project_ref"] for book in books}
    found = ranked(library, books, scores, lambda chunk: (chunk["text"], projects[chunk["book_id"]]))
    return (chunk | {"project_ref": projects[chunk["book_id"]]} for chunk in found)


def with_headings(
    library: Library, books: list[Row], weights: dict[str, float], scores: dict[int, float]
) -> dict[int, float]:
    """A word counts again where it is in a title, a heading or the front matter."""
    headings = text_index.View(library.db, HEADING_INDEX, {book["book_id"] for book in books}.__contains__)
    found = headings.match(weights).scores
    return scores | {number: scores.get(number, 0) + _HEADING_WORTH * each for number, each in found.items()}


def ranked(
    library: Library, books: list[Row], scores: dict[int, float], distinct: Callable[[Row], object]
) -> Iterator[Row]:
    """Best first, and only the first with each value of `distinct`."""
    allowed, seen = {book["book_id"] for book in books}, set()
    for number in sorted(scores, key=lambda number: (-scores[number], number)):
        for row in library.chunks("number = ?", number):
            # A plugin's similarities may name any number.
            if row["book_id"] in allowed and (value := distinct(chunk := cited(row))) not in seen:
                seen.add(value)
                yield chunk
