"""Trying what is installed: the hook commands and the MCP entry, exactly as the host's files give them."""

import json
import os
import subprocess
from collections.abc import Iterator
from typing import Any, cast

from ..errors import MemoryGuardError
from ..lifecycle.events import EventKind
from ..lifecycle.process import PROBE_VARIABLE
from . import editing
from .setup import Setup
from .wants import Entry, Hooks

HANDSHAKE_SECONDS = 20


def _installed(setup: Setup, kind: type[Entry] | type[Hooks]) -> Iterator[dict[str, Any]]:
    for file in setup.files():
        for want in file.wants:
            if isinstance(want, kind):
                table = editing.read_config(file)
                for key in want.path:
                    table = table.get(key, {})
                yield table


def try_hooks(setup: Setup) -> int:
    """Run each installed hook once, and return how many there are."""
    groups = [group for table in _installed(setup, Hooks) for groups in table.values() for group in groups]
    handlers = [handler for group in groups for handler in group.get("hooks", [group]) if setup.owns(handler)]
    for handler in handlers:
        command = [handler["command"], *handler["args"]] if "args" in handler else handler["command"]
        kind = cast(EventKind, (command.split() if isinstance(command, str) else command)[-1])
        try:
            result = subprocess.run(
                command,
                shell=isinstance(command, str),
                input=json.dumps(setup.provider.sample_payload(kind, setup.workspace)).encode(),
                capture_output=True,
                env={**os.environ, PROBE_VARIABLE: "1"},
                timeout=setup.timeout,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _failed(setup, f"The {kind} hook did not run: {error}.") from error
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise MemoryGuardError("probe_failed", f"The {kind} hook failed. {cause}")
    return len(handlers)


def try_server(setup: Setup) -> int:
    """Shake hands with the installed MCP entry and call a tool. Returns how many tools it lists."""
    import asyncio

    entry = next((table for table in _installed(setup, Entry) if "command" in table), None)
    if not entry:
        raise _failed(setup, "The MCP entry is missing.")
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
