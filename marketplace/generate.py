"""Write the marketplace's JSON files from the providers' own definitions: `make marketplace`."""

import json
import tempfile
from pathlib import Path
from typing import Any

from memoryguard_hooks import Setup, __version__
from memoryguard_hooks.app import App
from memoryguard_hooks.hosts.marketplace import PluginSetup
from memoryguard_hooks.hosts.setup import SERVER

ROOT = Path(__file__).parents[1]
PLUGIN = f"marketplace/{SERVER}"
OWNER = {"name": "MemoryGuard"}
ABOUT = {
    "name": SERVER,
    "description": "Shared, governed, local memory for coding agents. Needs the memoryguard-hooks package.",
}
CATALOG = {
    "name": SERVER,
    "owner": OWNER,
    "metadata": {"description": "MemoryGuard's plugin"},
    "plugins": [ABOUT | {"source": f"./{PLUGIN}"}],
}


def generated(home: str) -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    # Codex reads Claude Code's catalog.
    files: dict[str, Any] = {f".{host}-plugin/marketplace.json": CATALOG for host in ("claude", "cursor")}
    for provider in App(home).plugins.providers().values():
        if not (listing := provider.listing()):
            continue
        setup = PluginSetup(Setup(provider, home, ""), listing)
        parts = {"hooks": f"./{setup.hooks_path}", "mcpServers": f"./{setup.server_path}"}
        manifest = ABOUT | {"version": __version__, "author": OWNER, "license": "MIT"} | parts
        files[f"{PLUGIN}/.{provider.name}-plugin/plugin.json"] = manifest
        files[f"{PLUGIN}/{setup.hooks_path}"] = {"hooks": listing.hooks(setup).events}
        files[f"{PLUGIN}/{setup.server_path}"] = {"mcpServers": {SERVER: listing.server(setup)}}
    return {path: json.dumps(data, indent=2) + "\n" for path, data in files.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in generated(scratch).items():
            (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
            (ROOT / name).write_text(text, "utf-8", newline="\n")
