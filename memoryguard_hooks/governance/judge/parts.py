"""Find what a correction leaves standing, where the old text says several things."""

import re
from itertools import pairwise

from ...system.hints import NamedTuple
from .contrast import Contrast, flipped, specific, weigh
from .statement import Term, read
from .values import rivals

_STOP = r"(?:[.!?](?=\s|$)|[。！？;；]|(?=\n))\s*(?:[-*]\s+)?"
_AND = r",?(?<!\s)\s+and\s+|，?(?:并且|而且)"
_COMMA = r",\s+|[、，]"
_SEPARATOR = rf"`[^`\n]*`|\([^()\n]*\)|(?P<stop>{_STOP})|(?P<and>{_AND})|(?P<comma>{_COMMA})"
_PREDICATE = r"(?:[a-z]+s (?:the|an?|on|in|to|at|from|with)|is|are|must|can|should) "
# Words by which a text leans on what came before, or says how many things follow, or under what condition.
_LEANING = (
    r"(?i)\b(?:its?|they|them|their|th[ie]se?|that|those|there|too|also|same|so|then|does|do|else|otherwise"
    r"|he|she|his|hers?|him|instead|only|other|latter|former|first|second|last)\b|[そこ这它其也も同]"
)
_BINDING = (
    r"(?i)\b(?:if|when|unless|once|until|while|both|all|either|between|two|three|four|five|six)\b|\d \w+:"
)


class Part(NamedTuple):
    """A sentence, a line, or one member of a series."""

    start: int
    text: str
    ends: str  # "stop", "and" or "comma"
    terms: list[Term]


def left_standing(pair: Contrast, old: str) -> list[Term]:
    """Return the terms of what the old text says besides, which superseding it would hide."""
    parts, rival = _parts(old), rivals(pair)
    # One comma alone may only set off a reason or a setting.
    several = len(parts) > 2 or any(part.ends != "comma" for part in parts[:-1])
    for part in parts if len(parts) > 1 else []:
        unsaid = _unsaid(pair, part)
        telling = several or any(term.value for term in unsaid)
        if telling and weigh(unsaid) >= 1 and not (rival and _holds(part, rival[0])):
            return unsaid
    lost = [term for term in pair.lost if not term.negated and term not in (rival or ())]
    # "The database is Postgres, on port 5432" also says what the database is.
    defined = {after.key for token, after in pairwise(pair.old.tokens) if token.key in ("is", "are")}
    named = [term for term in lost if term.tag == "name" and term.key in defined]
    if not rival:
        return named or _details(pair, lost)
    # So does what has a preposition of its own, or goes on after the value: "8080 behind nginx".
    said = [term for term in specific(lost) if not term.topic and term.marker != "to"]
    own = [term for term in said if term.marker not in ("", rival[0].marker)]
    terms = pair.old.terms
    after = (
        [term for term in terms[terms.index(rival[0]) :] if term in said] if rival[0].tag == "number" else []
    )
    return named or own or (after if weigh(after) >= 2 else [])


def _details(pair: Contrast, lost: list[Term]) -> list[Term]:
    """Numbers and code that a withdrawal leaves alone. One that follows or describes it may go with it."""
    terms, denied = pair.old.terms, {term.key for term in specific(flipped(pair))}
    withdrawn = [term for term in terms if term.key in denied and not term.topic]
    if not withdrawn:
        return []
    ahead = terms if any(term.value for term in withdrawn) else terms[: terms.index(withdrawn[0])]
    describing = [
        term
        for term, after in pairwise(terms)
        if after in withdrawn and after.clause == term.clause and not (after.marker or term.topic)
    ]
    return [
        term
        for term in ahead
        if term in lost and term.tag in ("number", "literal") and term not in describing
    ]


