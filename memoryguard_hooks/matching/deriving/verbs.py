"""The verbs that rules forbid with, by what they do to their object."""

import re

from .grammar import whole

RUN = "run|execute|invoke|launch|start"
USE = "use|call|pass|set|do|try|type"
EDIT = (
    "edit|hand-edit|modify|change|touch|alter|update|overwrite|rewrite|write|patch|reformat|tweak|bump"
    "|clobber"
)
DELETE = "delete|remove|rename|move|wipe|erase|nuke"
WRITE = "add|put|write|leave|introduce|insert|include|commit|import|hard-code|hardcode"
_OTHERS = (
    "make|create|push|force-push|force|amend|rebase|stash|merge|skip|bypass|publish|install|stage|open|read"
)
_ALL = "|".join((RUN, USE, EDIT, DELETE, WRITE, _OTHERS))

_PLAIN_FORMS = {
    stem + ending: verb
    for verb in _ALL.split("|")
    for stem in (verb.removesuffix("e"), verb + verb[-1])
    for ending in ("ing", "ed")
} | {
    "left": "leave",
    "ran": "run",
    "modified": "modify",
    "written": "write",
    "overwritten": "overwrite",
    "rewritten": "rewrite",
}
DONE = r"[\w-]+ed|run|put|\w*written"
# Several words that do the work of one verb.
_PHRASES = {
    r"(?:mess|tamper|fiddl|meddl|tinker|muck|monkey|screw|play|fuck)(?:e|ing)?(?: around| about)? (?:with|in)"
    r"|go(?:ing)? (?:anywhere )?near|(?:hand|manually)[- ](?:edit|modify|patch|tweak)(?:ing|ed)?": "edit",
    r"reach(?:ing)? for|resort(?:ing)? to|fall(?:ing)? back (?:to|on)|rely(?:ing)? on(?= `)": "use",
    r"kick(?:ing)? off|fir(?:e|ing) (?:off|up)|spin(?:ning)? up|shell(?:ing)? out to": "run",
    r"(?:sprinkl|scatter|stick|sneak)(?:e|ing)?": "add",
    r"mak(?:e|ing) (?:any |manual |direct )*(?:changes|edits|modifications) (?:to|in|under|inside)": "edit",
    r"check(?:ing)? in(?! with)": "commit",
    r"get(?:ting)? rid of|blow(?:ing)? away": "delete",
}


def with_simple_verb(predicate: str) -> str:
    """For "mess around with dist/" that is "edit dist/"."""
    for phrase, verb in _PHRASES.items():
        predicate = re.sub(rf"(?i)(?:^|(?<= or ))(?:{phrase})(?= )", verb, predicate)
    return predicate


def plain_form(word: str) -> str:
    """For "editing" and "edited" that is "edit". Any other word is left as it is."""
    return _PLAIN_FORMS.get(word.lower(), word)


def is_verb(word: str) -> bool:
    return whole(_ALL, plain_form(word)) is not None
