"""Runs the detectors over one text."""

from memoryguard_hooks import Finding

from . import hidden, injection, prose, syntax, tokens
from .text import BLANK, Text, compiled

# The most specific come first: what one finds is blanked out for the rest.
DETECTORS = (tokens.find, syntax.find, prose.find, hidden.find, injection.find)
# A label has no digits and few words, so a forged mask has no room for a token.
MASK = r"\[masked: (?:[A-Za-z][A-Za-z-]{0,12}[ \]]){1,3}(?<=\])"


def scan(original: str) -> list[Finding]:
    if "[masked: " in original:
        original = compiled(MASK).sub(lambda mask: BLANK * len(mask[0]), original)
    text = Text.of(original)
    findings: list[Finding] = []
    for detector in DETECTORS:
        if found := list(detector(text)):
            findings += found
            text = text.without(found)
    return sorted(set(findings), key=lambda finding: (finding.start, finding.end, finding.label))
