"""Reading a clause of no known shape: one thing, amid words that in any order can only forbid it."""

import re

from . import commands
from .grammar import has, whole
from .programs import WORDS
from .qualifiers import plain
from .quoting import is_quoted, literal
from .stances import Ban
from .verbs import DELETE, EDIT, RUN, plain_form, with_simple_verb

_THING = "§"
# None of these can narrow a rule, or turn it round.
_NEUTRAL = (
    r"(?:i|we|you|it|that|there|let)(?:'(?:s|d|m|ll|ve))?|me|us|my|our|your|yours|the|an?|any|anything"
    r"|something|this"
    r"|is|are|am|be|been|being|gets?|getting|go|goes|going|ahead|do|doing|done|make|making|made|keeps?"
    r"|receives?|direct|want"
    r"|wants|like"
    r"|should|must|may|shall|will|would|can|supposed|meant|allowed|permitted|to|of|on|onto|into|in|by|for"
    r"|with|from|up"
    r"|and|or|so|please|really|absolutely|strictly|simply|agents?|ai|claude|assistant|humans?|user"
    r"|commands?|changes"
    r"|code|work|stuff|thing|one|kind|sort|circumstances?|under|case|okay|ok|acceptable|safe"
    r"|serious|mean"
)
_NEGATION = (
    r"never|not|do(?:es)?n'?t|(?:must|should|ca)n'?t|cannot|nobody|nothing|stop|quit|avoid(?:ed)?|nope|no"
    r"|forbid(?:den)?|ban(?:ned)?|prohibit(?:ed)?|disallowed"
)
_LEAVE = (
    r"ask(?:ed|ing)?|approv(?:e|ed|al)|permission|consent|heads-up|confirm(?:ed|ation)?|go-ahead|sign-?off"
    r"|say-so"
    r"|consulted"
    r"|check(?:ing)?(?= (?:with|before|first))|(?<=my )ok(?:ay)?"
)
# These set a time, which is understood only as the time to get leave.
_AROUND_LEAVE = (
    r"before(?:hand)?|first|prior|only|once|after|until|unless|without|if|when(?:ever)?|always|every|each"
    r"|time|wait"
    r"|needs?|needed|requires?|required|has|have|gives?|given|explicit(?:ly)?|about|plan|involving"
    r"|check(?:ing)?|seek"
)
# "It is not run" and "no a" may only describe, and "stop a" is an order to end it.
_AN_ORDER = (
    r"\b(?:should|must|may|shall|supposed|meant|allowed|permitted|want|yours|forbid|ban|prohibit|avoid)"
    rf"|(?:^|, |you )(?:never|do not|don'?t)\b|\bnot to\b|^{_THING} , (?:no|nope)$"
    r"|, (?:stop|quit)(?: it| that)?$"
)
_NOT_WITHOUT_LEAVE = rf"\b(?:without|unless|until|before) [^{_THING}]*\b(?:{_LEAVE})\b"
_LEAVE_FIRST = (
    r"\b(?:before|first|prior|only|each time|every time|need|require|must|ha(?:s|ve) to|wait)"
    r"|, (?:always )?ask"
)
# As in "run a before asking" and "run a to confirm".
_LEAVE_LATER = (
    rf"\bwithout\b|{_THING}.* (?:before|to) (?:you )?(?:get\w* (?:my )?)?(?:{_LEAVE})"
    rf"|^before (?:you )?(?:get\w* (?:my )?)?(?:{_LEAVE})|^confirm {_THING}|\bask\w* (?:me|us|the user) to\b"
)
_DOINGS = {
    "push to": r"push(?:es)?|land",
    "commit to": r"commits?",
    "run": RUN,
    "use": r"use|call|reference",
    "edit": rf"{EDIT}|edits",
    "delete": rf"{DELETE}|rm",
    "add": r"add|put|see|appear|introduce",
}
_SUBCOMMAND = (
    r"push|commit|run|start|stop|up|add|update|delete|remove|rm|check|plan|get|edit|patch|rename|move"
)


def gist(clause: str, previous: str) -> Ban | None:
    """A clause that names nothing is read with the one before it: "Want to run a? Ask first." """
    words = with_simple_verb(plain(clause)).replace(",", " ,").split()
    if all(map(_is_frame, words)) and not has(r"^(?:is|are|should|shall|do|would|can) (?!not)", previous):
        words = [*plain(previous).replace(",", " ,").split(), ",", *words]
    named = [at for at, word in enumerate(words) if not _is_frame(word)]
    if not named:
        return None
    start, end = named[0], named[-1] + 1
    # A command's own words may look like those around it: "make deploy", "git push".
    start -= start > 1 and words[start - 1] in ("make", "go") and bool(_doing(words[start - 2]))
    while (
        words[end:] and whole(_SUBCOMMAND, words[end]) and commands.is_known(" ".join(words[start : end + 1]))
    ):
        end += 1
    thing = " ".join(words[start:end]).replace(" ,", ",")
    around = [*words[:start], _THING, *words[end:]]
    action = _action(" ".join(around))
    predicate = _predicate(thing, {doing for word in around if (doing := _doing(word))})
    return Ban([predicate], action) if action and predicate else None


def _is_frame(word: str) -> bool:
    return bool(whole(rf",|{_NEUTRAL}|{_NEGATION}|{_LEAVE}|{_AROUND_LEAVE}", word) or _doing(word))


def _doing(word: str) -> str:
    return next((doing for doing, verbs in _DOINGS.items() if whole(verbs, plain_form(word))), "")


def _action(around: str) -> str:
    """What the words around the thing ask for, or "" if they may mean anything else."""
    negations = len(re.findall(rf"(?i)\b(?:{_NEGATION})\b", around))
    if not has(rf"\b(?:{_LEAVE})\b", around):
        is_timed = has(rf"\b(?:{_AROUND_LEAVE}|does)\b", around)
        return "deny" if negations == 1 and has(_AN_ORDER, around) and not is_timed else ""
    if negations:
        is_needed = negations == 1 and has(_NOT_WITHOUT_LEAVE, around)
    else:
        is_needed = has(_LEAVE_FIRST, around) and not has(_LEAVE_LATER, around)
    return "confirm" if is_needed else ""


def _predicate(thing: str, doings: set[str]) -> str:
    if doings <= {"run", "use"} and commands.is_known(thing) and (doings or literal(thing) not in WORDS):
        return f"run {thing}"
    if doings == {"run"} and not is_quoted(thing):
        return ""
    if doings == {"push to", "commit to"}:
        return f"commit or push to {thing}"
    if doings == {"edit", "delete"}:
        return f"edit {thing}"
    return f"{doings.pop()} {thing}" if len(doings) == 1 else ""
