"""What a clause forbids by saying what to do: "use a, not b", "always pass --locked", "pnpm only"."""

import re

from . import commands
from .acts import act
from .grammar import CONDITION, DETERMINER, NARROWS, has, items, whole, without
from .paths import globs
from .programs import RIVALS
from .qualifiers import plain
from .quoting import literal, quoted
from .spotting import FLAG, pattern
from .stances import AGENT, Ban
from .verbs import is_verb

_ORDER = rf"(?:please )?(?:(?:{AGENT}|this (?:project|repo\w*)) )?(?:must |should )?(?:always |only )?"
_BY = r"(?:with|through|via|using|under)"
_CHORE = r"(?:run|install|add|manage|format|lint|build|test|search)\b"
_NEEDS_A_FLAG = (
    rf"{_ORDER}(?:run|use|call|invoke) (?P<command>.+?) (?:only )?with (?P<flag>.+)",
    rf"{_ORDER}(?:pass|add|use|give|include) (?P<flag>.+?) "
    r"(?:to|with|on|for|when (?:\w+ing|you run)) (?P<command>.+)",
    rf"{_ORDER}(?:give|pass) (?P<command>.+?) (?P<flag>(?:(?:the|an?) )?(?:explicit )?[-`].*)",
    rf"{_ORDER}(?P<command>commit|pull|push|rebase) with (?P<flag>.+)",
    r"(?P<command>.+?) (?:must|should|always) (?:always )?"
    r"(?:have|use|include|carry|get|pass|needs|takes|(?:be \w+|run) with) (?P<flag>.+)",
    r"(?P<command>.+?) (?:may|must|should|can) only (?:be \w+|run) with (?P<flag>.+)",
    r"every (?P<command>.+?) (?:needs|takes|gets) (?P<flag>.+)",
)

_NOT_YET = r"(?:never|do not|don'?t) (?P<then>.+?)"
_RUN_FIRST = (
    rf"{_ORDER}(?:make sure (?:to|you) |be sure to )?run (?P<first>.+?) (?:first )?before (?P<then>.+)",
    rf"before (?P<then>.+?),? {_ORDER}run (?P<first>.+?)(?: first)?",
    rf"{_NOT_YET} (?:without|before) (?:first )?running (?P<first>.+?)(?: first)?",
    rf"{_NOT_YET} (?:until|unless) (?P<first>.+?) (?:has been run|has passed|passes)",
    rf"{_NOT_YET} (?:until|unless) you(?: have|'ve) run (?P<first>.+?)(?: first)?",
    r"(?P<first>.+?) must (?:pass|be run) before (?P<then>.+)",
)
# Only what hands work on needs a step again after each edit. "Run npm install before the tests" does not.
_HANDS_ON = {
    r"(?:git )?commit(?:s|ting)?": "git commit",
    r"(?:git )?push(?:es|ing)?": "git push",
    r"(?:(?:open|creat|submitt?|rais|mak)(?:e|ing)? (?:an? )?)?(?:PRs?|pull requests?)": "gh pr create",
}
_SHIPS = r"\b(?:apply|deploy|publish|release|upload|push|pr (?:create|merge))\b"
_SETS_UP = r"\b(?:init|install|login|auth|configure|setup)\b"  # Once is enough.


def _ordered(clause: str) -> Ban | None:
    """For "run `make check` before committing"."""
    said = next(filter(None, (whole(shape, clause) for shape in _RUN_FIRST)), None)
    if not said or has(r"\bor\b", said["first"]):
        return None
    first = commands.named(said["first"], is_run=True)
    then = []
    for item in items(said["then"]):
        item = without(
            r"^(?:(?:you|every|each|any|an?|run|running|making) )+| (?:(?:any|your) )?(?:code|changes)$",
            item,
        )
        usual = (name for shape, name in _HANDS_ON.items() if whole(shape, literal(item) or item))
        ships = has(_SHIPS, literal(item)) and not has(_SETS_UP, literal(said["first"]))
        then.append(next(usual, pattern(item) if ships else ""))
    if not (first and all(first) and then and all(then)):
        return None
    return Ban([f"run {' or '.join(map(quoted, then))}"], after=tuple(check["command"] for check in first))


def implied(clause: str, previous: str) -> Ban | None:
    if found := _ordered(clause):
        return found
    # "Use pnpm, never npm" leaves out the verb, and whatever narrows the first half narrows the second.
    if short := whole(r"never (.+)", clause):
        found = None if is_verb(short[1].split(" ")[0]) else _contrast(plain(f"{previous}, not {short[1]}"))
        return found and found._replace(is_loose=False)
    clause = plain(clause)
    if found := _contrast(clause):
        return found
    if not has(r"\b(?:always|must|only|every|exclusively)\b", clause):
        return None
    return _needed_flag(clause) or _needed_form(clause) or _sole_tool(clause)


