"""The library's file, and who sees which books. A prompt hook loads this."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, Self

from memoryguard_hooks import Context, Database, MemoryGuardError, Searchable, text_index
from memoryguard_hooks.memory.indexes import catch_up
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row

from . import library_path

# Raise this when the same file would be read differently, so that libraries catch up.
READER = 3
# Causes in a book's `unseen`. The last stands for its own folder while a reading has not ended.
GONE = (
    "The folder is gone: it was moved or deleted, or its drive is away. What it held is still searchable. "
    "If it will not come back, remove the book, and add any new place."
)
EMPTY = (
    "The folder is empty: its last file was deleted, or its drive is away. What it held is still searchable. "
    "If that will not come back, remove the book."
)
PARTLY_READ = (
    "It is partly read, so some text may be old or missing. Unless a reading is under way, read it again."
)
# In the file's header once its names are masked. A migration would keep a copy with them in clear.
_NAMES_MASKED = 1
# Both number their entries as `chunks` does, and label them with the book's id.
TEXT_INDEX, HEADING_INDEX = "chunk_index", "heading_index"
MIGRATIONS = [
    (
        """CREATE TABLE books (
            book_id TEXT PRIMARY KEY, title TEXT NOT NULL, folder TEXT NOT NULL,
            project_ref TEXT,  -- null for every project
            created_at TEXT NOT NULL, deleted_at TEXT, scanned_at TEXT,
            drives TEXT NOT NULL DEFAULT '[]', unseen TEXT NOT NULL DEFAULT '{}'
        )""",
        """CREATE TABLE documents (
            document_id TEXT PRIMARY KEY, book_id TEXT NOT NULL REFERENCES books,
            path TEXT NOT NULL,  -- from the book's folder, with forward slashes
            title TEXT NOT NULL, bytes INTEGER NOT NULL DEFAULT 0,
            stamp TEXT NOT NULL DEFAULT '', digest TEXT NOT NULL DEFAULT '',
            reader INTEGER NOT NULL DEFAULT 0, error TEXT,
            characters INTEGER NOT NULL DEFAULT 0, chunks INTEGER NOT NULL DEFAULT 0,
            has_metadata INTEGER NOT NULL DEFAULT 0, metadata TEXT NOT NULL DEFAULT '{}',
            names TEXT NOT NULL DEFAULT '[]', masked TEXT NOT NULL DEFAULT '[]'
        )""",
        "CREATE INDEX documents_by_book ON documents (book_id, path)",
        """CREATE TABLE chunks (
            number INTEGER PRIMARY KEY, chunk_id TEXT NOT NULL UNIQUE,
            document_id TEXT NOT NULL REFERENCES documents, position INTEGER NOT NULL,
            line INTEGER, end_line INTEGER, page INTEGER,
            headings TEXT NOT NULL, keywords TEXT NOT NULL, text TEXT NOT NULL
        )""",
        "CREATE INDEX chunks_in_order ON chunks (document_id, position)",
        """CREATE TABLE links (
            document_id TEXT NOT NULL REFERENCES documents, kind TEXT NOT NULL, target TEXT NOT NULL,
            leads_to TEXT, broken INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (document_id, kind, target)
        ) WITHOUT ROWID""",
        "CREATE INDEX links_by_end ON links (leads_to)",
        "CREATE TABLE reviews (reviewer TEXT NOT NULL, candidate_id TEXT NOT NULL,"
        " UNIQUE (reviewer, candidate_id))",
        *text_index.schema(TEXT_INDEX),
        *text_index.schema(HEADING_INDEX),
    )
]
_CITED_CHUNKS = """SELECT c.*, d.book_id, d.path, d.title, d.digest, b.title AS book, b.folder
    FROM chunks c JOIN documents d USING (document_id) JOIN books b USING (book_id)"""
AMONG = "IN (SELECT value FROM json_each(?))"


class Library:
    """Opens on first use and closes with the `with` block. Reading makes no file: hooks would pay for it."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @cached_property
    def db(self) -> Database:
        self.db = db = Database(library_path(self.context), MIGRATIONS, patience=self.context.patience)
        if db.value("PRAGMA application_id") != _NAMES_MASKED:
            from .upgrade import mask_names

            mask_names(self)
            with db.impatient():
                db.run(f"PRAGMA application_id = {_NAMES_MASKED}")
        return db

    @cached_property
    def _masked_name(self) -> Callable[[str], str]:
        from memoryguard_hooks.governance.screen import masked_name

        return cache(partial(masked_name, self.context.plugins))

    def shown(self, path: str) -> str:
        """A path as it is stored and shown: with the secrets in its names masked."""
        return re.sub(r"[^/\\]+", lambda name: self._masked_name(name[0]), path)

    def on_disk(self, shown: str) -> str:
        """The folder that is stored as `shown`, if it is still there."""
        above, name = os.path.split(shown)
        if "[masked: " not in shown or os.path.lexists(shown):
            return shown
        above = self.on_disk(above)
        with suppress(OSError):
            name = next((each for each in sorted(os.listdir(above)) if self.shown(each) == name), name)
        return os.path.join(above, name)

    def scrub(self) -> None:
        """After erasing rows, erase what the file, its log, its copies, previews and reports hold of them."""
        from memoryguard_hooks import discard_care_copy
        from memoryguard_hooks.storage import reports

        def is_orphan(scope: str, value: Any) -> bool:
            chunk_id = scope.startswith("candidates/") and value["evidence"].get("chunk_id")
            return bool(chunk_id) and not self.select("SELECT 1 FROM chunks WHERE chunk_id = ?", chunk_id)

        self.context.runtime.erase(is_orphan)
        self.db.scrub()
        discard_care_copy(self.context.home, self.db.path)
        reports.discard(self.context.home)

    @cached_property
    def _projects(self) -> Projects:
        return Projects(self.context)

    def select(self, sql: str, *parameters: object) -> list[Row]:
        exists = "db" in vars(self) or os.path.exists(library_path(self.context))
        return list(map(dict, self.db.run(sql, parameters))) if exists else []

    def chunks(self, condition: str, *parameters: object) -> list[Row]:
        """Chunks with their documents and books. Those of an earlier reader are screened again."""
        rows = self.select(f"{_CITED_CHUNKS} WHERE {condition}", *parameters)
        for row in rows:
            if not _is_current(row):
                row["text"] = self._screened(row["text"])
                row["headings"] = json.dumps(self._screened(json.loads(row["headings"])))
        return rows

    def _screened(self, value: str | list[str]) -> object:
        from memoryguard_hooks.governance.screen import without_secrets

        clean = partial(without_secrets, self.context.plugins)
        return clean(value) if isinstance(value, str) else list(map(clean, value))

    def books(self, *, trashed: bool = False, all_projects: bool = False) -> list[Row]:
        """This project's books and those of every project. Only the user can ask for more."""
        operator = self.context.caller.operator
        if trashed and not operator:
            return []
        rows = self.select("SELECT * FROM books WHERE (deleted_at IS NOT NULL) = ? ORDER BY rowid", trashed)
        here = (None, self.context.project)
        for row in rows:
            if row["project_ref"] not in here:
                row["project_ref"] = self._projects.now(row["project_ref"])
        return [row for row in rows if row["project_ref"] in here or (all_projects and operator)]

    def book(self, book_id: str, *, trashed: bool = False) -> Row:
        for book in self.books(trashed=trashed, all_projects=True):
            if book["book_id"] == book_id:
                return book
        where, option = ("in the trash", " --trash") if trashed else ("here", "")
        raise MemoryGuardError(
            "book_not_found",
            f"No book {where} has that id. See knowledge_list (`memoryguard knowledge list{option}`).",
        )

    def chosen(self, book_id: str | None, all_projects: bool = False) -> list[Row]:
        return [self.book(book_id)] if book_id else self.books(all_projects=all_projects)

    def document(self, document_id: str) -> Row:
        visible = ids(self.books(all_projects=True))
        for row in self.select(
            f"SELECT * FROM documents WHERE document_id = ? AND book_id {AMONG}", document_id, visible
        ):
            if not _is_current(row):
                fields = json.loads(row["metadata"]).items()
                row["metadata"] = json.dumps({name: self._screened(value) for name, value in fields})
            return row
        raise MemoryGuardError(
            "document_not_found", "No document here has that id. See knowledge_documents or search again."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if db := vars(self).pop("db", None):
            db.close()


class Chunks(Searchable):
    """The chunks of some books."""

    def __init__(self, library: Library, books: list[Row]) -> None:
        catch_up(library.context, library.db, INDEXES)
        super().__init__(library.db, TEXT_INDEX, {book["book_id"] for book in books}.__contains__)

    def text(self, number: int) -> tuple[str, str] | None:
        for row in self.db.run("SELECT * FROM chunks WHERE number = ?", (number,)):
            return row["chunk_id"], searchable(dict(row))
        return None


def _is_current(document: Row) -> bool:
    return bool(document["digest"].startswith(f"{READER} "))


def searchable(chunk: Row, whole: bool = True) -> str:
    """A chunk's headings and keywords and, if `whole`, its text."""
    return "\n".join([*json.loads(chunk["headings"]), chunk["keywords"], *[chunk["text"]] * whole])


def _indexed_text(db: Database, number: int, *, whole: bool) -> str:
    rows = db.run("SELECT * FROM chunks WHERE number = ?", (number,))
    return "".join(searchable(dict(row), whole) for row in rows)


INDEXES = {TEXT_INDEX: partial(_indexed_text, whole=True), HEADING_INDEX: partial(_indexed_text, whole=False)}


def derived_id(prefix: str, *parts: object) -> str:
    """The same for as long as the thing is, so an id that was handed out never comes to mean another."""
    from hashlib import sha256

    return f"{prefix}_{sha256(json.dumps(parts).encode()).hexdigest()[:16]}"


def ids(books: list[Row]) -> str:
    """A parameter for `AMONG`."""
    return json.dumps([book["book_id"] for book in books])
