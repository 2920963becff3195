"""The operations that add, refresh and remove books. None writes in a book's folder."""

import os
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from memoryguard_hooks import Context, Database, MemoryGuardError, note_erased, operation
from memoryguard_hooks.governance.screen import masked
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.tables import Row, new_id, timestamp
from memoryguard_hooks.text.tilde import with_home

from .browsing import summary
from .library import Chunks, Library

When = Literal["now", "background", "later"]
INGEST = "knowledge_ingest"
# An agent's change holds the memory store's lock while it runs, so more than this goes to a task.
_AGENT_BYTES = 200_000


def resource(book_id: str) -> str:
    return f"knowledge/{book_id}"


@operation("knowledge", changes=True, operator=True)
def knowledge_add(
    context: Context,
    *,
    path: Annotated[str, Meta(min_length=1)],
    title: Annotated[str, Meta(max_length=200)] = "",
    scope: Literal["project", "user"] | None = None,
    ingest: When = "now",
) -> Row:
    """Make a folder a book of this project or, with scope "user", of every project.

    Adding it again changes its title, widens its scope or takes it out of the trash. No project loses it.
    """
    folder = os.path.realpath(os.path.join(context.workspace, with_home(path)))
    if not os.path.isdir(folder):
        raise MemoryGuardError(
            "invalid_argument", f"{folder} is not a folder. Name the folder of the documents."
        )
    with Library(context) as library:
        folder = library.shown(folder)
        with library.db.transaction():
            live, trashed = _known(library, folder), _known(library, folder, trashed=True)
            book = live or trashed or {"book_id": new_id("b"), "title": os.path.basename(folder) or folder}
            was_everywhere = live is not None and live["project_ref"] is None
            # With no project to give it to, a book comes out of the trash as it was.
            as_it_was = trashed is not None and not (scope or context.project or context.checkout)
            everywhere = scope == "user" or was_everywhere or as_it_was
            project = None if everywhere else context.project or context.require_project()
            title = masked(context.plugins, " ".join(title.split())) or book["title"]
            library.db.run(
                """INSERT INTO books (book_id, folder, created_at, title, project_ref)
                VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT DO UPDATE SET title = ?4, project_ref = ?5, deleted_at = NULL""",
                (book["book_id"], folder, timestamp(), title, project),
            )
        already = live is not None and everywhere == was_everywhere
        outcome = {"already": already, "reason": _reason(already, everywhere, scope)}
        return _refresh(library, library.book(book["book_id"]), ingest) | outcome


def _known(library: Library, folder: str, *, trashed: bool = False) -> Row | None:
    """The folder's book, unless it is another project's. One of every project comes first."""
    books = [each for each in library.books(trashed=trashed) if each["folder"] == folder]
    return min(books, key=lambda book: book["project_ref"] is not None, default=None)


def _reason(already: bool, everywhere: bool, scope: str | None) -> str:
    whose = "every project" if everywhere else "this project"
    if not already:
        return f"It is now a book of {whose}."
    narrowing = " To keep it for this project alone, remove it and add it again here."
    return f"It is already a book of {whose}.{narrowing * (everywhere and scope == 'project')}"


@operation("knowledge", changes=True, operator=True)
def knowledge_ingest(context: Context, *, book_id: str) -> dict[str, int]:
    """Read one book's changed files, and count them. Tasks run this: their results must name no file."""
    from .ingest import Ingestion

    with Library(context) as library:
        return Ingestion(library, library.book(book_id)).run()


@operation("knowledge", changes=True, words="library refresh update 知识库 重新导入 更新 刷新")
def knowledge_reingest(
    context: Context, *, book_id: str | None = None, all_projects: bool = False, ingest: When = "now"
) -> Row:
    """Read the files that changed, in one book or all. Long work returns a `task` for task_status."""
    with Library(context) as library:
        return {"books": [_refresh(library, book, ingest) for book in library.chosen(book_id, all_projects)]}


@operation("knowledge", changes=True, words="library index repair 知识库 重建 索引")
def knowledge_rebuild_smart(
    context: Context, *, book_id: str | None = None, all_projects: bool = False, ingest: When = "now"
) -> Row:
    """Rebuild only what is out of date: index entries, changed documents, links and vectors."""
    from .store import mend_indexes

    books = []
    with Library(context) as library:
        for book in library.chosen(book_id, all_projects):
            with library.db.transaction():
                mended = mend_indexes(library.db, book["book_id"])
            books.append(_refresh(library, book, ingest) | {"reindexed": mended})
    return {"books": books}


def _refresh(library: Library, book: Row, when: When) -> Row:
    from .ingest import Ingestion

    context, book_id = library.context, book["book_id"]
    outcome: Row = {"counts": None, "task": None}
    work = Ingestion(library, book) if when == "now" else None
    if work and (context.caller.operator or sum(each.st_size for each in work.due.values()) <= _AGENT_BYTES):
        outcome["counts"] = work.run()
    elif when != "later":
        outcome["task"] = context.tasks.start(context, INGEST, {"book_id": book_id}, resource(book_id))
    return summary(library, library.book(book_id)) | outcome


@operation("knowledge", changes=True, operator=True)
def knowledge_remove(context: Context, *, book_id: str) -> Row:
    """Move a book to the trash, where no search finds it."""
    return _move(context, book_id, timestamp())


@operation("knowledge", changes=True, operator=True)
def knowledge_restore(context: Context, *, book_id: str) -> Row:
    """Take a book out of the trash, as it was."""
    return _move(context, book_id, None)


def _move(context: Context, book_id: str, deleted_at: str | None) -> Row:
    with Library(context) as library, library.db.transaction():
        book = library.book(book_id, trashed=not deleted_at)
        library.db.run("UPDATE books SET deleted_at = ? WHERE book_id = ?", (deleted_at, book_id))
        return summary(library, book | {"deleted_at": deleted_at})


@operation("knowledge", changes=True, operator=True)
def knowledge_purge_deleted(context: Context, *, book_id: str | None = None) -> Row:
    """Erase the index of one book in the trash, or of all. Their folders are not touched."""
    with Library(context) as library:
        if not book_id and not library.books(trashed=True, all_projects=True):
            return {"purged": []}
        db = library.db
        with db.transaction():
            trash = library.books(trashed=True, all_projects=True)
            books = [library.book(book_id, trashed=True)] if book_id else trash
            # No name: the result may be kept for an idempotency key.
            counted = (summary(library, book) for book in books)
            purged = [{name: each[name] for name in ("book_id", "documents", "chunks")} for each in counted]
            _drop_books(books, db)
        note_erased(context.home, [book["book_id"] for book in books])
        library.scrub()
        Chunks(library, []).prepare(context)
        left = [*backups.erase_everywhere(context.home, db, partial(_drop_books, books))]
    left += backups.erase_everywhere(context.home, context.db, partial(_forget_results, books))
    return {"purged": purged} | ({"may_remain_in": left} if left else {})


def _drop_books(books: list[Row], db: Database) -> bool:
    from .store import drop_book

    for book in books:
        drop_book(db, book["book_id"])
    return True


def _forget_results(books: list[Row], store: Database) -> None:
    """A result that is kept for an idempotency key names the book's folder, and its unreadable files."""
    forget = "UPDATE receipts SET result = json_object('purged', json('true')) WHERE instr(result, ?)"
    for book in books:
        store.run(forget, (book["book_id"],))
