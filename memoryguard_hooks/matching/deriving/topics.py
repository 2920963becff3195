"""What a pronoun or a gap points back to: in "dist/ is generated; don't edit it", the subject before."""

import re

from . import commands
from .acts import BRANCH
from .grammar import FINITE, has, whole, without
from .paths import globs, is_path
from .programs import PROGRAMS
from .qualifiers import plain
from .quoting import literal
from .verbs import DELETE, EDIT, RUN, USE

_PRONOUN = (
    r"(?i)(?<= )(?:it|them|(?:these|those|this|that) (?:files?|commands?|folders?|dir|director(?:y|ies)|one)"
    r"|(?:that|this|those|these)(?=$| (?:without|unless|by|\w+ly|yourself|again|here)\b))(?![\w'])"
)
_REFUSAL = r"(?:just )?(?:do not|don'?t|never)(?: ever| again| do (?:it|that|this))?"
_NOT_THAT_BRANCH = rf"(?:never|not) (?:(?:on|to|onto|into) )?((?:{BRANCH})(?: or (?:{BRANCH}))?)"
_NO_BRANCH_NAMED = (
    r"((?:never|do not|don'?t|no) (?:try |direct )?(?:(?:commit|push)\w*(?: or | and |/)?)+)"
    r"(?: there| to it| on it)?"
)
# A verdict with nothing to be about, and the order that it stands for.
_GAPS = {
    rf"{_REFUSAL}|forbidden|banned|not allowed": "never use it",
    r"hands off|read[- ]only|leave (?:alone|as[- ]is|untouched)|(?:stay|keep) out": "never edit it",
    r"no (?:manual |hand[- ]|direct )?(?:edits|editing|changes|touching)": "never edit it",
    r"(?:never|not) (?:by hand|manually)": "never edit it",
    r"off[- ]limits": "it is off limits",
}
# People are neither run nor edited, so after them a pronoun is about the object.
_HAS_AN_OBJECT = (
    r"(?:(?:I hate (?:it )?when )?(?:I|we|you|(?:the |another )?(?:\w+ )?team|devops)(?:'ll|'ve| will| can"
    r"| may| keep| have)?"
    r"|feel free to) (?:(?:been |got )?(?:burn(?:ed|t)|bitten) by|look at"
    r"|(?:read|handle|run|running|do|manage|maintain|own|edit|update|hate|(?:don'?t|do not) "
    r"(?:like|trust))s?) (.+?)(?: myself| before| once| twice)?"
)
_WENT_WRONG = (
    r"(?:.+ )?(?:you|someone|somebody|an agent|I|we) (?:ran|used|did) (.+?) (?:and|it|we|everything|last"
    r"|the) .+"
)
_PREDICATES = r"will|can|would|[a-z]+[^\Ws]s|[a-z]+ed|broke|ate|took|cost"
# What these say of a file leaves it the only thing that could be edited.
_OF_A_FILE = r"(?:comes? from|gets?|belongs? to|holds?|contains?|mirrors?)"


def continued(previous: str, clause: str) -> str:
    """`clause` as the next one sees it. "`site/`: generated output" says that `site/` is that."""
    if has(r"^(?:an? |the )?[\w-]+ed\b", clause) and is_path(literal(previous)):
        return f"{previous} is {clause}"
    goes_on = has(r"^(?:it|they)\b", clause) and not has(r"[`/]|\w\.\w", clause)
    return previous if goes_on and has_a_topic(previous) else clause


def completed(clause: str, previous: str) -> str:
    """`clause` with a pronoun, if it leaves out what it is about."""
    # "Push to a feature branch, never to main" says the verb once, and "main is ours, no pushes" the branch.
    verbs = " or ".join(dict.fromkeys(re.findall(r"\b(commit|push)", previous.lower())))
    if verbs and (said := whole(_NOT_THAT_BRANCH, plain(clause))):
        return f"never {verbs} to {said[1]}"
    branches = re.findall(rf"(?i)(?<!\S)(?:{BRANCH})(?!\S)", previous)
    points_back = has(r"direct|straight|\b(?:there|it)$", clause) or has(
        rf"^(?:our )?(?:{BRANCH}) ", previous
    )
    if len(branches) == 1 and points_back and (said := whole(_NO_BRANCH_NAMED, plain(clause))):
        return f"{said[1]} to {branches[0]}"
    if whole(_REFUSAL, clause) and (said := whole(rf"(\w+ing .+?) (?:is|{_PREDICATES}) .+", previous)):
        return f"never {said[1]}"
    if not has_a_topic(previous):
        return clause
    return next((order for gap, order in _GAPS.items() if whole(gap, clause)), clause)


def has_a_topic(clause: str) -> bool:
    return bool(_subject(clause, "use it"))


def with_subject(predicate: str, previous: str) -> str:
    if not (subject := _subject(previous, predicate)):
        # In "secrets (never commit)" the object came before.
        return "" if previous and whole("commit", predicate) else predicate
    if whole(rf"(?:(?:{EDIT}|{DELETE}|commit|run|use)(?: or |, )?)+", plain(predicate)):
        predicate += " it"
    predicate = re.sub(r"(?i)\b(commit|push|write) there\b", r"\1 to it", predicate)
    predicate = re.sub(r"(?i)\b(changes|edits|anything|files) there\b", r"\1 in it", predicate)
    predicate = re.sub(r"(?i)\b(in|inside|under) (?:there|here)\b|\b(inside)$", r"\1\2 it", predicate)
    return re.sub(_PRONOUN, lambda _: subject, predicate, count=1)


def _subject(clause: str, predicate: str) -> str:
    clause = without(r"^(?:running|because|since|as) ", clause)
    if said := whole(_HAS_AN_OBJECT, plain(clause)):
        return said[1]
    if said := whole(r"(.+?) (?:is|are|was|were|=|(?:should|must|may) (?:only )?be) .+", clause):
        return said[1]
    if (said := whole(r".+? (?:lives?|sits?) (?:in|under) (\S+)", clause)) and literal(said[1]).endswith("/"):
        return said[1]
    if (said := whole(_WENT_WRONG, clause)) and commands.is_known(said[1]):
        return said[1]
    if is_path(literal(clause)) or (commands.is_known(clause) and not has(rf"\b(?:{FINITE})\b", clause)):
        return clause
    if (said := whole(rf"(.+?) {_OF_A_FILE} [^`/]+", clause)) and globs(said[1]):
        return said[1]
    # "gen.py writes the client; don't edit it" is about the client. Only a command can be run, though.
    return _acting_command(clause) if has(rf"^(?:{RUN}|{USE}|using|running)\b", predicate) else ""


def _acting_command(clause: str) -> str:
    # From the right, since a subcommand can look like a verb: "git lfs prune loses work".
    for verb in reversed(list(re.finditer(rf" (?:{_PREDICATES})(?= )", clause))):
        subject, rest = clause[: verb.start()], clause[verb.end() :]
        if commands.named(subject, is_run=True):
            has_a_rival = has(r"[`/]|\b(?:script|command|tool)", rest) or PROGRAMS & set(rest.split())
            return "" if has_a_rival else subject
    return ""
