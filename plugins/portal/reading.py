"""What `knowledge:read` offers: the texts that belong to one project, and to everybody in it."""

import os
from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.memory.bindings import ANY_GROUP
from memoryguard_hooks.memory.recall import search
from memoryguard_hooks.memory.records import LIVE
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

_EXCERPT = 600
_MOST_PASSAGES = 100
# Past a guest's own `call`, which refuses these operations: this module narrows what they return.
_read = Context.call


@operation("portal", words="project knowledge hash 项目 搜索 知识")
def portal_search(
    context: Context,
    *,
    query: Annotated[str, Meta(min_length=1, max_length=2_000)],
    limit: Annotated[int, Meta(ge=1, le=20)] = 5,
) -> Row:
    """Search the project's memories and documents. Each hit has an id and a content_hash for portal_fetch."""
    best = search(context, query, limit, lambda each: each["status"] in LIVE and _is_for_all(context, each))
    found = {
        "memories": list(map(_memory, best)),
        "passages": _passages(context, query, limit),
    }
    return {
        name: [hit | {"text": hit["text"][:_EXCERPT], "whole": len(hit["text"]) <= _EXCERPT} for hit in hits]
        for name, hits in found.items()
    }


@operation("portal", words="project knowledge hash 项目 读取 知识")
def portal_fetch(context: Context, *, id: str, content_hash: str | None = None) -> Row:
    """Read a hit of portal_search whole. With its content_hash, a text that has changed since is refused."""
    found = None
    with tolerated("memory_not_found", "book_not_found", "document_not_found"):
        found = _fetch_passage(context, id) if "/" in id else _fetch_memory(context, id)
    if not found:  # One answer for all, so that an id reveals nothing about what is out of reach.
        raise MemoryGuardError("content_not_found", "Nothing here has that id. Search again.")
    if content_hash not in (None, found["content_hash"]):
        raise MemoryGuardError(
            "content_outdated", "The text has changed since that content_hash. Fetch it without the hash."
        )
    return found


def _hashed(item: Row) -> Row:
    from hashlib import sha256

    return item | {"content_hash": sha256(item["text"].encode()).hexdigest()}


def _is_for_all(context: Context, record: Row) -> bool:
    """Nobody knows which agent a client is, so whatever singles one out keeps a record from them all."""
    everybody = {("project", context.project), ("group", context.group), ("system", "")}
    entries = [entry for entry in record["audience"] if entry["project_ref"] in (None, context.project)]
    named = {(entry["target_type"], entry["target_id"]) for entry in entries}
    return (
        record["project_ref"] is not None
        and record["project_ref"] == context.project
        and record["share_group_id"] in (context.group, ANY_GROUP)
        and all(entry["effect"] == "include" for entry in entries)
        and (not record["audience"] or bool(named & everybody))
    )


def _memory(record: Row) -> Row:
    shown = {name: record[name] for name in ("kind", "status", "injection_policy", "updated_at")}
    return _hashed({"id": record["memory_id"], "text": record["body"], **shown})


def _fetch_memory(context: Context, memory_id: str) -> Row | None:
    record = _read(context, "memory_read", memory_id=memory_id)
    if not _is_for_all(context, record):
        return None
    if record["status"] == "superseded":
        raise MemoryGuardError("content_outdated", "A newer memory has replaced that one. Search again.")
    return _memory(record) if record["status"] in LIVE else None


def _folders(context: Context) -> dict[str, str]:
    """Those of the project's own books, by id. There are none while the library is switched off."""
    if "knowledge_list" not in context.app.catalog.operations:
        return {}
    books = _read(context, "knowledge_list", limit=1000)["items"]
    return {book["book_id"]: book["folder"] for book in books if book["scope"] == "project"}


def _passage(chunk: Row, folders: dict[str, str]) -> Row:
    def address(chunk_id: str | None) -> str | None:
        return chunk_id and f"{chunk['document_id']}/{chunk_id}"

    shown = {name: chunk[name] for name in ("text", "book", "title", "section", "line", "page")}
    shown |= {name: address(chunk[name]) for name in ("previous", "next") if name in chunk}
    path = os.path.relpath(chunk["path"], folders[chunk["book_id"]])
    return _hashed({"id": address(chunk["chunk_id"]), "path": path, **shown})


def _passages(context: Context, query: str, limit: int) -> list[Row]:
    if not (folders := _folders(context)):
        return []
    found = _read(context, "knowledge_search", query=query, limit=_MOST_PASSAGES)
    own = [chunk for chunk in found if chunk["book_id"] in folders]
    if len(own) < limit and len(found) == _MOST_PASSAGES:  # The books of every project crowded them out.
        own = [
            chunk
            for book_id in folders
            for chunk in _read(context, "knowledge_search", query=query, book_id=book_id, limit=limit)
        ]
    return [_passage(chunk, folders) for chunk in own[:limit]]


def _fetch_passage(context: Context, address: str) -> Row | None:
    document_id, _, chunk_id = address.partition("/")
    if not (document_id and chunk_id and (folders := _folders(context))):
        return None
    if _read(context, "knowledge_read", document_id=document_id, limit=1)["book_id"] not in folders:
        return None
    with tolerated("chunk_not_found"):  # A passage's id changes with its text.
        chunk = _read(context, "knowledge_read", chunk_id=chunk_id)
        if chunk["document_id"] == document_id:
            return _passage(chunk, folders)
    raise MemoryGuardError("content_outdated", "The document has changed at that passage. Search again.")
