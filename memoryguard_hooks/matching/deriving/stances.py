"""Telling whether a clause forbids something, and giving it as a predicate: "P is read-only" is "edit P"."""

import re
from typing import NamedTuple

from . import commands
from .grammar import NARROWS, has, whole, without
from .programs import WORDS
from .qualifiers import ASKING, LEAVE, TOLD, plain
from .quoting import literal
from .topics import with_subject
from .verbs import is_verb

AGENT = r"(?:you|we|(?:the |an? )?(?:ai |coding )?(?:agents?|assistants?)|claude|codex)"
_POLITE = (
    r"^(?:(?:please|pls|also|and|but|so|just|absolutely|important|remember(?: to| that)?"
    r"|make sure(?: to| you)?|be sure to),? (?!not to |never to ))+"
)
_MUST_NOT = (
    r"(?:(?:must|should|shall|may) (?:\w+ly )?(?:not|never)|mustn'?t|shouldn'?t|(?:is|are) (?:not|never) to)"
)
_NEVER = (
    rf"(?:{AGENT} )?(?:{_MUST_NOT}|never|do not|don'?t|avoid|refrain from|stop(?= \w+ing)|no longer"
    r"|(?:are|is) (?:not (?:allowed|permitted|supposed) to|(?:forbidden|prohibited) (?:to|from)))"
    r"|you (?:can'?t|cannot)|let'?s not|(?:make sure|be sure|be careful|take care|remember) (?:not|never) to"
    rf"|under no circumstances?(?: (?:should|may|must) {AGENT})?|I (?:don't|do not|never) want you(?: to)?"
    r"|no ?(?:body|one) (?:may|should|is (?:allowed )?to)"
    r"|it(?:'s| is) (?:forbidden|(?:not|never) (?:allowed|ok|okay|acceptable)) to"
)
_BANNED = (
    r"(?:\w+ly )?(?:forbidden|banned|prohibited|disallowed|(?:not|never) (?:allowed|permitted|acceptable))"
)
_GETS_LEAVE = rf"(?:{ASKING}|(?:get|obtain|seek|request|wait for|need|require) {LEAVE})(?: first)?"
_ONCE_GIVEN = rf"(?:(?:with|after) {LEAVE}|after {ASKING}|(?:when|if|after) {TOLD})"
_ASKS = (
    rf"(?:{AGENT} )?(?:must |should )?(?:always )?(?:stop and )?{_GETS_LEAVE}"
    r",? (?:before|prior to) (?:you )?(.+)",
    rf"(.+?) (?:always )?(?:requires?|needs?) {LEAVE}(?: first)?",
    rf"only (.+?) {_ONCE_GIVEN}",
    rf"(.+?) only {_ONCE_GIVEN}",
)
AN_ORDER = r"^(?:(?:we |always |only )*use|write|no|nobody|never) |^\S+ only$"
_OTHERS = r"(?:an? |the )?(?:humans?|CI(?: pipeline)?)"
# Other ways to forbid, each with its readings as a predicate.
_SHAPES = {
    r"leave (.+) (?:alone|untouched|unchanged|as (?:it is|they are|is))(.*)": [r"edit \1\2"],
    r"(?:(?:keep (?:your )?)?hands off(?: of)?|(?:stay|keep) out of) (.+)": [r"edit \1"],
    r"(?:(?:stay|keep) away from|steer clear of) (.+)": [r"use \1"],
    r"treat (.+) as (?:read-only|immutable)": [r"edit \1"],
    r"keep (.+) out of (.+)": [r"add \1 to \2"],
    r"(.+?) (?:is|are) (?:\w+ly )?(?:read-only|immutable|frozen)(.*)": [r"edit \1\2"],
    r"(.+?) (?:is|are) (?:\w+ly )?off[- ]limits(.*)": [r"edit \1\2", r"use \1\2"],
    rf"(.+?) (?:is|are) (?:(?:reserved|only) for {_OTHERS}|for {_OTHERS} only)": [r"use \1"],
    rf"only {_OTHERS} (?:may|can|should|(?:is|are) allowed to) (.+)": [r"\1"],
    rf"(.+?) {_MUST_NOT} be (?:given|passed) (.+)": [r"run \1 with \2", r"pass \1 \2"],
    rf"(.+?) {_MUST_NOT} be (\S+(?:(?:,| or|, or) \S+ed)*)(.*)": [r"\2 \1\3"],
    rf"(.+?) {_MUST_NOT} (?:contain|include|have|use|call) (.+)": [r"use \2 in \1"],
    rf"(.+?) {_MUST_NOT} import (.+)": [r"import \2 in \1"],
    rf"(.+?) {_MUST_NOT} appear (.+)": [r"add \1 \2"],
}


