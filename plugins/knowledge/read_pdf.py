"""PDF: each page's text, under the headings of its bookmarks."""

import ctypes
import re
import sys
import threading
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, groupby
from typing import Any

from memoryguard_hooks.system.extras import extra_missing
from memoryguard_hooks.text.decoding import without_surrogates

from .reading import Line, Reading, Unreadable

Bookmarks = dict[int | None, list[tuple[str, int]]]

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe in threads.
# What PDFium leaves where a line ended in a hyphen. It knows only the hyphen of ASCII and the soft one.
_BREAK = "\ufffe"
_OTHER_BREAKS = re.compile(r"\x02|(?<=\w)[\u2010\xad] ?\r?\n(?=\w)")
# A page that ends within a word, but for its number, and the word's rest below any running head.
_CUT_END = re.compile(r"(?<=[^\W\d_])[-\ufffe](?=\s*+(?:\d{1,5}\s*+)?\Z)")
_FIRST_WORDS = re.compile(r"\s*+(\S*+)[^\n]*+\s*+(\S*+)")
_WORD = re.compile(rf"[\w{_BREAK}-]+")
_LONG_TEXT = 500  # Different words.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_INDIAN = re.compile("[\u0900-\u0dff]")


def read(content: bytes) -> Reading:
    try:
        import pypdfium2  # type: ignore[import-untyped]
    except ImportError as error:
        raise Unreadable(str(extra_missing("pdf")), lasting=False) from error
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(content)) as pdf:
            about, bookmarks, pages = pdf.get_metadata_dict(), _bookmarks(pdf), list(map(_text, pdf))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Unreadable("It needs a password. Save a copy without one.") from error
        raise Unreadable("It is not a sound PDF. Export it again.") from error
    if not any(map(str.strip, pages)):
        raise Unreadable("It has no text, as with a scan. Run OCR on it.")
    fields = ("Title", "Author", "Subject", "Keywords")
    reading = Reading(metadata={name.lower(): _clean(about[name]) for name in fields if about[name]})
    for index, text in enumerate(_rejoined(_carried_back(pages))):
        reading.lines += _under_headings(text.splitlines(), bookmarks.get(index, []), index + 1)
    return reading


def _bookmarks(pdf: Any) -> Bookmarks:
    found: Bookmarks = defaultdict(list)
    for bookmark in pdf.get_toc():
        if place := bookmark.get_dest():
            found[place.get_index()].append(
                (" ".join(_clean(bookmark.get_title()).split()), bookmark.level + 1)
            )
    return found


def _text(page: Any) -> str:
    with closing(page), closing(page.get_textpage()) as printed:
        text = printed.get_text_range()
        if _RIGHT_TO_LEFT.search(text) or _INDIAN.search(text):
            text = "".join(_mended(page, printed))
    return _clean(_OTHER_BREAKS.sub(_BREAK, text))


def _mended(page: Any, printed: Any) -> Iterator[str]:
    """The characters, without the mistakes that PDFium makes in scripts whose letters change their shapes."""
    from pypdfium2 import raw

    codes = (raw.FPDFText_GetUnicode(printed, at) for at in range(printed.count_chars()))
    characters = [chr(min(code, sys.maxunicode)) for code in codes]
    strays = _stray_spaces(page, printed, characters)
    kept = (at for at in range(len(characters)) if at not in strays)
    for leftward, run in groupby(kept, lambda at: bool(_RIGHT_TO_LEFT.match(characters[at]))):
        word = list(run)
        if leftward:
            # The letters of a ligature share a box and always come backwards. In some files, so do words.
            glyphs = [list(letters)[::-1] for _, letters in groupby(word, printed.get_charbox)]
            backwards = printed.get_charbox(word[0])[0] < printed.get_charbox(word[-1])[0]
            word = list(chain.from_iterable(glyphs[::-1] if backwards else glyphs))
        yield from (characters[at] for at in word)


def _stray_spaces(page: Any, printed: Any, characters: list[str]) -> set[int]:
    """PDFium guesses at spaces between Indian syllables. A page that draws its own shows which are wrong."""
    from pypdfium2 import raw

    def address(handle: Any) -> int | None:
        return ctypes.cast(handle, ctypes.c_void_p).value

    spaces, spaces_before = 0, {}
    for piece in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        left, _, right, _ = piece.get_bounds()
        spaces += right - left < 0.01
        spaces_before[address(piece.raw)] = spaces

    def word_of(at: int) -> int | None:
        return spaces_before.get(address(raw.FPDFText_GetTextObject(printed, at)))

    return {
        at
        for at in range(1, len(characters) - 1 if spaces else 0)
        if characters[at] == " " and _INDIAN.match(characters[at - 1]) and _INDIAN.match(characters[at + 1])
        if raw.FPDFText_IsGenerated(printed, at) and word_of(at - 1) == word_of(at + 1)
    }


def _carried_back(pages: list[str]) -> list[str]:
    """A word that is broken between two pages goes to the first."""
    pages = pages.copy()
    for at in range(1, len(pages)):
        before, after = pages[at - 1], pages[at]
        cut, words = _CUT_END.search(before), _FIRST_WORDS.match(after)
        if cut and words and (line := next((line for line in (1, 2) if words[line][:1].islower()), 0)):
            pages[at - 1] = f"{before[: cut.start()]}{_BREAK}{words[line]} {before[cut.end() :]}"
            pages[at] = after[: words.start(line)] + after[words.end(line) :].lstrip(" ")
    return pages


def _rejoined(pages: list[str]) -> list[str]:
    """A word that a line's end broke loses its hyphen, unless the document shows that it has one."""
    known = {word.casefold() for text in pages for word in _WORD.findall(text)}
    # In a long text that is hyphenated at all, some broken word also stands whole.
    broken = (word.replace(_BREAK, "") for word in known if _BREAK in word)
    hyphenates = len(known) < _LONG_TEXT or not known.isdisjoint(broken)

    def whole(match: re.Match[str]) -> str:
        word = match[0]
        if _BREAK not in word:
            return word
        joined, hyphenated = word.replace(_BREAK, ""), word.replace(_BREAK, "-")
        if joined.casefold() in known:
            return joined
        compound = hyphenated.casefold() in known or known.issuperset(word.casefold().split(_BREAK))
        return joined if hyphenates and not compound and joined.replace("-", "").isalpha() else hyphenated

    return [_WORD.sub(whole, text) if _BREAK in text else text for text in pages]


def _under_headings(texts: list[str], bookmarks: list[tuple[str, int]], page: int) -> Iterator[Line]:
    """A bookmark names a page; where the page prints its title, the section starts there."""
    places: dict[str, deque[int]] = defaultdict(deque)
    for at, text in enumerate(texts if bookmarks else ()):
        places[_letters(text)].append(at)
    start = 0
    for title, level in bookmarks:
        printed = places[_letters(title)] if _letters(title) else deque()
        while printed and printed[0] < start:
            printed.popleft()
        if printed:
            yield from (Line(text, None, page) for text in texts[start : printed[0]])
            start = printed[0] + 1
        yield Line(title, None, page, level)
    yield from (Line(text, None, page) for text in texts[start:])


def _letters(title: str) -> str:
    """The same with or without its number."""
    return "".join(filter(str.isalpha, title)).casefold()


def _clean(text: str) -> str:
    """Ligatures become letters. A font's map can give half of a surrogate pair, which cannot be stored."""
    whole = without_surrogates(text)
    return unicodedata.normalize("NFKC", whole).replace("\0", "").replace("\xad", "").replace("\u2010", "-")
