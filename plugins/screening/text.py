"""The text under inspection, and patterns that cost nothing until it calls for them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from memoryguard_hooks import Finding

BLANK = "\0"  # stands for each character that is already masked

# One character for one, so that offsets hold.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "‘’“”\u3000\xa0İ", "''\"\"  I"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Patterns are verbose, and ASCII so that `\\b` also holds next to Japanese and Chinese."""
    return re.compile(pattern.replace("masked: ", r"masked:\ "), re.VERBOSE | re.ASCII)


class Text:
    """`plain` has full-width forms and curly quotes in ASCII; `lower` is that in lower case."""

    def __init__(self, raw: str, plain: str) -> None:
        self.raw = raw
        self.plain = plain
        self.lower = plain.lower()

    @classmethod
    def of(cls, raw: str) -> "Text":
        return cls(raw, raw if raw.isascii() else raw.translate(_PLAIN))

    def has(self, cues: str) -> bool:
        """Whether any of the `|`-separated substrings occurs."""
        return any(cue in self.lower for cue in cues.split("|"))

    def matches(self, cues: str, pattern: str) -> Iterator[re.Match[str]]:
        """Matches in the lower-case text. The pattern is compiled only if a cue occurs."""
        if self.has(cues):
            yield from compiled(pattern).finditer(self.lower)

    def without(self, findings: Iterable[Finding]) -> "Text":
        parts, done = [], 0
        for start, end in sorted((finding.start, finding.end) for finding in findings):
            if end > done:
                parts += [self.raw[done:start], BLANK * (end - max(start, done))]
                done = end
        return Text.of("".join(parts) + self.raw[done:])
