"""Turning a prompt or a search into weighted terms. A word that names a subject weighs 1."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from ..storage import terms
from .vocabulary import FILLER, PARTICLES, is_everyday, with_synonyms

MAX_TERMS = 64
_OWN_CHARACTERS = 1_000
_SCANNED_CHARACTERS = 30_000
_EVERYDAY, _JOINED, _PASTED, _FAINT = 0.35, 0.6, 0.4, 0.1
_MACHINE_MARKS = dict.fromkeys(map(ord, '0123456789[]{}()<>=:;/\\_|"\t'))


class Query(NamedTuple):
    """`words` is what the person wrote, without pasted matter, and `own` is its terms, each counted once."""

    words: str
    weights: dict[str, float]
    own: dict[str, float]


def parse(text: str) -> Query:
    words, pasted = _separate(text)
    own: dict[str, float] = {}
    extras: dict[str, float] = {}
    for term, weight, counted in _weighted(words):
        (own if counted else extras)[term] = weight
    extras = {term: weight * _PASTED for term, weight, _ in _weighted(pasted)} | extras
    # A search for "the who" has nothing better to go by.
    weights = extras | own or dict.fromkeys(terms.terms(words), _FAINT)
    kept = sorted(weights, key=lambda term: (term not in own, -weights[term]))[:MAX_TERMS]
    return Query(
        words, {term: weights[term] for term in kept}, {term: own[term] for term in kept if term in own}
    )


def content_words(text: str) -> list[str]:
    """A text's words in lower case without accents, filler left out. A run of CJK characters stays whole."""
    parts = ([chain] if terms.script(chain[0]) else terms.split(chain)[0] for chain in terms.chains(text))
    return [word for words in parts for word in words if word not in FILLER]


def _separate(text: str) -> tuple[str, str]:
    """A text's own words and a sample of its pasted logs or code, in bounded time."""
    if len(text) > 2 * _SCANNED_CHARACTERS:
        text = f"{text[:_SCANNED_CHARACTERS]}\n{text[-_SCANNED_CHARACTERS:]}"
    if len(text) <= _OWN_CHARACTERS // 4:
        return text, ""
    # Lines of a log differ mostly in their numbers, so one of each shape is enough.
    shapes = {line.translate(_MACHINE_MARKS): line for line in text.splitlines() if line.strip()}
    prose: list[str] = []
    pasted: list[str] = []
    for shape, line in shapes.items():
        (prose if _reads_as_prose(line, shape) else pasted).append(line)
    if not prose:
        return _ends(pasted), ""
    return _ends(prose), _ends(pasted)


def _reads_as_prose(line: str, shape: str) -> bool:
    spoken = not line.isascii() or not FILLER.isdisjoint(line[:200].lower().split())
    return (spoken or shape == line) and len(shape) > 0.85 * len(line) and not line.startswith(("  ", "\t"))


def _ends(lines: list[str]) -> str:
    """People put their request before or after what they paste."""
    text, half = "\n".join(lines), _OWN_CHARACTERS // 2
    return text if len(text) <= _OWN_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _weighted(text: str) -> Iterator[tuple[str, float, bool]]:
    """Each term, its weight, and whether it is a word of its own rather than another form of one."""
    chains = list(terms.chains(text))
    for chain in chains:
        if terms.script(chain[0]):
            yield from _unspaced(chain)
            continue
        parts, joined = terms.split(chain)
        # The parts of a long identifier are not so many separate subjects.
        share = len(parts) ** -0.5
        yield from (
            (with_synonyms(part), share * _weight(part), True) for part in parts if part not in FILLER
        )
        yield from ((with_synonyms(form), _JOINED, False) for form in joined)
    # "roll back" also finds "rollback", and "dry run" finds `--dry-run`.
    for first, second in pairwise(chain.lower() for chain in chains):
        if (form := first + second).isascii() and form.isalpha() and first not in FILLER:
            yield with_synonyms(form), _JOINED, False


def _weight(word: str) -> float:
    return _EVERYDAY if is_everyday(word) or (word.isdigit() and len(word) < 3) else 1


def _unspaced(chain: str) -> Iterator[tuple[str, float, bool]]:
    """Japanese has its subjects in kanji and katakana, and Chinese has them between its particles."""
    for script, characters in groupby(chain, lambda each: 0 if each in PARTICLES else terms.script(each)):
        run = "".join(characters)
        if script == terms.HAN:
            # Words are about two characters long, so in a longer run half of the pairs straddle two.
            for pair in terms.pairs(run):
                yield pair, _weight(pair), len(run) == 2
            yield from ((each, 1 if each == chain else 0.25, len(run) != 2) for each in run)
        elif script and script != terms.HIRAGANA:
            pairs = terms.pairs(run) or [run]
            yield from ((pair, 1 / len(pairs), True) for pair in pairs)
    for pair in terms.pairs(chain):
        if terms.HIRAGANA in map(terms.script, pair) or not PARTICLES.isdisjoint(pair):
            yield pair, _FAINT, False
