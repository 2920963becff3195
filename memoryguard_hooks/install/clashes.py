"""Telling our MCP entry from another package's of the same name, such as agent-memguard's."""

import contextlib
import os
import re
from typing import Any

from ..hosts.setup import SERVER, Setup, command_line
from ..hosts.wants import ConfigFile, Entry, Hooks, Item, Want
from ..system.errors import MemoryGuardError
from .documents import value_at
from .editing import read_config

_OUR_SERVER = r"memoryguard_hooks|memoryguard-hooks mcp --profile |memoryguard(?:\.exe)? mcp$"
# agent-memguard installs a module and a command that are both called memoryguard.
_PEER = (
    r"agent[-_]memguard|-m['\"]? ['\"]?memoryguard(?:[.'\"\s]|$)|site-packages[/\\]memoryguard[/\\]"
    r"|(?:^|[/\\'\"\s])memoryguard(?:-v2|\.exe)?['\"]? (?:host[-_])?hooks?\b"
)


def server_in(file: ConfigFile, want: Want) -> dict[str, Any] | None:
    """The MCP entry that now stands where `want` would put ours."""
    if not isinstance(want, Entry | Item) or "command" not in want.value:
        return None
    found = value_at(read_config(file), want.path)
    if isinstance(want, Item) and isinstance(found, list):
        found = next(
            (each for each in found if isinstance(each, dict) and each.get(want.key) == SERVER), None
        )
    return found if isinstance(found, dict) else None


def ours_only(setup: Setup, files: list[ConfigFile]) -> list[ConfigFile]:
    """`files` without any claim to a foreign entry, for seeing or removing what is ours."""
    return [
        file._replace(wants=tuple(w for w in file.wants if not _foreign(setup, file, w))) for file in files
    ]


def claimed(setup: Setup, files: list[ConfigFile], *, replace: bool = False) -> list[ConfigFile]:
    """`files` ready to install. A foreign entry is an error, unless we are to `replace` it and its hooks."""

    def claim(file: ConfigFile, want: Want) -> Want:
        if isinstance(want, Hooks) and replace:
            return want._replace(ours=lambda handler: setup.owns(handler) or _is_peers(handler))
        if not isinstance(want, Entry | Item) or not (entry := _foreign(setup, file, want)):
            return want
        if replace:
            return want._replace(replace=True)
        owner = "the agent-memguard package" if _is_peers(entry) else "another program"
        raise MemoryGuardError(
            "entry_clash",
            f"{file.path} already has an MCP server named {SERVER} that belongs to {owner}. Run `memoryguard "
            f"provider repair {setup.provider.name} --take-over` to replace it and its hooks, or rename it.",
        )

    return [file._replace(wants=tuple(claim(file, want) for want in file.wants)) for file in files]


def shadowed(setup: Setup) -> str:
    """The step to take where the current project's own entry hides our server from the host."""
    for file in setup.provider.project_files(setup, setup.workspace) if setup.workspace else []:
        with contextlib.suppress(MemoryGuardError):  # A host passes over a file that does not parse.
            if any(_foreign(setup, file, want) for want in file.wants):
                return f"Another server named {SERVER} hides ours here: remove it from {file.path}."
    return ""


def _foreign(setup: Setup, file: ConfigFile, want: Want) -> dict[str, Any] | None:
    entry = server_in(file, want)
    if not entry or not entry.keys() & {"command", "url"}:
        return None
    line, env = command_line(entry), entry.get("env")
    our_command = re.search(_OUR_SERVER, line) or setup.owns({"command": line})
    our_data = isinstance(env, dict) and os.path.normpath(str(env.get("MEMORYGUARD_HOME"))) == setup.home
    return None if our_command or (our_data and not _is_peers(entry)) else entry


def _is_peers(table: dict[str, Any]) -> bool:
    return bool(re.search(_PEER, command_line(table)))
