"""Our plugin in Claude Code."""

import os
from typing import Any

from memoryguard_hooks import ConfigFile, Hooks, Setup, read_config
from memoryguard_hooks.hosts.marketplace import PLUGIN_ID, Listing
from memoryguard_hooks.hosts.setup import SERVER

from .claude import Claude

# What the host calls a plugin's server, and what that becomes in its tools' names.
PLUGIN_SERVER = f"plugin:{SERVER}:{SERVER}"
PLUGIN_TOOLS = f"mcp__plugin_{SERVER}_{SERVER}"


class ClaudeListing(Listing):
    hooks_name = "settings.json"
    removal = f"run `claude plugin uninstall {PLUGIN_ID}`"

    def __init__(self, provider: Claude) -> None:
        self.provider = provider

    def folder(self, setup: Setup) -> str:
        enabled = False
        for settings in self.provider.settings(setup.workspace).values():
            if isinstance(plugins := settings.get("enabledPlugins"), dict):
                enabled = plugins.get(PLUGIN_ID, enabled)
        if not enabled:
            return ""
        path = os.path.join(self.provider.config_folder(), "plugins", "installed_plugins.json")
        installs = read_config(ConfigFile(path, "json", ())).get("plugins", {}).get(PLUGIN_ID, [])
        return next(filter(os.path.isdir, (each["installPath"] for each in installs)), "")

    def hooks(self, setup: Setup) -> Hooks:
        hooks = self.provider.hooks(setup)
        for group in (group for groups in hooks.events.values() for group in groups):
            if group.get("matcher", "").startswith(self.provider.tool_prefix):
                group["matcher"] = f"{PLUGIN_TOOLS}__{setup.writing_tools}"
        return hooks

    def server(self, setup: Setup) -> dict[str, Any]:
        return self.provider.server(setup).value

    def has_own_server(self) -> bool:
        state = read_config(ConfigFile(self.provider.state_file(), "json", ()))
        return SERVER in state.get("mcpServers", {})
