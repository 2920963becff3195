"""Finding where a command line starts our program, under any of its names and behind any wrapper."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.shell import SHELLS, Command, parse
from .shell_writes import INTERPRETERS

UNKNOWN = "$..."  # Stands for arguments that only the running shell knows.
_SCRIPT = r"\$?memoryguard(-hooks|-gui|-hook)?(?:\.exe|\.sh)?(?:[@=\[].*)?"
_MODULE = r"(?:-[a-z]*m)?memoryguard_hooks(\.[\w.]+)?"
_STARTED_IN_CODE = (
    r"""\b(?:system|[Pp]open|run|call|check_\w{1,9}|exec\w{0,9}|spawn\w{0,9})\([\s\[]{0,40}"""
    r"""f?['"`](?:[^'"`\s]{0,200}/)?memoryguard['"`\s]|['"]-m['"],\s?['"]memoryguard_hooks"""
    r"""|(?:import|from) memoryguard_hooks\.(?:cli|__main__)|run_module\(.memoryguard_hooks"""
)
_PLACES = ("MEMORYGUARD_HOME", "MEMORYGUARD_WORKSPACE", "HOME", "XDG_DATA_HOME")
# To these, our name is only a word or a file's name.
_ONLY_MENTION = {
    *("echo", "printf", "grep", "egrep", "rg", "ag", "sed", "awk", "jq", "git", "gh", "which", "type", "man"),
    *("cat", "head", "tail", "wc", "diff", "ls", "cd", "mkdir", "touch", "cp", "mv", "rm", "tee", "for"),
}


class Launch(NamedTuple):
    command: Command
    arguments: list[str]
    # If not, another program was given our name, which starts us only if one of our commands follows.
    certain: bool
    # It runs in the command's own folder, on the usual store.
    plain: bool = False


def launches(commands: list[Command], depth: int = 0) -> Iterator[Launch]:
    for command in commands:
        opening = [*command.prefix, command.program]
        mentions = not _ONLY_MENTION.isdisjoint((opening[0], opening[-1])) or opening[:2] == ["command", "-v"]
        if mentions or not command.words:
            continue
        yield from _among_words(command)
        if command.program.startswith(INTERPRETERS):
            code = " ".join([*command.words[1:], command.stdin or ""])
            yield from [Launch(command, [UNKNOWN], True)] * bool(re.search(_STARTED_IN_CODE, code))
        for script in _scripts(command) if depth < 3 else ():
            for inner in launches(parse(script, command.cwd), depth + 1):
                if inner.certain:
                    yield Launch(command, inner.arguments, certain=False)


def _among_words(command: Command) -> Iterator[Launch]:
    words = command.words
    fed = "xargs" in map(os.path.basename, command.prefix)
    # After an option, a word may be its value: `uv run --with memoryguard-hooks pytest`.
    first = not command.prefix or not command.prefix[-1].startswith("--")
    moved = any(command.variables.get(name) != os.environ.get(name) for name in _PLACES)
    plain = not moved and not any(word.startswith("-") for word in command.prefix)
    for at, word in enumerate(words[:200]):
        if (implied := _implied(words, at)) is None:
            # A program that a substitution names, on a line that mentions us.
            if at or "$" not in os.path.basename(word):
                continue
            implied, first = [], False
        elif word.endswith("-hooks") and "install" in words[:at]:
            continue
        rest = [UNKNOWN if each in command.expanded else each for each in words[at + 1 :]]
        by_python = "_hooks" in os.path.basename(word) and command.program.startswith("py")
        certain = (first and not at) or by_python
        yield Launch(command, [*implied, *rest, *[UNKNOWN] * fed], certain or fed, certain and plain)


def _implied(words: list[str], at: int) -> list[str] | None:
    """If the word names our program, the arguments that this name of it stands for."""
    word = words[at].lower()
    if match := re.fullmatch(_SCRIPT, os.path.basename(word)):
        return {"-gui": ["gui"], "-hook": [UNKNOWN] * bool(words[at + 1 :])}.get(match[1], [])
    as_module = word.startswith("-") or (at and re.fullmatch("-[A-Za-z]*m", words[at - 1]))
    if as_module and (match := re.fullmatch(_MODULE, word)):
        return [] if match[1] in (None, ".__main__") else [UNKNOWN]
    return [] if word.endswith("memoryguard_hooks/__main__.py") else None


def _scripts(command: Command) -> list[str]:
    """Texts that the program may run as command lines, as `watch`, `su -c` and `powershell -Command` do."""
    texts = command.words[1:]
    if command.words[0] in command.expanded and " " in command.words[0]:
        texts = [" ".join(command.words)]  # The shell splits a variable into words.
    if command.program in SHELLS and (source := command.piped_from):
        texts = [*texts, " ".join(source.words[1:]), source.stdin or ""]
    return [text for text in texts if " " in text and "memoryguard" in text.lower()]