def _contrast(clause: str) -> Ban | None:
    said = whole(rf"{_ORDER}(.+?),? (?:(?:and |but )?not|instead of|rather than|in place of) (.+)", clause)
    if not said:
        return None
    good, bad = said[1], without(rf"^(?:(?:{_BY}|as|by|running|calling) )+", said[2])
    # "For formatting, use a, not b" has had its task put last.
    if (moved := whole(r"(.+?) ((?:for|to) \w+)", bad)) and not NARROWS.search(good):
        good, bad = f"{good} {moved[2]}", moved[1]
    if edits := whole(r"(?:edit|modify|change) (.+)", good):
        return Ban([f"edit {bad}"]) if globs(edits[1]) else None
    good = f"use {good}" if pattern(good) and pattern(bad) else good  # "npm ci, not npm install"
    parts = whole(rf"(?P<task>{_CHORE}.*?)(?: only)? {_BY} (?P<good>.+)", good) or whole(
        r"(?:uses?|run|call) (?P<good>.+?)(?: (?:to|for) (?P<task>.+))?", good
    )
    # A shell that is set against something is a language to write in.
    if not parts or whole(r"bash|zsh|sh", literal(bad)):
        return None
    task = parts["task"] or ""
    if NARROWS.search(parts["good"]) or CONDITION.search(task):
        return Ban([])
    # A task that is all that the other command does leaves none of its uses out.
    if whole(rf"(?:(?:run(?:ning)? )?(?:{DETERMINER} )?(?:tests|scripts|commands|python))?", task):
        reading = f"use {bad}"
    else:
        reading = f"use {bad} for {task}" if f" for {task}" in good else f"{task} with {bad}"
    is_loose = not has(r"\b(?:always|never|only|must)\b", clause)
    # Set against a whole way of working, a tool is ruled out for that work alone.
    if is_loose and pattern(bad) and len(parts["good"].split()) > 4:
        return Ban([])
    return Ban([reading], better=parts["good"], is_loose=is_loose)


def _needed_flag(clause: str) -> Ban | None:
    for shape in _NEEDS_A_FLAG:
        said = whole(shape, clause)
        if said and (given := commands.flags(said["flag"])):
            usual = (check["command"] for check in act(said["command"]))
            command = next(usual, commands.of_git(said["command"]) or said["command"])
            wanted = " ".join(given) if " and " in said["flag"] else said["flag"]
            return Ban([f"run {command} without {wanted}"])
    return None


def _needed_form(clause: str) -> Ban | None:
    """For "always run pytest through uv run" and "always commit with git commit -s"."""
    said = whole(rf"{_ORDER}(?:use |(?:prefix |(?:run|invoke|call) )?(.+?) (?:only )?{_BY} )(.+)", clause)
    form = pattern(said[2]) if said and not CONDITION.search(said[1] or "") else ""
    if not said or not form:
        return None
    if whole(r"\w+ (?:run|exec)", form) and said[1]:
        return Ban([f"run {said[1]}"], better=said[2])
    if wrapped := whole(r"(?:uv|poetry|pdm|pipenv|bundle) (?:run|exec) (\w+)", form):
        return Ban([f"run {wrapped[1]}"], better=said[2])
    flagged = re.fullmatch(rf"(\w+ [a-z]+) ({FLAG})", form)
    # "Always check with git diff --stat" leaves git diff free for other ends.
    is_its_task = flagged and (not said[1] or has(rf"\b{flagged[1].split()[1]}", said[1]))
    return Ban([f"run {flagged[1]} without {flagged[2]}"]) if flagged and is_its_task else None


def _sole_tool(clause: str) -> Ban | None:
    """One package manager rules out the others for the same packages."""
    purpose = r"(?: (?:for|to|as the) (?:all )?(?:\w+ )?(?:package|dependenc|install)[\w ]*)?"
    said = whole(rf"{_ORDER}(?:uses? )?(?:only )?(\S+)(?: only| exclusively)?({purpose})", clause)
    tool = literal(said[1]).lower() if said else ""
    rivals = [other for family in RIVALS if tool in family for other in family if other != tool]
    if not said or not rivals:
        return None
    return Ban([f"use {' or '.join(rivals)}{' to install' * bool(said[2] or 'pip' in rivals)}"])
