"""Whether a prompt asks for a hand-off. For other wordings the agent has the operation."""

import re
from typing import NamedTuple

from memoryguard_hooks.memory.query import content_words
from memoryguard_hooks.memory.vocabulary import is_everyday

from . import OPENING

# Words that may stand around the asking, and that say nothing by themselves.
_POLITE = (
    r"(?:ok(?:ay)?|yes|yep|sure|thanks|thank you|hi|hey|please|pls|now|so|just|and|then|let'?s|go ahead|"
    r"(?:can|could|would|will) you|i (?:want|need|would like) you to|はい|では|请|請|好的?)"
)
_PICK_UP = r"pick ?(?:(?:it|this|things) )?(?:back )?up"
_GO = rf"(?:continue|resume|carry on|go on|keep (?:going|working)|{_PICK_UP}|take over|finish)"
_TASK = r"(?:work|task|job|session|conversation|chat)"
_OUR_TASK = rf"(?:the|my|our) (?:last |previous |unfinished )?{_TASK}"
_ENDED = (
    r"(?:left(?: it| things)?(?: off|$)|stopped|started|"
    r"(?:was|were|got) (?:cut off|interrupted|doing|working on))"
)
_CUT_OFF = r"\b(?:limit(?:s|ed)?|quota|out of (?:tokens|credits?|usage)|cut off|crashed|died)\b"
_EARLIER = r"(?:the |my |our )?(?:last|previous|other|earlier) (?:agent|session|conversation|chat)"
_WE = r"(?:we|you|i|it)"
_ALLUDING = rf"^(?:{_GO}|do the rest|where are we)\b|(?<!手)続き|^(?:继续|繼續|接着)"
# An earlier session or chat can as well be the program's subject, so that takes a word of how it ended.
_DOER = (
    r"\b(?:last|previous|other|earlier) agent|[別前]のエージェント"
    rf"|{_EARLIER} .{{0,20}}(?:{_ENDED}|{_CUT_OFF})"
)
_FORBIDDING = r"\b(?:do not|don't|never|without)\b.*"
_NO_SUBJECT = rf"{_TASK}|rest|remaining|作業|タスク|."
_REQUEST = 2_000
_MARKS = '.…"`“”'


class Wish(NamedTuple):
    provider: str | None  # Whose work, if the prompt says.
    plain: bool  # It names other work. A bare "continue" is about this conversation, unless that is new.
    session_id: str | None = None  # The one conversation that looser words were found to mean.


def wish(prompt: str, hosts: dict[str, str]) -> Wish | None:
    """`hosts` has each provider's name under the lower-case words for it."""
    host = "|".join(map(re.escape, sorted(hosts, key=len, reverse=True)))
    other = rf"(?:(?P<host>{host})|{_EARLIER})"
    clauses = _clauses(prompt[:OPENING])
    named = None
    for number, clause in enumerate(clauses):
        if match := _names_other_work(clause, other):
            return Wish(hosts.get(match.groupdict().get("host") or ""), plain=True)
        # "Claude hit its limit. Continue." But not "If the tests fail, continue."
        if (not number or named) and _goes_on(clause):
            return Wish(named, plain=False)
        tells = re.search(rf"^(?:{host}) (?:was|got|has|is|hit|ran|stopped)\b|{_CUT_OFF}", clause)
        if tells and (told := re.search(rf"\b({host})\b", clause)):
            named = hosts[told[1]]
    return None


def means(prompt: str, request: str) -> bool:
    """Whether a prompt that `alludes` to some work means that of `request`, by its doer or its subject."""
    clauses = [re.sub(_FORBIDDING, "", clause) for clause in _clauses(prompt[:OPENING])]
    asking = [clause for clause in clauses if re.search(_ALLUDING, clause)]
    if any(re.search(_DOER, clause) for clause in asking):
        return True
    requested = _subjects([request[:_REQUEST]])
    named = {word for word in _subjects(asking) if not is_everyday(word)}
    if named and named.isdisjoint(requested):
        return False  # It asks to finish something else, whatever the other clauses mention.
    shared = _subjects(clauses) & requested
    telling = [word for word in shared if not is_everyday(word)]
    is_same = len(telling) >= 2 or (len(shared) >= 2 and bool(telling) and named <= requested)
    return is_same or any(re.search(_DOER, clause) for clause in clauses)


def _subjects(clauses: list[str]) -> set[str]:
    # Hiragana is mostly grammar, and parts the words of a Japanese sentence.
    words = (word for each in clauses for word in content_words(re.sub(f"{_ALLUDING}|[ぁ-ん]", " ", each)))
    return {word for word in words if not re.fullmatch(_NO_SUBJECT, word)}


def alludes(prompt: str) -> bool:
    """Whether it asks to go on with something, as "finish the uploader" does."""
    return any(re.search(_ALLUDING, clause) for clause in _clauses(prompt[:OPENING]))


def says_nothing(prompt: str) -> bool:
    """Whether all that a prompt does is to agree, or to say go on."""
    return len(prompt) < 80 and all(
        _goes_on(clause) or re.fullmatch(rf"{_GO} (?:from )?where [\w ]+ {_ENDED}", clause)
        for clause in _clauses(prompt)
    )


def agrees(prompt: str) -> bool:
    """Whether it is a bare "yes", which makes a request of what the agent proposed."""
    return len(prompt) < 80 and not _clauses(prompt)


def _clauses(text: str) -> list[str]:
    clauses = re.split(r"[,;.!?](?=\s|$)|\s[-–—]+\s|[\n—。、，！？]", text.lower().replace("’", "'"))
    around = rf"^(?:{_POLITE}(?:\s+|$|(?<![a-z])))+|(?:\s+(?:please|pls|now|thanks))+$"
    return list(filter(None, (re.sub(around, "", " ".join(each.split()).strip(_MARKS)) for each in clauses)))


def _names_other_work(clause: str, other: str) -> re.Match[str] | None:
    forms = (
        rf"{_GO}\b.{{0,40}}?\b(?:where|what|{_TASK}(?: that)?) {other} {_ENDED}",
        rf"{_GO} (?:with |on |from |for )?(?:the {_TASK} (?:of|from) )?{other}(?:'s (?:\w+ )?{_TASK}\b|$)",
        rf"{_GO} (?:with |on |from )?(?:the|my|our) (?:last |previous )?{other} {_TASK}$",
        rf"(?:what was|where did) {other} (?:doing|working on|leave off|stop|get to)$",
        r"(?:memoryguard )?hand[- ]?off$",
        rf"hand[- ]?off from {other}",
        rf"{other} ?(?:の(?:作業の?|タスクの?)?続き|の作業を(?:続け|引き継|再開)|から引き継)",
        rf"(?:继续|繼續|接着|接手) ?{other} ?(?:的|没|未|刚才|之前)",
    )
    return next(filter(None, (re.match(form, clause) for form in forms)), None)


def _goes_on(clause: str) -> bool:
    forms = (
        rf"(?!finish$){_GO}(?: working)?(?: (?:with |on )?(?:{_OUR_TASK}|it))?(?: from t?here)?",
        r"where (?:were we|did we (?:leave off|stop|get to))",
        rf"{_GO}\b.{{0,40}}?\b(?:where|what) {_WE} {_ENDED}.*",
        r"(?:前回の|作業を)?(?:続き(?:を|から)?|続けて|続行|再開)(?:やって|して)?(?:ください|お願い(?:します)?)?",
        r"(?:继续|繼續|接着做)(?:(?:上次|之前|刚才)的?)?(?:工作|任务)?吧?",
    )
    return any(re.fullmatch(form, clause) for form in forms)
