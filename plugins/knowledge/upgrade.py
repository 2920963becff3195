"""Masking the names in a library that was built before names were screened."""

import json

from memoryguard_hooks.governance.screen import without_secrets
from memoryguard_hooks.storage.tables import Row

from . import store
from .documents import file_title
from .library import Library


def mask_names(library: Library) -> None:
    """This opens no document, so it reaches the books in the trash and those whose drive is away."""
    db, shown = library.db, library.shown
    books = [clean for row in library.select("SELECT * FROM books") if (clean := _book(library, row)) != row]
    links = [row for row in library.select("SELECT * FROM links") if shown(row["target"]) != row["target"]]
    linking = {link["document_id"] for link in links}  # Their text holds the target too.
    documents = [
        clean
        for row in library.select("SELECT document_id, book_id, path, title FROM documents")
        if (clean := _document(library, row)) != row or row["document_id"] in linking
    ]
    if not (books or documents):
        return
    with db.transaction():
        for book in books:
            columns = "title = :title, folder = :folder, drives = :drives, unseen = :unseen"
            db.run(f"UPDATE books SET {columns} WHERE book_id = :book_id", book)
        for document in documents:
            store.rewrite(db, document, library.chunks("document_id = ?", document["document_id"]))
        for link in links:
            db.run("DELETE FROM links WHERE document_id = :document_id AND target = :target", link)
    library.scrub()


def _book(library: Library, row: Row) -> Row:
    shown = library.shown
    return row | {
        **{name: shown(row[name]) for name in ("title", "folder")},
        "drives": json.dumps(list(map(shown, json.loads(row["drives"])))),
        "unseen": json.dumps({shown(path): cause for path, cause in json.loads(row["unseen"]).items()}),
    }


def _document(library: Library, row: Row) -> Row:
    path = library.shown(row["path"])
    if row["title"] == file_title(row["path"]):
        return row | {"path": path, "title": file_title(path)}
    return row | {"path": path, "title": without_secrets(library.context.plugins, row["title"])}
