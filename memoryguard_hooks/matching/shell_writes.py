"""The files that shell commands plainly write. What a program does inside is beyond a hook's sight."""

import os

from ..text.shell import Command, unescaped
from ..text.wrappers import usual
from .edits import Change, diff_writes, patch_writes

REMOVERS = {"rm", "rmdir", "unlink", "shred", "trash", "trash-put", "rimraf"}
WRITERS = {"tee", "sponge", "touch", "truncate", "ed"}
MOVERS = {"mv"}
COPIERS = {"cp", "install", "ln", "rsync"}
EDITORS = {"sed", "perl", "ruby", "awk"}  # With -i they change the files that follow their script.
# With one of these options, a program rewrites its operands; with one of those, it writes the value.
REWRITE_OPTIONS = {"prettier": "--write", "eslint": "--fix", "gofmt": "-w", "clang-format": "-i", "yq": "-i"}
OUTPUT_OPTIONS = {"sort": "-o", "curl": "-o", "wget": "-O", "unzip": "-d"}
_BY_OPERANDS = {*REMOVERS, *WRITERS, *MOVERS, *COPIERS, *EDITORS, *REWRITE_OPTIONS, *OUTPUT_OPTIONS}
_GIT_WRITERS = {"rm", "mv", "restore", "checkout"}
INTERPRETERS = ("python", "node", "bun", "deno", "ruby", "perl")


def writes(commands: list[Command]) -> list[Change]:
    found = [change for command in commands for change in (*_redirected(command), *_written_by(command))]
    return [change for change in found if not _is_a_device(change.path)]


def _is_a_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")


def given(command: Command) -> tuple[str | None, bool]:
    """What a command reads, where the line shows it, and whether that is exact."""
    if command.stdin is not None:
        return command.stdin, command.literal_stdin
    source = command.piped_from
    return _output(source) if source and not source.piped_from else (None, False)


def filled(path: str, text: str | None, exact: bool, *, appends: bool) -> Change:
    if appends and os.path.exists(path):  # Text added to an existing file is a fragment of it.
        return Change(path, edits=(("", text or ""),))
    return Change(path, text if exact else None, text)


def _redirected(command: Command) -> list[Change]:
    printed = _output(command) if command.outputs else (None, False)
    return [filled(os.path.join(command.cwd, to), *printed, appends=adds) for to, adds in command.outputs]


def _written_by(command: Command) -> list[Change]:
    program, arguments = usual(command.program), command.words[1:]
    if program in ("apply_patch", "applypatch"):
        return patch_writes(given(command)[0] or " ".join(arguments), command.cwd)
    if command.shell or program.endswith(("-item", "-content", "out-file", "tee-object")):
        from .windows_writes import windows_writes

        if (changes := windows_writes(command)) is not None:
            return changes
    if program == "dd":
        return [Change(os.path.join(command.cwd, word[3:])) for word in arguments if word.startswith("of=")]
    found = []
    patches = program == "patch" or (program == "git" and "apply" in arguments)
    if patches and {"--dry-run", "--check", "--stat", "--cached"}.isdisjoint(arguments):
        found = diff_writes(given(command)[0] or "", command.cwd)
    if _writes_operands(program, arguments):
        from .operand_writes import operand_writes

        found += operand_writes(command)
    if program.startswith(INTERPRETERS) and any("(" in text for text in [*arguments, command.stdin or ""]):
        from .code_writes import code_writes

        found += code_writes(command)
    return found


def _writes_operands(program: str, arguments: list[str]) -> bool:
    """A first look, which spares most calls the tables of options."""
    if program == "git":
        return not _GIT_WRITERS.isdisjoint(arguments)
    if program in EDITORS:
        return any(word.startswith("-") and "i" in word for word in arguments)
    return program in _BY_OPERANDS or program == "patch" or (program == "find" and "-delete" in arguments)


def _output(command: Command) -> tuple[str | None, bool]:
    """What a command prints, where its own words show that, and whether they show it exactly."""
    program, arguments, exact = command.program, command.words[1:], not command.expanded
    if program == "cat" and not arguments:
        return given(command)
    if program in ("echo", "write-output") and arguments:
        flags = arguments[0] if arguments[0] in ("-n", "-e", "-ne", "-en") else ""
        text = " ".join(arguments[bool(flags) :])
        return unescaped(text) if "e" in flags else text, exact
    if program == "printf" and arguments:
        template, *values = arguments
        template = unescaped(template)
        if "%" not in template:
            return template, exact
        if template.count("%") == template.count("%s") == 1 and len(template) < 100:
            return "".join(template.replace("%s", value) for value in values), exact
        return "\n".join([template, *values]), False
    return None, False
