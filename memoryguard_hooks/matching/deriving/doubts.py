"""Saying why words stay advice, and guessing the flag that would enforce them."""

import re
import shlex

from .grammar import NARROWS, Check
from .paths import is_path
from .predicates import forbidden
from .qualifiers import plain
from .quoting import QUOTED, literal, shown
from .spotting import pattern
from .stances import Ban

MAX_QUOTED = 80
CONTRARY = "It seems to recommend something that it also forbids."
NO_OTHER_WAY = "It forbids one way to run a command, and names no other that should pass."
TOO_LONG = "It is too long to be read as one rule."


def about(clause: str, ban: Ban) -> tuple[str, str]:
    """The doubt and the flag for a prohibition that was not understood."""
    for predicate in map(plain, ban.predicates):
        for cut in reversed(list(NARROWS.finditer(predicate))[:4]):
            if checks := list(filter(None, forbidden(predicate[: cut.start()].strip(", ")))):
                return unseen(predicate[cut.start() :]), flag(checks[0])
    return unclear(clause), _guess("".join(ban.predicates[:1]))


def no_ban(text: str) -> str:
    if re.search(r"(?i)\brun\b.{1,100}\b(?:before|after)\b", text):
        return (
            "A check can want a named command first only before a commit, a push or another that ships work."
        )
    return "It does not plainly forbid a command, a change to a file, or some text."


def unseen(words: str) -> str:
    return f"A check cannot tell when {_quote(words)} applies."


def unclear(clause: str) -> str:
    return f"No command, file or text is certain from {_quote(clause)}."


def in_part(clause: str) -> str:
    return f"Only a part of {_quote(clause)} can be checked."


def flag(check: Check) -> str:
    return " ".join(
        f"--{key} {_for_shell(check[key])}" for key in ("command", "added", "path") if key in check
    )


def _guess(predicate: str) -> str:
    """The flag for the first thing that is quoted, unless leaving it out is what is forbidden."""
    quoted = re.search(QUOTED, predicate)
    if not quoted or re.match(r"(?i)skip|forget|omit|avoid|ignore|just|need", predicate):
        return ""
    if command := pattern(quoted[0]):
        return flag({"command": command})
    return flag({"path" if is_path(literal(quoted[0])) else "added": literal(quoted[0])})


def _quote(words: str) -> str:
    return f"“{shown(words[:MAX_QUOTED])}{'…' * (len(words) > MAX_QUOTED)}”"


def _for_shell(value: str) -> str:
    return shlex.quote(value) if "'" in value else f"'{value}'"
