"""What PowerShell's cmdlets and cmd.exe's own commands do to files."""

import os
import re

from ..text.shell import Command
from ..text.tilde import with_home
from .edits import EVERYTHING, Change
from .operand_writes import carried
from .shell_writes import filled, given

# Each command's other names, and the parameters that its operands fill in turn.
_COMMANDS = {
    "remove-item": ("rm ri del erase rd rmdir", ""),
    "copy-item": ("cp cpi copy xcopy", ""),
    "move-item": ("mv mi move", ""),
    "rename-item": ("ren rni rename", "path newname"),
    "set-content": ("", "path value"),
    "add-content": ("ac", "path value"),
    "clear-content": ("clc", "path"),
    "out-file": ("", "path encoding"),
    "tee-object": ("tee", "path"),
    "new-item": ("ni", "path"),
}
_NAMES = {name: usual for usual, (others, _) in _COMMANDS.items() for name in (usual, *others.split())}
_VALUED = (
    "path literalpath filepath destination value inputobject name newname itemtype type encoding filter "
    "include exclude width variable erroraction ea"
)
_SAME = {"literalpath": "path", "filepath": "path", "inputobject": "value"}


def windows_writes(command: Command) -> list[Change] | None:
    """None if it is none of those commands."""
    if not (name := _NAMES.get(command.program)):
        return None
    named, operands, switches = _bound(command)
    if "whatif" in switches:
        return []
    for parameter in _COMMANDS[name][1].split():
        if parameter not in named and operands:
            named[parameter] = operands.pop(0)
    if name in ("copy-item", "move-item") and "destination" not in named and operands:
        named["destination"] = operands.pop() if operands[1:] or "path" in named else "."
    listed = [named.get("path", ""), *(() if _COMMANDS[name][1] else operands)]
    paths = [_path(command, each) for word in listed for each in word.split(",") if each]
    if name == "remove-item":
        paths = paths or _piped_paths(command)
        return [Change(path, removes=True, below=EVERYTHING, operand=True) for path in paths]
    if name == "rename-item":
        named["destination"] = os.path.join(os.path.dirname("".join(paths[:1])), named.get("newname", ""))
    if target := named.get("destination"):
        changes = carried([*paths, _path(command, target)], moves=name != "copy-item")
        return [change._replace(operand=True) for change in changes]
    if "name" in named:
        paths = [os.path.join(folder, named["name"]) for folder in paths or [command.cwd]]
    text, exact = (
        (named["value"], named["value"] not in command.expanded) if "value" in named else given(command)
    )
    if name == "clear-content":
        text, exact = "", True
    appends = name == "add-content" or any("append".startswith(each) for each in switches)
    return [filled(path, text, exact, appends=appends) for path in paths]


def _bound(command: Command) -> tuple[dict[str, str], list[str], set[str]]:
    """Its named parameters, which can be cut short, its operands, and its switches."""
    named, operands, switches = {}, [], set()
    words = iter(command.words[1:])
    for word in words:
        if match := re.fullmatch(r"(?s)-([A-Za-z]+)(?::(.*))?", word):
            start = match[1].lower()
            full = next((each for each in _VALUED.split() if start[1:] and each.startswith(start)), "")
            if full:
                named[_SAME.get(full, full)] = match[2] or next(words, "")
            else:
                switches.add(start)
        elif not (command.shell == "cmd" and re.fullmatch(r"(?:/-?[A-Za-z](?::\S+)?)+", word)):
            operands.append(word)
    return named, operands, switches


def _piped_paths(command: Command) -> list[str]:
    """What a plain `Get-ChildItem` lists. With a filter, it picks files that we cannot foresee."""
    source = command.piped_from
    if not source or source.program not in ("get-childitem", "gci", "ls", "dir", "get-item", "gi"):
        return []
    named, operands, _ = _bound(source)
    listed = [named.pop("path")] if "path" in named else operands
    return [] if named or listed[1:] else [_path(source, each) for each in listed]


def _path(command: Command, word: str) -> str:
    return os.path.join(command.cwd, with_home(word.replace("\\", "/")))
