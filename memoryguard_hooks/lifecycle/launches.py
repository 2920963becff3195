"""Finding where a command line starts our program, under any of its names and behind the usual wrappers.

Our name counts only where a program's name stands. To any other program it is a word or a file's name.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..matching.shell_writes import INTERPRETERS
from ..text.shell import Command, parse
from ..text.wrappers import SHELLS, SSH, WINDOWS_SHELLS, past, starts

UNKNOWN = "$..."  # Stands for arguments that only the running shell knows.
_SCRIPT = r"\$?memoryguard(-hooks?)?(?:\.exe|\.sh|\.py)?(?:[@=\[].*)?"
_SHORTCUT = r"memoryguard-(\w+)(?:\.exe)?"  # A plugin's script for one of its commands.
_MODULE = r"memoryguard_hooks(\.[\w.]+)?"
_STARTED_IN_CODE = (
    r"""\b(?:system|[Pp]open|run|call|check_\w{1,9}|exec\w{0,9}|spawn\w{0,9})\([\s\[]{0,40}"""
    r"""f?['"`](?:[^'"`\s]{0,200}/)?memoryguard['"`\s]|['"]-m['"],\s?['"]memoryguard_hooks"""
    r"""|(?:import|from) memoryguard_hooks\.(?:cli|__main__)|run_module\(.memoryguard_hooks"""
)
_PLACES = {"MEMORYGUARD_HOME", "MEMORYGUARD_WORKSPACE", "HOME", "XDG_DATA_HOME"}


class Launch(NamedTuple):
    command: Command
    arguments: list[str]
    # If not, our name may be an option's value, and starts us only if one of our commands follows.
    certain: bool
    # It runs in the command's own folder, on the usual store.
    plain: bool = False


def launches(commands: list[Command], depth: int = 0) -> Iterator[Launch]:
    for command in commands:
        for at, certain in _programs(command):
            if launch := _launch(command, at, certain):
                yield launch
        if command.program.startswith(INTERPRETERS):
            code = " ".join([*command.words[1:], command.stdin or ""])
            yield from [Launch(command, [UNKNOWN], True)] * bool(re.search(_STARTED_IN_CODE, code))
        # The host can be this machine.
        if command.program == "ssh" and depth < 3 and (start := past(command.words, 0, SSH)):
            for inner in launches(parse(" ".join(command.words[start:]), command.cwd), depth + 1):
                yield Launch(command, inner.arguments, inner.certain)


def _programs(command: Command) -> Iterator[tuple[int, bool]]:
    """Where a program's name stands, and whether it surely is one: after an option, it may be the value."""
    words, found = [*command.prefix, *command.words][:200], command.starts
    while found and (at := found[-1]) < len(words):
        option = words[at - 1] if at else ""
        doubtful = option.startswith("-") and option not in ("-m", "--") and "=" not in option
        yield at, not doubtful
        if not doubtful or "".join(words[at + 1 : at + 2]).startswith("-"):
            return
        # Read on as if it were the value of an option that we do not know.
        words[at] = "--value="
        found = [start for start in starts(words) if start > at]


def _launch(command: Command, at: int, certain: bool) -> Launch | None:
    words = [*command.prefix, *command.words]
    word, name = words[at].lower(), re.split(r"[/\\]", words[at].lower())[-1]
    rest = [UNKNOWN if each in command.expanded else each for each in words[at + 1 :]]
    as_module = at and re.fullmatch("-[A-Za-z]*m", words[at - 1])
    if match := re.fullmatch(_SCRIPT, name):
        rest = [UNKNOWN, *rest] if match[1] == "-hook" and rest else rest
    elif match := re.fullmatch(_SHORTCUT, name):
        rest, certain = [match[1], *rest], False
    elif as_module and (match := re.fullmatch(_MODULE, word)):
        rest = rest if match[1] in (None, ".__main__") else [UNKNOWN, *rest]
    elif not word.endswith("memoryguard_hooks/__main__.py"):
        return None
    fed = "xargs" in map(os.path.basename, words[:at])
    moved = any(
        command.variables[name] != os.environ.get(name) for name in _PLACES & command.variables.keys()
    )
    direct = at == len(command.prefix) and (
        not command.parent or command.parent.program in (*SHELLS, *WINDOWS_SHELLS)
    )
    plain = direct and not moved and not any(word[:1] == "-" and word != "-m" for word in command.prefix)
    return Launch(command, [*rest, *[UNKNOWN] * fed], certain or fed, certain and plain)
