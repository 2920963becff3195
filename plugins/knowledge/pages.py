"""The console's pages: books, their documents, search, and the tasks that read them."""

from functools import partial
from itertools import chain
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.operations.arguments import nearest_page, paged, pages
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

from .browsing import PROBLEMS_SHOWN

LIMIT = 20


def _tasks(context: Context) -> dict[str, Row]:
    """Each book's latest task."""
    tasks = context.call("task_list", limit=200)["items"]
    return {
        task["arguments"]["book_id"]: task for task in tasks[::-1] if task["operation"] == "knowledge_ingest"
    }


def _library(context: Context, query: Any) -> Row:
    books = partial(context.call, "knowledge_list", all_projects=not context.project)
    return {
        "books": nearest_page(books, LIMIT, query.number("books")),
        "trash": nearest_page(partial(books, trash=True), LIMIT, query.number("trash")),
        "passages": _passages(context, query["q"].strip(), query.number("offset")),
        "tasks": _tasks(context),
        "state": _state,
        "limit": LIMIT,
    }


def _passages(context: Context, wanted: str, offset: int) -> Row | None:
    if not wanted:
        return None
    # One more than fits shows whether there is a next page.
    arguments = {"all_projects": not context.project, "limit": LIMIT + 1, "offset": offset}
    found = context.call("knowledge_search", query=wanted, **arguments)
    return {"items": found[:LIMIT], "next_offset": offset + LIMIT if found[LIMIT:] else None}


def _book(context: Context, query: Any) -> Row:
    offsets = {"offset": query.number("offset"), "problems_offset": query.number("problems")}
    book = context.call("knowledge_book", book_id=query["id"], limit=LIMIT, **offsets)
    return {
        "book": book,
        "problems": paged(book["problems"], book["problem_count"], offsets["problems_offset"]),
        "task": _tasks(context).get(query["id"]),
        "limit": LIMIT,
        "problem_limit": PROBLEMS_SHOWN,
    }


def _document(context: Context, query: Any) -> Row:
    offset, passage, preview = query.number("offset"), None, None
    if query["passage"]:
        with tolerated("chunk_not_found"):
            passage = context.call("knowledge_read", chunk_id=query["passage"])
            offset = passage["position"] // LIMIT * LIMIT
    if query["extract"]:
        found = context.call("knowledge_candidates", document_id=query["id"], offset=query.number("from"))
        preview = {"candidates": found["items"], "next_offset": found["next_offset"]}
    document = context.call("knowledge_read", document_id=query["id"], limit=LIMIT, offset=offset)
    return {
        "preview": preview,
        "document": document | {"offset": offset},
        "moved": query["passage"] and not passage,
        "limit": LIMIT,
    }


def _add(context: Context, form: Any) -> str:
    book = context.call(
        "knowledge_add", path=form.full_path("path"), scope=form["scope"], ingest="background"
    )
    return f"{book['reason']} Its documents are read in the background."


def _state(book: Row) -> str:
    """What Remove and Erase must find as the page showed it: whose book it is, and whether in the trash."""
    return f"{book['project_ref']} {book['deleted_at']}"


def _on_book(operation: str, message: str, context: Context, form: Any, **arguments: str) -> str:
    if "was" in form:
        listings = (pages(context, "knowledge_list", all_projects=True, trash=each) for each in (False, True))
        states = {book["book_id"]: _state(book) for listing in chain(*listings) for book in listing["items"]}
        form.check_unchanged(states.get(form["id"]))
    context.call(operation, book_id=form["id"], **arguments)
    return message


def _accept(context: Context, form: Any) -> Row:
    review = {"candidate_ids": form.ticked(), "decision": "accept", "scope": form["scope"]}
    results = context.call("knowledge_candidate_review", **review)["accepted"]
    return {"saved": results, "go": {"page": "library/document", "id": form["id"]}}


_BOOKS = {
    "add": _add,
    "refresh": partial(_on_book, "knowledge_reingest", "", ingest="background"),
    "remove": partial(_on_book, "knowledge_remove", "Moved to the trash. Its folder is untouched."),
    "restore": partial(_on_book, "knowledge_restore", "Restored."),
    "purge": partial(_on_book, "knowledge_purge_deleted", "Erased its index. Its folder is untouched."),
}
PAGES = [
    SimpleNamespace(
        name="library",
        title="Library",
        template="knowledge/library.html",
        view=_library,
        actions=_BOOKS,
        order=90,
        commands={"knowledge list": "Library"},
        errors={
            "book_not_found": "That book is no longer there. It may have been removed, restored or erased."
        },
    ),
    SimpleNamespace(
        name="library/book", title="Book", template="knowledge/book.html", view=_book, actions=_BOOKS
    ),
    SimpleNamespace(
        name="library/document",
        title="Document",
        template="knowledge/document.html",
        view=_document,
        actions={"accept": _accept},
    ),
]
