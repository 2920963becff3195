"""What surrounds a prohibition: emphasis, a way to get leave, and exceptions."""

import re

from . import commands
from .grammar import HERE, Check, every, excepting, has, whole, without
from .paths import places
from .predicates import forbidden
from .quoting import DASH, is_quoted, literal
from .spotting import is_stem
from .verbs import with_simple_verb

_PERSON = r"(?:me|us|I|we|(?:the |a )?(?:user|human|maintainer|owner|operator|developer)s?)"
_WHOSE = r"(?:my|our|an?|the|explicit|express|prior|written|direct|(?:user|human|maintainer|owner)(?:'s)?)"
LEAVE = (
    rf"(?:{_WHOSE} )*(?:permission|approval|consent|confirmation|sign[- ]?off|go[- ]ahead|ok|okay|say[- ]so"
    r"|yes|blessing|green light|thumbs[- ]up"
    rf"|authori[sz]ation|request|instructions?)(?: (?:from|of|by) {_PERSON})?"
)
ASKING = (
    r"(?:(?:ask(?:ing)?|prompt(?= before)|(?:double[- ]?)?check(?:ing)? (?:(?:in |back )?with|in)"
    r"|confirm(?:ing)?(?: with)?"
    rf"|consult(?:ing)?(?: with)?)(?: {_PERSON})?(?: for {LEAVE})?"
    rf"|(?:ping|tell|warn|prompt|notify|(?:talk|speak)(?:ing)? (?:to|with))(?:ing)? {_PERSON}"
    rf"|let(?:ting)? {_PERSON} know|giv(?:e|ing) {_PERSON} a (?:heads[- ]up|shout)"
    rf"|(?:run(?:ning)?|clear(?:ing)?) (?:it|that) (?:by|past|with) {_PERSON}|checking)"
)
_TELLS = (
    r"(?:ask|tell|told|say|said|request|instruct|approve|confirm|allow|permit|authori[sz]e|agree|ok|sign)\w*"
)
TOLD = (
    rf"(?:(?:{_PERSON}|you)(?:'ve|'re| have| has| are| were)? )?(?:been |being )?(?:\w+ly )?"
    rf"(?:{_TELLS}|(?:gives?|given|have|get) (?:you )?{LEAVE})"
    rf"(?: (?:you|to|so|it|for|that|do|otherwise|off|go|yes|ok|okay|by {_PERSON}|\w+ly))*"
)
_WITH_LEAVE = (
    rf",? (?:(?:without|before) (?:first )?(?:(?:getting |obtaining )?{LEAVE}|{ASKING}|{TOLD}|me)"
    rf"|(?:unless|until|except (?:when|if)) {TOLD}(?: such as .*)?"
    rf"|(?:unless|until) {_PERSON}(?:'s)? (?:\w+ ){{0,3}}{_TELLS}[^,]*"
    rf"|(?:unless|until) {_PERSON}(?:'ve| have)? (?:reviewed|looked|checked)(?: it)?"
    r"|behind my back|unasked|unprompted|on your own(?: initiative)?|automatically)"
    r"(?: first| beforehand)?(?=$|,| such as)"
)
_EMPHASIS = (
    r",? (?:(?:not )?ever|right(?= (?:on|to|in))|directly|manually|by hand|straight|yourself|itself|here"
    r"|at all|any ?more|again"
    r"|either$|now|please|(?:or|and) (?:(?:any|every)thing (?:in|inside|under) it|its contents)"
    r"|(?:in|on) any (?:form|way|namespace|branch|environment)|(?:under|in) any circumstances?|for any reason"
    rf"|at any time|of any kind|at all costs|no matter what|(?:anywhere )?(?:in|for|on|of|within) {HERE}"
    r"|for (?:anything|everything)$|(?:any|every)where$|all over the place|(?:lying |laying )?around$"
    r"|behind$|whatsoever|from (?:here|your side)|on (?:this server|anything$)|otherwise(?= \w+ )"
    r"|on my (?:checkout|machine|laptop)|by (?:you|an agent|agents|the agent)|(?:every|each) "
    r"(?:single )?time$|(?:from|in) (?:the|a|your) (?:shell|terminal|command line)"
    r"|in your responses?|to (?:prevent|ensure) .*|for \w+ reasons"
    r"|(?<!not )(?:not )?even (?:if|when|for|in|on|to|once)\b.*)(?![\w'-])"
)
# Every call that a hook sees is made there. For an install, "locally" means something else.
_ON_THIS_MACHINE = (
    r"^((?:run|publish|deploy) .*?)"
    r" (?:locally|(?:from|on) (?:your|an?|this|my) (?:own |local |dev )?(?:machine|laptop|computer))\b"
)
# What a pull request brings in is no push.
_UNREVIEWED = r"^(push\w* .*\bto .+) without (?:going through )?an? (?:PR|MR|(?:pull|merge) request)$"
# Words that stand for a flag: "in watch mode (--watch)", "with a recursive flag", "in the billing namespace".
_FLAGS_IN_WORDS = {
    rf" (?:in|with|as|against)(?: [a-z]+){{1,4}} such as (?={DASH})": " with ",
    r"^(run .+) (?:in (watch|interactive) mode|with (?:an?|the) ([a-z]+) flag)$": r"\1 with --\2\3",
    r"^(run .+) (?:in|against|with) the (?!wrong|default|current)([\w-]+) (namespace|context|profile)$": (
        r"\1 with --\3=\2"
    ),
}
# "To main or to develop" is "to main or develop".
_SAID_TWICE = r"( (to|on|in|into|under) \S+(?: \S+){0,2}?)(,? n?or) \2(?= )"
_EXCEPTION = (
    r"(.+?),? (except(?: for)?|other than|apart from|besides|excluding|but(?: not)?|outside(?: of)?"
    r"|unless (?:it(?:'s| is| has| includes)|you (?:pass|add|use))) (.+)"
)


