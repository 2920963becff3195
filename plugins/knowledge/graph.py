"""The library as nodes and edges: books contain documents, those contain sections, and link to each other."""

import json

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.operations.arguments import Limit, Offset, page
from memoryguard_hooks.storage.tables import Row

from .library import AMONG, Library, derived_id, ids
from .search import absolute

_DOCUMENTS = "SELECT d.*, folder FROM documents d JOIN books USING (book_id)"


@operation("knowledge", words="library links backlinks sections outline 知识库 图 链接 章节")
def knowledge_graph(
    context: Context,
    *,
    book_id: str | None = None,
    document_id: str | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Row:
    """Browse books and their documents, best linked first, or one document's sections and links."""
    if book_id and document_id:
        raise MemoryGuardError("invalid_argument", "Give a book_id or a document_id, not both.")
    with Library(context) as library:
        if document_id:
            fixed, others = _around(library, library.document(document_id))
        else:
            books = library.chosen(book_id)
            linked = "(SELECT count(*) FROM links WHERE leads_to = d.document_id)"
            rows = library.select(
                f"{_DOCUMENTS} WHERE book_id {AMONG} ORDER BY {linked} DESC, path", ids(books)
            )
            fixed, others = list(map(_book, books)), list(map(_document, rows))
        listed = page(others, limit, offset)
        nodes = [*fixed, *listed.pop("items")]
        shown = json.dumps([node["id"] for node in nodes])
        links = library.select(
            f"""SELECT DISTINCT document_id AS source, leads_to AS target, 'links' AS kind FROM links
            WHERE document_id {AMONG} AND +leads_to {AMONG} AND leads_to != document_id
            AND coalesce(? IN (document_id, leads_to), 1)""",
            *(shown, shown, document_id),
        )
    known = {node["id"] for node in nodes}
    contained = [
        {"source": node["parent"], "target": node["id"], "kind": "contains"}
        for node in nodes
        if node["parent"] in known
    ]
    return {"nodes": nodes, "edges": contained + links, **listed}


def _book(book: Row) -> Row:
    return {"id": book["book_id"], "kind": "book", "label": book["title"], "parent": None}


def _document(row: Row) -> Row:
    node = {"id": row["document_id"], "kind": "document", "label": row["title"], "parent": row["book_id"]}
    return node | {"path": absolute(row["folder"], row["path"])}


def _around(library: Library, document: Row) -> tuple[list[Row], list[Row]]:
    """The document with its book; then its sections, and the documents at either end of its links."""
    book, document_id = library.book(document["book_id"]), document["document_id"]
    sections: dict[str, Row] = {}
    for chunk in library.chunks("document_id = ? ORDER BY position", document_id):
        parent = document_id
        for heading in json.loads(chunk["headings"]):
            node = {"id": derived_id("sec", parent, heading), "kind": "section", "label": heading}
            start = {name: chunk[name] for name in ("chunk_id", "line", "page")}
            parent = sections.setdefault(node["id"], {**node, "parent": parent, **start})["id"]
    neighbours = library.select(
        f"""{_DOCUMENTS} WHERE document_id != ?1 AND document_id IN (
            SELECT leads_to FROM links WHERE document_id = ?1
            UNION SELECT document_id FROM links WHERE leads_to = ?1
        ) ORDER BY path""",
        document_id,
    )
    return [_book(book), _document(book | document)], [*sections.values(), *map(_document, neighbours)]