class Ban(NamedTuple):
    predicates: list[str]  # Ways to read it, of which the first that is understood holds.
    action: str = "deny"
    better: str = ""  # What the same clause recommends.
    is_loose: bool = False  # It only sets one thing against another, without "always" or "never".
    after: tuple[str, ...] = ()  # The commands that lift it, if all have been run.


def ban(clause: str, previous: str) -> Ban | None:
    """`previous` is the clause before, to which a pronoun may point."""
    clause = re.sub(r"(?i)^(you|we)'re ", r"\1 are ", without(_POLITE, clause))
    if said := whole(rf"({_NEVER})(?:,? ever,?)?(?: (?:try|attempt) to| be(?= \w+ing ))? (.+)", clause):
        rest, *better = re.split(r"(?i) (?:instead of|in place of|rather than) ", said[2], maxsplit=1)
        if has(r"^\w+[^e]ed\b", rest):
            return None  # "Never published" describes, where "never publish" forbids.
        rest = with_subject(rest, previous)
        # In "secrets (never commit)" and "ask in chat, never by email", the rest came before.
        if (previous and whole("commit", rest)) or NARROWS.match(rest):
            return Ban([])
        return Ban(_readings(rest) if _lacks_a_verb(said[1], rest) else [rest], better="".join(better))
    for shape in _ASKS:
        if said := whole(shape, clause):
            return Ban(_readings(said[1]), "confirm")
    said = whole(r"no (?:more )?(.+?)(?: (?:is |are )?(?:allowed|permitted))?", clause)
    # Later in a sentence, "no X" goes on describing, unless it follows an order or a label.
    is_label = re.fullmatch(r"(?:[A-Z]\S*(?: \S+){0,2})?", previous)
    if said and (clause[0] == "N" or is_label or has(AN_ORDER, previous)):
        return Ban(_readings(said[1]))
    clause = plain(clause)
    for shape, readings in _SHAPES.items():
        if said := whole(shape, clause):
            return Ban([said.expand(reading) for reading in readings])
    said = whole(rf"(.+?) (?:is|are) {_BANNED}(.*)", clause)
    return Ban(_readings(said[1] + said[2])) if said else None


def _lacks_a_verb(negator: str, rest: str) -> bool:
    """As in "avoid npx", "never --force" and "never npm/yarn"."""
    if has("avoid", negator):
        return not has(r"^[\w-]+ing ", rest)
    names_a_command = {rest.split(" ")[0], literal(rest)}.isdisjoint(WORDS) and any(commands.named(rest))
    return rest.startswith("-") or (has("never$", negator) and names_a_command)


def _readings(thing: str) -> list[str]:
    """For words that may be a predicate or a noun phrase."""
    edits = r"(?:any |all )?(?:manual |direct )?(?:changes?|edits?|modifications?) (?:to|of|in|under) (.+)"
    if change := whole(edits, thing):
        return [f"edit {change[1]}"]
    thing = without(r"^(?:the )?us(?:ag)?e of ", thing)
    thing = re.sub(r"(?i)^(?:any |direct )*(commit|push)(?:e?s)?\b", r"\1", thing)
    return [thing] if is_verb(thing.split(" ")[0]) else [thing, f"use {thing}"]
