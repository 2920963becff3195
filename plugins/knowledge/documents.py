"""From a file's bytes to masked chunks that know their place."""

import unicodedata
from collections.abc import Iterator
from importlib import import_module
from itertools import chain, groupby
from operator import itemgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from memoryguard_hooks import Context, Finding
from memoryguard_hooks.governance.screen import mask, screen
from memoryguard_hooks.system.errors import log_error
from memoryguard_hooks.text.front_matter import Fields

from .reading import Line, Link, Reading, Unreadable

FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc"), "markdown"),
    **dict.fromkeys((".txt", ".text", ".rst", ".rest"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
}
CHUNK_CHARACTERS = 1_500
_HEADING_CHARACTERS = 200


class Chunk(NamedTuple):
    headings: list[str]
    line: int | None
    end_line: int | None
    page: int | None
    text: str


class Document(NamedTuple):
    """`title` is empty if the file gives itself none. `masked` says what kinds of thing were masked."""

    title: str
    metadata: Fields
    names: list[str]
    links: list[Link]
    chunks: list[Chunk]
    masked: list[str]


def format_of(path: str) -> str | None:
    return FORMATS.get(path[path.rfind(".") :].lower())


def file_title(path: str) -> str:
    return unicodedata.normalize("NFC", PurePosixPath(path).stem)


def parse(context: Context, path: str, content: bytes) -> Document:
    read = import_module(f".read_{format_of(path)}", __package__).read
    try:
        reading: Reading = read(content)
    except Unreadable:
        raise
    except Exception as error:  # The door to a parser: one strange file must not stop its book.
        log_error(context.home, "reading a document", error)
        raise Unreadable(
            f"Its parser failed ({type(error).__name__}). Save it again, or in another format."
        ) from error
    lines, labels = _masked(context, reading.lines)
    metadata: Fields = {}
    for name, value in reading.metadata.items():
        field, findings = screen(context.plugins, {name: value})
        if name != "title" and all(finding.guess for finding in findings):
            field, findings = {name: value}, []
        metadata |= field
        labels |= {finding.label for finding in findings}
    # A name or target with a secret in it is dropped: masked, it would match nothing.
    words = [*reading.names, *(link.target for link in reading.links)]
    clean = set(_screened(context, "\n".join(words))[0].split("\n")) if words else set()
    given = metadata.get("title")
    first = next((line.text for line in lines if line.level and line.text), "")
    return Document(
        " ".join((given if given and isinstance(given, str) else first).split())[:_HEADING_CHARACTERS],
        metadata,
        [name for name in reading.names if name in clean],
        [link for link in dict.fromkeys(reading.links) if link.target in clean],
        list(_chunks(lines)),
        sorted(labels),
    )


def _screened(context: Context, text: str, unasked: bytes = b"") -> tuple[str, list[Finding]]:
    """The user chose these documents, so a guess masks only characters that `unasked` marks with a 1."""
    found = screen(context.plugins, text)[1]
    kept = [each for each in found if not each.guess or 1 in unasked[each.start : each.end]]
    return mask(text, kept, 0), kept


def _masked(context: Context, lines: list[Line]) -> tuple[list[Line], set[str]]:
    """The whole text is screened at once, since a key can be longer than a paragraph or a chunk."""
    lines = list(map(_trimmed, lines))
    # A pointer puts a heading into a prompt that did not ask for it.
    headings = b"\0".join(bytes([bool(line.level)]) * len(line.text) for line in lines)
    clean, findings = _screened(context, text := "\n".join(line.text for line in lines), headings)
    if not findings:
        return lines, set()
    covered = bytearray(len(text) + 1)
    for finding in findings:
        covered[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
    # A mask that swallows a line break joins two lines. The others keep their numbers.
    kept, position = [], -1
    for line in lines:
        if not covered[position]:
            kept.append(line)
        position += len(line.text) + 1
    rejoined = [line._replace(text=new) for line, new in zip(kept, clean.split("\n"), strict=True)]
    return rejoined, {finding.label for finding in findings}


def _trimmed(line: Line) -> Line:
    text = line.text.replace("\n", " ").rstrip()
    return line if text == line.text else line._replace(text=text)


def _chunks(lines: list[Line]) -> Iterator[Chunk]:
    # Neighbours under the same headings are one section, or a generated page would be all tiny chunks.
    for headings, sections in groupby(_sections(lines), itemgetter(0)):
        body = chain.from_iterable(each[1] for each in sections)
        for page, on_page in groupby(body, lambda line: line.page):
            for part in _packed(list(on_page)):
                if written := [line for line in part if line.text.strip()]:
                    text = "\n".join(line.text for line in part).strip("\n")
                    yield Chunk(headings, written[0].number, written[-1].number, page, text)


def _sections(lines: list[Line]) -> Iterator[tuple[list[str], list[Line]]]:
    """Each run of text, with the headings above it, outermost first."""
    trail: list[Line] = []
    body: list[Line] = []
    for line in [*lines, Line("end", None, level=1)]:
        if not line.level or not line.text:
            # One blank line is enough.
            body += [line] if line.text or line.code or (body and body[-1].text) else []
            continue
        # A heading with nothing under it is its own text, as is one too long to be a heading.
        if trail and (
            len(trail[-1].text) > _HEADING_CHARACTERS or (not body and line.level <= trail[-1].level)
        ):
            body.insert(0, trail[-1])
        yield [heading.text.strip()[:_HEADING_CHARACTERS] for heading in trail], body
        trail, body = [*(heading for heading in trail if heading.level < line.level), line], []


def _packed(lines: list[Line]) -> Iterator[list[Line]]:
    """Parts that fit a chunk, cut between paragraphs where there are any, and else between lines."""
    part: list[Line] = []
    size = cut = 0
    for line in (piece for whole in lines for piece in _pieces(whole)):
        while part and size + len(line.text) > CHUNK_CHARACTERS:
            yield part[: cut or len(part)]
            part, cut = part[cut or len(part) :], 0
            size = sum(len(each.text) + 1 for each in part)
        part.append(line)
        size += len(line.text) + 1
        if not line.text and not line.code:
            cut = len(part)
    yield part


def _pieces(line: Line) -> Iterator[Line]:
    """A line too long for a chunk is cut after a sentence, or else after a word."""
    text, start = line.text, 0
    while len(text) - start > CHUNK_CHARACTERS:
        low, high = start + CHUNK_CHARACTERS // 2, start + CHUNK_CHARACTERS
        ends = (at + len(mark) for mark in (". ", "。", " ") if (at := text.rfind(mark, low, high)) > 0)
        end = next(ends, high)
        yield line._replace(text=text[start:end])
        start = end
    yield line._replace(text=text[start:]) if start else line
