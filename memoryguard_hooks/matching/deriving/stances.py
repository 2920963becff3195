"""Telling whether a clause forbids something, and giving it as a predicate: "P is read-only" is "edit P"."""

import re
from typing import NamedTuple

from . import commands
from .grammar import NARROWS, has, whole, without
from .programs import WORDS
from .qualifiers import ASKING, LEAVE, TOLD, plain
from .quoting import literal
from .topics import completed, has_a_topic, with_subject
from .verbs import is_verb
from .verdicts import IN_NO_CASE, MUST_NOT, judged, readings

AGENT = r"(?:you|we|(?:the |an? )?(?:ai |coding )?(?:agents?|assistants?)|claude|codex)"
_POLITE = (
    r"^(?:(?:please|pls|also|and|but|so|just|absolutely|definitely|really|important|remember(?: to| that)?"
    r"|make sure(?: to| that| you)?|be sure to|I (?:need|want|expect) you to),? (?!not to |never to ))+"
)
_I_WISH = (
    r"I(?:'d| would)? (?:\w+ly )?(?:rather|prefer|appreciate|like)(?: it)?(?: if| that)?"
    r"|it(?:'d| would) be \w+ if"
)
_NEVER = (
    rf"(?:{AGENT} )?(?:(?:really|absolutely) )?(?:{MUST_NOT}|never|do not|don'?t|(?:should |must )?avoid"
    r"|refrain from|(?:stop|quit)(?= [\w-]+ing)|no longer|ha(?:ve|s) no (?:business|permission to)"
    r"|(?:do not|don'?t) (?:have permission|get) to(?= \w)"
    r"|(?:are|is) (?:(?:not|never) (?:allowed|permitted|supposed|authori[sz]ed) to"
    r"|(?:forbidden|prohibited|banned) (?:to|from)))"
    r"|you (?:can'?t|cannot|can never|will (?:not|never))|let'?s (?:not|never|avoid)"
    r"|(?:make sure|be sure|be careful|take care|remember|try) (?:not|never) to|try to avoid"
    rf"|{IN_NO_CASE}(?: (?:should|may|must|are) {AGENT}(?: to)?)?"
    rf"|I (?:don'?t|do not|never) want (?:you(?: to)?|to see you)|(?:{_I_WISH}) you (?:not|never"
    r"|did ?n[o']?t|don'?t)"
    rf"|(?:{_I_WISH}) you avoid(?:ed)?|hold off(?: on)?|lay off"
    r"|no ?(?:body|one) (?:may|should|is (?:allowed )?to|gets to)"
    r"|it(?:'s| is) (?:forbidden|(?:not|never) (?:allowed|ok|okay|acceptable|safe))(?: for you)? to"
    r"|there(?:'s| is) (?:never an?y?|no) (?:good )?(?:reason|excuse) (?:for you )?to"
)
# Words between the negation and its verb that change nothing.
_FILLER = (
    r"(?:,? (?:ever|you(?: dare)?|even|(?:try|attempt) (?:to|and)|(?<=should never )need to"
    r"|go (?:ahead )?and|(?:be|try|go(?: around)?|bother|keep|think (?:about|of))(?= [\w-]+ing )),?)*"
)
_GETS_LEAVE = (
    rf"(?:{AGENT} )?(?:must |should |(?:need|have) to )?(?:always )?(?:(?:stop|pause) and )?"
    rf"(?:{ASKING}|(?:get|obtain|seek|request|wait for|need|require) {LEAVE})(?: first)?"
)
_ONCE_GIVEN = rf"(?:(?:with|after|on|upon) {LEAVE}|after {ASKING}|(?:when|if|after|once) {TOLD})(?: first)?"
_IS_ABOUT_TO = (
    r"(?:if|when(?:ever)?|(?:any|every) ?time) you(?: ever| really| think you)? "
    r"(?:(?:need|want|have|plan|intend|are going|are about)(?: to)? )?"
)
_ASKS = (
    rf"{_GETS_LEAVE},? (?:(?:before(?: you)?|prior to|to|for) |{_IS_ABOUT_TO})(.+)",
    rf"(.+?) (?:always |will )?(?:requires?|needs?) {LEAVE}(?: first)?",
    r"(.+?) (?:must|should|(?:has|have|needs?) to) (?:be (?:approved|confirmed|cleared|ok'?(?:ay)?e?d"
    r"|signed off)"
    r"(?: (?:by|with) (?:me|the user|a human))?|go through me)(?: first)?",
    r"I (?:(?:need|want|have) to|must) (?:approve|confirm|ok|sign off on) (?:every |each |all |any )?(.+?)"
    r"(?: first)?",
    r"(?:run|clear|confirm) (.+) (?:by|past|with) me(?: first)?",
    rf"(?:you (?:may|can|should) )?only (.+?) {_ONCE_GIVEN}",
    rf"(?:you (?:may|can) )?(.+?)(?: (?:is|are) (?:allowed|ok|fine))?,?(?: but)? only {_ONCE_GIVEN}",
    rf"(.+?) (?:(?:is|are) only (?:allowed|ok)|(?:may|can|should) only be (?:run|used)) {_ONCE_GIVEN}",
)
AN_ORDER = r"^(?:(?:we |always |only )*use|write|no|nobody|never) |^\S+ only$"


