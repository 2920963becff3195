"""Trying what is installed: the hook commands and the MCP entry, exactly as the host's files give them."""

import json
import os
import re
import subprocess
from typing import Any, cast, get_args

from ..hosts.events import EventKind
from ..hosts.launcher import HOST_TIMEOUT, PROBE_VARIABLE
from ..hosts.setup import Setup, command_line
from ..hosts.wants import Hooks
from ..system.errors import MemoryGuardError
from ..system.platforms import is_windows, program
from .clashes import server_in
from .documents import value_at
from .editing import read_config
from .status import names_launcher

HANDSHAKE_SECONDS = 20
_KIND = rf"\b({'|'.join(get_args(EventKind))})(?:;|'?$)"


def installed_hooks(setup: Setup) -> list[tuple[EventKind, list[str] | str]]:
    """Each of our hooks in the host's files: its kind, and its arguments or its shell line."""
    groups = []
    for file in setup.everything():
        for want in (want for want in file.wants if isinstance(want, Hooks)):
            events = value_at(read_config(file), want.path) or {}
            groups += [group for listed in events.values() if isinstance(listed, list) for group in listed]
    handlers = [each for group in groups if isinstance(group, dict) for each in group.get("hooks", [group])]
    return [
        (kind, _command(each))
        for each in filter(setup.owns, handlers)
        for kind in re.findall(_KIND, command_line(each))[:1]
    ]


def _command(handler: dict[str, Any]) -> list[str] | str:
    line: str = (is_windows() and handler.get("commandWindows")) or handler["command"]
    return [line, *handler["args"]] if "args" in handler else line


def run_hook(command: list[str] | str, payload: bytes, **env: str) -> subprocess.CompletedProcess[bytes]:
    """Run a hook as a host would."""
    if isinstance(command, str):
        shell = [program("powershell"), "-NoProfile", "-Command"] if is_windows() else ["/bin/sh", "-c"]
        command = [*shell, command]
    return subprocess.run(
        command, input=payload, capture_output=True, env=os.environ | env, timeout=HOST_TIMEOUT, check=False
    )


def try_hooks(setup: Setup) -> int:
    """Run each installed hook once, and return how many there are."""
    hooks = installed_hooks(setup)
    if hooks and names_launcher(setup) and not setup.launches():  # They would all pass, and prove nothing.
        raise _failed(setup, "The hooks find nothing to start.")
    for kind, command in hooks:
        payload = json.dumps(setup.provider.sample_payload(kind, setup.workspace)).encode()
        try:
            result = run_hook(command, payload, **{PROBE_VARIABLE: "1"})
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _failed(setup, f"The {kind} hook did not run: {error}.") from error
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            if result.returncode > 1:  # Not our own explanation, which would name its remedy.
                raise _failed(setup, f"The {kind} hook did not run: {cause}.")
            raise MemoryGuardError("probe_failed", f"The {kind} hook failed. {cause}")
    return len(hooks)


def try_server(setup: Setup) -> int:
    """Shake hands with the installed MCP entry and call a tool. Returns how many tools it lists."""
    import asyncio

    entry = next(filter(None, (server_in(file, want) for file in setup.files() for want in file.wants)), {})
    if "command" not in entry:
        raise _failed(setup, "The MCP entry is missing.")
    if (variable := setup.provider.folder_variable) in os.environ:  # The host passes it on.
        entry = entry | {"env": {variable: os.environ[variable], **entry.get("env", {})}}
    try:
        tools, answer = asyncio.run(asyncio.wait_for(_handshake(entry), HANDSHAKE_SECONDS))
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise _failed(setup, f"The MCP server did not answer ({str(cause) or 'timed out'}).") from error
    if not answer["ok"]:
        raise MemoryGuardError(answer["code"], answer["error"])
    return tools


async def _handshake(entry: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    from mcp import Client, StdioServerParameters
    from mcp.types import TextContent

    server = StdioServerParameters(command=entry["command"], args=entry.get("args", []), env=entry.get("env"))
    async with Client(server) as client:
        listed = await client.list_tools()
        result = await client.call_tool("memoryguard_memory_status", {})
    return len(listed.tools), json.loads(cast(TextContent, result.content[0]).text)


def _failed(setup: Setup, cause: str) -> MemoryGuardError:
    return MemoryGuardError(
        "probe_failed", f"{cause} Run `memoryguard provider repair {setup.provider.name}`."
    )
