"""Which command failed last, and what has become of it."""

import re
from typing import Literal, NamedTuple

from memoryguard_hooks import MemoryGuardError, Step, Turn
from memoryguard_hooks.text import shell

# Agents often trim a check's output, as in `pytest 2>&1 | tail`. The exit code is then the filter's.
_FILTER = re.compile(r"(?<!\|)\|&?\s*(?:tail|head|tee|rg|[ef]?grep)\b")
# What these print is somebody else's failure, such as an old log's.
_READERS = (
    *("cat", "tail", "head", "sed", "awk", "find", "ls", "rg", "grep", "egrep", "fgrep", "git", "gh"),
    *("", "cd", "echo", "sort", "uniq", "wc", "tee", "xargs"),
)
_VERDICT = re.compile(
    r"""^\W{0,8}(?:FAIL(?:ED|URE)?\b | not\ ok\ \d | \w*(?:Error|error(?:\[\w+\])?|panic):\  | Traceback\ \()
    | ^(?:\S+\ )?ERROR\b
    | \b[1-9]\d*\ (?:failed|failing|failures?|errors?)\b
    | :\ error\b | ^\S+\.\w+:\d+:\d+:\ (?!warning|note)  # Compilers and linters.
    | ^make\S*:\ \*\*\*""",
    re.MULTILINE | re.VERBOSE,
)
# What has become of the same command.
Since = Literal["", "was run again", "has passed", "has shown no failure"]


class Failure(NamedTuple):
    command: str
    output: str
    since: Since
    prompts_ago: int

    @property
    def mended(self) -> bool:
        return self.since.startswith("has")


def last_failure(found: list[Turn | Step]) -> Failure | None:
    commands = {each.key: each.text for each in found if isinstance(each, Step) and each.kind == "command"}
    for number, step in reversed(list(enumerate(found))):
        if isinstance(step, Step) and (command := commands.get(step.key)) and _failed(command, step):
            later = found[number:]
            same = {key for key, each in commands.items() if _check(each) == _check(command)} - {step.key}
            again = [each for each in later if isinstance(each, Step) and each.key in same]
            prompts = sum(isinstance(each, Turn) and each.role == "user" for each in later)
            since: Since = "was run again" if again else ""
            if passed := [commands[each.key] for each in again if each.kind == "passed"]:
                since = "has shown no failure" if all(map(_FILTER.search, passed)) else "has passed"
            return Failure(command, step.text, since, prompts)
    return None


def _check(command: str) -> str:
    """A command without the filters on its output."""
    return _FILTER.split(command, 1)[0].replace("2>&1", "").strip()


def _only_reads(command: str) -> bool:
    try:
        return all(each.program in _READERS for each in shell.parse(command, ""))
    except MemoryGuardError:  # Too long or too deep to parse.
        return False


def _failed(command: str, result: Step) -> bool:
    if result.kind == "passed" and _FILTER.search(command):
        return bool(_VERDICT.search(result.text)) and not _only_reads(command)
    found_nothing = result.text.strip() == "Exit code 1" and re.search(r"\b(?:rg|[ef]?grep)\b", command)
    return result.kind == "failed" and not found_nothing
