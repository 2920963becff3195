"""Reading a statement that forbids by what it says of a thing: "P is read-only", "X has no place in P"."""

import re

from . import commands
from .acts import BRANCH
from .grammar import has, whole, without
from .programs import RIVALS
from .verbs import DELETE, DONE, EDIT, RUN, USE, is_verb

MUST_NOT = (
    r"(?:(?:must|should|shall|may) (?:\w+ly )?(?:not|never)|mustn'?t|shouldn'?t|(?:is|are) (?:not|never) to)"
)
IN_NO_CASE = r"(?:under|in|on|at) no (?:circumstances?|account|point|case|time)"
_MUST = r"(?:must|should|may|(?:is|are|needs?|has|have) to)(?: ever)?"
_IS = r"(?:is|are|=|remains?|stays?)(?: (?:\w+ly|now|all|both|still|way|always))?"
_DO_NOT = r"(?:never|do not|don'?t|does not|doesn't)"
_OTHERS = r"(?:(?:an? |the )?(?:humans?|CI(?: pipeline)?|pipeline|maintainers?|release \w+)|me|I)"
_FOR_YOU = r"(?: (?:for|to) (?:you|agents?|the agent))?"
_BANNED = (
    r"(?:forbidden|banned|prohibited|disallowed|outlawed|blacklisted|unacceptable|off the table"
    r"|(?:not|never) (?:allowed|permitted|acceptable|ok|okay|an option|welcome|tolerated)"
    r"|(?:an? )?(?:big |hard )?no[- ](?:go|no)|a (?:hard |firm )?no$"
    r"|out of (?:the question|scope(?= for you))"
    r"|against (?:\w+ )?(?:policy|the rules))"
)
_NOT_YOURS = (
    rf"(?:(?:reserved|only) for {_OTHERS}|for {_OTHERS}(?: only| to \w+)|(?:humans?|CI)[- ]only|mine"
    r"|(?:my|CI's|a human's) (?:job|call|responsibility)|not (?:your (?:job|call)|for you|yours))"
    r"(?:,? not (?:yours|you))?"
)
_KEPT = r"(?:exactly |completely )?(?:alone|untouched|unchanged|unmodified|be|as[- ](?:it is|they are|is))"
_FIXED = r"(?:read[- ]?only|immutable|frozen|sacred|untouchable|hands[- ]off)"
_KEEP_OFF = (
    r"(?:(?:keep (?:your )?)?(?:hands|paws|mitts) (?:off(?: of)?|out of)|(?:stay|keep) (?:out of|off))"
)
_UNWANTED = (
    rf"(?:(?:I|we) (?:{_DO_NOT} (?:ever )?(?:want(?: to see)?|allow)|ban|forbid|prohibit|disallow)"
    r"|zero tolerance for)(?: any| an?| another)?"
)
_DOES = rf"({RUN}|{USE}|{EDIT}|{DELETE}|(?:force[- ])?push|commit|merge|publish)(?:e?s)"
_PARTICIPLES = r"(?:manually |directly )?(\S+(?:(?:,| or|, or) \S+ed)*)"
_GETS_IN = r"(?:(?:get|slip|sneak|creep|end up|land) )?in(?:to)?"

