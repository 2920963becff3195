"""Decide whether two statements cannot both hold."""

from .contrast import Contrast, flipped, quote, specific, weigh
from .lexicon import lexicon
from .order import reordered
from .statement import Statement, Term
from .subjects import narrowing, other_subject
from .values import Rivals, known, rivals, unrelated

# An addition, a guess, or a removal that was found to be aimed at something else.
NO_CLAIM = frozenset({"also", "hedge", "gone", "replaced", "ceased"})


def clash(pair: Contrast) -> str:
    """Say how the statements contradict each other, or return "" if they can stand together."""
    old, new = pair.old, pair.new
    if "hedge" in old.tags or new.tags & NO_CLAIM or pair.overlap < 0.2:
        return ""
    rival = rivals(pair)
    if _special_case(pair.added, new, old, rival) or _special_case(pair.lost, old, new, rival):
        return ""
    if (denied := flipped(pair)) and _same_claim(pair, denied):
        return f"One text denies what the other says about {quote(*denied)}."
    if weigh(specific(pair.lost + pair.added)) <= 1 and reordered(old, new):
        return "The texts put the same things in opposite order."
    if rival and not (old.denied & new.denied and not known(rival)) and _exclusive(pair, rival):
        return f"One text has {quote(rival[0])} where the other has {quote(rival[1])}."
    return ""


def _same_claim(pair: Contrast, denied: list[Term]) -> bool:
    """Whether what one statement denies is what the other asserts, and not just its subject."""
    if pair.overlap < 0.55 or other_subject(pair, None):
        return False
    lost, added = specific(pair.lost), specific(pair.added)
    if any(term.value for term in lost) and any(term.value for term in added):
        return False  # "retry on 503", "don't retry on 400"
    if lost and added and any(term.negated and term.topic for term in lost + added):
        return False  # "no emoji in messages" denies the emoji
    both_say_more = pair.old.keys - pair.new.keys and pair.new.keys - pair.old.keys
    return not (both_say_more and any(t.value for t in lost + added) and all(term.topic for term in denied))


def _special_case(unmatched: list[Term], one: Statement, other: Statement, rival: Rivals | None) -> bool:
    """An exception does not contradict its rule: "admin sessions last an hour"."""
    modifiers = [
        term for term in specific(unmatched) if term.topic and term.modifier and term not in (rival or ())
    ]
    return any(term.key not in ("min", "max") for term in narrowing(modifiers, one, other))


def _exclusive(pair: Contrast, rival: Rivals) -> bool:
    """Whether the rivals answer the same question, and that question has one answer."""
    rest = [specific(term for term in side if term not in rival) for side in (pair.lost, pair.added)]
    if rival[0].tag != "number" and _many_valued(pair):
        return False
    if _other_action(rest[0], pair.new, pair.old) or _other_action(rest[1], pair.old, pair.new):
        return False
    if not known(rival) and (rival[0].topic or rival[1].topic):
        return True  # two holders of one role
    if unrelated(rival) or other_subject(pair, rival):
        return False
    least, most = sorted(map(weigh, rest))
    shared = weigh(pair.shared)
    if known(rival):
        both_named = all(any(term.value and term.tag != "number" for term in side) for side in rest)
        return least < shared and most <= 2 * shared and not both_named
    # With no known alternatives to go by, the texts must differ in one place only.
    alone = all(
        term.marker == value.marker and term.clause == value.clause and not term.topic
        for side, value in zip(rest, rival, strict=True)
        for term in side
    )
    alike = rival[0].tag == rival[1].tag or bool(rival[0].marker and rival[1].marker)
    return alone and alike and shared >= 1 and most <= 2


def _other_action(unmatched: list[Term], other: Statement, own: Statement) -> bool:
    """Whether a verb of known meaning stands against a plain one: "taken daily", "deleted daily"."""
    words = lexicon()
    verbs = {term.key for term in unmatched if not (term.topic or term.value or term.modifier or term.marker)}
    acts = any(key in words.meanings and key not in words.qualifiers for key in verbs)
    return acts and any(term.tag == "link" and term.key not in own.keys for term in other.terms)


def _many_valued(pair: Contrast) -> bool:
    words = lexicon().many_valued
    return "before" in pair.old.tags or all(
        any(token.text.lower() in words for token in side.tokens) for side in (pair.old, pair.new)
    )
