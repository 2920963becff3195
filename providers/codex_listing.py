"""Our plugin in Codex. A server in the user's config takes the place of the plugin's, which has its name."""

import os
from pathlib import Path
from typing import Any

from memoryguard_hooks import ConfigFile, EventKind, Hooks, Setup, read_config
from memoryguard_hooks.hosts.marketplace import PLUGIN_ID, Listing
from memoryguard_hooks.hosts.setup import SERVER

from .codex import Codex
from .codex_trust import snake


class CodexListing(Listing):
    hooks_name = "hooks.json"
    removal = f"run `codex plugin remove {PLUGIN_ID}`"

    def __init__(self, provider: Codex) -> None:
        self.provider = provider

    def folder(self, setup: Setup) -> str:
        home = Path(self.provider.config_folder())
        if not (versions := list(home.glob(f"plugins/cache/{SERVER}/{SERVER}/*/"))):
            return ""
        config = read_config(ConfigFile(str(home / "config.toml"), "toml", ()))
        plugin = config.get("plugins", {}).get(PLUGIN_ID, {"enabled": False})
        is_on = plugin.get("enabled", True) and config.get("features", {}).get("plugins", True)
        return str(max(versions, key=os.path.getmtime)) if is_on else ""

    def hooks(self, setup: Setup) -> Hooks:
        return self.provider.hooks(setup)

    def conditions(self, kind: EventKind) -> list[str]:
        # The hooks of `setup` do not run before they are trusted, so until then these go on.
        # A shared config also holds other machines' records, under their paths.
        resolved = '{ [ -z "$CODEX_HOME" ] || folder=$(cd -P "$folder" && pwd); }'
        key = f"$folder/hooks.json:{snake(self.provider.events[kind])}:"
        return [resolved, f'grep -qsF "{key}" "$folder/config.toml"']

    def server(self, setup: Setup) -> dict[str, Any]:
        entry = self.provider.server(setup).value
        # It can be the first to connect, and must then choose the data directory that a hook would.
        return entry | {"env_vars": [*entry["env_vars"], "MEMORYGUARD_HOME", "XDG_DATA_HOME"]}
