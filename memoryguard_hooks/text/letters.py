"""Spelling that a search ignores: accents, optional vowel points, variant letters and invisible characters.

The marks that spell a word, such as the vowels of Hindi and Thai, stay.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence

# Letters that people type for one another, and that Unicode does not take apart.
_SPELLINGS = """
æ=ae Æ=Ae œ=oe Œ=Oe ß=ss ẞ=SS þ=th Þ=Th ð=d Ð=D ı=i
\u0671=\u0627 \u0649=\u064a \u06cc=\u064a \u06a9=\u0643 \u0629=\u0647 \u0640= \u0901=\u0902
"""
_VARIANTS = {pair[0]: pair[2:] for pair in _SPELLINGS.split()}
_ZERO_WIDTH_SPACE = "\u200b"
_CJK = range(0x2E80, 0xD7B0)  # Kana and Hangul would fall into pieces.


class _Table(dict[int, str]):
    """For `str.translate`, filled as characters are met: a hook has no time to go through Unicode."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self._change = change

    def __missing__(self, code: int) -> str:
        self[code] = changed = self._change(chr(code))
        return changed


def plain(text: str) -> str:
    """The text without what a search ignores, apart from case."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN)


def folded(text: str) -> str:
    return plain(text).casefold()


def find(text: str, words: Sequence[str]) -> int:
    """Where the text spells the first that it holds of some folded `words`, or -1."""
    searched = folded(text) if words else ""
    at = next((at for word in words if (at := searched.find(word)) >= 0), -1)
    if at < 0 or text.isascii():
        return at
    from bisect import bisect_right

    return bisect_right(range(len(text)), at, key=lambda last: len(folded(text[: last + 1])))


def is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc")


def marks_as_letters(text: str) -> str:
    """To `re`, a mark is no part of a word. So words are looked for in a copy that has "ª" in its place."""
    return text if text.isascii() else text.translate(_MARKS_AS_LETTERS)


def findall(pattern: str | re.Pattern[str], text: str) -> list[str]:
    """The pattern's matches, where a mark counts as a letter."""
    return [text[each.start() : each.end()] for each in re.finditer(pattern, marks_as_letters(text))]


def count(word: str) -> int:
    """Letters, without the marks on them."""
    return len(word) if word.isascii() else len(word) - sum(map(is_mark, word))


def _plain(character: str) -> str:
    if character.isascii() or ord(character) in _CJK:
        return character
    if character == _ZERO_WIDTH_SPACE:
        return " "
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    pieces = unicodedata.normalize("NFD", character)
    return "".join(_simplest(piece) for piece in pieces if not _is_optional(piece))


def _is_optional(character: str) -> bool:
    if unicodedata.category(character) in ("Cf", "Me") or "VARIATION SEL" in unicodedata.name(character, ""):
        return True
    # Overlays and the nukta; the points of Hebrew, Arabic and Syriac; accents.
    kind = unicodedata.combining(character)
    return 1 <= kind <= 7 or 10 <= kind <= 36 or kind >= 200


def _simplest(letter: str) -> str:
    if stroked := re.match(r"LATIN (SMALL|CAPITAL) LETTER (\w) WITH ", unicodedata.name(letter, "")):
        return stroked[2].lower() if stroked[1] == "SMALL" else stroked[2]
    return _VARIANTS.get(letter, letter)


_PLAIN = _Table(_plain)
_MARKS_AS_LETTERS = _Table(lambda character: "ª" if is_mark(character) else character)