class Ban(NamedTuple):
    predicates: list[str]  # Ways to read it, of which the first that is understood holds.
    action: str = "deny"
    better: str = ""  # What the same clause recommends.
    is_loose: bool = False  # It only sets one thing against another, without "always" or "never".
    after: tuple[str, ...] = ()  # The commands that lift it, if all have been run.

    @property
    def is_plain(self) -> bool:
        """Whether its shape is certain, so that only its object can be in doubt."""
        return all(is_verb(each.split(" ")[0]) and " " in each for each in self.predicates[:1])


def ban(clause: str, previous: str) -> Ban | None:
    """`previous` is the clause before, to which a pronoun or a gap may point."""
    clause = re.sub(r"(?i)^neither (.+) nor ", r"no \1 or ", without(_POLITE, clause))
    if whole(rf"(?:{_GETS_LEAVE}|not without (?:{ASKING}|{LEAVE})|only {_ONCE_GIVEN})(?: first)?", clause):
        clause = "ask before using it" if has_a_topic(previous) else clause
    found = _stance(completed(clause, previous), previous)
    if not found:
        return None
    return found._replace(predicates=[with_subject(each, previous) for each in found.predicates])


def _stance(clause: str, previous: str) -> Ban | None:
    if said := whole(rf"({_NEVER}){_FILLER} (.+)", clause):
        rest, *better = re.split(r"(?i) (?:instead of|in place of|rather than) ", said[2], maxsplit=1)
        if has(r"^\w+[^e]ed\b", rest) and not has(_I_WISH, said[1]):
            return None  # "Never published" describes, where "never publish" forbids.
        if has(r"^(?:be any|let|allow|should|must|may) ", rest) and (predicates := judged(clause)):
            return Ban(predicates)
        # In "ask in chat, never by email", the rest came before.
        if NARROWS.match(rest):
            return Ban([])
        return Ban(readings(rest) if _lacks_a_verb(said[1], rest) else [rest], better="".join(better))
    for shape in _ASKS:
        if said := whole(shape, clause):
            return Ban(readings(said[1]), "confirm")
    if predicates := judged(plain(clause)) or judged(clause):
        return Ban(predicates)
    said = whole(r"no (?:more )?(.+)", without(r" (?:is |are )?(?:allowed|permitted)\b", clause))
    if not said:
        return None
    # Later in a sentence, "no X" goes on describing, unless it follows an order or a label.
    is_label = re.fullmatch(r"(?:[A-Z]\S*(?: \S+){0,2})?", previous)
    is_an_act = has(r"^no (?:more |direct |manual |force[- ]|push|commit|edit|\w+ing )", clause)
    is_an_order = clause[0] == "N" or is_label or is_an_act or has(AN_ORDER, previous)
    return Ban(readings(said[1])) if is_an_order or commands.is_rival(said[1], previous) else None


def _lacks_a_verb(negator: str, rest: str) -> bool:
    """As in "avoid npx", "never --force" and "never npm/yarn"."""
    if has(r"avoid|(?:off|on|from)$", negator):
        return not has(r"^[\w-]+ing ", rest)
    names_a_command = {rest.split(" ")[0], literal(rest)}.isdisjoint(WORDS) and any(commands.named(rest))
    return rest.startswith("-") or (has("never$", negator) and names_a_command)
