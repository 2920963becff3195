"""The files that shell commands plainly write. What a program does inside is beyond a hook's sight."""

import os
import re

from ..hosts.events import FileWrite
from ..text.shell import Command
from ..text.tilde import with_home

_EVERY_OPERAND = {
    *("tee", "sponge", "touch", "rm", "rmdir", "unlink", "shred", "truncate", "mv", "patch", "ed"),
    *("set-content", "add-content", "clear-content", "out-file", "new-item", "remove-item", "move-item"),
}
_LAST_OPERAND = {"cp", "install", "ln", "rsync", "copy-item"}
_IN_PLACE = {"sed", "gsed", "perl", "ruby", "awk", "gawk"}
_OUTPUT_OPTION = {"sort": "-o", "curl": "-o", "wget": "-O", "cp": "-t", "unzip": "-d"}
INTERPRETERS = ("python", "node", "bun", "deno", "ruby", "perl")
_WRITING_CALL = (
    r"""[,=] ?['"](?:[wax][bt+]{0,2}|>>?)['"]"""
    r"|write_(?:text|bytes)|(?:write|append)(?:Text)?File|File\.write"
    r"|\b(?:unlink|rmtree|rmSync|unlinkSync|os\.remove|os\.rename|touch)\("
)


def writes(commands: list[Command]) -> list[FileWrite]:
    return [write for command in commands for write in _written_by(command)]


def _written_by(command: Command) -> list[FileWrite]:
    if command.program in ("apply_patch", "applypatch"):
        from .patches import patch_writes

        return patch_writes(_input(command, literal=False) or " ".join(command.words[1:]), command.cwd)
    printed = _output(command) if command.outputs else None
    targets = [(target, appends, printed) for target, appends in command.outputs]
    teed = _input(command) if command.program == "tee" else None
    adds = "-a" in command.words
    targets += [(target, adds, teed) for target in _operands_written(command)]
    found = []
    for target, appends, text in targets:
        path = os.path.join(command.cwd, target)
        # Text added to an existing file is a fragment of it.
        found.append(FileWrite(path, None if appends and os.path.exists(path) else text))
    return [write for write in found if not write.path.startswith("/dev/")]


def _operands_written(command: Command) -> list[str]:
    program, arguments = command.program, command.words[1:]
    operands = [word for word in arguments if not word.startswith("-")]
    if (option := _OUTPUT_OPTION.get(program)) and option in arguments[:-1]:
        return [arguments[arguments.index(option) + 1]]
    if program in _EVERY_OPERAND:
        return operands
    if program in _LAST_OPERAND:
        return operands[-1:]
    if program == "dd":
        return [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    if program in _IN_PLACE and any(re.match(r"-[Enprsz0]*i|--in-place", word) for word in arguments):
        return operands
    if program == "find" and ("-delete" in arguments or not _EVERY_OPERAND.isdisjoint(arguments)):
        return operands
    if program.startswith(INTERPRETERS):
        return _written_in_code(" ".join([*arguments, command.stdin or ""]), operands)
    return []


def _written_in_code(code: str, operands: list[str]) -> list[str]:
    """The paths in statements that write; or, where one writes to a variable, all the paths in sight."""
    writing = [statement for statement in re.split("[;\n]", code) if re.search(_WRITING_CALL, statement)]
    indirect = any(not re.search(r"""\(['"][^'"\n]*[./]""", statement) for statement in writing)
    quoted = re.findall(r"""['"]([~/][^'"\0\n]*)""", code if indirect else "\n".join(writing))
    return [*map(with_home, quoted), *(word for word in operands if indirect and word[:1] == "/")]


def _input(command: Command, *, literal: bool = True) -> str | None:
    if command.stdin is not None:
        return command.stdin if command.literal_stdin or not literal else None
    source = command.piped_from
    return _output(source) if source and not source.piped_from else None


def _output(command: Command) -> str | None:
    """What a command prints, where its own words show that exactly."""
    program, arguments = command.program, command.words[1:]
    if program == "cat" and not arguments:
        return _input(command)
    if command.expanded or not arguments:
        return None
    if program == "echo":
        flags = arguments[0] if arguments[0] in ("-n", "-e", "-ne", "-en") else ""
        text = " ".join(arguments[bool(flags) :])
        return _unescaped(text) if "e" in flags else text
    if program == "printf":
        template, *values = arguments
        template = _unescaped(template)
        if "%" not in template:
            return template
        if template.count("%") == template.count("%s") == 1:
            return "".join(template.replace("%s", value) for value in values) if len(template) < 100 else None
    return None


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t")
