"""`memoryguard knowledge`."""

import os
import sys
from typing import Any

import click

from memoryguard_hooks import Context, MemoryGuardError, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.cli.tasks import run_with_progress
from memoryguard_hooks.memory.query import content_words
from memoryguard_hooks.operations.arguments import more_hint
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.tilde import with_home

from .keeping import INGEST, resource
from .library import Library
from .search import citation
from .server_commands import import_server, scope_option, servers

book_option = click.option("--book", help="Only this book: its id, title or folder.")
all_option = click.option("--all", "all_projects", is_flag=True, help="Other projects' books too.")
limit_option = click.option("--limit", type=int)
offset_option = click.option("--offset", type=int)


def _books(context: Context, **filters: Any) -> list[Row]:
    return list(context.call("knowledge_list", limit=1000, **filters)["items"])


def _book_id(context: Context, name: str | None, *, trash: bool = False) -> str | None:
    """This project's books come first, so that each project can have one called `docs`."""
    if name is None:
        return None
    folder = Library(context).shown(os.path.realpath(with_home(name)))
    for everywhere in (False, True):
        books = _books(context, trash=trash, all_projects=everywhere)
        found = [b["book_id"] for b in books if name in (b["book_id"], b["title"]) or folder == b["folder"]]
        if found[1:]:
            raise MemoryGuardError("invalid_argument", f"That could be {' or '.join(found)}. Give the id.")
        if found:
            return str(found[0])
    return name or "?"


def _problems(book: Row) -> list[str]:
    more = book["problem_count"] - len(book["problems"])
    lines = [f"Not read: {each['path']}: {each['error']}" for each in book["problems"]]
    return [*lines, f"And {more} more; see `memoryguard knowledge documents`." * bool(more)]


def _ingest(context: Context, book: Row) -> Row:
    arguments = {"book_id": book["book_id"]}
    counts = run_with_progress(context, "Reading documents", INGEST, arguments, resource(book["book_id"]))
    (after,) = (each for each in _books(context, all_projects=True) if each["book_id"] == book["book_id"])
    return after | {"counts": counts}


def _report(data: object, books: list[Row]) -> None:
    lines = []
    for book in books:
        counts = ", ".join(f"{count} {name}" for name, count in book["counts"].items() if count)
        lines += [f"{book['title']} ({book['book_id']}): {counts or 'no documents'}.", *_problems(book)]
        lines += [book["reason"]] if "reason" in book else []
    show(data, *lines or ["There is no book here. Add one with `memoryguard knowledge add`."])
    if any(each["path"] == book["folder"] for book in books for each in book["problems"]):
        sys.exit(1)


@command("add")
@click.argument("path")
@click.option("--title")
@scope_option
def add(context: Context, path: str, **arguments: Any) -> None:
    """Make the folder PATH a book of this project, and read its documents."""
    folder = os.path.abspath(with_home(path))
    added = context.call("knowledge_add", path=folder, ingest="later", **arguments)
    book = _ingest(context, added) | {name: added[name] for name in ("already", "reason")}
    _report(book, [book])


@command("reingest")
@click.argument("book", required=False)
@all_option
def reingest(context: Context, book: str | None, all_projects: bool) -> None:
    """Read the files that changed, in one book or all."""
    book_id = _book_id(context, book)
    chosen = [{"book_id": book_id}] if book_id else _books(context, all_projects=all_projects)
    books = [_ingest(context, each) for each in chosen]
    _report({"books": books}, books)


@command("rebuild")
@click.argument("book", required=False)
@all_option
def rebuild(context: Context, book: str | None, all_projects: bool) -> None:
    """Rebuild the indexes that are out of date."""
    arguments = {"book_id": _book_id(context, book), "all_projects": all_projects, "ingest": "later"}
    mended = context.call("knowledge_rebuild_smart", **arguments)["books"]
    books = [each | _ingest(context, each) for each in mended]
    _report({"books": books}, books)


@command("list")
@all_option
@click.option("--trash", is_flag=True, help="The removed books.")
def list_books(context: Context, **arguments: Any) -> None:
    """List books."""
    books = _books(context, **arguments)
    columns = ("book_id", "title", "scope", "documents", "problem_count", "state", "folder")
    rows = [[book[name] for name in columns] for book in books]
    show(
        books, table(("Id", "Title", "Scope", "Documents", "Not read", "State", "Folder"), rows, "No books.")
    )


@command("documents")
@click.argument("book", required=False)
@limit_option
@offset_option
def documents(context: Context, book: str | None, **arguments: Any) -> None:
    """List documents, with their broken links and why any could not be read."""
    result = context.call("knowledge_documents", book_id=_book_id(context, book), **arguments)
    rows = [
        (each["document_id"], each["path"], each["error"] or each["title"] + _broken(each))
        for each in result["items"]
    ]
    show(result, table(("Id", "File", "Title"), rows, "No documents."), more_hint(result))


def _broken(document: Row) -> str:
    return f" (broken links: {', '.join(document['broken_links'])})" * bool(document["broken_links"])


