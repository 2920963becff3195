"""The operations that read the library."""

import json
from itertools import islice
from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.operations.arguments import Limit, Offset, page, paged
from memoryguard_hooks.storage.tables import Row

from . import search
from .library import AMONG, EMPTY, GONE, PARTLY_READ, Library, ids

PROBLEMS_SHOWN = 50
_STATES = {None: "read", PARTLY_READ: "partly_read", GONE: "folder_gone", EMPTY: "folder_empty"}


def summary(library: Library, book: Row, problems_offset: int = 0) -> Row:
    """A book with its counts, and a page of the files that could not be read."""
    book_id = book["book_id"]
    (counts,) = library.db.run(
        "SELECT count(*) AS documents, coalesce(sum(chunks), 0) AS chunks FROM documents WHERE book_id = ?",
        (book_id,),
    )
    failed = library.db.run(
        "SELECT path, error FROM documents WHERE book_id = ? AND error NOT NULL", (book_id,)
    )
    unseen = json.loads(book["unseen"])
    state = _STATES.get(unseen.get(""), "folder_unreadable") if unseen or book["scanned_at"] else "not_read"
    problems = sorted([*unseen.items(), *map(tuple, failed)])
    return {
        **{name: value for name, value in book.items() if name not in ("drives", "unseen")},
        "scope": "project" if book["project_ref"] else "user",
        "state": state,
        **counts,
        "problem_count": len(problems),
        "problems": [
            {"path": search.absolute(book["folder"], path), "error": error}
            for path, error in problems[problems_offset : problems_offset + PROBLEMS_SHOWN]
        ],
    }


def _described(library: Library, book: Row, document: Row) -> Row:
    broken = library.db.run(
        "SELECT DISTINCT target FROM links WHERE document_id = ? AND broken LIMIT 100",
        (document["document_id"],),
    )
    return {
        **{name: document[name] for name in ("document_id", "book_id")},
        "book": book["title"],
        "path": search.absolute(book["folder"], document["path"]),
        **{name: document[name] for name in ("title", "bytes", "characters", "chunks")},
        "has_metadata": bool(document["has_metadata"]),
        "broken_links": [target for (target,) in broken],
        "masked": json.loads(document["masked"]),
        "error": document["error"],
    }


@operation("knowledge", words="library books 知识库 书 列出")
def knowledge_list(
    context: Context,
    *,
    trash: bool = False,
    all_projects: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Row:
    """List the library's books. Only the user can list the trash, or other projects' books."""
    with Library(context) as library:
        listed = page(library.books(trashed=trash, all_projects=all_projects), limit, offset)
        return listed | {"items": [summary(library, book) for book in listed["items"]]}


@operation("knowledge", words="library contents 知识库 书 目录")
def knowledge_book(
    context: Context, *, book_id: str, limit: Limit = 50, offset: Offset = 0, problems_offset: Offset = 0
) -> Row:
    """Show a book, the files that could not be read, and a page of its documents."""
    with Library(context) as library:
        book = summary(library, library.book(book_id), problems_offset)
    return book | dict(knowledge_documents.run(context, book_id=book_id, limit=limit, offset=offset))


@operation("knowledge", words="library files 知识库 文档 列出")
def knowledge_documents(
    context: Context, *, book_id: str | None = None, limit: Limit = 50, offset: Offset = 0
) -> Row:
    """List documents, each with its size, broken links, what was masked, and why it could not be read."""
    with Library(context) as library:
        books = {book["book_id"]: book for book in library.chosen(book_id)}
        within, among = f"FROM documents WHERE book_id {AMONG}", json.dumps(list(books))
        rows = library.select(
            f"SELECT * {within} ORDER BY book_id, path LIMIT ? OFFSET ?", among, limit, offset
        )
        items = [_described(library, books[row["book_id"]], row) for row in rows]
        return paged(items, library.db.value(f"SELECT count(*) {within}", (among,)) if books else 0, offset)


@operation("knowledge", words="library docs documentation notes 知识库 搜索 查找 文档")
def knowledge_search(
    context: Context,
    *,
    query: Annotated[str, Meta(min_length=1)],
    book_id: str | None = None,
    all_projects: bool = False,
    limit: Annotated[int, Meta(ge=1, le=100)] = 5,
    offset: Offset = 0,
) -> list[Row]:
    """Search the user's documents. Each passage cites its file and its line or page."""
    with Library(context) as library:
        books = library.chosen(book_id, all_projects)
        found = search.search(library, books, query, per_project=all_projects) if books else ()
        return list(islice(found, offset, offset + limit))


@operation("knowledge", words="library passage chunk 知识库 读取 阅读 文档")
def knowledge_read(
    context: Context,
    *,
    chunk_id: str | None = None,
    document_id: str | None = None,
    limit: Annotated[int, Meta(ge=1, le=1000)] = 10,
    offset: Offset = 0,
) -> Row:
    """Read one passage, with the ids of those before and after it, or a document a page at a time."""
    if bool(chunk_id) == bool(document_id):
        raise MemoryGuardError("invalid_argument", "Give either a chunk_id or a document_id.")
    with Library(context) as library:
        return _document(library, document_id, limit, offset) if document_id else _chunk(library, chunk_id)


def _chunk(library: Library, chunk_id: str | None) -> Row:
    visible = ids(library.books(all_projects=True))
    for row in library.chunks(f"chunk_id = ? AND book_id {AMONG}", chunk_id, visible):
        beside = "SELECT chunk_id FROM chunks WHERE document_id = ? AND position = ?"
        return (
            search.cited(row)
            | {"position": row["position"]}
            | {
                name: library.db.value(beside, (row["document_id"], row["position"] + step))
                for name, step in (("previous", -1), ("next", 1))
            }
        )
    raise MemoryGuardError(
        "chunk_not_found", "No passage here has that id; it may have changed. Search again."
    )


def _document(library: Library, document_id: str, limit: int, offset: int) -> Row:
    document = library.document(document_id)
    rows = library.chunks(
        "document_id = ? AND position >= ? ORDER BY position LIMIT ?", document_id, offset, limit
    )
    kept = ("chunk_id", "line", "end_line", "page", "chapter", "section", "text")
    items = [{name: chunk[name] for name in kept} for chunk in map(search.cited, rows)]
    return {
        **_described(library, library.book(document["book_id"]), document),
        "metadata": json.loads(document["metadata"]),
        **paged(items, document["chunks"], offset),
    }
