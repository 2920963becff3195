"""The settings with which Claude Code would not run our hooks or load our tools."""

import contextlib
import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from memoryguard_hooks import ConfigFile, Setup, read_config
from memoryguard_hooks.hosts.marketplace import PluginSetup
from memoryguard_hooks.system.platforms import by_system

from .claude_listing import PLUGIN_SERVER

# Where an administrator's files are. Policy that comes from a server, a registry or a profile is not seen.
MANAGED = by_system(
    windows=r"C:\Program Files\ClaudeCode",
    macos="/Library/Application Support/ClaudeCode",
    other="/etc/claude-code",
)

Layers = dict[str, dict[str, Any]]
"""Settings by their file, the one that decides last."""


def switched_off(setup: Setup, settings: Layers, state_file: str) -> str:
    managed = _managed()
    layers = settings | managed
    return _by_policy(setup, managed) or _hooks_off(layers) or _server_off(setup, layers, state_file)


def _managed() -> Layers:
    found = {}
    for path in [
        Path(MANAGED, "managed-settings.json"),
        *sorted(Path(MANAGED).glob("managed-settings.d/*.json")),
    ]:
        with contextlib.suppress(OSError, ValueError, TypeError):
            found[str(path)] = dict(json.loads(path.read_bytes()))
    return found


def _by_policy(setup: Setup, managed: Layers) -> str:
    for key in ("allowManagedHooksOnly", "strictPluginOnlyCustomization"):
        path, value = _deciding(managed, key)
        if value is True or (isinstance(value, list) and ("hooks" in value or "mcp" in value)):
            return f"Your own hooks or servers are off: ask your administrator about {key} in {path}."
    if (servers := Path(MANAGED, "managed-mcp.json")).exists():
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if setup.server_name not in json.loads(servers.read_bytes())["mcpServers"]:
                return f"Only the servers in {servers} are loaded: ask your administrator to add ours."
    return ""


def _hooks_off(layers: Layers) -> str:
    path, off = _deciding(layers, "disableAllHooks")
    return f"Hooks are off: remove disableAllHooks from {path}." if off else ""


def _server_off(setup: Setup, layers: Layers, state_file: str) -> str:
    name = PLUGIN_SERVER if isinstance(setup, PluginSetup) else setup.server_name
    prefix = f"mcp__{name.replace(':', '_')}"
    names = [prefix, *(f"{prefix}__{tool}" for tool in setup.needed_tools)]
    for path, settings in layers.items():
        for rule in _list_at(settings, "permissions", "deny"):
            if any(fnmatchcase(each, str(rule)) for each in names):
                return f"Our tools are denied: remove {rule} from permissions.deny in {path}."
        if {"serverName": name} in _list_at(settings, "deniedMcpServers"):
            return f"Our server is denied: remove {name} from deniedMcpServers in {path}."
    state = read_config(ConfigFile(state_file, "json", ()))
    if name in _list_at(state, "projects", setup.workspace, "disabledMcpServers"):
        return f"Our server is off in this project: enable {name} with /mcp in Claude Code."
    return ""


def _deciding(layers: Layers, key: str) -> tuple[str, object]:
    having = ((path, settings[key]) for path, settings in reversed(layers.items()) if key in settings)
    return next(having, ("", None))


def _list_at(table: Any, *keys: str) -> list[object]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, list) else []
