"""The text under inspection, and patterns that cost nothing until it calls for them."""

import re
from collections.abc import Iterable
from functools import cache

BLANK = "\0"  # stands for something that is already masked
# A character of an unquoted value: printable ASCII but for quotes, or a European letter.
UNQUOTED = r"[!#-&(-_a-~\xc0-\u052f]"

# One character for one, so that offsets hold. The dotted I is the only letter that grows in lower case.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "‘’“”「」『』\u3000\xa0İ", '\'\'""""""  I'
)
_UNPLAIN = "[\uff01-\uff5e‘’“”「」『』\u3000\xa0İ]+"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    r"""Patterns are verbose, and ASCII so that `\b` also holds next to Japanese and Chinese."""
    return re.compile(pattern, re.VERBOSE | re.ASCII)


def has(text: str, cues: str) -> bool:
    """Whether the text holds one of the `a|b` substrings from each `&`-separated group."""
    # Plain loops take half the time of `all` and `any`, and this runs dozens of times for each text.
    for group in _groups(cues):
        for cue in group:
            if cue in text:
                break
        else:
            return False
    return True


@cache
def _groups(cues: str) -> list[list[str]]:
    return [[cue.strip() for cue in group.split("|")] for group in cues.split("&")]


class Text:
    """`plain` has full-width forms and quotation marks in ASCII; `lower` is that in lower case."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        # To translate all of a text that is not ASCII takes a look-up for each character.
        self.plain = raw if raw.isascii() else re.sub(_UNPLAIN, lambda run: run[0].translate(_PLAIN), raw)
        self.lower = self.plain.lower()

    def matches(self, cues: str, pattern: str) -> Iterable[re.Match[str]]:
        """Matches in the lower-case text. The pattern is compiled only if the cues occur."""
        return compiled(pattern).finditer(self.lower) if has(self.lower, cues) else ()