# Each with its readings. One that is a noun phrase is made a predicate by `readings`.
_SHAPES = {
    # It is to stay as it is.
    rf"(?:leave|keep) (.+?) {_KEPT}((?: .*)?)": [r"edit \1\2"],
    rf"(.+?) (?:{_MUST} (?:be left|be kept|stay|remain)|stays?|remains?) {_KEPT}": [r"edit \1"],
    rf"{_KEEP_OFF} (.+)": [r"edit \1", r"use \1"],
    r"(?:(?:stay|keep) (?:away from|clear of)|steer clear of) (.+)": [r"use \1", r"edit \1"],
    rf"(?:treat|consider) (.+?) (?:as )?(?:{_FIXED}|off[- ]limits)": [r"edit \1"],
    rf"(.+?) (?:{_IS}|{_MUST} be (?:treated as|considered)) {_FIXED}{_FOR_YOU}(.*)": [r"edit \1\2"],
    rf"(.+?) {_IS} (?:off[- ]limits|out of bounds){_FOR_YOU}(.*)": [r"edit \1\2", r"\1\2"],
    rf"({BRANCH}) {_IS} (?:(?:a )?protected(?: branch)?|locked|PRs?[- ]only)": [r"push to \1"],
    rf"((?:direct )?(?:push|commit)\w* .+) {_IS} (?:blocked|rejected|disabled)": [r"\1"],
    # It is for someone else to do.
    rf"(.+?) {_IS} not (?:yours|for you) to (\w+)": [r"\2 \1"],
    rf"(.+?) {_IS} {_NOT_YOURS}": [r"\1"],
    rf"leave (.+) to {_OTHERS}": [r"\1", r"edit \1"],
    rf"only {_OTHERS} (?:may|can|should|gets? to|(?:is|are|am) allowed to) (.+)": [r"\1"],
    rf"only {_OTHERS} {_DOES}? (.+)": [r"\1 \2"],
    rf"no ?(?:body|one) (?:(?:but|except) {_OTHERS} )?(?:ever )?{_DOES} (.+)": [r"\1 \2"],
    # The passive voice.
    rf"(.+?) {MUST_NOT} be (pushed|committed|written) (to|on|into)": [r"\2 \3 \1"],
    rf"(.+?) {MUST_NOT} be (?:given|passed) (.+)": [r"run \1 with \2", r"pass \1 \2"],
    rf"(.+?) (?:{MUST_NOT}|can'?t|cannot)(?: ever)? (?:be|get) {_PARTICIPLES}(.*)": [r"\2 \1\3"],
    r"(.+?) (?:(?:is|are) never|never gets?) (\S*edited|modified|touched|pushed)(.*)": [r"\2 \1\3"],
    rf"(?:nothing|no (?:code|changes?|commits?)) (?:gets|is|{_MUST} be)(?: ever)? ({DONE}) (.+)": [r"\1 \2"],
    rf"nothing( .+) (?:gets|{_MUST} be) ({DONE})": [r"\2 anything\1"],
    rf"no (.+) {_MUST} be ({DONE})(.*)": [r"\2 \1\3"],
    rf"{IN_NO_CASE} {_MUST} (.+) be ({DONE})(.*)": [r"\2 \1\3"],
    rf"{_DO_NOT} (?:let|allow) (.+) (?:get|be|to be) ({DONE})": [r"\2 \1"],
    # Text, and where it may not be.
    r"keep (.+) out of (.+)": [r"add \1 to \2"],
    r"keep (.+) (?:free|clear) (?:of|from) (.+)": [r"add \2 to \1"],
    rf"{_DO_NOT} (?:let|allow) (.+?) {_GETS_IN} (.+)": [r"add \1 to \2"],
    rf"(?:nothing|no (?:code|file)) (in .+?) {_MUST} (use|call|import|contain) (.+)": [r"\2 \3 \1"],
    rf"(.+?) {MUST_NOT} (?:contain|include|have|use|call) (.+)": [r"use \2 in \1"],
    r"(.+? files) (?:can'?t|cannot) contain (.+)": [r"use \2 in \1"],
    rf"(.+?) {MUST_NOT} import (.+)": [r"import \2 in \1"],
    rf"(.+?) {MUST_NOT} (?:appear|show up|end up|go|land|exist) (.+)": [r"add \1 \2"],
    rf"(.+?) (?:ha(?:s|ve) no (?:place|business)|{_DO_NOT} belongs?) (.+)": [r"add \1 \2"],
    rf"(?:there )?(?:{_MUST} be no|{MUST_NOT} be(?: any)?) (.+)": [r"add \1"],
    rf"(.+?) {_IS} banned from (.+)": [r"use \1 in \2"],
    # Anything.
    rf"{_UNWANTED} (?!.* to (?!main|master))(.+)": [r"\1"],
    rf"(.+?) {_IS} {_BANNED}{_FOR_YOU}((?: .*)?)": [r"\1\2", r"edit \1\2"],
}
_MANAGER = "|".join(name for family in RIVALS for name in family)
# Said of anything but a well-known command, these only describe.
_OF_A_COMMAND = (
    rf"(.+?) {_IS} (?:out|gone|evil|too (?:dangerous|risky)|never the answer)",
    rf"(.+?) {_IS} (?:(?:not|no longer|never) (?:used|available|installed)|unavailable|blocked){_FOR_YOU}",
    rf"({_MANAGER}|conda) (?:{_IS} (?:too slow|wrong|broken|deprecated|not supported)|breaks .+)",
    r"(?:forget(?: about)?|ditch|we(?:'ve| have)? (?:dropped|ditched|retired|moved (?:away from|off))) (\S+)",
    r"(.+?) (?:will|would) (?:break|corrupt|wreck|ruin) (?:things|everything|the lock ?file)",
    r"I(?:'ll| will)? (?:do|run|handle) (.+) myself",
)
_CHANGES = r"(?:changes?|edits?|modifications?|writes)"
_ACTS = r"(commit|push|edit|merge)e?s\b"


def judged(clause: str) -> list[str]:
    """The predicates that a statement may forbid."""
    for shape, forms in _SHAPES.items():
        if said := whole(shape, clause):
            return [each for form in forms for each in readings(said.expand(form))]
    said = next(filter(None, (whole(shape, clause) for shape in _OF_A_COMMAND)), None)
    return [f"use {said[1]}"] if said and commands.is_known(said[1]) else []


def readings(thing: str) -> list[str]:
    """For words that may be a predicate or a noun phrase."""
    thing = without(r"^(?:(?:the|any|all) )?us(?:ag)?e of |(?<=ing) of(?= )| whatsoever", thing)
    thing = without(
        rf"^(?:(?:any|all|every|manual|direct|hand)[ -])+(?={_CHANGES}|commit|push|\w+ing )", thing
    )
    if change := whole(rf"{_CHANGES} (?:to|of|in|under|inside) (.+)", thing):
        return [f"edit {change[1]}"]
    if has(f"^{_ACTS}", thing):
        thing = re.sub(rf"(?i)\b(?:direct )?{_ACTS}", r"\1", thing)
    if is_verb(thing.split(" ")[0]):
        return [thing, f"use {thing}"] if commands.is_known(thing) else [thing]
    changed = whole(rf"(.+) {_CHANGES}", thing)
    return [thing, f"use {thing}", *([f"edit {changed[1]}"] if changed else [])]
