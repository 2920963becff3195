"""Turning a prompt or a search into weighted terms. A word that names a subject weighs 1."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from ..storage.text_index import BEGINNING
from ..system.hints import NamedTuple
from ..text import letters, terms
from .vocabulary import FILLER, PARTICLES, is_everyday, with_synonyms

MAX_TERMS = 64
_OWN_CHARACTERS = 1_000
_SCANNED_CHARACTERS = 30_000
_EVERYDAY, _JOINED, _PASTED, _FAINT = 0.35, 0.6, 0.4, 0.1
_BEGUN, _MAX_BEGUN = 0.3, 4
_MACHINE_MARKS = dict.fromkeys(map(ord, '0123456789[]{}()<>=:;/\\_|"\t'))


class Query(NamedTuple):
    """`words` is what the person wrote, without pasted matter. `own` says how much of it each term is."""

    words: str
    weights: dict[str, float]
    own: dict[str, float]

    @property
    def is_small_talk(self) -> bool:
        return all(map(is_everyday, self.own))


def parse_query(text: str, *, beginnings: bool = False) -> Query:
    """With `beginnings`, as for what a person types in a search box, a word also finds longer ones."""
    words, pasted = _separate(text)
    query = _query(words, pasted)
    # After "fix this", what was pasted is the subject.
    query = _query(pasted, words) if pasted and query.is_small_talk else query
    return query._replace(weights=query.weights | _beginnings(query.words)) if beginnings else query


def _beginnings(text: str) -> dict[str, float]:
    """Only the last word may be a grammar word, as "for" is on the way to "format"."""
    spaced = (
        chain for chain in terms.chains(text) if not (terms.script(chain[0]) or terms.runs_on(chain[0]))
    )
    words = [part for chain in spaced for part in terms.split(chain)[0] if len(part) > 1]
    chosen = [word for word in words[:-1] if word not in FILLER] + words[-1:]
    return {word + BEGINNING: _BEGUN for word in chosen[-_MAX_BEGUN:]}


def _query(words: str, aside: str) -> Query:
    weights = {term: weight * _PASTED for term, weight, _ in _weighted(aside)}
    own = {}
    for term, weight, amount in _weighted(words):
        weights[term] = max(weight, weights.get(term, 0))
        if amount:
            own[term] = amount
    # A search for "the who" has nothing better to go by.
    weights = weights or dict.fromkeys(terms.terms(words), _FAINT)
    others = [term for term in weights if term not in own]
    kept = (_ends_first([*own], weights) + _ends_first(others, weights))[:MAX_TERMS]
    return Query(words, {term: weights[term] for term in kept}, {t: own[t] for t in kept if t in own})


def _ends_first(found: list[str], weights: dict[str, float]) -> list[str]:
    depths = {term: min(at + 1, len(found) - at) / weights[term] for at, term in enumerate(found)}
    return sorted(found, key=depths.__getitem__)


def content_words(text: str) -> list[str]:
    """A text's words without case, accents or filler. A CJK run stays whole."""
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


def _weighted(text: str) -> Iterator[tuple[str, float, float]]:
    """Each term, its weight, and how much of the text it is: nothing, for another form of a word."""
    chains = list(terms.chains(text))
    for at, chain in enumerate(chains):
        if terms.script(chain[0]):
            yield from _unspaced(chain)
            continue
        parts, joined = terms.split(chain)
        if terms.runs_on(chain[0]):
            # A word is a few of these stretches, and one alone may be chance.
            share = max(1 / len(parts), 0.2)
            yield from ((part, share, share) for part in parts)
            continue
        # A name tells most about what a text is about.
        stress = 2 if at and chain[0].isupper() and not chain.isupper() else 1
        for part in parts:
            if part not in FILLER:
                # The parts of a long identifier are not so many separate subjects.
                weight = _weight(part) / len(parts) ** 0.5
                yield with_synonyms(part), weight, weight * stress
        yield from ((with_synonyms(form), _JOINED, 0) for form in joined)
    # "roll back" also finds "rollback", and "dry run" finds `--dry-run`.
    for first, second in pairwise(chain.lower() for chain in chains):
        if (form := first + second).isascii() and form.isalpha() and first not in FILLER:
            yield with_synonyms(form), _JOINED, 0


def _weight(word: str) -> float:
    if (
        letters.count(word) == 1 < len(word)
    ):  # In the scripts of India, one syllable is nearly always grammar.
        return _FAINT
    return _EVERYDAY if is_everyday(word) or len(word) < (3 if word.isdigit() else 2) else 1


def _unspaced(chain: str) -> Iterator[tuple[str, float, float]]:
    """Japanese has its subjects in kanji and katakana, and Chinese has them between its particles."""
    for script, characters in groupby(chain, lambda each: 0 if each in PARTICLES else terms.script(each)):
        run = "".join(characters)
        pairs = terms.pairs(run)
        if script == terms.HAN and len(pairs) > 1 and all(map(is_everyday, pairs)):
            yield from ((pair, _EVERYDAY / len(pairs), _EVERYDAY / len(pairs)) for pair in pairs)
        elif script == terms.HAN and pairs:
            # A word is about two characters, so in a longer run every other pair straddles two words.
            for pair in pairs:
                weight = _weight(pair)
                # With its two characters, a pair comes to about the weight of a word.
                yield pair, max(weight - 0.4, _FAINT / 2), weight if len(pairs) == 1 else weight / 4
            yield from ((each, 0.2, 0 if len(pairs) == 1 else 0.25) for each in run)
        elif script == terms.HAN:
            yield run, 1 if run == chain else _EVERYDAY, _EVERYDAY
        elif script and script != terms.HIRAGANA:
            yield from ((pair, 1 / len(pairs or run), 1 / len(pairs or run)) for pair in pairs or [run])
    for pair in terms.pairs(chain) or [chain]:
        if terms.HIRAGANA in map(terms.script, pair) or not PARTICLES.isdisjoint(pair):
            yield pair, _FAINT, 0
