"""The catalog as MCP tools, under the identity that the launch entry gives."""

import os
from typing import Any

from ..catalog import PREFIX, Catalog, encode, failure, success
from ..context import Caller, Context
from ..errors import explained
from ..lifecycle.handlers import call_scope
from ..manager import Plugins
from ..memory import checkouts
from ..operations.responses import bounded
from ..settings import DISABLED, Settings
from ..storage import tables

# Codex shows only the first line, cut near 250 characters, until a tool is looked up.
INSTRUCTIONS = (
    "Long-term memory shared by the user's coding agents: save lasting facts and preferences with "
    "memoryguard_memory_write, find them with memoryguard_memory_search, and get the rules with "
    "memoryguard_context_bootstrap.\n"
    "Use it instead of native memory files. Every change can be undone; memoryguard_capabilities lists more."
)


class Tools:
    def __init__(self, home: str) -> None:
        self.home = home
        self.plugins = Plugins(home, Settings(home)[DISABLED])
        self.catalog = Catalog(self.plugins)
        agent, provider = (os.environ.get(f"MEMORYGUARD_{name}", "") for name in ("AGENT_ID", "PROVIDER"))
        self.caller = Caller(agent, "mcp", provider)
        self.launch_folder = self.last_folder = os.getcwd()

    def listing(self) -> list[dict[str, Any]]:
        # Whatever an agent changes can be undone, so no tool is destructive and Codex needs no approval.
        safe = {"destructiveHint": False, "openWorldHint": False}
        return [
            {
                "name": PREFIX + each.name,
                "description": each.description,
                "inputSchema": each.schema,
                "annotations": {"readOnlyHint": not each.changes and each.name != "invoke", **safe},
            }
            for each in self.catalog.operations.values()
            if each.listed and not each.operator
        ]

    def call(self, name: str, arguments: object, meta: object) -> dict[str, Any]:
        try:
            # A context a call, so that a restored store or a new binding counts at once.
            with Context(self.home, self.caller, plugins=self.plugins) as context:
                self._trace(context, meta)
                context.workspace = checkouts.workspace(self.launch_folder, self.last_folder)
                data = self.catalog.call(context, name, arguments)
                self._note_written(context, data)
                data = bounded(context, self.catalog, name, arguments, data)
                text, failed = encode(success(data)), False
        except Exception as error:  # noqa: BLE001 - the door
            text, failed = encode(failure(explained(error, self.home, "an MCP call"))), True
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    def _trace(self, context: Context, meta: object) -> None:
        """Tie the call to its conversation, by the tool-use id that the `call` hook also saw."""
        if not isinstance(meta, dict) or not (provider := self.plugins.provider(self.caller.provider)):
            return
        if origin := provider.call_origin(meta):
            seen = context.runtime.take(call_scope(self.caller.agent, origin.tool_use_id)).get("origin", {})
            self.last_folder = seen.get("cwd", self.last_folder)
            context.caller = self.caller._replace(
                tool_use_id=origin.tool_use_id,
                session=seen.get("session", origin.session),
                subagent=seen.get("subagent", origin.subagent),
            )

    def _note_written(self, context: Context, data: object) -> None:
        """A context holds what it has just written, so prompts need not bring that back."""
        if context.caller.session and isinstance(data, dict) and {"memory_id", "decision_id"} <= data.keys():
            for record in tables.select(context.db, "memories", "memory_id = ?", (data["memory_id"],)):
                context.runtime.write(context.caller.conversation, {record["memory_id"]: record["revision"]})
