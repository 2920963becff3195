"""Cut a text into tokens, so that two spellings of one thing get one key."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...system.hints import NamedTuple
from ...text.letters import marks_as_letters
from .cjk import segment
from .lexicon import lexicon, stem

CONTENT = frozenset({"word", "name", "literal", "number", "link", "generic"})


class Token(NamedTuple):
    """`tag` is one of `CONTENT`, or a part from `grammar.GRAMMAR`."""

    key: str
    text: str
    tag: str


# Patterns are compiled on first use. "wide" is written by exclusion, since a large range is slow to compile.
# "ª" stands for a mark, such as a vowel sign of Hindi.
_PIECE = (
    r"(?P<mask>\[masked[^\]\[]{0,80}\])|`(?P<code>[^`\n]{1,200})`"
    r"|(?P<sign>(?<= )[\"',;](?= |$))"
    r"|(?P<ascii>[!#-'*+\--:<-Z\\^_a-z|~\xc0-\u024f]+(?:(?:\(\)|,(?=\d{3}\b))[\w.]*)*)"
    r"|(?P<wide>(?:[^\W\x00-\u024f]++ª*+)++)|[^\s\"`“”「」『』・]"
)
_QUANTITY = r"v?([-+]?\d{1,15}(?:\.\d{1,9})?)-?([a-z%]*)"
_COMPOUND = r"[a-z]+(?:-[a-z]+)+|\d+-[a-z]+|\w+/(?:s|sec|min|minute|hour|day)|\d{1,3}(?:,\d{3})+"
_CONTRACTIONS = r"(?i)\b(?:can't|won't)|n't\b|'(?:s|re|ve|ll|m|d)\b"
_MOST_WORDS = 4  # In a phrase.


def is_value(token: Token) -> bool:
    return token.tag in ("name", "literal", "number") or token.key in lexicon().values


def tokenize(text: str) -> list[Token]:
    """Expects NFKC text."""
    text = re.sub(_CONTRACTIONS, lambda m: " not" if m[0][-1] in "tT" else "", text.replace("’", "'"))
    text = re.sub(r"\n\s*(?:[-*]\s|\n)", "; ", text)
    japanese = re.search("[ぁ-ん]", text) is not None
    tokens: list[Token] = []
    for match in re.finditer(_PIECE, marks_as_letters(text)):
        piece, kind = text[match.start() : match.end()], match.lastgroup
        if kind in ("mask", "sign"):
            tokens.append(Token(piece, piece, "literal"))
        elif kind == "code":
            tokens += (_literal(part) for part in piece[1:-1].split())
        elif kind == "wide":
            tokens += map(Token._make, segment(piece, japanese))
        else:
            tokens += _parts(piece)
    return _join_units(list(_look_up(tokens)))


def _literal(text: str) -> Token:
    """Code keeps its spelling, but a plain word or number in it still matches the same one in prose."""
    if text.isdecimal():
        return Token(f"{text} ", text, "number")
    key = lexicon().key(text.lower())
    if not text.isalpha() and key not in lexicon().meanings:
        key = text.removesuffix("()").rstrip("/") or text
    return Token(key, text, "literal")


# A write reads a dozen texts that were chosen for having the same words.
@lru_cache(maxsize=4096)
def _parts(chunk: str) -> tuple[Token, ...]:
    return tuple(_split(chunk))


def _split(chunk: str) -> Iterator[Token]:
    """Part a run of non-space characters into prose words, quantities and literals."""
    body = chunk.rstrip(".:!?'")
    end = chunk[len(body) :].strip("'")
    body = body.lstrip("'")
    if "**" in body and body.strip("*").isalpha():  # Markdown emphasis
        body = body.strip("*")
    lower = body.lower()
    quantity = re.fullmatch(_QUANTITY, lower) if not body.isalpha() else None
    if quantity and (len(quantity[2]) != 1 or quantity[2] in lexicon().units):
        yield Token(f"{quantity[1]} ", quantity[1], "number")
        if quantity[2]:
            yield Token(quantity[2], body[-len(quantity[2]) :], "")
    elif re.fullmatch(r"un(?!der|i|ti)[a-z]{2,}(?:ed|able)", lower) and lower not in lexicon().tags:
        yield from (Token("un", "un", "un"), Token(lower[2:], lower[2:], ""))
    elif body.isalpha() or lower in lexicon().tags:
        yield Token(lower, body, "")
    elif re.fullmatch(_COMPOUND, lower):
        for part in re.split("[-/]", body.replace(",", "")):
            yield from _split(part)
    elif clock := re.fullmatch(r"(\d\d?):([0-5]\d)([ap]m)?", lower):
        hour = int(clock[1]) + int(clock[2]) / 60
        yield Token(f"{hour:g} ", body, "number")
        yield Token(clock[3] or "o'clock", "", "unit")
    elif body:
        yield _literal(body)
    if end:
        yield Token(end[-1], end[-1], "")


def _look_up(tokens: list[Token]) -> Iterator[Token]:
    """Tag the prose words, taking the longest phrase that the lexicon has."""
    index, opening = 0, True
    while index < len(tokens):
        token, size = tokens[index], 1
        if not token.tag:
            phrase = tokens[index : index + _longest_phrase(token.key)]
            while not (found := _entry(opening, *phrase)):  # A single word always has an entry.
                phrase.pop()
            token, size = found, len(phrase)
        yield token
        index += size
        opening = token.tag == "stop" or token.key.endswith(":")


@lru_cache(maxsize=4096)
def _longest_phrase(opener: str) -> int:
    longest = lexicon().longest
    return min(max(longest.get(opener, 1), longest.get(stem(opener), 1)), _MOST_WORDS)


@lru_cache(maxsize=4096)
def _entry(opening: bool, *phrase: Token) -> Token | None:
    words = lexicon()
    if any(token.tag for token in phrase):
        return None
    written = "_".join([token.key for token in phrase])
    text = " ".join([token.text for token in phrase])
    named = len(phrase) == 1 and text != written and text != "I" and not (opening and text.istitle())
    if written in words.periods:
        return Token(f"{words.periods[written]} time", text, "number")
    if written in words.tags and not (named and (text.istitle() or text in ("US", "IT"))):
        return Token(written, text, words.tags[written])
    stems = "_".join([stem(token.key) for token in phrase])
    if len(phrase) > 1 and stems not in words.meanings:
        return None
    if written in words.numbers:
        return Token(f"{words.numbers[written]:g} ", text, "number")
    key = words.meanings.get(stems, stems)
    if not text.isalnum() and len(phrase) == 1:
        return Token(key, text, "word" if text == "%" else "literal")
    return Token(key, text, "name" if named else words.light.get(key, "word"))


def _join_units(tokens: list[Token]) -> list[Token]:
    """Give a quantity the key "amount dimension", so that 24 hours equals one day."""
    joined: list[Token] = []
    units = lexicon().units
    for token in tokens:
        written = token.text.lower() or token.key
        if written not in units and token.tag != "number":
            joined.append(token)
            continue
        bits = token.text in ("Kb", "Mb", "Gb")
        unit = None if token.tag == "literal" or bits else units.get(written)
        last = joined[-1] if joined else Token("", "", "")
        if unit and last.tag == "number" and last.key.endswith((" ", " hour") if written == "pm" else " "):
            amount = float(last.key.split()[0]) * unit[1]
            if written in ("am", "pm"):
                amount = amount % 12 + 12 * (written == "pm")
            joined[-1] = Token(f"{amount:.15g} {unit[0]}", f"{last.text} {token.text}".strip(), "number")
        elif token.tag == "number" and last.key in ("under", "below", "within", "over"):
            bound = lexicon().key("above" if last.key == "over" else "max")
            joined[-1:] = [Token(bound, last.text, "word"), token]
        elif unit and unit[0] == "time" and len(written) > 2 and written.isascii():  # "per minute"
            half = len(joined) > 1 and joined[-2].key == "0.5 " and last.key in ("a", "an")
            joined[len(joined) - 2 * half :] = [
                Token(f"{unit[1] / (1 + half):.15g} time", token.text, "number")
            ]
        else:
            joined.append(token)
    return joined
