"""The library's part in restoring a backup."""

from memoryguard_hooks import Restoring
from memoryguard_hooks.storage import tables

from . import store
from .library import Library


def prepare(restoring: Restoring) -> None:
    with Library(restoring.backup) as theirs:
        if purged := restoring.erased & {row[0] for row in theirs.db.run("SELECT book_id FROM books")}:
            with theirs.db.transaction():
                for book_id in purged:
                    store.drop_book(theirs.db, book_id)
            theirs.db.scrub()


def merge(restoring: Restoring) -> dict[str, int]:
    """Whole books. One that is here, in the trash too, stays as its folder was last read."""
    added = 0
    same = (
        "SELECT 1 FROM books WHERE book_id = :book_id OR (folder = :folder AND project_ref IS :project_ref)"
    )
    with Library(restoring.here) as ours, Library(restoring.backup) as theirs:
        for book in theirs.select("SELECT * FROM books"):
            with ours.db.transaction():
                if ours.db.value(same, book):
                    continue
                added += tables.add_new(ours.db, "books", book)
                for document in theirs.select("SELECT * FROM documents WHERE book_id = ?", book["book_id"]):
                    own = document["document_id"]
                    tables.add_new(ours.db, "documents", document)
                    for chunk in theirs.select("SELECT * FROM chunks WHERE document_id = ?", own):
                        tables.add_new(ours.db, "chunks", chunk | {"number": None})
                    for link in theirs.select("SELECT * FROM links WHERE document_id = ?", own):
                        tables.add_new(ours.db, "links", link)
                store.mend_indexes(ours.db, book["book_id"])
        with ours.db.transaction():
            for review in theirs.select("SELECT * FROM reviews"):
                tables.add_new(ours.db, "reviews", review)
    return {"books": added}
