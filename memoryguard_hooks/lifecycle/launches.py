"""Finding where a command line starts our program, under any of its names and behind the usual wrappers.

Our name counts only where a program's name stands. To any other program it is a word or a file's name.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.shell import KEYWORDS, SHELLS, WRAPPERS, Command, parse
from .shell_writes import INTERPRETERS

UNKNOWN = "$..."  # Stands for arguments that only the running shell knows.
_SCRIPT = r"\$?memoryguard(-hooks?)?(?:\.exe|\.sh)?(?:[@=\[].*)?"
_SHORTCUT = r"memoryguard-(\w+)(?:\.exe)?"  # A plugin's script for one of its commands.
_MODULE = r"memoryguard_hooks(\.[\w.]+)?"
_OPTION = r"-(?!mmemoryguard)|/[ck]$"  # Python's -m can be joined to its module, and cmd.exe has /c.
_PYTHON = r"py(?:thon[\d.]*)?"
_STARTED_IN_CODE = (
    r"""\b(?:system|[Pp]open|run|call|check_\w{1,9}|exec\w{0,9}|spawn\w{0,9})\([\s\[]{0,40}"""
    r"""f?['"`](?:[^'"`\s]{0,200}/)?memoryguard['"`\s]|['"]-m['"],\s?['"]memoryguard_hooks"""
    r"""|(?:import|from) memoryguard_hooks\.(?:cli|__main__)|run_module\(.memoryguard_hooks"""
)
_PLACES = ("MEMORYGUARD_HOME", "MEMORYGUARD_WORKSPACE", "HOME", "XDG_DATA_HOME")
# Programs that run what follows their own options, and those that run what follows a certain word.
_RUNNERS = {
    *WRAPPERS,
    *("setsid", "stdbuf", "ionice", "taskset", "doas", "watch", "unbuffer", "caffeinate", "strace"),
    *("parallel", "script", "cmd", "powershell", "pwsh", "wsl", "chronic", "chrt", "unshare", "screen"),
    *("xvfb-run", "dbus-run-session", "systemd-run", "hyperfine", "entr"),
}
# These take one word of their own first: a lock, a host or a subcommand.
_RUN_SECOND = {"flock", "ssh", "tmux"}
_RUN_AFTER = {
    **dict.fromkeys(("uv", "pipx", "poetry", "pdm", "hatch", "pipenv", "pixi", "conda", "mamba"), "run"),
    "micromamba": "run",
    "git bisect": "run",
    "find": "-exec",
    "su": "-c",
}


class Launch(NamedTuple):
    command: Command
    arguments: list[str]
    # If not, our name may be an option's value, and starts us only if one of our commands follows.
    certain: bool
    # It runs in the command's own folder, on the usual store.
    plain: bool = False


def launches(commands: list[Command], depth: int = 0) -> Iterator[Launch]:
    lookups = {each for each in commands if each.program == "which" or each.prefix[-2:] == ["command", "-v"]}
    looked_up = any("memoryguard" in each.words for each in lookups)
    for command in (each for each in commands if each not in lookups):
        words, scripts = [*command.prefix, *command.words], []
        for at, certain in _programs(words[:200]):
            if launch := _launch(command, at, certain, looked_up):
                yield launch
            elif " " in words[at] and command.program not in SHELLS:  # As for `watch`, or in a variable.
                scripts.append(" ".join(words[at:]))
        if command.program.startswith(INTERPRETERS):
            code = " ".join([*command.words[1:], command.stdin or ""])
            yield from [Launch(command, [UNKNOWN], True)] * bool(re.search(_STARTED_IN_CODE, code))
        if command.program in SHELLS and not command.words[1:] and (source := command.piped_from):
            scripts += [" ".join(source.words[1:]), source.stdin or ""]
        for script in scripts if depth < 3 else ():
            for inner in launches(parse(script, command.cwd), depth + 1):
                yield Launch(command, inner.arguments, inner.certain)


def _programs(words: list[str]) -> Iterator[tuple[int, bool]]:
    """Where a program's name stands, and whether it surely is one: after an option, it may be the value."""
    skip_to, runner, after_option, doubtful = 0, "", False, False
    for at, word in enumerate(words):
        if at < skip_to or word in KEYWORDS or re.match(r"\w+=", word):
            continue
        if at and re.match(_OPTION, word):
            if (doubtful and runner not in _RUN_SECOND) or (word == "-c" and re.fullmatch(_PYTHON, runner)):
                return  # What follows is that program's own.
            after_option = "=" not in word and runner not in SHELLS and not re.fullmatch(_PYTHON, runner)
            continue
        number = re.fullmatch(r"\d[\d.]*[smhd]?", word)
        if number and runner in _RUN_SECOND:
            continue  # An option's value: its own word is still to come.
        if not number:
            yield at, not after_option
            name = os.path.basename(word).lower().removesuffix(".exe")
            mark = _RUN_AFTER.get(name) or _RUN_AFTER.get(" ".join(words[at : at + 2]))
            if mark in words[at:]:
                skip_to, runner = words.index(mark, at) + 1, name
            elif name in _RUN_SECOND:
                runner, after_option, doubtful = name, True, False
                continue
            elif name in _RUNNERS or name in SHELLS or re.fullmatch(_PYTHON, name):
                runner = name
            elif after_option:
                after_option, doubtful = False, True
                continue
            else:
                return
        after_option = doubtful = False


def _launch(command: Command, at: int, certain: bool, looked_up: bool) -> Launch | None:
    words = [*command.prefix, *command.words]
    word, name = words[at].lower(), os.path.basename(words[at].lower())
    rest = [UNKNOWN if each in command.expanded else each for each in words[at + 1 :]]
    as_module = word.startswith("-m") or (at and re.fullmatch("-[A-Za-z]*m", words[at - 1]))
    if match := re.fullmatch(_SCRIPT, name):
        rest = [UNKNOWN, *rest] if match[1] == "-hook" and rest else rest
    elif match := re.fullmatch(_SHORTCUT, name):
        rest, certain = [match[1], *rest], False
    elif as_module and (match := re.fullmatch(_MODULE, word.removeprefix("-m"))):
        rest = rest if match[1] in (None, ".__main__") else [UNKNOWN, *rest]
    elif not (word.endswith("memoryguard_hooks/__main__.py") or (looked_up and word == "$(...)")):
        return None
    fed = "xargs" in map(os.path.basename, words[:at])
    moved = any(command.variables.get(name) != os.environ.get(name) for name in _PLACES)
    direct = at == len(command.prefix) or command.program.startswith("py")
    plain = direct and not moved and not any(word.startswith("-") for word in command.prefix)
    return Launch(command, [*rest, *[UNKNOWN] * fed], certain or fed, certain and plain)
