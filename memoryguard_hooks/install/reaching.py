"""Being the client of another MCP server, started or reached as its entry in a host's config says."""

import logging
import os
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from contextlib import AsyncExitStack
from typing import Any, TypeVar

from anyio import fail_after
from anyio.from_thread import start_blocking_portal
from httpx2 import AsyncClient
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Tool

from ..memory.context import Context
from ..system.errors import MemoryGuardError
from .servers import Server

T = TypeVar("T")
_GLANCE_SECONDS = 0.2
# Claude Code's `${NAME}` and `${NAME:-default}`, and Cursor's `${env:NAME}`.
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w{1,100})(?::-([^{}]{0,1000}))?\}")


def ask(context: Context, server: Server, work: Callable[[Client], Awaitable[T]], seconds: float) -> T:
    """Do `work` in one session. It is given up after `seconds`, or once `context.progress` raises."""

    async def session() -> T:
        with fail_after(seconds):
            async with AsyncExitStack() as stack:
                transport = await _transport(server, context.workspace, stack, seconds)
                return await work(await stack.enter_async_context(Client(transport)))

    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # Its tracebacks can quote the server's entry.
    try:
        with start_blocking_portal() as thread:  # The caller's may have an event loop of its own.
            running = thread.start_task_soon(session)
            while not wait([running], _GLANCE_SECONDS).done:
                context.progress(0, 1)
            return running.result()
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


async def tools_of(client: Client) -> dict[str, Tool]:
    """By name, from every page of the list."""
    tools: dict[str, Tool] = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            return tools


async def _transport(server: Server, folder: str, stack: AsyncExitStack, seconds: float) -> Any:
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
    http = await stack.enter_async_context(AsyncClient(headers=headers, timeout=seconds))
    return streamable_http_client(filled(server.url), http_client=http)
