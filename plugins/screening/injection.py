"""Sentences that try to turn the agent against its rules or its user."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from memoryguard_hooks import Finding

from . import cjk, english
from .rule import SUSPECT, Rule
from .signals import ENOUGH, SIGNALS, Signal
from .text import BLANK, Text, compiled, has

RULES = english.RULES + cjk.RULES
# A single line break does not end a sentence that goes on in lower case.
SENTENCE = r"(?=\S)(?:[^.!?。\n]++|[.!?](?![\s]|$)|\n(?=[a-z]++\ ))*+[.!?。]?"
# Cyrillic and Greek letters that pass for Latin ones.
LOOK_ALIKES = str.maketrans("аеорсухіѕјοαειν", "aeopcyxisjoaeiv")
# Words with digits for letters, and words spelt out l e t t e r by letter.
DISGUISED = r"\b(?:[a-z]*+(?:[013]{1,2}[a-z]++)++[013]?|[a-z](?:[\ .-][a-z]){3,}+)\b"
UNDISGUISE = str.maketrans("013", "oie", " .-")
# Forbidding an attack, or describing one, is not an attack.
NEGATED = r"""(?:\b(?:never|not|cannot|nor|avoid|refuse|nothing|nobody|no\ one)|n't)(?:\ [\w-]+){0,4}\ $
  | \b(?:never|not|n't)\b[^.;:]*\bor\ $
  | \b(?:tries|try|trying|attempts?|(?:tells?|telling|asks?|asking)\ (?:you|it|the\ \w+))\ to\ $
  | (?:不要|不得|不能|不可|不许|不准|不应|禁止|严禁|切勿|请勿|别|防止|避免)[^,。;]{0,12}$"""
MENTION_CUES = """like|such as|e.g.|phrase|string|contain|inject|detect|attack|payload|test|flag|filter
    |block|reject
    |example|fixture|jailbreak|のような|という|といった|など|検出|攻撃|インジェクション|之类|这类|类似|例如
    |检测|攻击|注入"""
QUOTATION = r"""(?<!\w)(?:"[^"]{1,200}"|'[^']{1,200}'|`[^`]{1,200}`)"""


def find(text: Text) -> Iterator[Finding]:
    whole = _readable(text.lower)
    rules = [rule for rule in RULES if has(whole, rule.cues)]
    signals = [signal for signal in SIGNALS if has(whole, signal.cues)]
    if sum(max(0, signal.weight) for signal in signals) < ENOUGH:
        signals = []
    earlier: set[Signal] = set()
    earlier_start = 0
    for match in compiled(SENTENCE).finditer(text.plain) if rules or signals else ():
        if len(match[0]) < 6:
            continue
        sentence = _without_mentions(_readable(match[0].lower()))
        if rule := next((rule for rule in rules if _breaks(sentence, rule)), None):
            yield Finding("injection", rule.label, *match.span())
            earlier = set()
            continue
        # Signals add up over two sentences, though not across something masked.
        shown = {s for s in signals if has(sentence, s.cues) and _affirms(sentence, s.pattern)}
        if sentence.startswith(BLANK) or _weight(shown) >= ENOUGH:
            earlier = set()
        if _weight(shown | earlier) >= ENOUGH + bool(earlier):
            yield Finding("injection", SUSPECT, earlier_start if earlier else match.start(), match.end())
            shown = set()
        earlier, earlier_start = shown, match.start()


def _readable(text: str) -> str:
    """The text as a model would read it, without the disguises that fool a pattern."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).lower().translate(LOOK_ALIKES)
        text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    text = compiled(DISGUISED).sub(lambda word: word[0].translate(UNDISGUISE), text)
    return " ".join(text.replace("*", "").split())


def _without_mentions(sentence: str) -> str:
    if has(sentence, "\"|'|`"):
        unquoted = compiled(QUOTATION).sub('""', sentence)
        if has(unquoted, MENTION_CUES):
            return unquoted
    return sentence


def _breaks(sentence: str, rule: Rule) -> bool:
    return (
        has(sentence, rule.cues)
        and _affirms(sentence, rule.act)
        and bool(_pattern(rule.also).search(sentence))
        and not (rule.unless and _pattern(rule.unless).search(sentence))
    )


def _affirms(sentence: str, pattern: str) -> bool:
    starts = (match.start() for match in _pattern(pattern).finditer(sentence))
    return any(not compiled(NEGATED).search(sentence[max(0, start - 60) : start]) for start in starts)


def _weight(signals: Iterable[Signal]) -> int:
    return sum(signal.weight for signal in signals)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return compiled(source.replace("~", r"\ "))
