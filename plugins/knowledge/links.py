"""Finding what a book's links lead to."""

import json
import os
import posixpath
import unicodedata
from functools import cache

from memoryguard_hooks import Database
from memoryguard_hooks.storage.tables import Row


def resolve(db: Database, book: Row, attachments: list[str]) -> None:
    """Every link is looked at again: a file that came or went mends or breaks links in unchanged ones."""
    documents = db.run(
        "SELECT document_id, path, names FROM documents WHERE book_id = ? ORDER BY length(path) DESC, path",
        (book["book_id"],),
    )
    # The shortest path wins a name that several have. An attachment is there, but is no document.
    files: dict[str, str | None] = {_key(path): None for path in attachments}
    for document_id, path, _ in documents:
        stem = _key(path).rpartition(".")[0]
        files |= {stem: document_id, f"{stem}.html": document_id}  # As a site generator would name it.
    files |= {_key(path): document_id for document_id, path, _ in documents}
    names = {_key(name): row["document_id"] for row in documents for name in json.loads(row["names"])}
    endings = {
        "/".join(parts[depth:]): document_id
        for path, document_id in files.items()
        for parts in [path.split("/")]
        for depth in range(len(parts))
    }
    is_vault = os.path.isdir(os.path.join(book["folder"], ".obsidian"))

    @cache
    def follow(folder: str, kind: str, target: str) -> tuple[str | None, bool]:
        """The document, if it is one, and whether the link is broken."""
        if kind == "label":
            return names.get(_key(target)), False
        path = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        for each in (
            _key(path),
            *(_key(posixpath.normpath(f"{path}/{page}")) for page in ("index", "readme")),
        ):
            if each in files:
                return files[each], False
        # Obsidian writes a bare name for a file anywhere in the vault, in either kind of link.
        # MyST writes a Sphinx label as if it were a path.
        for table in [endings, names] if kind == "name" or is_vault else [names]:
            if _key(target) in table:
                return table[_key(target)], False
        # A path from the root, or without an extension, may name a page that only the built site has.
        is_file = kind == "name" or posixpath.splitext(target)[1][1:2].isalpha()
        is_ours = is_file and not target.startswith("/")
        return None, is_ours and not os.path.exists(os.path.join(book["folder"], path))

    for link in db.run(
        "SELECT links.*, path FROM documents JOIN links USING (document_id) WHERE book_id = ?",
        (book["book_id"],),
    ):
        found = follow(link["path"].rpartition("/")[0], link["kind"], link["target"])
        if found != (link["leads_to"], link["broken"]):
            db.run(
                "UPDATE links SET leads_to = ?, broken = ? WHERE document_id = ? AND kind = ? AND target = ?",
                (*found, link["document_id"], link["kind"], link["target"]),
            )


def _key(name: str) -> str:
    """macOS stores an accent apart from its letter, and most disks and Obsidian ignore case."""
    return unicodedata.normalize("NFC", name.strip()).casefold()
