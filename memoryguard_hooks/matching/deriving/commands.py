"""Reading a list of commands, and the flags that go with them, as checks."""

import re

from ..programs import DATABASES
from .grammar import (
    CONDITION,
    DETERMINER,
    UNREAD,
    Check,
    each,
    every,
    excepting,
    has,
    items,
    whole,
    without,
)
from .programs import JOBS, PROGRAMS, RIVALS, WORDS
from .quoting import literal
from .spotting import FLAG, fragment, is_stem, pattern

_SQL = r"(?:DROP|TRUNCATE|DELETE|ALTER|GRANT)(?: [A-Z]+)?"
_FOR_A_DATABASE = r"(.+?)(?: statements?| commands?)? (?:with|through|via|using|in|from|to) (\S+)"
# A last member that widens a list, and says nothing of those before it.
_AND_THE_LIKE = r",? or (?:anything|any other|another|other|equivalent|similar) [^,`]+$"


def named(text: str, *, is_run: bool = False) -> list[Check]:
    """The checks for a list of commands. `is_run` says that the verb leaves no doubt about what they are."""
    parts = whole(r"(.+?),? (with|using|without(?: passing| using| adding)?) (.+)", text)
    if parts and (given := flags(parts[3])):
        is_any = whole(r"anything|any command", parts[1]) and all(flag[:2] == "--" for flag in given)
        checks = [{"command": "*"}] if is_any and parts[2] == "with" else named(parts[1], is_run=is_run)
        if has("without", parts[2]):
            return [c and excepting(c, [f"{c['command']} {flag}" for flag in given]) for c in checks]
        return [c and {**c, "command": f"{c['command']} {flag}"} for c in checks for flag in given]
    parts = whole(r"(.+?) (?:with|to|on|for|in|when(?: running| using| calling)?) (.+)", text)
    if parts and (given := flags(parts[1])):
        return [{"command": f"{taker} {flag}"} for taker in every(parts[2], _taker) for flag in given]
    if (parts := whole(_FOR_A_DATABASE, text)) and (client := literal(parts[2])) in DATABASES:
        statements = every(parts[1], lambda item: re.findall(r"^[A-Z]{3,}(?: [A-Z]+)?$", literal(item)))
        return [{"command": f"{client} '{one}'"} for one in statements if one != "SQL"]
    previous = ""

    def read(item: str) -> list[Check]:
        nonlocal previous
        if is_run and re.fullmatch(_SQL, literal(item)):
            return [{"command": f"{client} '{literal(item)}'"} for client in ("psql", "mysql", "sqlite3")]
        # Beside another program, a word that can be one is one: "grep or find".
        is_beside = previous in PROGRAMS and item in WORDS
        found = pattern(item, is_run=is_beside or (is_run and not previous)) or _shortened(item, previous)
        found = found or pattern(item, is_run=is_run)
        previous = found or previous
        return [{"command": found}] if found else []

    rest = re.search(_AND_THE_LIKE, text)
    if rest and not CONDITION.search(rest[0]):
        found = named(text[: rest.start()], is_run=is_run)
        return found and [*found, UNREAD]
    return each([part for item in items(text) for part in _alternatives(item)], read)


def is_known(text: str) -> bool:
    """Whether the words are commands of well-known programs, and nothing else."""
    found = named(text)
    return bool(found) and all(check.get("command", "").split(" ")[0] in PROGRAMS for check in found)


def is_rival(text: str, other: str) -> bool:
    """Whether `text` names a program that does the job of one that `other` names."""
    these, those = (set(literal(words).lower().split()) for words in (text, other))
    return any(these & set(family) and (those - these) & set(family) for family in (*RIVALS, *JOBS.values()))


def flags(text: str) -> list[str]:
    """Each of a list of flags, or none if it holds anything else."""
    found = every(text, lambda item: re.findall(rf"^{FLAG}(?: {FLAG})*(?: [\w.:]+)?$", fragment(item)))
    return [" ".join(found)] if found and has(r"^both | together$", text) else found


def of_git(words: str) -> str:
    """The command for "a commit", "merges" or "pushing", or else ""."""
    verb = whole(rf"(?:{DETERMINER} )?(commit|push|merg|rebas|pull)(?:t?ing|e?s?)", words)
    return f"git {verb[1].lower()}{'e' * verb[1].endswith(('g', 'as'))}" if verb else ""


def _taker(item: str) -> list[str]:
    if whole(r"any(?:thing| command)?", item):
        return ["*"]
    found = of_git(item) or pattern(item)
    return [found] if found else []


def _alternatives(item: str) -> list[str]:
    """Two programs with a slash between them are no path."""
    names = literal(item).split("/")
    return names if names[1:] and set(names) <= PROGRAMS else [item]


def _shortened(item: str, previous: str) -> str:
    """A member that leaves out how the one before it began: "git add -A, --all or .", "git push or pull"."""
    text, words = fragment(item), previous.split()
    stem = next((words[:at] for at, word in enumerate(words) if re.fullmatch(rf"{FLAG}|\.", word)), words)
    if flags(item) or text == ".":
        if stem != words and stem != ["*"]:
            return " ".join([*stem, text])
        # Alone, a short flag means something else to each program.
        return f"* {text}" if re.fullmatch(r"--\w[\w-]+(?:=\S+)?", text) else ""
    if len(stem) > 1 and "*" not in stem and is_stem(without(rf"(?: {FLAG})+$", text)):
        return " ".join([*stem[:-1], text])
    return ""
