"""Statements in the library that might be worth remembering. None is written until it is accepted."""

import json
import re
from typing import Annotated, Literal

from msgspec import Meta

from memoryguard_hooks import Context, operation
from memoryguard_hooks.operations.arguments import Offset
from memoryguard_hooks.storage.tables import Row

from .library import AMONG, Library, ids
from .search import cited

CandidateId = Annotated[str, Meta(pattern=r"^c_[0-9a-f]{16}$")]
_CHUNKS_A_PAGE = 1_000
_REVIEWS_KEPT = 50_000
_ORDERS = r"(?i)\b(?:never|always|must|do not|don.?ts?|avoid)\b|禁止|必ず|必须|不要"
_EVIDENCE = ("book", "path", "line", "end_line", "page", "section", "chunk_id")


@operation("knowledge", words="library extract preview 知识库 候选 提取 预览")
def knowledge_candidates(
    context: Context,
    *,
    book_id: str | None = None,
    document_id: str | None = None,
    limit: Annotated[int, Meta(ge=1, le=200)] = 20,
    offset: Offset = 0,
) -> Row:
    """Preview statements worth keeping as memories, each with its evidence. Reviewed ones are left out.

    `offset` counts passages, so a page can be short or long: go on while there is a `next_offset`.
    """
    from memoryguard_hooks.transfer.candidates import propose

    with Library(context) as library:
        books = library.chosen(library.document(document_id)["book_id"] if document_id else book_id)
        chunks = library.chunks(
            f"""book_id {AMONG} AND document_id = coalesce(?, document_id)
            ORDER BY book_id, path, position LIMIT ? OFFSET ?""",
            *(ids(books), document_id, _CHUNKS_A_PAGE + 1, offset),
        )
        reviews = library.select("SELECT candidate_id FROM reviews WHERE reviewer = ?", _reviewer(context))
    projects = {book["book_id"]: book["project_ref"] for book in books}
    reviewed = _still_standing(context, [row["candidate_id"] for row in reviews])
    items: dict[str, Row] = {}
    for read, chunk in enumerate(chunks):
        if len(items) >= limit or read == _CHUNKS_A_PAGE:
            return {"items": list(items.values()), "next_offset": offset + read}
        place = cited(chunk)
        evidence = {name: place[name] for name in _EVIDENCE}
        found = ((body, evidence) for body in _statements(chunk))
        for each in propose(context, found, project=projects[chunk["book_id"]]):
            if each["candidate_id"] not in reviewed:
                items[each["candidate_id"]] = each
    return {"items": list(items.values()), "next_offset": None}


def _still_standing(context: Context, reviews: list[str]) -> set[str]:
    """The candidates that were rejected, or whose memory has not been taken back since."""
    memory_ids = json.dumps([review.partition(" ")[2] for review in reviews])
    rows = context.db.run(
        f"SELECT memory_id FROM memories WHERE status != 'deleted' AND memory_id {AMONG}", (memory_ids,)
    )
    standing = {"", *(row["memory_id"] for row in rows)}
    return {review.partition(" ")[0] for review in reviews if review.partition(" ")[2] in standing}


def _statements(chunk: Row) -> list[str]:
    """Each under its heading, which can turn its meaning around. Only one like "Never" makes it lasting."""
    from memoryguard_hooks.transfer.candidates import lasting_statements

    heading = "".join(json.loads(chunk["headings"])[-1:])
    if re.search(_ORDERS, heading):
        found = lasting_statements(f"## {heading}\n\n{chunk['text']}")
    else:
        found = [f"{heading}: {each}" if heading else each for each in lasting_statements(chunk["text"])]
    return [each for each in found if "[masked: " not in each]


@operation("knowledge", changes=True, words="library accept reject 知识库 候选 审核 接受 拒绝")
def knowledge_candidate_review(
    context: Context,
    *,
    candidate_ids: Annotated[list[CandidateId], Meta(min_length=1, max_length=200)],
    decision: Literal["accept", "reject"],
    scope: Literal["project", "user"] | None = None,
) -> Row:
    """Accept previewed candidates as ordinary memories, or reject them. Only an undo offers one again."""
    accepted = decision == "accept"
    written = context.call("accept_candidates", candidate_ids=candidate_ids, scope=scope) if accepted else []
    # An acceptance is stored with its memory's id after a space.
    reviews = [f"{each['candidate_id']} {each['memory_id']}" for each in written] or candidate_ids
    with Library(context) as library:
        if library.books(all_projects=True):
            with library.db.transaction():
                for review in reviews:
                    library.db.run(
                        "INSERT OR IGNORE INTO reviews VALUES (?, ?)", (_reviewer(context), review)
                    )
                library.db.run(
                    f"DELETE FROM reviews WHERE rowid <= (SELECT max(rowid) FROM reviews) - {_REVIEWS_KEPT}"
                )
    return {"accepted": written, "rejected": [] if accepted else candidate_ids}


def _reviewer(context: Context) -> str:
    """One group's or project's verdict hides nothing from another."""
    return f"{context.group}/{context.project or ''}"
