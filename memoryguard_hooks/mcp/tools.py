"""The catalog as MCP tools, under the identity that the launch entry gives."""

import contextlib
import os
from typing import Any

from ..app import App
from ..hosts.launcher import PLUGIN_VARIABLE
from ..lifecycle.handlers import call_scope
from ..memory import checkouts
from ..memory.context import Caller, Context
from ..operations.catalog import PREFIX
from ..operations.responses import bounded
from ..storage import tables
from ..storage.runtime import RUNTIME_FILE
from ..system.errors import MemoryGuardError
from .toolbox import Toolbox

# Codex shows only the first line, cut near 250 characters, until a tool is looked up.
INSTRUCTIONS = (
    "Long-term memory shared by the user's coding agents: save lasting facts and preferences with "
    "memoryguard_memory_write, find them with memoryguard_memory_search, and get the rules with "
    "memoryguard_context_bootstrap.\n"
    "Use it instead of native memory files. Every change can be undone; memoryguard_capabilities lists more."
)


class Tools(Toolbox):
    name = "memoryguard"
    instructions = INSTRUCTIONS

    def __init__(self, home: str) -> None:
        super().__init__(home)
        self.app = App(home)
        self.catalog = self.app.catalog
        agent, provider = (os.environ.get(f"MEMORYGUARD_{name}", "") for name in ("AGENT_ID", "PROVIDER"))
        self.caller = Caller(agent, "mcp", provider)
        self.provider = None
        with contextlib.suppress(MemoryGuardError):  # It is logged, and memory works without it.
            self.provider = self.app.plugins.provider(provider)
        self.folders = self.provider.server_folders() if self.provider else [os.getcwd()]
        self.last_folder = ""
        self.is_spare = PLUGIN_VARIABLE in os.environ and self._host_has_another()
        if self.is_spare:
            self.instructions = ""
        elif self.provider:
            with Context(self.app, self.caller) as context:
                context.plugins.call("memoryguard_on_connect", context=context)

    def _host_has_another(self) -> bool:
        """Whether `setup` gave the host a server too. Then the plugin's offers nothing."""
        listing = self.provider.listing() if self.provider else None
        with contextlib.suppress(MemoryGuardError):  # The host cannot read that file either.
            return bool(listing and listing.has_own_server())
        return False

    def lacks_project(self) -> bool:
        return not checkouts.workspace(*self.folders)

    def listing(self) -> list[dict[str, Any]]:
        # Whatever an agent changes can be undone, so no tool is destructive and Codex needs no approval.
        writes = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False}
        return [
            {
                "name": PREFIX + each.name,
                "description": each.description,
                "inputSchema": each.schema,
                "annotations": writes if each.changes or each.name == "invoke" else {"readOnlyHint": True},
            }
            for each in self.catalog.operations.values()
            if each.listed and not each.operator and not self.is_spare
        ]

    def run(self, name: str, arguments: object, meta: object) -> object:
        # A context a call, so that a restored store or a new binding counts at once.
        with Context(self.app, self.caller) as context:
            self._trace(context, arguments, meta)
            data = self.catalog.call(context, name, arguments)
            self._note_written(context, data)
            return bounded(context, self.catalog, name, arguments, data)

    def _trace(self, context: Context, arguments: object, meta: object) -> None:
        """Tie the call to the conversation, and the folder, in which the `call` hook saw it."""
        origin = self.provider.call_origin(meta) if self.provider and isinstance(meta, dict) else None
        seen = origin._asdict() if origin else {}
        scope = call_scope(self.caller.agent, origin.tool_use_id if origin else arguments)
        if os.path.exists(os.path.join(self.home, RUNTIME_FILE)):
            seen |= context.runtime.take(scope).get("origin", {})
        folder = seen.pop("folder", "")
        self.last_folder = folder or self.last_folder
        context.caller = self.caller._replace(**seen)
        context.workspace = checkouts.workspace(folder, *self.folders, *self.roots, self.last_folder)

    def _note_written(self, context: Context, data: object) -> None:
        """A context holds what it has just written, so prompts need not bring that back."""
        if context.caller.session and isinstance(data, dict) and {"memory_id", "decision_id"} <= data.keys():
            for record in tables.select(context.db, "memories", "memory_id = ?", (data["memory_id"],)):
                context.runtime.write(context.caller.conversation, {record["memory_id"]: record["revision"]})
