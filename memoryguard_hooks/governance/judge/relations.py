"""Decide how a new text relates to an older one."""

from ...system.hints import Literal, NamedTuple
from .conflicts import NO_CLAIM, clash
from .contrast import Contrast, contrast, flipped, quote, specific, weigh
from .corrections import untouched, update
from .duplicates import repeats
from .parts import left_standing, remainder
from .statement import read
from .subjects import other_case, other_entry


class Comparison(NamedTuple):
    """`close` marks a "new" that is worth handing to the calling agent to settle.

    `rest` is the old text without the part that a correction takes back, if it takes back only a part.
    `besides` quotes what else it says. Where the part cannot be cut out, the two conflict.
    """

    relation: Literal["new", "duplicate", "correction", "conflict"]
    reason: str
    close: bool
    rest: str = ""
    besides: str = ""


def compare(old: str, new: str) -> Comparison:
    """Say whether `new` repeats, corrects or contradicts `old`, or is a separate memory."""
    if old.split() == new.split():
        return Comparison("duplicate", "The wording is the same.", False)
    if other_entry(old, new):
        return Comparison("new", "They are two entries of one list.", False)
    pair = contrast(read(old), read(new))
    if not pair.shared:
        return Comparison("new", "The texts are about different things.", False)
    if repeats(pair):
        return Comparison("duplicate", "It says the same in other words, and adds nothing.", False)
    if cases := other_case(pair):
        return Comparison("new", f"One is about {quote(cases[0])}, the other about {quote(cases[1])}.", False)
    if not (pair.old.long or pair.new.long):
        if change := update(pair) or _drops_an_item(pair, old):
            return _corrected(pair, old, new, change)
        if reason := clash(pair):
            return Comparison("conflict", reason, False)
    if _close(pair):
        return Comparison("new", f"Both speak of {quote(*pair.shared)}, and may or may not agree.", True)
    return Comparison("new", "The texts have little in common.", False)


def contradiction(later: str, earlier: str) -> str:
    """Say how two texts disagree if they are read in the other order, as a model may read them."""
    reverse = None if read(later).tags & NO_CLAIM else compare(later, earlier)
    if not reverse or reverse.relation in ("new", "duplicate"):
        return ""
    return reverse.reason if reverse.relation == "conflict" else "One text takes back what the other says."


def _drops_an_item(pair: Contrast, old: str) -> str:
    """A text that adds no word of its own, and denies just one member of a series, is aimed at that."""
    if not pair.new.cue or pair.new.tags & {"also", "hedge"} or specific(pair.added):
        return ""
    denied = [term for term in flipped(pair) if term.key in pair.new.denied]
    return f"withdraws {quote(*denied)}" if denied and remainder(pair, old) else ""


def _corrected(pair: Contrast, old: str, new: str, change: str) -> Comparison:
    reason = f'It says "{pair.new.cue}" and {change}.'
    if not (besides := untouched(pair) or left_standing(pair, old)):
        return Comparison("correction", reason, False)
    if (
        (rest := remainder(pair, old))
        and compare(rest, new).relation == "new"
        and not contradiction(new, rest)
    ):
        return Comparison("correction", reason, False, rest, quote(*besides))
    also = quote(*besides)
    return Comparison("conflict", f"It {change}, but the old text also covers {also}.", False, besides=also)


def _close(pair: Contrast) -> bool:
    return pair.overlap >= (0.25 if pair.new.cue else 0.4) and weigh(pair.shared) >= 1
