"""Whether Codex will run our hooks. Its trust records are the user's consent: we never write them."""

import contextlib
import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from memoryguard_hooks import ConfigFile, MemoryGuardError, Setup, read_config
from memoryguard_hooks.hosts.marketplace import PLUGIN_ID, PluginSetup
from memoryguard_hooks.system.platforms import is_windows

REQUIREMENTS = (
    os.path.join(os.environ.get("PROGRAMDATA", r"C:\ProgramData"), "OpenAI", "Codex", "requirements.toml")
    if is_windows()
    else "/etc/codex/requirements.toml"
)
_TRUST = 'Start `codex` and, at "Hooks need review", choose "Trust all and continue" (or open /hooks).'


def switched_off(config_path: str, setup: Setup) -> str:
    layers = {config_path: read_config(ConfigFile(config_path, "toml", ()))}
    # A project's own config counts only once the user trusts the project.
    if layers[config_path].get("projects", {}).get(setup.workspace, {}).get("trust_level") == "trusted":
        local = os.path.join(setup.workspace, ".codex", "config.toml")
        layers[local] = read_config(ConfigFile(local, "toml", ()))
    hooks = server = ""
    for path, config in layers.items():
        features = config.get("features", {})
        if (enabled := features.get("hooks", features.get("codex_hooks"))) is not None:
            hooks = "" if enabled else f"Hooks are off: set hooks = true under [features] in {path}."
        if (enabled := _server(config, setup).get("enabled")) is not None:
            server = (
                "" if enabled else f"Our MCP server is off: remove enabled = false from its table in {path}."
            )
    return _managed_only() or hooks or server or _tools_off(layers, setup)


def _server(config: dict[str, Any], setup: Setup) -> dict[str, Any]:
    parent = config.get("plugins", {}).get(PLUGIN_ID, {}) if isinstance(setup, PluginSetup) else config
    return dict(parent.get("mcp_servers", {}).get(setup.server_name, {}))


def _managed_only() -> str:
    with contextlib.suppress(MemoryGuardError):  # It is not ours to mend.
        if read_config(ConfigFile(REQUIREMENTS, "toml", ())).get("allow_managed_hooks_only"):
            return f"Hooks are off: ask your administrator about allow_managed_hooks_only in {REQUIREMENTS}."
    return ""


def _tools_off(layers: dict[str, dict[str, Any]], setup: Setup) -> str:
    """The most local file that has a list decides."""
    for key, keeps in (("enabled_tools", True), ("disabled_tools", False)):
        for path, config in reversed(layers.items()):
            if isinstance(listed := _server(config, setup).get(key), list):
                if off := [tool for tool in setup.needed_tools if (tool in listed) != keeps]:
                    return f"Our tool {off[0]} is off: remove {key} from our server's table in {path}."
                break
    return ""


def consent_step(config_path: str, hooks_path: str, setup: Setup) -> str:
    source = hooks_path  # What the keys of its records start with.
    if isinstance(setup, PluginSetup):
        source = f"{PLUGIN_ID}:{setup.hooks_path}"
        hooks_path = os.path.join(setup.listing.folder(setup), setup.hooks_path)
    if Path(hooks_path).read_bytes().startswith(b"\xef\xbb\xbf"):
        return f"Codex ignores {hooks_path} because it starts with a byte order mark. Save it without one."
    hooks_file = read_config(ConfigFile(hooks_path, "json", ()))
    if strangers := sorted(hooks_file.keys() - {"hooks", "description"}):
        return f"Codex ignores {hooks_path} because of its top-level key {strangers[0]!r}. Remove that key."
    records = read_config(ConfigFile(config_path, "toml", ())).get("hooks", {}).get("state", {})
    ours = [
        (records.get(f"{source}:{snake(event)}:{group_at}:{at}", {}), _hash(event, group, handler))
        for event, groups in hooks_file["hooks"].items()
        for group_at, group in enumerate(groups)
        for at, handler in enumerate(group.get("hooks", []))
        if setup.owns(handler)
    ]
    if any(record.get("enabled") is False for record, _ in ours):
        return "Some of our hooks are switched off. Start `codex`, open /hooks and switch them on."
    if any("trusted_hash" not in record for record, _ in ours):
        return _TRUST
    # The recipe is Codex's own and differs between releases, so a mismatch alone is only a doubt.
    matches = [record["trusted_hash"] == expected for record, expected in ours]
    if not all(matches) and (setup.last_event() or 0) < os.path.getmtime(hooks_path):
        return f"Our hooks may have changed since you trusted them. {_TRUST}"
    return ""


def snake(event: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()


def _hash(event: str, group: dict[str, Any], handler: dict[str, Any]) -> str:
    hashed = ("type", "command", "timeout", "async", "statusMessage", "onFailure", "additionalContextLimit")
    if is_windows() and "commandWindows" in handler:
        handler = handler | {"command": handler["commandWindows"]}
    subject: dict[str, Any] = {
        "event_name": snake(event),
        "hooks": [{"async": False} | {k: handler[k] for k in hashed if k in handler}],
    }
    if "matcher" in group:
        subject["matcher"] = group["matcher"]
    text = json.dumps(subject, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
