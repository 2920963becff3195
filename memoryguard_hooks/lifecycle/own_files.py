"""Judging what a call does to our own files: the data directory, the launchers and our entries in hosts'."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ..hosts.events import Event, FileWrite
from ..memory.context import Context
from ..system.errors import log_error
from ..text.tilde import with_home
from .places import holds, within

if TYPE_CHECKING:
    from ..text.shell import Command

USERS_ONLY = (
    "MemoryGuard denied this because it would weaken memory governance, which only the user may do. "
    "If they want it, they can do it in their own terminal."
)
_PRIVATE = (
    "MemoryGuard denied this: its data directory holds other agents' memories and secrets that were held "
    "back, so opening it is something only the user may do. Use your MCP tools, or `memoryguard doctor`."
)
_ENTRIES = f"{USERS_ONLY} Other changes to that file pass if they leave MemoryGuard's entries as they are."
_OPEN_TO_AGENTS = (".log", ".toml", ".html")  # Logs, settings and reports hold no memories.
_MARK = r"memoryguard[-_]hook"  # Each of our hook commands and server entries has it.
_MATCHES = 200  # Of one glob.
# Programs that open their operands, and those whose first operand is a pattern or a mode instead.
_OPENERS = {
    *("cat", "head", "tail", "less", "more", "strings", "xxd", "od", "hexdump", "base64", "get-content"),
    *("sqlite3", "cp", "rsync", "scp", "tar", "zip"),
}
_OPENERS_OF_THE_REST = {"grep", "egrep", "rg", "sed", "awk", "jq", "chmod", "chown"}
_OPENED_IN_CODE = r"""\b(?:open|connect|Path|expanduser|readFileSync)\(['"]([~/][^'"\n]*)"""


def objection(context: Context, event: Event, writes: list[FileWrite], commands: list[Command]) -> str:
    """Why the call may not run, or "" if it leaves our files alone."""
    written = _matching([write.path for write in writes])
    removed = _matching([path for command in commands for path in _removed(command)])
    removed = [
        path for path in removed if "*" not in path
    ]  # To `holds`, it would stand for hidden names too.
    if within(written, [context.home], context) or (removed and holds(removed, context.home)):
        return USERS_ONLY
    opened = _matching([path for command in commands for path in _opened(command)])
    if within([path for path in opened if not path.endswith(_OPEN_TO_AGENTS)], [context.home], context):
        return _PRIVATE
    # Asking the hosts for their files is slow, so it waits for a call that could bear on them.
    outside = [
        path
        for path in {*written, *removed}
        if not (context.checkout and holds([context.checkout.root], path))
        and ((path in removed and os.path.isdir(path)) or _marks_in_file(path))
    ]
    for path, is_launcher in _installed(context) if outside else ():
        if holds(removed, path) or (is_launcher and within(written, [path], context)):
            return USERS_ONLY
        for write in writes:
            if within([write.path], [path], context) and _takes_entries_out(event, write, commands):
                return _ENTRIES
    return ""


def _operands(command: Command) -> list[str]:
    return [os.path.join(command.cwd, word) for word in command.words[1:] if word and word[0] != "-"]


def _removed(command: Command) -> list[str]:
    if command.program == "mv" and "-t" not in command.words:
        return _operands(command)[:-1]
    return (
        _operands(command) if command.program in ("rm", "unlink", "shred", "truncate", "remove-item") else []
    )


def _opened(command: Command) -> list[str]:
    from .shell_writes import INTERPRETERS

    if command.program in _OPENERS or command.program in _OPENERS_OF_THE_REST:
        return _operands(command)[command.program in _OPENERS_OF_THE_REST :]
    if command.program.startswith(INTERPRETERS):
        code = " ".join([*command.words[1:], command.stdin or ""])
        return list(map(with_home, re.findall(_OPENED_IN_CODE, code)))
    return []


def _matching(paths: list[str]) -> list[str]:
    """The paths, and what the shell would make of those that are globs."""
    found = [path.replace("\0", "") for path in paths]
    for pattern in [path for path in found if "*" in path or "?" in path][:_MATCHES]:
        import glob

        with contextlib.suppress(ValueError, RecursionError):  # No file has such a name.
            found += islice(glob.iglob(pattern), _MATCHES)
    return found


def _marks(text: str) -> int:
    return len(re.findall(_MARK, text))


def _marks_in_file(path: str) -> int:
    if os.path.isfile(path):  # Opening a pipe would wait.
        with contextlib.suppress(OSError), open(path, encoding="latin-1") as file:
            return _marks(file.read(2**22))
    return 0


def _installed(context: Context) -> Iterator[tuple[str, bool]]:
    """Each host's files that hold our hooks or our server, and whether the file is a launcher."""
    from ..hosts.setup import Setup

    for provider in context.plugins.providers().values():
        try:
            files = Setup(provider, context.home, context.workspace).files()
        except Exception as error:  # noqa: BLE001 - another host's trouble must not stop this one's work
            log_error(context.home, f"provider {provider.name}", error)
            continue
        for file in files:
            if file.format != "markdown" and _marks_in_file(file.path):
                yield file.path, file.format == "text"


def _takes_entries_out(event: Event, write: FileWrite, commands: list[Command]) -> bool:
    """Whether the call plainly does. What a program will make of the file is not known, and passes."""
    if write.text is not None:
        return _marks(write.text) < _marks_in_file(write.path)
    if event.patch:
        lines = event.patch.split("\n")
        old, new = ("\n".join(line for line in lines if line.startswith(sign)) for sign in "-+")
        deleted = re.search(
            rf"(?m)^\*\*\* Delete File:.*{re.escape(os.path.basename(write.path))}", event.patch
        )
        return bool(deleted) or _marks(new) < _marks(old)
    scripts = [word for command in commands if command.program in ("sed", "gsed") for word in command.words]
    return any(_marks(new) < _marks(old) for old, new in event.edits) or any(
        re.match(r"s?/[^/]*memoryguard[^/]*/(?:I?d|/)", script) for script in scripts
    )
