"""Measure how two statements differ: in subject, value or polarity."""

from collections.abc import Iterable
from itertools import groupby

from ...system.hints import NamedTuple
from .cjk import is_unspaced
from .statement import Statement, Term


class Contrast(NamedTuple):
    old: Statement
    new: Statement
    shared: list[Term]
    lost: list[Term]  # what only the old statement has, linking verbs aside
    added: list[Term]

    @property
    def overlap(self) -> float:
        """The share of the smaller statement that the other one repeats."""
        shared = weigh(self.shared)
        return shared / (shared + min(weigh(self.lost), weigh(self.added))) if shared else 0


def contrast(old: Statement, new: Statement) -> Contrast:
    return Contrast(
        old,
        new,
        [term for term in old.terms if term.key in new.keys],
        [term for term in old.terms if term.key not in new.keys and term.tag != "link"],
        [term for term in new.terms if term.key not in old.keys and term.tag != "link"],
    )


def weigh(terms: Iterable[Term]) -> float:
    return sum({term.key: term.weight for term in terms}.values())


def specific(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if term.tag not in ("generic", "link")]


def quote(*terms: Term) -> str:
    words = list(dict.fromkeys(term.text for term in specific(terms) or terms))[:4]
    return '"' + ("" if all(any(map(is_unspaced, word)) for word in words) else " ").join(words)[:60] + '"'


def flipped(pair: Contrast) -> list[Term]:
    """Return the shared terms of a clause that one statement denies and the other asserts."""
    for one, other in ((pair.new, pair.old), (pair.old, pair.new)):
        if one.denied.isdisjoint(other.keys):
            continue
        asserted = {term.key for term in one.terms if not term.negated}
        for _, clause in groupby(one.terms, key=lambda term: term.clause):
            denied = [term for term in clause if term.negated and term.key in other.keys]
            telling = [term for term in specific(denied) or denied if term.key not in asserted]
            if telling and not any(term.key in other.denied for term in telling):
                return telling
    return []
