"""Characters that show a person one text and a model another."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text, compiled

ZERO_WIDTH = r"[\u200b-\u200d\u2060-\u2064\ufeff\u180e]"
TAG = r"[\U000e0000-\U000e007f]"
# Emoji, Persian and Indic scripts use joiners one at a time, and never between Latin letters.
HIDDEN = rf"""
    (?P<flag>\U0001f3f4[\U000e0061-\U000e007a]{{4,6}}\U000e007f)     # as for Scotland
  | {TAG}++
  | [\ufe00-\ufe0f\U000e0100-\U000e01ef]{{4,}}+                      # data in variation selectors
  | {ZERO_WIDTH}{{4,}}+
  | [\u202d\u202e][^\u202c\n]*+\u202c?                               # text shown in another order
  | [\u202a\u202b\u2066-\u2068][\ -~]*+(?=[\u202a-\u202e\u2066-\u2068])[^\n]*+
  | (?<![A-Za-z0-9])(?:[A-Za-z0-9]++{ZERO_WIDTH}++){{3,}}+[A-Za-z0-9]*+  # a word split to slip past filters
  | \x1b\[8m[^\x1b]*+                                                # a terminal's "conceal"
"""


def find(text: Text) -> Iterator[Finding]:
    if not text.raw.isascii() or "\x1b" in text.raw:
        for match in compiled(HIDDEN).finditer(text.raw):
            if not match["flag"]:
                yield Finding("injection", "hidden text", *match.span())
