"""Rules on the knowledge library, and on where it contradicts an instruction."""

import re
from collections.abc import Iterator
from pathlib import Path

from memoryguard_hooks.governance.judge import compare
from memoryguard_hooks.storage.tables import Row

from . import Hit, rule
from .memories import overlap, words
from .survey import Survey
from .text import Text

MAX_CHARACTERS = 500_000
MAX_STATEMENTS = 1_000
_STATEMENT_LENGTHS = range(10, 250)
_AGAIN = "then run `memoryguard knowledge reingest`."
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n[ \t]*+(?:\n|[-*+] |#++ |\d++\. )")


@rule(
    "rag.missing_metadata",
    "low",
    "Their passages are found and cited by file name alone.",
    f"Give each a heading or a `title` in front matter, {_AGAIN}",
)
def missing_metadata(survey: Survey) -> Iterator[Hit]:
    """One finding a book, of the formats that have a place for a title."""
    for document in survey.documents:
        is_plain_text = document["path"].lower().endswith(".txt")
        if document["chunks"] and not document["has_metadata"] and not is_plain_text:
            summary = "Some of its documents have neither a title nor front matter."
            yield Hit(document["book"], summary, key=document["book_id"], at=document["place"])


@rule(
    "rag.broken_link",
    "low",
    "A reader who follows one finds nothing, and the link graph has a hole there.",
    f"Correct or remove the links, {_AGAIN}",
)
def broken_link(survey: Survey) -> Iterator[Hit]:
    for document in survey.documents:
        for target in document["broken_links"]:
            yield _hit(document, "It has links that lead nowhere.", target)


@rule(
    "rag.too_large",
    "low",
    "Its passages crowd out other documents in searches, and any edit has all of it read again.",
    f"Split it by chapter, or move it out of the book if it is a log or a dump, {_AGAIN}",
)
def too_large(survey: Survey) -> Iterator[Hit]:
    for document in survey.documents:
        if document["characters"] > MAX_CHARACTERS:
            summary = f"It has {document['characters']:,} characters, over {MAX_CHARACTERS:,}."
            yield _hit(document, summary, f"{document['chunks']:,} passages, {document['bytes']:,} bytes")


@rule(
    "rag.sensitive_content",
    "high",
    "The index holds it masked, but an agent that opens the cited file reads the original.",
    f"If it is real, take it out of the file and replace the credential, {_AGAIN}",
)
def sensitive_content(survey: Survey) -> Iterator[Hit]:
    """Tokens and keys are known by their shape. The rest is screening's guess, and one finding a book."""
    for document in (each for each in survey.documents if each["masked"]):
        labels = ", ".join(document["masked"])
        if re.search("token|key", labels):
            hit = _hit(document, f"Screening masked part of it: {labels}.")
        else:
            is_secret = re.search("password|secret|credential|number", labels)
            summary = "Screening masked what may be passwords or injections in some of its documents."
            severity = "medium" if is_secret else "low"
            hit = Hit(document["book"], summary, key=document["book_id"], severity=severity)
        hit = hit._replace(at=document["place"])
        passages = survey.context.call("knowledge_read", document_id=document["document_id"], limit=1000)
        yield from [
            hit._replace(quote=line[max(0, line.index("[masked: ") - 80) :], line=_line_of(passage, line))
            for passage in passages["items"]
            for line in passage["text"].split("\n")
            if "[masked: " in line
        ] or [hit]


@rule(
    "rag.empty",
    "low",
    "No search finds it.",
    f"Fill it in or delete it, {_AGAIN}",
)
def empty(survey: Survey) -> Iterator[Hit]:
    for document in survey.documents:
        if not document["chunks"]:
            yield _hit(document, "It has no text to search.", f"{document['bytes']:,} bytes")


def _hit(document: Row, summary: str, quote: str = "") -> Hit:
    return Hit(document["place"], summary, quote, key=document["book_id"])


@rule(
    "cross.conflict_instruction_rag",
    "medium",
    "An agent gets both, and follows whichever it happens to weigh more.",
    "Decide which is right and correct the other. If both hold, say in each when it applies.",
)
def conflict_instruction_rag(survey: Survey) -> Iterator[Hit]:
    statements = [
        (text, block.line, sentence)
        for text in (survey.instructions if survey.documents else [])
        for block in text.blocks
        if block.is_prose
        for sentence in _sentences(block.text)
    ]
    if len(statements) > MAX_STATEMENTS:
        reason = f"Only the first {MAX_STATEMENTS:,} of {len(statements):,} instructions were compared."
        survey.skip("rules", "cross.conflict_instruction_rag", reason)
    for text, line, sentence in statements[:MAX_STATEMENTS]:
        for passage, rival in _rivals(survey, text, sentence):
            place = survey.name(Path(passage["path"]))
            hit = Hit(text.name, f"An instruction disagrees with {place}.", sentence, line, key=sentence)
            yield hit
            yield hit._replace(quote=rival, at=place, line=_line_of(passage, rival))


def _rivals(survey: Survey, text: Text, sentence: str) -> Iterator[tuple[Row, str]]:
    own = words(sentence)
    for passage in survey.context.call("knowledge_search", query=sentence, limit=3) if len(own) > 2 else []:
        others = _sentences(passage["text"])
        # A passage that says the same is the file itself or agrees, and its other sentences are other cases.
        if sentence not in others and text.path != Path(passage["path"]):
            for other in others:
                theirs = words(other)
                says_more = (own < theirs or theirs < own) and len(own ^ theirs) > 1
                is_close = overlap(own, theirs) >= 0.5 and not says_more
                if is_close and compare(sentence, other).relation in ("conflict", "correction"):
                    yield passage, other


def _sentences(text: str) -> list[str]:
    """Whole sentences only: a heading, a cell, a link or a line of code means little away from its place."""
    parts = (" ".join(part.replace("**", "").split()) for part in _SENTENCE_END.split(f"\n{text}"))
    return [
        part for part in parts if len(part) in _STATEMENT_LENGTHS and not re.search(r"```|\||\]\(|:$", part)
    ]


def _line_of(passage: Row, sentence: str) -> int | None:
    before = passage["text"][: max(0, passage["text"].find(sentence[:20]))]
    return passage["line"] + before.count("\n") if passage["line"] else None
