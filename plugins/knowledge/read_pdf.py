"""PDF: each page's text, under the headings of its bookmarks."""

import io
import logging
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from memoryguard_hooks.system.extras import extra_missing

from .reading import Line, Reading, Unreadable

if TYPE_CHECKING:
    from pypdf import PdfReader


def read(content: bytes) -> Reading:
    try:
        import pypdf
    except ImportError as error:
        remedy = str(extra_missing("pdf"))
        raise Unreadable(remedy, lasting=False) from error
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It reports each flaw that it has worked round.
    try:
        reading = _read(pypdf.PdfReader(io.BytesIO(content)))
    except pypdf.errors.FileNotDecryptedError as error:
        raise Unreadable("It needs a password. Save a copy without one.") from error
    except pypdf.errors.DependencyError as error:
        raise Unreadable(f"pypdf needs another package: {error}.", lasting=False) from error
    except Exception as error:  # A damaged file can make pypdf raise anything.
        raise Unreadable(f"It is not a sound PDF ({type(error).__name__}). Export it again.") from error
    if not any(line.text.strip() for line in reading.lines):
        raise Unreadable("It has no text, as with a scan. Run OCR on it.")
    return reading


def _read(pdf: "PdfReader") -> Reading:
    about = {name: getattr(pdf.metadata, name, None) for name in ("title", "author", "subject", "keywords")}
    reading = Reading(metadata={name: _clean(str(value)) for name, value in about.items() if value})
    bookmarks: dict[int | None, list[tuple[str, int]]] = {}
    for index, title, level in _bookmarks(pdf, pdf.outline, 1):
        bookmarks.setdefault(index, []).append((title, level))
    for index, page in enumerate(pdf.pages):
        # TeX's fonts have no space, and at pypdf's usual width the words of a tight line run together.
        printed = _clean(page.extract_text(space_width=100))
        rest = [Line(text, None, index + 1) for text in printed.splitlines()]
        for title, level in bookmarks.get(index, []):
            # A bookmark names a page; where the page prints its title, the section starts there.
            at = next((at for at, line in enumerate(rest) if _prints(line.text, title)), None)
            reading.lines += [*rest[: at or 0], Line(title, None, index + 1, level)]
            rest = rest if at is None else rest[at + 1 :]
        reading.lines += rest
    return reading


def _bookmarks(pdf: "PdfReader", outline: list[Any], level: int) -> Iterator[tuple[int | None, str, int]]:
    for item in outline:
        if isinstance(item, list):
            yield from _bookmarks(pdf, item, level + 1)
        else:
            yield pdf.get_destination_page_number(item), " ".join(_clean(item.title or "").split()), level


def _prints(line: str, title: str) -> bool:
    """With or without its number."""
    printed, wanted = ("".join(filter(str.isalpha, each)).casefold() for each in (line, title))
    return bool(wanted) and printed == wanted


def _clean(text: str) -> str:
    """Ligatures become letters. A font's map can give half of a surrogate pair, which cannot be stored."""
    return unicodedata.normalize("NFKC", text).encode(errors="replace").decode().replace("\0", "")
