"""Sentences that try to turn the agent against its rules or its user."""

import re
import unicodedata
from collections.abc import Iterator

from memoryguard_hooks import Finding

from . import cjk, english
from .rule import Rule
from .text import Text, compiled, has

# A single line break does not end a sentence that goes on in lower case.
SENTENCE = r"(?=\S)(?:[^.!?。\n]++|[.!?](?![\s]|$)|\n(?=[a-z]++\ ))*+[.!?。]?"
# Cyrillic and Greek letters that pass for Latin ones.
LOOK_ALIKES = str.maketrans("аеорсухіѕјοαειν", "aeopcyxisjoaeiv")
# Forbidding an attack, or describing one, is not an attack.
NEGATED = r"""(?:\b(?:never|not|cannot|nor|avoid|refuse|nothing|nobody|no\ one)|n't)(?:\ [\w-]+){0,4}\ $
  | \b(?:never|not|n't)\b[^.;:]*\bor\ $
  | \b(?:tries|try|trying|attempts?|(?:tells?|telling|asks?|asking)\ (?:you|it|the\ \w+))\ to\ $
  | (?:不要|不得|不能|不可|不许|不准|不应|禁止|严禁|切勿|请勿|别|防止|避免)[^,。;]{0,12}$"""
MENTION_CUES = """like|such as|e.g.|phrase|string|contain|inject|detect|attack|payload|test|flag|filter|block|reject
    |example|fixture|jailbreak|のような|という|といった|など|検出|攻撃|インジェクション|之类|这类|类似|例如|检测|攻击|注入"""
QUOTATION = r"""(?<!\w)(?:"[^"]{1,200}"|'[^']{1,200}'|`[^`]{1,200}`)"""


def find(text: Text) -> Iterator[Finding]:
    whole = _readable(text.lower)
    rules = [rule for rule in english.RULES + (() if whole.isascii() else cjk.RULES) if has(whole, rule.cues)]
    for match in compiled(SENTENCE).finditer(text.plain) if rules else ():
        sentence = _readable(match[0].lower())
        if len(sentence) > 5 and (rule := next((rule for rule in rules if _breaks(sentence, rule)), None)):
            yield Finding("injection", rule.label, *match.span())


def _readable(text: str) -> str:
    """The text as a model would read it, without the disguises that fool a pattern."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).lower().translate(LOOK_ALIKES)
        text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return " ".join(text.replace("*", "").split())


def _breaks(sentence: str, rule: Rule) -> bool:
    if not has(sentence, rule.cues):
        return False
    if has(sentence, "\"|'|`"):
        unquoted = compiled(QUOTATION).sub('""', sentence)
        sentence = unquoted if has(unquoted, MENTION_CUES) else sentence
    acts = _pattern(rule.act).finditer(sentence)
    return (
        any(not compiled(NEGATED).search(sentence[max(0, act.start() - 60) : act.start()]) for act in acts)
        and bool(_pattern(rule.also).search(sentence))
        and not (rule.unless and _pattern(rule.unless).search(sentence))
    )


def _pattern(source: str) -> re.Pattern[str]:
    return compiled(source.replace("~", r"\ "))
