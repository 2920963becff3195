"""Judging what a call does to our own files: the data directory, the launchers and our entries in hosts'."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator

from ..hosts.launcher import LAUNCHERS
from ..matching.edits import EVERYTHING, Change, expanded
from ..memory.context import Context
from ..system.errors import log_error
from ..system.hints import TYPE_CHECKING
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
_SWITCH = f"{USERS_ONLY} Other changes to that file pass if they leave hooks and MemoryGuard switched on."
_OPEN_TO_AGENTS = (".log", ".toml", ".html")  # Logs, settings and reports hold no memories.
_MARK = r"memoryguard[-_]hook"  # Each of our hook commands and server entries has it.
# Programs that open their operands, and those whose first operand is a pattern or a mode instead.
_OPENERS = {
    *("cat", "head", "tail", "less", "more", "strings", "xxd", "od", "hexdump", "base64"),
    *("get-content", "gc", "type", "copy-item", "copy"),
    *("sqlite3", "cp", "rsync", "scp", "tar", "zip"),
}
_OPENERS_OF_THE_REST = {
    "grep",
    "egrep",
    "rg",
    "sed",
    "awk",
    "jq",
    "chmod",
    "chown",
    "select-string",
    "findstr",
}
_JSON_TOOLS = ("jq", "gojq", "jaq", "yq")
_OPENED_IN_CODE = r"""\b(?:open|connect|Path|expanduser|readFileSync)\(['"]([~/][^'"\n]*)"""


def objection(context: Context, writes: list[Change], commands: list[Command]) -> str:
    """Why the call may not run, or "" if it leaves our files alone."""
    written = expanded([write.path for write in writes])
    gone = expanded([write.path for write in writes if write.removes and write.below in ((), EVERYTHING)])
    removed = [path for path in gone if "*" not in path]  # To `holds`, it would stand for hidden names too.
    ours = [context.home, with_home(f"~/{LAUNCHERS}")]
    if within(written, ours, context) or (removed and holds(removed, context.home)):
        return USERS_ONLY
    opened = expanded([path for command in commands for path in _opened(command)])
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
            if within([write.path], [path], context) and _takes_entries_out(write, commands):
                return _ENTRIES
    for write in (write for write in writes if _may_be_settings(context, write.path)):
        from .host_switches import turns_us_off

        if turns_us_off(context, write, commands):
            return _SWITCH
    return ""


def _may_be_settings(context: Context, path: str) -> bool:
    """Hosts keep theirs in a hidden folder, or outside the project."""
    if not path.lower().endswith((".json", ".toml")):
        return False
    is_hidden = os.path.basename(os.path.dirname(path)).startswith(".")
    return is_hidden or not (context.checkout and holds([context.checkout.root], path))


def _operands(command: Command) -> list[str]:
    return [os.path.join(command.cwd, word) for word in command.words[1:] if word and word[0] != "-"]


def _opened(command: Command) -> list[str]:
    from ..matching.shell_writes import INTERPRETERS

    if command.program in _OPENERS or command.program in _OPENERS_OF_THE_REST:
        return _operands(command)[command.program in _OPENERS_OF_THE_REST :]
    if command.program.startswith(INTERPRETERS):
        code = " ".join([*command.words[1:], command.stdin or ""])
        return list(map(with_home, re.findall(_OPENED_IN_CODE, code)))
    return []


def _marks(text: str) -> int:
    return len(re.findall(_MARK, text))


def _marks_in_file(path: str) -> int:
    if os.path.isfile(path):  # Opening a pipe would wait.
        with contextlib.suppress(OSError), open(path, encoding="latin-1") as file:
            return _marks(file.read(2**22))
    return 0


def _installed(context: Context) -> Iterator[tuple[str, bool]]:
    """Each host's files that hold our hooks or our server, and whether the file is a launcher."""
    from ..hosts.marketplace import serving
    from ..hosts.setup import Setup

    for provider in context.plugins.providers().values():
        try:
            files = serving(Setup(provider, context.home, context.workspace)).everything()
        except Exception as error:  # noqa: BLE001 - another host's trouble must not stop this one's work
            log_error(context.home, f"provider {provider.name}", error)
            continue
        for file in files:
            if file.format != "markdown" and _marks_in_file(file.path):
                yield file.path, file.format == "text"


def _takes_entries_out(write: Change, commands: list[Command]) -> bool:
    """Whether the call plainly does. What a program will make of the file is not known, and passes."""
    if write.text is not None:
        return _marks(write.text) < _marks_in_file(write.path)
    if filters := [word for command in commands if command.program in _JSON_TOOLS for word in command.words]:
        from .json_filters import discarded

        if any(_marks(part) for script in filters for part in discarded(script, write.path)):
            return True
    scripts = [word for command in commands if command.program in ("sed", "gsed") for word in command.words]
    return any(_marks(new) < _marks(old) for old, new in write.edits) or any(
        re.match(r"s?/[^/]*memoryguard[^/]*/(?:I?d|/)", script) for script in scripts
    )