def remainder(pair: Contrast, old: str) -> str:
    """Return the old text without the part that is taken back, or "" if that cannot surely be cut out."""
    parts, rival = _parts(old), rivals(pair)

    def aimed_at(part: Part) -> bool:
        others = {term.key for each in parts if each is not part for term in each.terms}
        own = [term for term in specific(part.terms) if term.key not in others]
        named = _holds(part, rival[0]) if rival else any(term.key in pair.new.keys for term in own)
        return named and not part.text.endswith((":", "：")) and not _unsaid(pair, part)

    targets = [index for index, part in enumerate(parts) if aimed_at(part)]
    if not rival and len(targets) > 1:  # The others only lead up to an item.
        targets = [index for index in targets if len(parts[index].terms) == 1]
    if len(targets) != 1 or len(parts) < 2 or re.search(_BINDING, old):
        return ""
    (index,) = targets
    if re.search(_LEANING, old[parts[index].start + len(parts[index].text) :]):
        return ""
    if "\n" in old:
        return _without_line(old, parts[index])
    first = max((at + 1 for at in range(index) if parts[at].ends == "stop"), default=0)
    last = next(at for at in range(index, len(parts)) if parts[at].ends == "stop")
    if first == last:
        # Only the last: any later sentence may be about it, in ways that no wording shows.
        return old[: parts[index].start].rstrip(";； ") if index == len(parts) - 1 else ""
    series = parts[first : last + 1]
    if pair.old.negations or not old.isascii() or (series[-2].ends != "and" and len(series) < 3):
        return ""
    if not (members := _without_member(pair, series, index - first)):
        return ""
    joint = " and " if series[-2].ends == "and" else ", "
    joined = joint.join(filter(None, [", ".join(members[:-1]), members[-1]]))
    return old[: series[0].start] + joined + old[series[-1].start + len(series[-1].text) :]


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


def _without_line(old: str, part: Part) -> str:
    """Only an item of a flat, unnumbered list, with another beside it, can go and change nothing else."""
    lines, at = old.split("\n"), old.count("\n", 0, part.start)
    item = lines[at][:2] in ("- ", "* ") and lines[at][2:].strip(" .;。") == part.text
    beside = any(line[:2] == lines[at][:2] for line in (*lines[max(0, at - 1) : at], *lines[at + 1 : at + 2]))
    flat = not any(line[:1].isspace() for line in lines)
    return "\n".join(lines[:at] + lines[at + 1 :]) if item and beside and flat else ""


def _without_member(pair: Contrast, series: list[Part], index: int) -> list[str]:
    """The texts of a series without one member. The first and last also hold what all begin and end with."""
    texts, head = [part.text for part in series], series[0]
    topics = {term.key for term in pair.old.terms if term.topic}
    subject = [term for term in head.terms if term.key in topics]
    if len(subject) == len(head.terms):  # The series is itself the subject.
        return []
    if index:
        return texts[:index] + texts[index + 1 :] if _stands_alone(series, index) else []
    if all(" " not in text for text in texts[1:]):
        lead, _, item = head.text.rpartition(" ")
        # The last word is a whole item if it looks like the others, and the one before it does not.
        shapes = [
            (word[:1].isdigit(), word.islower()) for word in (lead.rpartition(" ")[2], item, *texts[1:])
        ]
        whole = len({*shapes[1:]}) == 1 and (shapes[0] != shapes[1] or lead.endswith(":"))
        return [f"{lead} {texts[1]}", *texts[2:]] if lead and whole else []
    if subject and re.match(_PREDICATE, texts[1]):
        lead = head.text[: head.text.find(subject[-1].text) + len(subject[-1].text)]
        return [f"{lead} {texts[1]}", *texts[2:]]
    return []


def _stands_alone(series: list[Part], index: int) -> bool:
    """Whether a member shares no word with those before it, as "delete invoices" does with "read and"."""
    text, earlier = series[index].text, series[index - 1]
    if re.match(_PREDICATE, text) or re.match(r"the .+ (?:is|are) ", text):
        return bool(earlier.terms and (earlier.terms[-1].value or earlier.terms[-1].marker))
    governed = any(token.tag in ("prep", "scope", "before", "after") for token in read(text).tokens)
    return " " not in text or (bool(re.match(r"(?:the|an?) ", text)) and not governed)
