"""A host counts as working only if it would run our guard and load our tools."""

import json
import os

import pytest

from memoryguard_hooks.providers import claude_switches, codex_trust
from support import Host, cli


def status(name):
    return next(each for each in cli("provider", "list") if each["provider"] == name)


def edit_guard(host, change):
    config = json.loads(host.hooks_file.read_bytes())
    change(config["hooks"]["PreToolUse"][0]["hooks"][0])
    host.hooks_file.write_text(json.dumps(config))


def slip(right, wrong):
    return lambda handler: handler.update(command=handler["command"].replace(right, wrong))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("claude", lambda handler: handler.update({"async": True})),
        ("codex", lambda handler: handler.update({"async": True})),
        ("claude", lambda handler: handler.update({"if": "Bash(git *)"})),
        ("claude", slip("memoryguard-hook.sh", "memorygard-hook.sh")),
        ("codex", slip(".local/state/memoryguard-hooks", ".local/sate/memoryguard")),
    ],
)
def test_a_disabled_or_mistyped_guard_is_found_and_mended(user, name, change):
    host = Host(name)
    right = json.loads(host.hooks_file.read_bytes())
    edit_guard(host, change)
    assert status(name)["state"] == "broken"
    cli("provider", "repair", name)
    assert json.loads(host.hooks_file.read_bytes()) == right


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("enabled_tools = []", True),
        ('disabled_tools = ["memoryguard_memory_write"]', True),
        ('disabled_tools = ["memoryguard_memory_delete"]', False),
    ],
)
def test_codexs_tool_lists_are_named(user, line, named):
    config, table = Host("codex").folder / "config.toml", "[mcp_servers.memoryguard]\n"
    config.write_text(config.read_text().replace(table, f"{table}{line}\n"))
    assert (line.split()[0] in status("codex")["action"], status("codex")["healthy"]) == (named, not named)


@pytest.mark.parametrize(
    ("file", "settings", "named"),
    [
        ("managed-settings.json", {"allowManagedHooksOnly": True}, "allowManagedHooksOnly"),
        ("managed-settings.d/10.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("managed-settings.json", {"strictPluginOnlyCustomization": ["hooks"]}, "strictPluginOnly"),
        ("managed-settings.json", {"deniedMcpServers": [{"serverName": "memoryguard"}]}, "deniedMcpServers"),
        ("managed-settings.json", {"permissions": {"deny": ["mcp__*"]}}, "mcp__*"),
        ("managed-mcp.json", {"mcpServers": {}}, "managed-mcp.json"),
    ],
)
def test_an_administrators_policy_is_named(claude, tmp_path, monkeypatch, file, settings, named):
    monkeypatch.setattr(claude_switches, "MANAGED", str(tmp_path))
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(json.dumps(settings))
    assert status("claude")["state"] == "needs_action"
    assert named in status("claude")["action"]


def test_so_is_codexs(user, tmp_path, monkeypatch):
    monkeypatch.setattr(codex_trust, "REQUIREMENTS", str(tmp_path / "requirements.toml"))
    (tmp_path / "requirements.toml").write_text("allow_managed_hooks_only = true")
    assert "allow_managed_hooks_only" in status("codex")["action"]


def test_the_hosts_release_counts(claude, tmp_path, monkeypatch):
    claude.start()
    expected = {"2.0.77": "needs_action", "2.1.240": "observed", "2.1.358": "operational", "": "operational"}
    for release, state in expected.items():
        program = tmp_path / f"bin{release}" / "claude"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\necho '{release} (Claude Code)'\n")
        program.chmod(0o700)
        monkeypatch.setenv("PATH", f"{program.parent}:{os.defpath}")
        assert status("claude")["state"] == state
