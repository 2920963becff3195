"""Asking another MCP server for all that it remembers."""

import asyncio
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import AsyncExitStack
from typing import Any

from httpx2 import AsyncClient
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .servers import Server

SECONDS = 120
# Any other tool is called only by name, since it might change something.
_READING_TOOLS = ("read_graph", "list_memories", "get_all_memories", "get_memories")
_TEXT_FIELDS = ("memory", "content", "text", "body", "fact")
# Claude Code's `${NAME}` and `${NAME:-default}`, and Cursor's `${env:NAME}`.
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w{1,100})(?::-([^{}]{0,1000}))?\}")


def fetch(server: Server, tool: str | None, arguments: Row, folder: str) -> tuple[str, list[str]]:
    """The tool that was called, and the statements in its answer."""
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # Its tracebacks can quote the server's entry.
    try:
        tool, answer = asyncio.run(asyncio.wait_for(_call(server, tool, arguments, folder), SECONDS))
        return tool, list(dict.fromkeys(filter(None, map(str.strip, _statements(answer)))))
    except Exception as error:  # noqa: BLE001 - the door to another program, whose words may hold its tokens
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, MemoryGuardError):
            raise cause from None
        said = cause.strerror if isinstance(cause, OSError) else None
        raise MemoryGuardError(
            "server_failed",
            f"{server.name} did not answer ({said or type(cause).__name__}). Check that it works in "
            f"its host, and its entry in {server.file}.",
        ) from None


async def _call(server: Server, tool: str | None, arguments: Row, folder: str) -> tuple[str, Any]:
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(await _transport(server, folder, stack)))
        offered = [each.name for each in (await client.list_tools()).tools]
        tool = tool or next((name for name in _READING_TOOLS if name in offered), "")
        if tool not in offered:
            raise MemoryGuardError(
                "invalid_argument",
                f"Name the tool (--tool) that lists {server.name}'s memories. "
                f"It has: {', '.join(offered)[:1000]}.",
            )
        result = await client.call_tool(tool, arguments)
    if result.is_error:
        raise MemoryGuardError(
            "server_failed", f"{server.name} refused {tool}. Check its arguments (--arguments)."
        )
    texts = [part.text for part in result.content if isinstance(part, TextContent)]
    return tool, list(map(_decoded, texts)) or result.structured_content


async def _transport(server: Server, folder: str, stack: AsyncExitStack) -> Any:
    known = {"workspaceFolder": folder, "userHome": os.path.expanduser("~"), **os.environ}

    def filled(value: object) -> str:
        return _VARIABLE.sub(lambda found: known.get(found[1]) or found[2] or "", str(value))

    def table(key: str) -> dict[str, str]:
        return {name: filled(value) for name, value in (server.entry.get(key) or {}).items()}

    if server.transport == "stdio":
        passed = {name: known[name] for name in server.entry.get("env_vars", []) if name in known}  # Codex's.
        parameters = StdioServerParameters(
            command=filled(server.entry.get("command", "")),
            args=list(map(filled, server.entry.get("args") or [])),
            env=passed | table("env"),
            cwd=filled(server.entry.get("cwd") or folder) or None,
        )
        return stdio_client(parameters, stack.enter_context(open(os.devnull, "w")))
    headers = table("headers") | table("http_headers")
    if token := known.get(server.entry.get("bearer_token_env_var", "")):
        headers["Authorization"] = f"Bearer {token}"
    if server.transport == "sse":
        return sse_client(filled(server.url), headers)
    http = await stack.enter_async_context(AsyncClient(headers=headers, timeout=SECONDS))
    return streamable_http_client(filled(server.url), http_client=http)


def _decoded(text: str) -> Any:
    """JSON, or else one statement a line."""
    try:
        return json.loads(text)
    except ValueError:
        return [re.sub(r"^\s{0,8}(?:[-*•]|\d{1,6}\.) ", "", line) for line in text.splitlines()]


def _statements(value: Any) -> Iterator[str]:
    """From a graph of entities and relations, or from any list of texts or of records that hold one."""
    match value:
        case str():
            yield value.encode(errors="replace").decode()
        case list():
            for item in value:
                yield from _statements(item)
        case {"name": str(name), "observations": list(observations)}:
            kind = value.get("entityType")
            subject = f"{name} ({kind})" if kind else name
            yield from _statements([f"{subject}: {each}" for each in observations] or [subject])
        case {"from": str(start), "relationType": str(relation), "to": str(end)}:
            yield from _statements(f"{start} {relation.replace('_', ' ')} {end}")
        case dict():
            texts = [value[field] for field in _TEXT_FIELDS if isinstance(value.get(field), str)]
            yield from _statements(
                texts[:1] or [each for each in value.values() if isinstance(each, list | dict)]
            )
