"""Splitting text into the terms that are indexed and searched. FTS5 stems them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise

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
        if max(chain) < "\u0e00":
            yield chain
        else:
            for kind, characters in groupby(chain, _kind):
                run = "".join(characters)
                yield from [run] if any(kind) else _words(run)


def _words(text: str) -> list[str]:
    return _CHAINS.findall(text) if text.isascii() else letters.findall(_CHAINS, text)


def split(chain: str) -> tuple[list[str], list[str]]:
    """A chain's parts, and its joined forms, by which an exact match outranks scattered parts."""
    if chain.isalpha() and chain.isascii() and chain[1:].islower():
        return [chain.lower()], []
    if runs_on(chain[0]):
        return _stretches(chain, 3) or [chain], _stretches(chain, 2)
    words = re.split(_LINKS, chain.replace("++", "plusplus").replace("#", "sharp"))
    parts = [part for word in words for part in (re.findall(_HUMPS, word) if word.isascii() else [word])]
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


class _Entries(dict[str, tuple[tuple[str, ...], tuple[str, ...]]]):
    """The terms of a stretch without spaces, and its CJK characters. Most words have been met before."""

    def __missing__(self, word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        found: tuple[tuple[str, ...], tuple[str, ...]]
        bare = word.strip(_PUNCTUATION)
        if bare.isascii() and bare.isalpha() and bare[1:].islower():  # Most new words are this plain.
            found = (bare.lower(),), ()
        else:
            found = tuple(terms(word)), tuple(() if word.isascii() else filter(script, letters.plain(word)))
        if len(word) <= 40:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[word] = found
        return found


_ENTRIES = _Entries()


def distinct_terms(text: str) -> tuple[set[str], set[str]]:
    """The set of a text's terms, and that of its CJK characters."""
    found = list(map(_ENTRIES.__getitem__, set(text.split())))
    characters = () if text.isascii() else (each[1] for each in found)
    return set().union(*[each[0] for each in found]), set().union(*characters)
