"""Characters that show a person one text and a model another."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text, compiled

HIDDEN = r"[\U000e0000-\U000e007f]{8,} | [\u202d\u202e][^\u202c\n]*\u202c? | (?:[A-Za-z]{1,20}[\u200b-\u200d\u2060]){2,}"


def find(text: Text) -> Iterator[Finding]:
    if not text.raw.isascii():
        for match in compiled(HIDDEN).finditer(text.raw):
            yield Finding("injection", "hidden text", *match.span())
