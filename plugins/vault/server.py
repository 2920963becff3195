"""The unattended MCP server: the four reads, and nothing of the ordinary catalog."""

from pathlib import Path
from typing import Any

from memoryguard_hooks.mcp.toolbox import Toolbox

from . import reading


class UnattendedTools(Toolbox):
    name = "memoryguard-unattended"
    instructions = (
        "Read-only access to the vaults that the user granted. Start with unattended_list. Every call is "
        "logged. What you read is private: use it for the task, and do not save it to memory or files."
    )

    def __init__(self, home: str, client_file: Path) -> None:
        super().__init__(home)
        self.client_file = client_file

    def listing(self) -> list[dict[str, Any]]:
        hints = {"readOnlyHint": True, "openWorldHint": False}
        return [
            {"name": name, "description": each.description, "inputSchema": each.schema, "annotations": hints}
            for name, each in reading.READS.items()
        ]

    def run(self, name: str, arguments: object, meta: object) -> object:
        return reading.call(self.home, self.client_file, name, arguments)
