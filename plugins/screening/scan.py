"""Runs the detectors over one text."""

from collections.abc import Callable, Iterable, Sequence

from memoryguard_hooks import Finding
from memoryguard_hooks.governance.screen import SecretsOnly

from . import numbers, passwords, prose, syntax, tokens
from .text import BLANK, Text, compiled

# Masking one thing can bring two others together, so we look again. The cap keeps the time linear.
ROUNDS = 4
# Only the shape of our own labels, so that a forged mask has no room for a payload.
MASK = r"""\[masked:\ (?:[A-Za-z]{1,12}\ ){0,2}
    (?:token|key|secret|password|credential|number|override|instruction|markup|text)\]"""


def _detectors(text: str) -> list[Callable[[Text], Iterable[Finding]]]:
    """The most exact come first: what one finds is blanked out for the rest."""
    secrets = [tokens.find, syntax.find, numbers.find, passwords.find, prose.find]
    if isinstance(text, SecretsOnly):
        return [*secrets]
    from . import hidden, injection, markup

    return [*secrets, markup.find, injection.find, hidden.find]


def scan(original: str) -> list[Finding]:
    masks = [mask.span() for mask in compiled(MASK).finditer(original)] if "[masked: " in original else []
    text, offsets = _blanked(original, masks)
    findings: list[Finding] = []
    for _ in range(ROUNDS):
        known = len(findings)
        for detector in _detectors(original):
            found = [f._replace(start=offsets[f.start], end=offsets[f.end]) for f in detector(text)]
            if found:
                findings += found
                masks += [(finding.start, finding.end) for finding in found]
                text, offsets = _blanked(original, masks)
        if len(findings) == known:
            break
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.start)


def _blanked(original: str, spans: list[tuple[int, int]]) -> tuple[Text, Sequence[int]]:
    """The text with one BLANK for each stretch of spans, and where each of its offsets was before."""
    if not spans:
        return Text(original), range(len(original) + 1)
    parts: list[str] = []
    offsets: list[int] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += original[done:start], BLANK
            offsets += range(done, start + 1)
        done = max(done, end)
    offsets += range(done, len(original) + 1)
    return Text("".join(parts) + original[done:]), offsets
