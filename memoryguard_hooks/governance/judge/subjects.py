"""Tell statements about different things from rewordings of one.

A rewording scatters its unmatched words. A sibling fact keeps the frame and trades a word in it:
"access tokens last ...", "refresh tokens last ...".
"""

import re
from itertools import groupby

from ...system.hints import NamedTuple
from .contrast import Contrast, specific
from .lexicon import lexicon
from .statement import Statement, Term, read
from .values import Rivals, known

# Stand-ins that let two rival values count as one matched term.
_NAME, _COUNT, _AMOUNT = "a name", "a count", "an amount"
_STAND_INS = frozenset({_NAME, _COUNT, _AMOUNT})


class _Gap(NamedTuple):
    """A run of unmatched terms, and the keys of the matched ones around it."""

    left: str
    terms: list[Term]
    right: str


def other_case(pair: Contrast) -> Rivals | None:
    """Find qualifiers that set the statements side by side, such as staging and production."""
    qualifiers = lexicon().qualifiers
    fresh = [
        term for term in pair.new.terms if term.key not in pair.old.keys and term.marker not in ("by", "由")
    ]
    cases = {qualifiers[term.key]: term for term in fresh if term.key in qualifiers}
    for term in pair.old.terms:
        if term.key not in pair.new.keys and (other := cases.get(qualifiers.get(term.key, -1))):
            return term, other
    return None


def other_subject(pair: Contrast, rival: Rivals | None) -> bool:
    """Whether something besides the rival values sets the statements apart."""
    lost, added = (
        [term for term in side if term.topic and term not in (rival or ())]
        for side in (pair.lost, pair.added)
    )
    if any(term.value for term in lost) and any(term.value for term in added):
        return True
    if lost and added and (_unmentioned(pair.old, pair.new) or _unmentioned(pair.new, pair.old)):
        return True
    return traded(pair, rival)


def _unmentioned(one: Statement, other: Statement) -> bool:
    topic = [term for term in one.terms if term.topic]
    return not any(term.key in other.keys for term in specific(topic) or topic)


def traded(pair: Contrast, rival: Rivals | None = None) -> bool:
    """Whether unmatched words of the two statements fill the same place."""
    aliases = {term.key: _stand_in(rival) for term in rival} if rival else {}
    return any(
        _facing(a, b) for a in _gaps(pair.old, pair.new, aliases) for b in _gaps(pair.new, pair.old, aliases)
    )


def _stand_in(rival: Rivals) -> str:
    if not known(rival):
        return _NAME
    return _COUNT if rival[0].key.endswith(" ") else _AMOUNT


def _facing(a: _Gap, b: _Gap) -> bool:
    plain = bool(specific(a.terms) and specific(b.terms))
    topical = a.terms[0].topic and b.terms[0].topic
    if a.right == b.right and a.right and a.right not in _STAND_INS and topical:
        return plain or (a.terms[-1].modifier and b.terms[-1].modifier)
    if not plain:
        return (
            (a.left, a.right) == (b.left, b.right)
            and not topical
            and _STAND_INS.isdisjoint((a.left, a.right))
        )
    if a.left == b.left == _COUNT:  # "12 partitions" and "3 replicas"
        return True
    if _NAME in (a.left, a.right) and not topical:  # the rest of a name, unless it is a verb or a head noun
        verbs = all(gap.terms[0].text.endswith(("s", "ed")) for gap in (a, b))
        return a.left == b.left and (
            verbs or (a.left == _NAME and not a.terms[0].value and not b.terms[0].value)
        )
    return a.left == b.left and (a.right == b.right or (topical and a.left != ""))


def _gaps(one: Statement, other: Statement, aliases: dict[str, str]) -> list[_Gap]:
    terms = [term for term in one.terms if term.tag != "link"]
    runs = [list(run) for _, run in groupby(terms, key=lambda t: t.key in other.keys or t.key in aliases)]
    edges = [[aliases.get(term.key, term.key) for term in run] for run in runs] + [[""]]
    return [
        _Gap(edges[index - 1][-1], run, edges[index + 1][0])
        for index, run in enumerate(runs)
        if run[0].key not in other.keys and run[0].key not in aliases
    ]


def narrowing(terms: list[Term], one: Statement, other: Statement) -> list[Term]:
    """Return those of `terms` that make `one` a special case of `other`: "refresh tokens", "on Windows"."""
    heads = {term: head for term, head in zip(one.terms, one.terms[1:], strict=False) if term.modifier}
    return [
        term
        for term in terms
        if term.key in lexicon().qualifiers
        or (term.topic and term.value)
        or (
            term.topic
            and term.marker
            and term.key.isascii()
            and term.tag != "generic"
            and term.marker != "of"
        )
        or (term.topic and term in heads and heads[term].key in other.keys and term.key != "new")
    ]


def other_entry(old: str, new: str) -> bool:
    """Whether both read "heading: label: text", with one heading and different labels."""
    if old.count(":") < 2 or new.count(":") < 2:
        return False
    sides = [re.split(r":\**\s", text) for text in (old, new)]
    for depth, labels in enumerate(zip(*(side[:-1] for side in sides), strict=False)):
        if labels[0] != labels[1]:
            first, second = map(read, labels)
            return depth > 0 and not (first.cue or second.cue) and bool(first.keys ^ second.keys)
    return False
