"""What a pronoun points back to: in "dist/ is generated; don't edit it", the subject of the clause before."""

import re

from . import commands
from .grammar import has, whole
from .paths import is_path
from .programs import PROGRAMS
from .qualifiers import plain
from .quoting import literal
from .verbs import EDIT, RUN, USE

_PRONOUN = (
    r"(?i)(?<= )(?:it|them|(?:these|those|this) (?:files?|commands?|folders?|director(?:y|ies)))(?![\w'])"
)


def continued(previous: str, clause: str) -> str:
    """`clause` as the next one sees it. "`site/`: generated output" says that `site/` is that."""
    describes = has(r"^(?:an? |the )?[\w-]+ed\b", clause) and is_path(literal(previous))
    return f"{previous} is {clause}" if describes else clause


def with_subject(predicate: str, previous: str) -> str:
    if not (subject := _subject(previous, predicate)):
        return predicate
    if whole(f"{EDIT}|commit", plain(predicate)):
        predicate += " it"
    predicate = re.sub(r"(?i)\b(commit|push|write) there\b", r"\1 to it", predicate)
    return re.sub(_PRONOUN, lambda _: subject, predicate, count=1)


def _subject(clause: str, predicate: str) -> str:
    if said := whole(r"(.+?) (?:is|are) .+", clause):
        return said[1]
    if is_path(literal(clause)):
        return clause
    # "gen.py writes the client; don't edit it" is about the client. Only a command can be run, though.
    said = whole(r"(.+?) (?:will|can|would|[a-z]+[^\Ws]s) (.+)", clause)
    if not said or not has(rf"^(?:{RUN}|{USE}) ", predicate):
        return ""
    has_a_rival = has(r"[`/]|\b(?:script|command|tool)", said[2]) or not PROGRAMS.isdisjoint(said[2].split())
    return said[1] if not has_a_rival and commands.named(said[1], is_run=True) else ""
