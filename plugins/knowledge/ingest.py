"""Bringing a book in step with its folder. A document goes only when a scan proves its file gone."""

import json
import os
from hashlib import sha256

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.home import stamp

from . import documents, links, store
from .library import PARTLY_READ, READER, Chunks, Library, derived_id
from .reading import Unreadable
from .scan import scan

MAX_BYTES, MAX_PDF_BYTES = 8 << 20, 100 << 20


class Ingestion:
    """Making one lists the folder; `run` reads what is `due`."""

    def __init__(self, library: Library, book: Row) -> None:
        self.library, self.book = library, book
        rows = library.db.run(
            "SELECT path, document_id, stamp, digest, reader FROM documents WHERE book_id = ?",
            (book["book_id"],),
        )
        self.known = {row["document_id"]: dict(row) for row in rows}
        self.folder = library.on_disk(book["folder"])
        # Any book's own folder may be where a drive is mounted.
        drives = [*{*json.loads(book["drives"]), ""}] if self.known else []
        self.scan = scan(self.folder, drives, library.shown)
        # A stored path may be masked, so a file is known by the id that its true path gives.
        self.ids = {path: derived_id("doc", book["book_id"], path) for path in self.scan.documents}
        self.due = {
            path: status
            for path, status in self.scan.documents.items()
            if not (row := self.known.get(self.ids[path]))
            or (row["stamp"], row["reader"]) != (stamp(status) or None, READER)
        }

    def run(self) -> dict[str, int]:
        context, db, book_id = self.library.context, self.library.db, self.book["book_id"]
        db.run("PRAGMA synchronous = NORMAL")
        counts = dict.fromkeys(("added", "changed", "unchanged", "removed", "unreadable"), 0)
        if self.due:  # The last step takes this away again.
            unfinished = self.scan.unseen | {"": PARTLY_READ}
            db.run("UPDATE books SET unseen = ? WHERE book_id = ?", (json.dumps(unfinished), book_id))
        for done, (path, status) in enumerate(self.due.items(), 1):
            known, shown = self.known.get(self.ids[path], {}), self.library.shown(path)
            # Outside the transaction, so that nobody waits for a long PDF.
            facts, document = _read(context, self.folder, path, status, known)
            with db.transaction():
                self._stop_if_removed()
                store.save(db, book_id, self.ids[path], shown, facts, document)
            if document:
                counts["changed" if known.get("digest") else "added"] += 1
            context.progress(done, len(self.due))
        with db.transaction():
            self._stop_if_removed()
            for document_id in self.known.keys() - self.ids.values():
                if self.scan.would_have_seen(self.known[document_id]["path"]):
                    store.drop(db, document_id)
                    counts["removed"] += 1
            if "" not in self.scan.unseen:
                links.resolve(db, self.book | {"folder": self.folder}, self.scan.attachments)
            db.run(
                "UPDATE books SET scanned_at = ?, drives = ?, unseen = ? WHERE book_id = ?",
                (timestamp(), json.dumps(self.scan.drives), json.dumps(self.scan.unseen), book_id),
            )
        # What an earlier reader stored may hold secrets that it did not know.
        if counts["removed"] or (self.due and any(row["reader"] < READER for row in self.known.values())):
            self.library.scrub()
        Chunks(self.library, [self.book]).prepare(context)
        sound, failed = db.run(
            "SELECT count(*) - count(error), count(error) FROM documents WHERE book_id = ?", (book_id,)
        )[0]
        unchanged = sound - counts["added"] - counts["changed"]
        counts |= {"unchanged": unchanged, "unreadable": failed + len(self.scan.unseen)}
        return counts | ({"ignored": self.scan.ignored} if self.scan.ignored else {})

    def _stop_if_removed(self) -> None:
        live = "SELECT 1 FROM books WHERE book_id = ? AND deleted_at IS NULL"
        if not self.library.db.value(live, (self.book["book_id"],)):
            raise MemoryGuardError("cancelled", "The book was removed while it was being read.")


def _read(
    context: Context, folder: str, path: str, status: os.stat_result, known: Row
) -> tuple[Row, documents.Document | None]:
    """Facts about a file, and its document if that is readable and new. An empty stamp means look again."""
    facts = {"bytes": status.st_size, "stamp": stamp(status), "reader": READER}
    limit = MAX_PDF_BYTES if documents.format_of(path) == "pdf" else MAX_BYTES
    try:
        if status.st_size > limit:
            raise Unreadable(f"It is over {limit >> 20} MiB. Split it.")
        with open(os.path.join(folder, path), "rb") as file:
            content = file.read(limit)
        digest = f"{READER} {sha256(content).hexdigest()}"
        document = None if digest == known.get("digest") else documents.parse(context, path, content)
    except OSError as error:
        return facts | {"stamp": "", "error": f"{error.strerror}. Check that you may read it."}, None
    except Unreadable as error:
        return facts | {"error": str(error)} | ({} if error.lasting else {"stamp": ""}), None
    return facts | {"digest": digest, "error": None}, document
