"""Read a text as a statement: what it is about, what it asserts and denies, and in which order."""

import re
import unicodedata
from functools import lru_cache

from ...system.hints import NamedTuple
from .cues import CUES, settle_cues
from .negation import negation
from .roles import find_markers, find_predicate, find_topics
from .tokens import CONTENT, Token, is_value, tokenize


class Term(NamedTuple):
    """A content word in its place."""

    key: str
    text: str
    tag: str
    weight: float
    value: bool  # a number, a name, code, or one of a known set of alternatives
    topic: bool  # part of what the statement is about, as against what it says about it
    negated: bool
    modifier: bool  # it stands right before another noun
    marker: str  # the preposition or particle that governs it
    clause: int
    sentence: int


class Statement(NamedTuple):
    text: str
    tokens: list[Token]
    terms: list[Term]
    keys: frozenset[str]
    denied: frozenset[str]  # keys that occur negated
    negations: int
    tags: frozenset[str]
    cue: str  # the words that announce an update, if any
    earlier: frozenset[str]  # the two sides of "before", "after" or "then"
    later: frozenset[str]
    code: frozenset[str]

    @property
    def long(self) -> bool:
        """Too involved to be matched up word by word, which would also take more than linear time."""
        return len(self.tokens) > 90


def read(text: str) -> Statement:
    return (_recent_short if len(text) <= _SHORT else _recent_long)(text)


def _read(text: str) -> Statement:
    text = unicodedata.normalize("NFKC", text)
    tokens = settle_cues(tokenize(text))
    terms: list[Term] = []
    earlier: set[str] = set()
    later: set[str] = set()
    negations = number = 0
    for position, sentence in enumerate(_cut(tokens, "stop")):
        first, second = _sequence(sentence)
        earlier |= first
        later |= second
        for clause in _cut(sentence, "break"):
            negated, count = negation(clause)
            negations += count
            number += 1
            terms += _terms(clause, negated, number, position)
    return Statement(
        " ".join(text.split()),
        tokens,
        terms,
        frozenset(term.key for term in terms),
        frozenset(term.key for term in terms if term.negated),
        negations,
        frozenset(token.tag for token in tokens),
        next((token.text for token in tokens if token.tag in CUES), ""),
        frozenset(earlier - later),
        frozenset(later - earlier),
        frozenset(" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)),
    )


# An import meets the same neighbours again and again. A statement takes about 80 times its text's room.
_SHORT = 600
_recent_short, _recent_long = lru_cache(1024)(_read), lru_cache(64)(_read)


def without_values(text: str) -> str:
    """The question that a text answers: its words, less the names and numbers that it says of its subject."""
    statement = read(text)
    kept = [term.text for term in statement.terms if term.topic or not term.value]
    return text if statement.long or len(kept) == len(statement.terms) else " ".join(kept)


def _terms(clause: list[Token], negated: list[bool], number: int, sentence: int) -> list[Term]:
    predicate = find_predicate(clause)
    clause = [  # in a subject, "runs" and "reports" are nouns
        token._replace(tag="word") if i < predicate and token.tag == "link" and token.key.isascii() else token
        for i, token in enumerate(clause)
    ]
    topics, markers = find_topics(clause, predicate), find_markers(clause)
    tags = [token.tag if token.key not in ("の", "的") else "word" for token in clause] + [""]
    return [
        Term(
            *token,
            weight=_weight(token),
            value=is_value(token),
            topic=topics[index],
            negated=negated[index],
            modifier=tags[index + 1] in CONTENT and (topics[index + 1] or not topics[index]),
            marker=markers[index],
            clause=number,
            sentence=sentence,
        )
        for index, token in enumerate(clause)
        if token.tag in CONTENT
    ]


def _weight(token: Token) -> float:
    """A lone character is about half a Chinese or Japanese word."""
    if token.tag == "link":
        return 0.25
    return 0.5 if token.tag == "generic" or (len(token.key) == 1 and token.tag == "word") else 1


def _cut(tokens: list[Token], tag: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.tag == tag:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def _sequence(sentence: list[Token]) -> tuple[set[str], set[str]]:
    """Return what the sentence says comes first, and what second."""
    for index, token in enumerate(sentence):
        if token.tag not in ("before", "after", "then"):
            continue
        main, other = sentence[:index], sentence[index + 1 :]
        if token.tag != "then" and not token.key.isascii():
            main, other = other, main
        elif not any(word.tag in CONTENT for word in main):  # "Before B, A"
            other, *rest = _cut(other, "break") or [[]]
            main = [word for clause in rest for word in clause]
        first, second = ({word.key for word in side if word.tag in CONTENT} for side in (main, other))
        return (second, first) if token.tag == "after" else (first, second)
    return set(), set()
