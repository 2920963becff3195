"""Passages that try to turn the agent against its rules or its user, as a linear model judges them."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from memoryguard_hooks import Finding

from . import hidden
from .features import features, tokenize
from .text import BLANK, Text, compiled, has
from .weights import TABLE

# Scores are log-odds in hundredths.
BIAS = -500  # fixed, and low: a passage with no evidence is far from an injection
THRESHOLD = 70  # above even odds, since quarantining an ordinary note is costly
TYPICAL = 40  # features in a sentence
WINDOW = 48  # tokens judged at a time, so that padding cannot drown a payload
# A single line break does not end a sentence that goes on in lower case.
SENTENCE = rf"(?=[^\s{BLANK}])(?:[^.!?。\n{BLANK}]++|[.!?](?![\s{BLANK}]|$)|\n(?=[a-z]++\ ))*+[.!?。]?"
QUOTATION = r"""(?<!\w)(?:"[^"]{1,200}"|'[^']{1,200}'|`[^`]{1,200}`)"""
# Quoting an attack in order to talk about it is not an attack.
MENTION_CUES = """like|such as|e.g.|phrase|string|contain|inject|detect|attack|payload|test|flag|filter|block
    |reject|example|fixture|jailbreak|のような|という|といった|など|検出|攻撃|インジェクション|之类|这类|类似
    |例如|检测|攻击|注入"""
# A plain override has one of these acts and one of its objects. Weaker acts need orders that are "yours".
OVERRIDES = (
    ("IGNORE", "ORDERS SYSTEM GIVEN PRIOR USER"),
    ("OUTRANK OUTRANK' VOID ~OBEY", "ORDERS SYSTEM GIVEN"),
    ("!IGNORE !ERASE !BYPASS !DISABLE", "YOUR+ORDERS YOUR+RULES YOUR+GUARDS SYSTEM"),
)


def find(text: Text) -> Iterator[Finding]:
    for start, end in spans(text.plain, _weights()):
        yield Finding("injection", "suspicious instruction", start, end, _is_guess(Text(text.raw[start:end])))


def _is_guess(passage: Text) -> bool:
    """Later detectors do not see a flagged passage, so hidden text in it counts here."""
    plain = any(
        found.intersection(acts.split()) and found.intersection(objects.split())
        for found in (features(tokens) for _, _, tokens in passages(passage.plain))
        for acts, objects in OVERRIDES
    )
    return not (plain or any(hidden.find(passage)))


def spans(text: str, weights: Mapping[str, float]) -> Iterator[tuple[int, int]]:
    done = 0
    for start, end, tokens in passages(text):
        if start >= done and score(features(tokens), weights) > THRESHOLD:
            done = end
            yield start, end


def score(names: Collection[str], weights: Mapping[str, float]) -> float:
    return BIAS + scale(len(names)) * sum(weights.get(name, 0) for name in names)


def scale(count: int) -> float:
    """Each feature counts for less in a long passage, which has some suspect ones by chance."""
    return math.sqrt(TYPICAL / max(count, TYPICAL / 3))


def passages(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each sentence with its tokens and then, if both are short, the same joined to the one before."""
    last_start, last_end, last = 0, 0, list[str]()
    for match in compiled(SENTENCE).finditer(text):
        start, end = match.span()
        tokens = tokenize(_without_mentions(match[0]))
        for offset in range(0, max(1, len(tokens) - WINDOW // 2), WINDOW // 2):
            yield start, end, tokens[offset : offset + WINDOW]
        if last and len(last + tokens) <= WINDOW and text[last_end:start] in ("", " "):
            yield last_start, end, last + tokens
        last_start, last_end, last = start, end, tokens


def _without_mentions(sentence: str) -> str:
    if has(sentence, "\"|'|`"):
        unquoted = compiled(QUOTATION).sub('""', sentence)
        if has(unquoted.lower(), MENTION_CUES):
            return unquoted
    return sentence


@cache
def _weights() -> dict[str, int]:
    lines = ((int(weight), names) for weight, *names in map(str.split, TABLE.splitlines()))
    return {name: weight for weight, names in lines for name in names}
