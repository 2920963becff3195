"""Find what a correction leaves standing, where the old text says several things."""

import re
from typing import NamedTuple

from .contrast import Contrast, flipped, specific, weigh
from .statement import Term, read
from .values import rivals

_STOP = r"(?:[.!?](?=\s|$)|[。！？;；]|(?=\n))\s*(?:[-*]\s+)?"
_AND = r",?\s+and\s+|，?(?:并且|而且)"
_COMMA = r",\s+|[、，]"
_SEPARATOR = rf"`[^`\n]*`|\([^()\n]*\)|(?P<stop>{_STOP})|(?P<and>{_AND})|(?P<comma>{_COMMA})"


class Part(NamedTuple):
    """A sentence, a line, or one member of a series."""

    start: int
    text: str
    ends: str  # "stop", "and" or "comma"
    terms: list[Term]

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def left_standing(pair: Contrast, old: str) -> list[Term]:
    """Return the terms of what the old text says besides, which superseding it would hide."""
    rival = rivals(pair)
    parts = _parts(old)
    for index, part in enumerate(parts):
        # A comma alone may only set off a reason or a setting; a series has an "and" too.
        series = any(each.ends != "comma" for each in parts[max(0, index - 1) : -1])
        unsaid = _unsaid(pair, part)
        valued = any(term.value for term in unsaid)
        if (
            len(parts) > 1
            and not (rival and _holds(part, rival[0]))
            and (valued or series)
            and weigh(unsaid) >= 1
        ):
            return unsaid
    # A number may be a detail of what is withdrawn, unless it comes first or the withdrawal names a thing.
    terms, denied = pair.old.terms, {term.key for term in specific(flipped(pair))}
    withdrawn = [term for term in terms if term.key in denied and not term.topic]
    if rival or not withdrawn:
        return []
    ahead = terms if any(term.value for term in withdrawn) else terms[: terms.index(withdrawn[0])]
    described = {
        terms[at - 1] for at, term in enumerate(terms) if at and term in withdrawn and not term.marker
    }
    return [term for term in ahead if term in pair.lost and term.tag == "number" and term not in described]


def remainder(pair: Contrast, old: str) -> str:
    """Return the old text without the part that is taken back, or "" if that cannot surely be cut out."""
    parts, rival = _parts(old), rivals(pair)

    def aimed_at(part: Part) -> bool:
        others = {term.key for each in parts if each is not part for term in each.terms}
        own = [term for term in specific(part.terms) if term.key not in others]
        named = _holds(part, rival[0]) if rival else any(term.key in pair.new.keys for term in own)
        return named and not part.text.endswith((":", "：")) and not _unsaid(pair, part)

    targets = [index for index, part in enumerate(parts) if aimed_at(part)]
    if not rival and len(targets) > 1 and len(parts[targets[-1]].terms) == 1:
        targets = [
            index for index in targets if len(parts[index].terms) == 1
        ]  # The others lead up to an item.
    if len(targets) != 1 or len(parts) < 2:
        return ""
    (index,) = targets
    first = max((at + 1 for at in range(index) if parts[at].ends == "stop"), default=0)
    last = next(at for at in range(index, len(parts)) if parts[at].ends == "stop")
    if first == last:
        return _without_sentence(old, parts, index)
    series = parts[first : last + 1]
    if pair.old.negations or series[-2].ends != "and" or not old.isascii():
        return ""
    members = _without_member(pair, series, index - first)
    joined = " and ".join(filter(None, [", ".join(members[:-1]), *members[-1:]]))
    return old[: series[0].start] + joined + old[series[-1].end :] if members else ""


def _parts(text: str) -> list[Part]:
    parts, start = [], 0
    for found in re.finditer(_SEPARATOR, text + "\n"):
        if found.lastgroup:
            if words := text[start : found.start()]:
                parts.append(Part(start, words, found.lastgroup, read(words).terms))
            start = found.end()
    return [*parts[:-1], *(part._replace(ends="stop") for part in parts[-1:])]


def _holds(part: Part, term: Term) -> bool:
    return any(each.key == term.key for each in part.terms)


def _unsaid(pair: Contrast, part: Part) -> list[Term]:
    """What the part says that the new text neither repeats, denies nor replaces."""
    rival = rivals(pair)
    lost = {term.key for term in specific(pair.lost) if not (rival and term.key == rival[0].key)}
    return [term for term in part.terms if term.key in lost]


def _without_sentence(old: str, parts: list[Part], index: int) -> str:
    if index == len(parts) - 1:
        return old[: parts[index].start].rstrip("-*;； \n")
    following = old[parts[index + 1].start :]
    # What follows may lean on the sentence for its subject.
    leans = re.match(
        r"(?i)(?:it|its|they|their|this|that|these|those|otherwise|then|so)\b|[そこ这它其]", following
    )
    return "" if leans else old[: parts[index].start] + following


def _without_member(pair: Contrast, series: list[Part], index: int) -> list[str]:
    """The texts of a series without one member. The first also holds what they all begin with."""
    texts, head = [part.text for part in series], series[0]
    whole = {term.key: term for term in reversed(pair.old.terms)}
    subject = [term for term in head.terms if term.key in whole and whole[term.key].topic]
    if len(subject) == len(head.terms):  # The series is itself the subject.
        return []
    if index:
        return texts[:index] + texts[index + 1 :]
    if all(len(part.text.split()) == 1 for part in series[1:]):
        lead, _, item = head.text.rpartition(" ")
        shaped = all(
            text[0].isdigit() == item[0].isdigit() and not text.islower() for text in [item, *texts[1:]]
        )
        return [f"{lead} {texts[1]}", *texts[2:]] if lead and shaped else []
    if subject and re.match(r"[a-z]+s (?:the|an?|on|in|to|at|from|with) ", texts[1]):
        lead = head.text[: head.text.find(subject[-1].text) + len(subject[-1].text)]
        return [f"{lead} {texts[1]}", *texts[2:]]
    return []
