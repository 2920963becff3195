"""Passwords that a sentence states outright. These may be plain words, digits or any symbols."""

import re
from collections.abc import Iterator

from memoryguard_hooks import Finding

from .nouns import IS, PASSWORD_CUES
from .text import BLANK, UNQUOTED, Text, compiled
from .values import is_password_like, is_stand_in
from .words import is_chosen

CUES = f"{PASSWORD_CUES}|phrase|mnemonic|secret|community|授权码"
PASSWORD_IS = rf"""
    (?P<noun>pass(?:word|wd|\ ?phrase|code)|\bpw|\bpin(?:\ code)?|(?:seed|recovery)\ phrase|mnemonic
      |(?:shared|signing|client|jwt|webhook)\ secret|community\ string
      |パスワード|パスフレーズ|パスコード|暗証番号|合言葉|密码|密碼|口令|授权码)
    (?P<link>["']?(?:\ (?:for|of|on|to|at)\ [^,;:.\n{BLANK}]{{1,50}}?)?\ ?{IS}:?\ {{0,3}}
      | \ to\ | \ | (?<![\ -~])(?=\d))
"""
WORDS = r"""
    ["'`](?![\s,.;)])(?P<quoted>[^"'`\n]{4,200})["'`]
  | (?P<bare>[a-z0-9]++(?:[\ ._-][a-z0-9]++){0,23}?!?)
    (?= [.,;)]?\ *(?:$|\n) | [.,;]\s | \ \( | \ (?:and|but|for|on|until|if|so|last|since|now|-)[ ]
      | \ ?(?:[。、,]|です|に変|に設|だ) )
"""
PURPOSES = ("continue", "proceed", "confirm", "match", "test", "verify", "unlock", "finish", "comply")
CHANGES = r"\b(?:set|reset|changed?|rotated?|updated?)\b[^.]*$"
SUPPLIES = r"(?:\b(?:with|uses?|using|enter)(?:\ the)?|\b(?:user|login)\w*\b.*(?:,|and))\ $"
SYMBOLS = rf"(?![*(\[]){UNQUOTED}{{6,200}}+(?!{UNQUOTED})(?<![/:])"


def find(text: Text) -> Iterator[Finding]:
    for head in text.matches(CUES, PASSWORD_IS):
        if span := _symbols(text, head) or _words(text, head):
            yield Finding("secret", "password", *span)


def _symbols(text: Text, head: re.Match[str]) -> tuple[int, int] | None:
    """One string, whatever punctuation it holds. In the raw text a full-width comma still ends it."""
    link = head["link"]
    if link in (" ", " to ") or link.endswith("=") or head["noun"].startswith("pin"):
        return None
    match = compiled(SYMBOLS).match(text.raw, head.end())
    value = match[0].rstrip(".,;)?") if match else ""
    if is_password_like(value) and not is_stand_in(value):
        return head.end(), head.end() + len(value)
    return None


def _words(text: Text, head: re.Match[str]) -> tuple[int, int] | None:
    match = compiled(WORDS).match(text.lower, head.end())
    if not match:
        return None
    start, end = match.span(match.lastindex or 0)
    value, noun, link = text.plain[start:end], head["noun"], head["link"]
    quoted = match.lastgroup == "quoted"
    before = text.lower[max(0, head.start() - 50) : head.start()]
    if link == " to " and (value in PURPOSES or not compiled(CHANGES).search(before)):
        return None
    if link == " " and not quoted and (" " in value or not compiled(SUPPLIES).search(before)):
        return None
    if is_stand_in(value) or "password" in value.lower():
        return None
    if value.isdigit() or noun.startswith("pin"):
        found = value.isdigit() and len(value) >= 4
    elif quoted:  # a capital marks a label on a screen
        found = value.islower() or is_chosen(value)
    else:
        short_remark = value.count(" ") == 2 and "phrase" not in noun
        found = not short_remark and not any(map(str.isdigit, value)) and is_chosen(value)
    return (start, end) if found else None
