"""What a clause forbids by saying what to do: "use a, not b", "always pass --locked", "pnpm only"."""

import re

from . import commands
from .acts import act, is_for_a_branch
from .grammar import CONDITION, DETERMINER, NARROWS, has, items, whole, without
from .paths import globs
from .programs import PROGRAMS, RIVALS, WORDS
from .qualifiers import plain
from .quoting import is_quoted, literal, quoted
from .spotting import FLAG, is_stem, pattern
from .stances import AGENT, Ban
from .verbs import is_verb, plain_form

_ORDER = rf"(?:please )?(?:(?:{AGENT}|this (?:project|repo\w*)) )?(?:must |should )?(?:always |only )?"
_BY = r"(?:with|through|via|using|under)"
_CHORE = r"(?:run|install|add|manage|format|lint|build|test|search|type[- ]?check)\b"
_WHEN_AT_A_CHORE = r"(?i) when (?=(?:install|search|format|lint|add)t?ing(?: \w+)?$|running tests$)"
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

# Other ways to put one command in the place of another.
_SUBSTITUTES = dict.fromkeys(
    [
        r"(?:swap|replace) (?P<old>.+?) (?:for|with) (?P<new>.+)",
        r"(?P<new>\S+(?: \w+)?) (?:>|replaces|has replaced) (?P<old>.+)",
        r"(?P<old>.+?) (?:has been|was|is) replaced (?:by|with) (?P<new>.+)",
        rf"{_ORDER}use (?P<new>.+?) (?:over|wherever you(?:'d| would)(?: have)? used?) (?P<old>.+)",
        r"the (?:right|correct|only|proper) (?:way|command|tool)"
        r"(?: to \w+(?: \w+)?)? is (?P<new>.+?),? not (?P<old>.+)",
        r"we(?:'ve| have)? (?:switched|moved|migrated) from (?P<old>\S+) to (?P<new>\S+)",
        r"(?:always )?(?:it'?s|it is|we are(?: on| using)?|this is|(?:stick|go) (?:to|with)|go through) "
        r"(?:an? )?(?P<new>.+?)"
        r"(?: (?:project|repo|shop))?,? (?:(?:and )?not|instead of|rather than) (?:an? |calling |running "
        r"|using )?(?P<old>.+?)(?: one)?",
    ],
    r"use \g<new>, not \g<old>",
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
    if wrapped := whole(rf"{_ORDER}(run .+ {_BY} .+?),? not (?:directly|bare|on its own|by itself)", clause):
        return _needed_form(wrapped[1])
    # "Use pnpm, never npm" leaves out the verb, and whatever narrows the first half narrows the second.
    if short := whole(r"never (.+)", clause):
        # A task that opened the sentence stands at the end of both.
        task = re.search(r" (?:for|to) \w+(?: \w+s)?$", previous)
        other = short[1].removesuffix(task[0]) if task else short[1]
        found = None if is_verb(other.split(" ")[0]) else _contrast(plain(f"{previous}, not {other}"))
        return found and found._replace(is_loose=False)
    clause = re.sub(r"(?i)^(.+), always$", r"always \1", plain(clause))
    for shape, order in _SUBSTITUTES.items():
        if (said := whole(shape, clause)) and commands.is_known(said["old"]):
            clause = said.expand(order)
    if found := _contrast(clause):
        return found
    if not has(r"\b(?:always|must|only|every|exclusively)\b", clause):
        return None
    return _needed_flag(clause) or _needed_form(clause) or _sole_tool(clause)


def _contrast(clause: str) -> Ban | None:
    said = whole(rf"{_ORDER}(.+?),? (?:(?:and |but )?not|instead of|rather than|in place of) (.+)", clause)
    if not said:
        return None
    good, bad = said[1], without(rf"^(?:(?:{_BY}|as|by|running|calling|invoking) )+", said[2])
    good = without(r" such as .+", good) if commands.is_known(bad) else good
    if has(r"^(?:push|commit)t?ing ", bad) and not CONDITION.search(good):
        return Ban([bad]) if any(map(is_for_a_branch, act(re.sub(r"t?ing ", " ", bad, count=1)))) else None
    # "For formatting, use a, not b" has had its task put last.
    bad = re.sub(_WHEN_AT_A_CHORE, " for ", bad)
    if (moved := whole(r"(.+?) ((?:for|to) \w+(?: \w+s)?)", bad)) and not NARROWS.search(good):
        good, bad = f"{good} {moved[2]}", moved[1]
    bad = re.sub(r"^importing ", "import of ", bad)
    bad = quoted(bad) if bad in WORDS and good.split(" ")[-1] in PROGRAMS else bad  # "Use just, not make".
    if edits := whole(r"(?:edit|modify|change) (.+)", good):
        return Ban([f"edit {bad}"]) if globs(edits[1]) else None
    if passive := whole(rf"(.+?) (?:is|are|gets?|(?:must|should) be) (\w+) ({_BY} .+)", good):
        good = f"{plain_form(passive[2])} {passive[1].lower()} {passive[3]}"
    # Without a verb: "npm ci, not npm install", "uv for packages, not pip".
    tool = good.split(" for ")[0]
    if (pattern(tool) and pattern(bad)) or (commands.is_known(bad) and (is_stem(tool) or is_quoted(tool))):
        good = f"use {good}"
    parts = whole(rf"(?P<task>{_CHORE}.*?)(?: only)? {_BY} (?P<good>.+)", good) or whole(
        r"(?:uses?|be using|run|call) (?P<good>.+?)(?: (?:to|for) (?P<task>.+))?", good
    )
    # A shell that is set against something is a language to write in.
    if not parts or whole(r"bash|zsh|sh", literal(bad)):
        return None
    task = parts["task"] or ""
    if (NARROWS.search(parts["good"]) and parts["good"] not in PROGRAMS) or CONDITION.search(task):
        return Ban([])
    # A task that is all that the other command does leaves none of its uses out.
    if whole(rf"(?:(?:run(?:ning)? )?(?:{DETERMINER} )?(?:tests|scripts|commands|python|things))?", task):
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
