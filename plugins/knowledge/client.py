"""Asking another MCP server for all that it remembers."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from mcp import Client
from mcp.types import TextContent

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.install.reaching import ask, tools_of
from memoryguard_hooks.install.servers import Server
from memoryguard_hooks.storage.tables import Row

SECONDS = 120
# Any other tool is called only by name, since it might change something.
_READING_TOOLS = ("read_graph", "list_memories", "get_all_memories", "get_memories")
_TEXT_FIELDS = ("memory", "content", "text", "body", "fact")


def fetch(context: Context, server: Server, tool: str | None, arguments: Row) -> tuple[str, list[str]]:
    """The tool that was called, and the statements in its answer."""
    tool, statements = ask(context, server, partial(_call, server, tool, arguments), SECONDS)
    return tool, list(dict.fromkeys(filter(None, map(str.strip, statements))))


async def _call(server: Server, tool: str | None, arguments: Row, client: Client) -> tuple[str, list[str]]:
    offered = await tools_of(client)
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
    # Beside structured content, the text may be only a summary such as "Found 2 memories".
    structured = list(_statements(result.structured_content))
    texts = [part.text for part in result.content if isinstance(part, TextContent)]
    return tool, structured or list(_statements(list(map(_decoded, texts))))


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
