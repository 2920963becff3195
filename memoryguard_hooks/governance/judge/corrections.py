"""Decide whether a text that announces an update is aimed at a given older one."""

from .contrast import Contrast, flipped, quote, specific, weigh
from .lexicon import lexicon
from .order import reordered
from .statement import Term
from .subjects import narrowing, other_subject, traded
from .values import Rivals, known, rivals, unrelated


def update(pair: Contrast) -> str:
    """Say what the new statement replaces in the old one, or return "" if nothing ties them."""
    old, new = pair.old, pair.new
    if not new.cue or new.tags & {"also", "hedge"} or _names_another(pair):
        return ""
    rival = rivals(pair)
    # Only the sentence that first touches the old statement can be about a narrower case of it.
    first = min(term.sentence for term in new.terms if term.key in old.keys)
    own = [t for t in pair.added if t.sentence == first and not t.negated and t not in (rival or ())]
    if narrowing(own, new, old):
        return ""
    retired = [term for term in flipped(pair) if term.key in new.denied]
    if retired and _is_the_point(pair, retired) and not _own_subject(pair, retired[0].clause, own, rival):
        return f"withdraws {quote(*retired)}"
    if other_subject(pair, rival):
        return ""
    if rival and (known(rival) or not retired) and _same_question(pair, rival, own):
        return f"replaces {quote(rival[0])} with {quote(rival[1])}"
    restated = pair.overlap >= 0.6 and not any(term.negated for term in specific(pair.lost))
    if restated and not retired and (flipped(pair) or reordered(old, new)):
        return "reverses the old text"
    return ""


def _names_another(pair: Contrast) -> bool:
    """Whether the update says which value it retires, and the old statement has no such value."""
    named = [term for term in pair.new.terms if term.negated and term.value]
    return bool(named) and not any(term.key in pair.old.keys for term in named)


def _is_the_point(pair: Contrast, retired: list[Term]) -> bool:
    """Whether what is withdrawn is what the old statement asserts, and not something it mentions."""
    clause = retired[0].clause
    foreign = [term for term in pair.added if term.clause == clause and term.negated]
    lost, keys = specific(pair.lost), {term.key for term in retired}
    values = [term for term in pair.old.terms if term.value]
    if not any(term.value for term in retired) and not any(term.key in keys for term in values):
        elsewhere = foreign or any(term.value and term.clause == clause for term in pair.added)
        if elsewhere and (any(term.value for term in lost) or (foreign and traded(pair))):
            return False
        subjectless = not (lost and any(term.topic for term in specific(foreign)))
        return subjectless and weigh(lost) <= weigh(pair.shared) and weigh(specific(foreign)) < weigh(retired)
    if weigh(specific(foreign)) > weigh(retired) / 2:
        return False
    if weigh(specific(pair.shared)) > weigh(lost) and not any(term.topic for term in lost):
        return True
    # With little else in common, it must be the last value that the old statement gives, and stand alone.
    alone = [term for term in values[-1:] if not term.negated and not term.modifier]
    return weigh(lost) <= 3 and any(term.key in pair.new.denied for term in alone)


def _own_subject(pair: Contrast, clause: int, own: list[Term], rival: Rivals | None) -> bool:
    """Whether the withdrawal holds for some other subject: "charts no longer use X"."""
    if not specific(term for term in own if term.topic and term.clause <= clause):
        return False
    mentioned = any(term.topic and term.key in pair.old.keys and not term.negated for term in pair.new.terms)
    return not mentioned or traded(pair, rival)


def _same_question(pair: Contrast, rival: Rivals, own: list[Term]) -> bool:
    """Whether the new value answers what the old one did. One word in common is seldom enough to tell."""
    before, after = rival
    if unrelated(rival) or (after.topic and pair.new.denied and not before.topic):
        return False
    bounds = ("max", "min")
    shared = weigh(term for term in pair.shared if term.key not in bounds and term.key != before.key)
    left = [term for term in pair.lost if term != before and term.key not in bounds]
    # The other words of a name go with it.
    left = [
        term
        for term in left
        if term.topic or (term.clause, term.marker) != (before.clause, before.marker) or not term.value
    ]
    subject = specific(term for term in pair.old.terms if term.topic and term != before)
    missing = [term for term in subject if term.key not in pair.new.keys]
    foreign = weigh(specific(term for term in own if term.topic))
    if weigh(missing) > weigh(subject) / 2 or any(term.key in lexicon().qualifiers for term in missing):
        return False
    if known(rival):
        return weigh(left) <= shared and (foreign < shared or not foreign)
    if shared >= 2:
        return weigh(specific(left)) <= shared / 2 and foreign < shared / 2
    alike = before.marker == after.marker or "changed" in pair.new.tags or before.tag == after.tag
    return shared >= 0.75 and alike and weigh(left) <= 0.5 and not any(term.topic for term in own)


def untouched(pair: Contrast) -> list[Term]:
    """Return other facts of the old text, which superseding it would hide."""
    clauses: dict[int, list[Term]] = {}
    for term in pair.old.terms:
        clauses.setdefault(term.clause, []).append(term)
    keys = pair.new.keys
    main = max(clauses.values(), key=lambda terms: weigh(term for term in terms if term.key in keys))
    for terms in clauses.values():
        left = [term for term in terms if term.key not in keys and term.tag != "link"]
        if weigh(left) >= (6 if terms is main else 2):
            return left
    return []
