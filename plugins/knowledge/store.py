"""Writing documents and their chunks, with both text indexes in step. The caller holds a transaction."""

import json
from collections import Counter

from memoryguard_hooks import Database, text_index
from memoryguard_hooks.storage.tables import Row

from .documents import Document, file_title
from .library import HEADING_INDEX, TEXT_INDEX, derived_id, searchable


def save(
    db: Database, book_id: str, document_id: str, path: str, facts: Row, document: Document | None
) -> None:
    """Without a `document`, only the facts about its file change, and what was indexed stays."""
    db.run(
        "INSERT OR IGNORE INTO documents (document_id, book_id, path, title) VALUES (?, ?, ?, ?)",
        (document_id, book_id, path, file_title(path)),
    )
    if document:
        facts = facts | {
            "title": document.title or file_title(path),
            "characters": sum(len(chunk.text) for chunk in document.chunks),
            "chunks": len(document.chunks),
            "has_metadata": bool(document.title or document.metadata),
            **{name: json.dumps(getattr(document, name)) for name in ("metadata", "names", "masked")},
        }
        _save_chunks(db, book_id, document_id, f"{document.title}\n{file_title(path)}", document)
        db.run("DELETE FROM links WHERE document_id = ?", (document_id,))
        for link in document.links:
            db.run("INSERT INTO links (document_id, kind, target) VALUES (?, ?, ?)", (document_id, *link))
    columns = ", ".join(f"{name} = ?" for name in facts)
    db.run(f"UPDATE documents SET {columns} WHERE document_id = ?", (*facts.values(), document_id))


def _save_chunks(db: Database, book_id: str, document_id: str, titles: str, document: Document) -> None:
    """A chunk whose words are unchanged keeps its id, its entries and its vector."""
    rows = db.run("SELECT chunk_id, number FROM chunks WHERE document_id = ?", (document_id,))
    held = dict(map(tuple, rows))
    fields = [each if isinstance(each, str) else " ".join(each) for each in document.metadata.values()]
    seen: Counter[str] = Counter()
    new = []
    for position, chunk in enumerate(document.chunks):
        keywords = "\n".join([titles, *([] if position else fields)])
        words = {"headings": json.dumps(chunk.headings), "keywords": keywords, "text": chunk.text}
        seen[chunk.text] += 1
        chunk_id = derived_id("k", document_id, words, seen[chunk.text])
        place = (position, chunk.line, chunk.end_line, chunk.page)
        if number := held.pop(chunk_id, None):
            moved = "UPDATE chunks SET position = ?, line = ?, end_line = ?, page = ? WHERE number = ?"
            db.run(moved, (*place, number))
        else:
            added = "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number"
            number = db.value(added, (chunk_id, document_id, *place, *words.values()))
            new.append({"number": number, **words})
    _index(db, book_id, new)
    for number in held.values():
        _drop_chunk(db, number)


def rewrite(db: Database, document: Row, chunks: list[Row]) -> None:
    """Give a document another path and title, and its chunks other words. It is then due to be read."""
    columns = "path = :path, title = :title, stamp = ''"
    db.run(f"UPDATE documents SET {columns} WHERE document_id = :document_id", document)
    titles = {"keywords": f"{document['title']}\n{file_title(document['path'])}"}
    for chunk in chunks:
        columns = "headings = :headings, keywords = :keywords, text = :text"
        db.run(f"UPDATE chunks SET {columns} WHERE number = :number", chunk | titles)
        _unindex(db, chunk["number"])
    _index(db, document["book_id"], [chunk | titles for chunk in chunks])


def _index(db: Database, book_id: str, chunks: list[Row]) -> None:
    for index, whole in ((TEXT_INDEX, True), (HEADING_INDEX, False)):
        text_index.add(db, index, [(each["number"], searchable(each, whole)) for each in chunks], book_id)


def _unindex(db: Database, number: int) -> None:
    for index in (TEXT_INDEX, HEADING_INDEX):
        text_index.remove(db, index, number)


def _drop_chunk(db: Database, number: int) -> None:
    db.run("DELETE FROM chunks WHERE number = ?", (number,))
    _unindex(db, number)


def drop(db: Database, document_id: str) -> None:
    for (number,) in db.run("SELECT number FROM chunks WHERE document_id = ?", (document_id,)):
        _drop_chunk(db, number)
    for table in ("links", "documents"):
        db.run(f"DELETE FROM {table} WHERE document_id = ?", (document_id,))


def drop_book(db: Database, book_id: str) -> None:
    for (document_id,) in db.run("SELECT document_id FROM documents WHERE book_id = ?", (book_id,)):
        drop(db, document_id)
    db.run("DELETE FROM books WHERE book_id = ?", (book_id,))


def mend_indexes(db: Database, book_id: str) -> int:
    """Index the chunks that an index lacks, and return how many there were."""
    lacking = db.run(
        f"""SELECT chunks.* FROM documents JOIN chunks USING (document_id) WHERE book_id = ? AND (
            number NOT IN (SELECT number FROM {TEXT_INDEX}_entries)
            OR number NOT IN (SELECT number FROM {HEADING_INDEX}_entries))""",
        (book_id,),
    )
    for chunk in lacking:
        for index in (TEXT_INDEX, HEADING_INDEX):
            db.run(f"DELETE FROM {index} WHERE rowid = ?", (chunk["number"],))
        _unindex(db, chunk["number"])
    _index(db, book_id, list(map(dict, lacking)))
    return len(lacking)
