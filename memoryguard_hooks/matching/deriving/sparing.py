"""Keeping checks off whatever the rule itself recommends."""

import os
import re

from ...hosts.events import Event
from ..calls import read
from ..checks import breaks
from ..examples import example
from . import commands
from .acts import is_for_a_branch
from .grammar import FINITE, Check, excepting, has, is_function_word, without
from .programs import INSTALLERS, PROGRAMS
from .quoting import QUOTED, literal, quoted
from .spotting import FLAG, pattern

# A bare "uv run" recommends running the banned tool through it, unless that is a package manager too.
_MANAGERS = {*INSTALLERS, "npx"}


def is_advice(clause: str) -> bool:
    """Whether a clause says what to do, and not what happens."""
    if has(r"^not? |\b(?:hate|burn(?:ed|t)|bitten|you keep|ran|last time)\b", clause):
        return False
    has_subject = has(r"^(?:`|\w+ing |it\b|they |that |which |because |since |as )", clause)
    describes = has_subject or has(rf"\b(?:{FINITE})\b", clause) or clause.split(" ")[0] in PROGRAMS
    return not describes or has(r"\b(?:use|uses|instead|prefer|always)\b", clause)


def is_about_the_bare_form(clause: str, check: Check) -> bool:
    command = check.get("command", "")
    is_direct = " " not in command and has("directly", clause)
    # "Never push directly" leaves out the branch.
    is_anywhere = command in ("git push", "git commit") and "branch" not in check
    is_direct |= is_anywhere and has(r"^(?!.*(?:git|`)).*\bdirect", clause)
    return bool(command) and (is_direct or has(r"\b(?:bare|plain)\b", clause))


def recommended(clause: str) -> list[str]:
    """The commands, flags and code that a clause names."""
    clause = without(r"\b(?:moved|migrated|switched)(?: away)? (?:from|off) \S+", clause)
    lines = [without(r"^\$ | +#.*", literal(each)) for each in re.findall(QUOTED, clause)]
    found = [part.strip() for line in lines for part in re.split(r"&&|\|\|?|; ", line) if part.strip()]
    words: list[str] = []
    for word in [*re.sub(rf"{QUOTED}|,", " , ", clause).split(), ","]:
        if word == "," or is_function_word(word):
            found += [" ".join(words)] * bool(words)
            words = []
        elif words or word in PROGRAMS or has(r"^\.\w*/|^--?\w", word):
            words.append(word)
    return found


def sparing(check: Check, better: str) -> Check | None:
    """`check`, changed so that `better` passes, or None if it forbids just that."""
    if text := check.get("added"):
        ending = r"(?!\w)" if text[-1].isalnum() else ""
        return None if re.search(rf"(?<!\w){re.escape(text)}{ending}", better) else check
    banned = check.get("command", "")
    # Which branch a call means depends on a repository, and only the words are at hand.
    if not banned or is_for_a_branch(check):
        return check
    if " " not in banned and better.startswith("-"):
        return excepting(check, [f"{banned} {better}"]) if commands.flags(better) else None
    words = (pattern(quoted(better), is_run=True) or better).split()
    if words[1:] in (["run"], ["exec"]) and banned.split()[0] not in _MANAGERS:
        # An `exec` may take operands of its own, before a `--`.
        words += ["*", "--", banned] if words[1] == "exec" and words[0] not in _MANAGERS else [banned]
    line = " ".join(words)
    if not line or not _stops(check, line):
        return check
    tries = (excepting(check, [passing]) for passing in _widest_first(words, banned))
    return next((each for each in tries if _stops(each, example(check)) and not _stops(each, line)), None)


def _widest_first(words: list[str], banned: str) -> list[str]:
    """The exceptions that might let a command pass: its wrapper, one of its flags, or its first words."""
    shortest = 2 if words[1:2] in (["run"], ["exec"], ["-m"]) else 1
    starts = [words[:end] for end in range(shortest, len(words) + 1) if not words[end - 1].startswith("-")]
    # A file that it names is only an example.
    patterns = [re.sub(r" \S*[/.]\S*$", " *", " ".join(start)) for start in starts]
    flagged = [f"{banned} {word}" for word in words if re.fullmatch(FLAG, word)]
    return [*patterns[:1], *flagged, *patterns[1:]]


def _stops(check: Check, line: str) -> bool:
    return breaks(check, read(Event("guard", {}, "", os.devnull, command=line), os.devnull))
