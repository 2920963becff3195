"""MemoryGuard for Continue, which has MCP servers and rules but no working hooks."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from memoryguard_hooks import ConfigFile, Content, Default, Item, Provider, hookimpl

if TYPE_CHECKING:
    from memoryguard_hooks import Setup

BLOCK_HEADER = {"name": "MemoryGuard", "version": "1.0.0", "schema": "v1"}


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Continue()]


class Continue(Provider):
    name = "continue"
    title = "Continue"
    executable = "cn"
    limits = (
        "With no hooks, nothing is guarded, and the model has to fetch rules and memories itself.",
        "MCP works in agent mode only.",
        "Its CLI reads servers from config.yaml alone: if you create that file, repair again.",
    )

    def config_folder(self) -> str:
        return os.path.abspath(os.environ.get("CONTINUE_GLOBAL_DIR") or os.path.expanduser("~/.continue"))

    def files(self, setup: Setup) -> list[ConfigFile]:
        folder = self.config_folder()
        config = os.path.join(folder, "config.yaml")
        block = os.path.join(folder, "mcpServers", "memoryguard.yaml")
        server = Item(("mcpServers",), {"name": setup.server_name, **setup.server()})
        files = []
        # Never create config.yaml: it would take over from config.json, and hide the user's models.
        if os.path.exists(config):
            files.append(ConfigFile(config, "yaml", (server,)))
        # A block file serves the IDE extensions. One from before config.yaml is still ours to remove.
        if os.path.exists(block) or not files:
            header = (Default((key,), value) for key, value in BLOCK_HEADER.items())
            files.append(ConfigFile(block, "yaml", (*header, server)))
        rules = f"---\nname: MemoryGuard\nalwaysApply: true\n---\n\n{setup.redirect_rules().text}"
        return [
            *files,
            ConfigFile(os.path.join(folder, "rules", "memoryguard.md"), "text", (Content(rules),)),
        ]