@command("search", free_text=True)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@book_option
@all_option
@limit_option
@offset_option
def search(context: Context, words: tuple[str, ...], book: str | None, **arguments: Any) -> None:
    """Search the library."""
    found = context.call(
        "knowledge_search", query=" ".join(words), book_id=_book_id(context, book), **arguments
    )
    entries = [
        f"{citation(each)}  {each['section']}  [{each['chunk_id']}]\n"
        f"    {_excerpt(each['text'], ' '.join(words))}"
        for each in found
    ]
    show(found, *entries or ["Nothing matches."])


def _excerpt(text: str, query: str) -> str:
    """From the line that has most of the query's words."""
    wanted, lines = set(content_words(query)), text.splitlines()
    best = max(lines, key=lambda line: len(wanted.intersection(content_words(line))))
    return " ".join(" ".join(lines[lines.index(best) :]).split())[:200]


@command("read")
@click.argument("identifier", metavar="ID")
@limit_option
@offset_option
def read(context: Context, identifier: str, **arguments: Any) -> None:
    """Print a passage or a document, as it is indexed."""
    kind = "document_id" if identifier.startswith("doc_") else "chunk_id"
    result = context.call("knowledge_read", **{kind: identifier}, **arguments)
    passages = [
        f"{citation(result | each)}  {each['section']}\n{each['text']}\n"
        for each in result.get("items", [result])
    ]
    show(result, *passages, more_hint(result))


@command("graph")
@click.argument("name", metavar="[BOOK_OR_DOCUMENT_ID]", required=False)
@limit_option
@offset_option
def graph(context: Context, name: str | None, **arguments: Any) -> None:
    """Show books and their documents, or a document's sections, with the links between documents."""
    around = (
        {"document_id": name} if name and name.startswith("doc_") else {"book_id": _book_id(context, name)}
    )
    result = context.call("knowledge_graph", **around, **arguments)
    labels = {node["id"]: node["label"] for node in result["nodes"]}

    def branch(parents: set[str | None], indent: str) -> list[str]:
        lines = []
        for node in (each for each in result["nodes"] if each["parent"] in parents):
            ends = [
                e["target"] for e in result["edges"] if e["kind"] == "links" and e["source"] == node["id"]
            ]
            lines.append(f"{indent}{node['label']} [{node.get('chunk_id', node['id'])}]")
            lines += [f"{indent}  -> {labels[end]}" for end in ends] + branch({node["id"]}, indent + "  ")
        return lines

    roots = {node["parent"] for node in result["nodes"]} - labels.keys()
    show(result, *branch(roots, "") or ["No books."], more_hint(result))


@command("candidates")
@book_option
@limit_option
@offset_option
def candidates(context: Context, book: str | None, **arguments: Any) -> None:
    """Preview statements worth keeping as memories."""
    result = context.call("knowledge_candidates", book_id=_book_id(context, book), **arguments)
    rows = [(each["candidate_id"], citation(each["evidence"]), each["body"]) for each in result["items"]]
    hint = "Keep one with `memoryguard knowledge accept ID`." * bool(rows)
    show(result, table(("Id", "From", "Statement"), rows, "No candidates."), hint, more_hint(result))


@command("accept")
@click.argument("candidate_ids", metavar="ID...", nargs=-1, required=True)
@scope_option
def accept(context: Context, **arguments: Any) -> None:
    """Write previewed candidates as memories."""
    result = context.call("knowledge_candidate_review", decision="accept", **arguments)
    show(result, *(f"{each['memory_id']}: {each['mutation_kind']}" for each in result["accepted"]))


@command("reject")
@click.argument("candidate_ids", metavar="ID...", nargs=-1, required=True)
def reject(context: Context, **arguments: Any) -> None:
    """Stop offering candidates."""
    result = context.call("knowledge_candidate_review", decision="reject", **arguments)
    show(result, "They will not be offered again.")


@command("remove")
@click.argument("book")
def remove(context: Context, book: str) -> None:
    """Move a book to the trash. Its folder is not touched."""
    result = context.call("knowledge_remove", book_id=_book_id(context, book))
    show(
        result,
        f"{result['title']} is in the trash. To undo: memoryguard knowledge restore {result['book_id']}",
    )


@command("restore")
@click.argument("book")
def restore(context: Context, book: str) -> None:
    """Take a book out of the trash."""
    result = context.call("knowledge_restore", book_id=_book_id(context, book, trash=True))
    show(result, f"{result['title']} is back.")


@command("purge")
@click.argument("book", required=False)
def purge(context: Context, book: str | None) -> None:
    """Erase the index of one book in the trash, or of all."""
    titles = {each["book_id"]: each["title"] for each in _books(context, trash=True, all_projects=True)}
    result = context.call("knowledge_purge_deleted", book_id=_book_id(context, book, trash=True))
    lines = [f"Purged {titles.get(each['book_id'], each['book_id'])}." for each in result["purged"]]
    left = [f"Its names may remain in {path}." for path in result.get("may_remain_in", [])]
    show(result, *lines or ["The trash is empty."], *left)


knowledge = click.Group(
    "knowledge",
    [
        *(add, reingest, rebuild, list_books, documents, search, read, graph, candidates, accept, reject),
        *(remove, restore, purge, servers, import_server),
    ],
    help="Index folders of documents for agents to search.",
)
