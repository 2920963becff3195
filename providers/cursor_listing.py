"""Our plugin in Cursor. Whether it is switched on is kept with the account, so only events show that."""

from pathlib import Path
from typing import Any

from memoryguard_hooks import ConfigFile, Hooks, Setup, read_config
from memoryguard_hooks.hosts.marketplace import Listing
from memoryguard_hooks.hosts.setup import SERVER

from .cursor import Cursor


class CursorListing(Listing):
    hooks_name = "hooks.json"
    removal = "uninstall it in Cursor's settings"

    def __init__(self, provider: Cursor) -> None:
        self.provider = provider

    def folder(self, setup: Setup) -> str:
        plugins = Path(self.provider.config_folder(), "plugins")
        places = (f"local/{SERVER}", f"cache/*/{SERVER}/*")
        found = (path for place in places for path in plugins.glob(f"{place}/hooks/cursor.json"))
        return next((str(path.parents[1]) for path in found), "")

    def hooks(self, setup: Setup) -> Hooks:
        return self.provider.hooks(setup)

    def server(self, setup: Setup) -> dict[str, Any]:
        # In a plugin, ${workspaceFolder} would be a variable for an administrator to fill in.
        return setup.server_at(type="stdio").value

    def has_own_server(self) -> bool:
        path = Path(self.provider.config_folder(), "mcp.json")
        return SERVER in read_config(ConfigFile(str(path), "jsonc", ())).get("mcpServers", {})
