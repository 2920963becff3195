"""Splitting text into the terms that are indexed and searched. FTS5 stems them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import filterfalse, groupby, pairwise

from . import letters

# A word with what clings to it: `src/a.py`, `key:value`, `snake_case`, `C++`, but not the plus of `a+b`.
_CHAINS = re.compile(r"[^\W_]+(?:[-_./:]+[^\W_]+)*(?:(?:\+\+|#)(?![A-Za-z]))?")
# These two are compiled when first needed: plain words do without them.
_LINKS = r"[-_./:]+"
_HUMPS = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_PUNCTUATION = ".,;:!?()[]\"'`*"
_REMEMBERED_WORDS = 30_000
_SPACED, HAN, HIRAGANA, _KATAKANA, _HANGUL = range(5)
# Thai and Lao, Myanmar, and Khmer: alphabets that put no space between words.
_RUN_ON = (("\u0e00", "\u0eff"), ("\u1000", "\u109f"), ("\u1780", "\u17ff"))


@cache
def script(character: str) -> int:
    """Zero, except for the scripts that are searched by pairs of characters."""
    if character < "\u3005":
        return _SPACED
    if "\u3040" <= character <= "\u30ff":
        return HIRAGANA if character < "\u30a0" else _KATAKANA
    if "\uac00" <= character <= "\ud7a3":
        return _HANGUL
    return HAN if character <= "\u9fff" or "\U00020000" <= character <= "\U000323af" else _SPACED


def runs_on(character: str) -> bool:
    return character >= "\u0e00" and any(first <= character <= last for first, last in _RUN_ON)


@cache
def _kind(character: str) -> tuple[bool, bool]:
    return bool(script(character)), runs_on(character)


def chains(text: str) -> Iterator[str]:
    """Words, identifiers and paths in plain letters and their own case, and runs of unspaced scripts."""
    for chain in _words(letters.plain(text)):
        if chain.isascii() or max(chain) < "\u0e00":
            yield chain
        else:
            for kind, characters in groupby(chain, _kind):
                run = "".join(characters)
                yield from [run] if any(kind) else _words(run)


def _words(text: str) -> list[str]:
    return _CHAINS.findall(text) if text.isascii() else letters.findall(_CHAINS, text)


def _is_plain(word: str) -> bool:
    """Whether it is its own only part, as most words are."""
    return word.isalpha() and word.isascii() and word[1:].islower()


def _parts(word: str) -> list[str]:
    return [word] if _is_plain(word) or not word.isascii() else re.findall(_HUMPS, word)


def split(chain: str) -> tuple[list[str], list[str]]:
    """A chain's parts, and its joined forms, by which an exact match outranks scattered parts."""
    if _is_plain(chain):
        return [chain.lower()], []
    if runs_on(chain[0]):
        return _stretches(chain, 3) or [chain], _stretches(chain, 2)
    words = re.split(_LINKS, chain.replace("++", "plusplus").replace("#", "sharp"))
    parts = [part for word in words for part in _parts(word)]
    joined = [*words, *map("".join, pairwise(words)), "".join(words)]
    return list(map(str.casefold, parts)), [
        form.casefold() for form in dict.fromkeys(joined) if form not in parts
    ]


def _stretches(run: str, length: int) -> list[str]:
    """Every `length` letters in a row, with their marks."""
    starts = [at for at, character in enumerate(run) if not (at and letters.is_mark(character))]
    edges = [*starts, len(run)]
    return [run[start:end] for start, end in zip(edges, edges[length:], strict=False)]


def pairs(run: str) -> list[str]:
    return list(map("".join, pairwise(run)))


def terms(text: str) -> list[str]:
    """Lower-case words, the parts and joined forms of identifiers, and pairs of CJK characters."""
    found = []
    for chain in chains(text):
        if script(chain[0]):
            found += pairs(chain) or [chain]
        else:
            parts, joined = split(chain)
            found += parts + joined
    return found


class _ByWord(dict[str, tuple[str, ...]]):
    """What `make` gives for a stretch without spaces. Most words have been met before."""

    def __init__(self, make: Callable[[str], Iterable[str]]) -> None:
        self._make = make

    def __missing__(self, word: str) -> tuple[str, ...]:
        found = tuple(self._make(word))
        if len(word) <= 40:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[word] = found
        return found

    def of_all(self, words: Iterable[str]) -> set[str]:
        return set().union(*map(self.__getitem__, words))


_TERMS = _ByWord(lambda word: [word.lower()] if _is_plain(word) else terms(word))
_CJK_CHARACTERS = _ByWord(lambda word: filter(script, letters.plain(word)))


def distinct_terms(text: str) -> tuple[set[str], set[str]]:
    """The set of a text's terms, and that of its CJK characters."""
    words = [word.strip(_PUNCTUATION) for word in text.split()]
    return _TERMS.of_all(words), _CJK_CHARACTERS.of_all(filterfalse(str.isascii, words))
