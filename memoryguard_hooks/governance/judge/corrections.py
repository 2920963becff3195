"""Decide whether a text that announces an update is aimed at a given older one."""

from .contrast import Contrast, flipped, quote, specific, weigh
from .order import reordered
from .statement import Term
from .subjects import narrowing, other_subject, traded
from .values import known, rivals


def update(pair: Contrast) -> str:
    """Say what the new statement replaces in the old one, or return "" if nothing ties them."""
    old, new = pair.old, pair.new
    if not new.cue or new.tags & {"also", "hedge"}:
        return ""
    rival = rivals(pair)
    # Only the sentence that first touches the old statement can be about a narrower case of it.
    first = min(term.sentence for term in new.terms if term.key in old.keys)
    own = [t for t in pair.added if t.sentence == first and not t.negated and t not in (rival or ())]
    if narrowing(own, new, old):
        return ""
    retired = [term for term in flipped(pair) if term.key in new.denied]
    if retired and _aimed(pair, retired, own):
        return f"withdraws {quote(*retired)}"
    if retired and not (rival and known(rival)):
        return ""
    if other_subject(pair, rival) or not _same_topic(pair, own, rival is not None and rival[0].topic):
        return ""
    if rival and (known(rival) or pair.overlap >= 0.3):
        return f"replaces {quote(rival[0])} with {quote(rival[1])}"
    if pair.overlap >= 0.6 and not traded(pair) and (flipped(pair) or reordered(old, new)):
        return "reverses the old text"
    return ""


def _same_topic(pair: Contrast, own: list[Term], succeeded: bool) -> bool:
    """Whether each statement mentions what the other is about."""
    old_topic = specific(term for term in pair.old.terms if term.topic)
    kept = [term for term in old_topic if term.key in pair.new.keys]
    foreign = specific(term for term in own if term.topic)
    return succeeded or (weigh(kept) >= weigh(old_topic) / 2 and weigh(foreign) < weigh(pair.shared))


def _aimed(pair: Contrast, retired: list[Term], own: list[Term]) -> bool:
    """Whether what is withdrawn is the old statement's point, and not something that shares a word."""
    clause = retired[0].clause
    foreign = [term for term in pair.added if term.clause == clause and term.negated]
    if any(term.value for term in retired):
        fits = weigh(specific(foreign)) < weigh(retired) / 2 + 0.5
    else:
        fits = (
            weigh(pair.shared) >= weigh(specific(pair.lost))
            and weigh(specific(foreign)) < weigh(retired)
            and not (foreign and traded(pair))
        )
        elsewhere = foreign or any(term.value and term.clause == clause for term in pair.added)
        fits = fits and not (elsewhere and any(term.value for term in pair.lost))
    subject = specific(term for term in own if term.topic and term.clause <= clause)
    mentioned = any(term.topic and term.key in pair.old.keys and not term.negated for term in pair.new.terms)
    return fits and not (subject and (not mentioned or traded(pair, rivals(pair))))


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
