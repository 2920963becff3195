"""Decide how a new text relates to an older one."""

import re
from typing import Literal, NamedTuple


class Comparison(NamedTuple):
    """`close` marks a "new" that is worth handing to the calling agent to settle."""

    relation: Literal["new", "duplicate", "correction", "conflict"]
    reason: str
    close: bool


def compare(old: str, new: str) -> Comparison:
    """Say whether `new` repeats, corrects or contradicts `old`, or is a separate memory."""
    before, after = (text.lower().rstrip(".。 \n").split() for text in (old, new))
    if before == after:
        return Comparison("duplicate", "The wording is the same.", False)
    if 2 * len(set(before) & set(after)) > len(set(before)):
        if re.match(r"(?i)correction\b|actually\b", new):
            return Comparison("correction", "It restates the old text as a correction.", False)
        if [w for w in before if w.isalpha()] == [w for w in after if w.isalpha()]:
            return Comparison("conflict", "The same statement has another value.", False)
        return Comparison("new", "The texts share most of their words.", True)
    return Comparison("new", "The texts are about different things.", False)