def plain(text: str) -> str:
    """Without the words that add force, but neither widen nor narrow."""
    return without(_EMPHASIS, f" {text}").strip(", ")


def qualified(predicate: str, action: str) -> list[Check]:
    """The checks for a prohibition with all that qualifies it, or none if any of that is not understood."""
    predicate = re.sub(_SAID_TWICE, r"\1\3", with_simple_verb(plain(predicate)))
    predicate = re.sub(r"(?i)^(?:automatically|proactively) (.+)", r"\1 unasked", predicate)
    predicate = re.sub(_UNREVIEWED, r"\1", predicate)
    predicate = re.sub(_ON_THIS_MACHINE, r"\1", predicate)
    for words, flag in _FLAGS_IN_WORDS.items():
        predicate = re.sub(words, flag, predicate)
    if (asked := without(_WITH_LEAVE, predicate)) != predicate:
        predicate, action = asked, "confirm"
    predicate, *also = re.split(r"(?i),? not even (?:through |via |with |using |as )?", predicate)
    parts = whole(_EXCEPTION, predicate)
    predicate = parts[1] if parts else predicate
    checks = forbidden(predicate) or forbidden(without(r" (?:anything|(?:to|into|on) any \w+)$", predicate))
    for means in also if checks else []:
        verb = predicate.split(" ")[0]
        checks += forbidden(f"use {means} {verb}" if verb == "install" else f"use {means}")
    if parts:
        is_elsewhere = has("outside", parts[2]) and any("command" in check for check in checks)
        checks = [] if is_elsewhere else _allowing(checks, parts[3])
    return [check and {**check, "action": action} for check in checks]


def _allowing(checks: list[Check], allowed: str) -> list[Check]:
    """`checks` with an exception, or none if it cannot be read."""
    allowed = without(r"^(?:in|under|inside|with|through|via|using) ", allowed)
    passing = [_passing(check, allowed) for check in checks if check]
    return list(map(excepting, filter(None, checks), passing)) if all(passing) else []


def _passing(check: Check, allowed: str) -> list[str]:
    if "command" not in check:
        return places(allowed)
    command = check["command"]
    if given := commands.flags(allowed):
        return [f"{command} {flag}" for flag in given]
    if has(r"^an? ", allowed):
        return []
    if found := commands.named(allowed):
        return [one["command"] for one in found] if all(found) else []
    # Subcommands alone: "git, except status and diff".
    return every(allowed, lambda word: [f"{command} {literal(word)}"] * _is_subcommand(word))


def _is_subcommand(word: str) -> bool:
    return is_quoted(word) or is_stem(word)
