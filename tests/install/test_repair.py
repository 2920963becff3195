"""Mending, tidying and taking over."""

import json
import os
import re
import site
import subprocess
import sys
import tomllib
import venv

from support import Actor, Host, cli, data, refused, repository, run

PEER_SERVER = {"command": "/peer/bin/python", "args": ["-m", "memoryguard.mcp_server"], "env": {"PEER": "1"}}
PEER_HOOK = {"type": "command", "command": "/peer/bin/python -m memoryguard.host_hooks"}
AUDIT = {"type": "command", "command": "audit"}


def edit_json(path, change):
    config = json.loads(path.read_text())
    change(config)
    path.write_text(json.dumps(config, indent=2))


def test_a_moved_environment_is_mended_without_touching_what_codex_trusts(user, scratch_home):
    codex = Host("codex")
    trusted = codex.hooks_file.read_bytes()
    moved = scratch_home / "new env"
    venv.create(moved, symlinks=True)
    (packages,) = moved.glob("lib/*/site-packages")
    (packages / "base.pth").write_text(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")
    python = moved / "bin" / "python"
    subprocess.run([python, "-m", "memoryguard_hooks", "provider", "repair", "codex"], check=True)
    assert codex.hooks_file.read_bytes() == trusted
    (profile,) = codex.launcher.parent.glob("*.profile")
    assert "python=~/'new env/bin/python'" in profile.read_text()
    assert "memoryguard_memory_write" in codex.start().context
    moved.rename(scratch_home / "gone")
    assert "not set up here" in codex.start().notice
    assert "provider repair codex" in run("hooks", "status").stdout
    cli("provider", "repair", "codex")
    assert os.path.join(os.path.dirname(sys.executable), "python") in profile.read_text()
    assert codex.hooks_file.read_bytes() == trusted
    assert codex.shell("ls").output == {}


def test_our_duplicates_go_and_the_users_hooks_keep_their_places(claude):
    edit_json(
        claude.hooks_file,
        lambda config: config["hooks"]["Stop"].extend([{"hooks": [AUDIT]}, config["hooks"]["Stop"][0]]),
    )
    cli("provider", "repair", "claude")
    assert [handler["command"] for handler in claude.handlers("Stop")][1:] == ["audit"]


def test_another_codex_home_keeps_the_agent_and_its_group(user, scratch_home, monkeypatch):
    cli("groups", "bind", "codex", "--personal")
    Actor("codex").write("Builds use Bazel.")
    monkeypatch.setenv("CODEX_HOME", str(scratch_home / "work-codex"))
    cli("provider", "repair", "codex")
    assert "Bazel" in Host("codex").prompt("do builds use Bazel?").context


def test_a_rules_file_linked_between_hosts_keeps_its_block_until_the_last_goes(scratch_home):
    for name in (".claude", ".codex"):
        (scratch_home / name).mkdir()
    shared = scratch_home / ".codex" / "AGENTS.md"
    shared.write_text("Be brief.\n")
    (scratch_home / ".claude" / "CLAUDE.md").symlink_to(shared)
    cli("provider", "repair", "all")
    cli("provider", "remove", "claude")
    assert shared.read_text().count("BEGIN memoryguard") == 1
    cli("provider", "remove", "codex")
    assert shared.read_text() == "Be brief.\n"


def test_project_level_entries_are_removed_in_authorized_sources_only(claude, project, scratch_home):
    other = repository(scratch_home / "other")
    servers = {
        "mcpServers": {"memoryguard": {"command": "memoryguard", "args": ["mcp"]}, "db": {"command": "db"}}
    }
    for folder in (project, other):
        (folder / ".mcp.json").write_text(json.dumps(servers))
    (project / ".claude").mkdir()
    local = project / ".claude" / "settings.local.json"
    local.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [*claude.handlers("Stop"), AUDIT]}]}}))
    (project / ".claude" / "settings.json").write_text("{oops")
    source = cli("source", "add", project)
    assert "left as it is" in cli("provider", "repair", "claude")[0]["notes"][0]
    (project / ".claude" / "settings.json").unlink()
    edit_json(scratch_home / ".claude.json", lambda config: config.update(projects={str(project): servers}))
    cli("provider", "repair", "claude")
    kept = {"mcpServers": {"db": {"command": "db"}}}
    assert json.loads((project / ".mcp.json").read_text()) == kept
    assert json.loads((scratch_home / ".claude.json").read_text())["projects"][str(project)] == kept
    assert json.loads(local.read_text()) == {"hooks": {"Stop": [{"hooks": [AUDIT]}]}}
    assert json.loads((other / ".mcp.json").read_text()) == servers
    assert claude.server_entry()["alwaysLoad"]
    assert cli("source", "remove", source["source_id"])["path"] == str(project)
    assert cli("source", "list") == []


def test_the_peers_entry_and_hooks_are_replaced_only_in_a_take_over(scratch_home):
    (scratch_home / ".claude").mkdir()
    state, settings = scratch_home / ".claude.json", scratch_home / ".claude" / "settings.json"
    state.write_text(json.dumps({"mcpServers": {"memoryguard": PEER_SERVER}}))
    settings.write_text(json.dumps({"hooks": {"SessionEnd": [{"hooks": [PEER_HOOK, AUDIT]}]}}))
    before = state.read_text(), settings.read_text()
    answer = refused("provider", "repair", "claude")
    assert answer["code"] == "entry_clash"
    assert "agent-memguard" in answer["error"]
    assert "--take-over" in answer["error"]
    assert cli("provider", "remove", "claude")[0]["state"] == "not_installed"
    assert (state.read_text(), settings.read_text()) == before
    cli("provider", "repair", "claude", "--take-over")
    assert "PEER" not in Host("claude").server_entry()["env"]
    assert Host("claude").handlers("SessionEnd") == [AUDIT]


def test_a_take_over_imports_native_memory_switches_it_off_and_remove_switches_it_back(scratch_home):
    shop = repository(scratch_home / "my-shop.v2")
    claude, codex = Host("claude"), Host("codex")
    notes = {
        claude.folder / "projects" / re.sub(r"\W|_", "-", str(shop)) / "memory" / "a.md": "Builds use Bazel.",
        claude.folder / "projects" / "-gone" / "memory" / "b.md": "We ship daily.",
        codex.native / "MEMORY.md": "- The user likes tea.",
    }
    for path, text in notes.items():
        path.parent.mkdir(parents=True)
        path.write_text(text)
    claude.hooks_file.write_text('{"autoMemoryEnabled": true}\n')
    cli("provider", "repair", "all", "--take-over", "--dry-run")
    assert not data().exists()
    printed = run("provider", "repair", "all", "--take-over").stdout
    assert "-gone/memory was not imported" in printed
    assert Actor("codex", shop).bodies() == ["Builds use Bazel.", "The user likes tea."]
    assert Actor("codex").bodies() == ["The user likes tea."]
    assert [each["changes"] for each in cli("provider", "repair", "all")] == [[]] * 4
    assert json.loads(claude.hooks_file.read_text())["autoMemoryEnabled"] is False
    assert tomllib.loads((codex.folder / "config.toml").read_text())["memories"]["use_memories"] is False
    edit_json(claude.hooks_file, lambda config: config.update(model="opus"))
    cli("provider", "remove", "all")
    assert json.loads(claude.hooks_file.read_text()) == {"autoMemoryEnabled": True, "model": "opus"}
    assert os.listdir(codex.folder) == ["memories"]
    assert {path: path.read_text() for path in notes} == notes


def test_a_dotfiles_repository_as_a_source_keeps_the_global_install(claude, scratch_home):
    dotfiles = repository(scratch_home / "dotfiles")
    (dotfiles / ".claude").mkdir()
    claude.hooks_file.symlink_to(claude.hooks_file.rename(dotfiles / ".claude" / "settings.json"))
    cli("source", "add", dotfiles)
    (result,) = cli("provider", "repair", "claude")
    assert (result["state"], result["changes"]) == ("redirected", [])


def test_a_rules_file_shared_by_a_link_is_removed_cleanly(project, scratch_home):
    for folder in (".claude", ".codex"):
        (scratch_home / folder).mkdir()
    (scratch_home / ".claude" / "CLAUDE.md").write_text("Mine.\n")
    (scratch_home / ".codex" / "AGENTS.md").symlink_to(scratch_home / ".claude" / "CLAUDE.md")
    cli("provider", "repair", "claude", "codex")
    assert {each["state"] for each in cli("provider", "remove", "claude", "codex")} == {"not_installed"}
    assert (scratch_home / ".claude" / "CLAUDE.md").read_text() == "Mine.\n"


def test_events_of_one_config_folder_say_nothing_of_another(claude, user, scratch_home, monkeypatch):
    with monkeypatch.context() as other:
        other.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / "second"))
        user.provider_install(providers=["claude"])
    claude.start()
    assert user.provider_list(providers=["claude"])[0]["state"] == "operational"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / "second"))
    assert user.provider_list(providers=["claude"])[0]["state"] == "redirected"


def test_a_projects_own_server_of_our_name_is_reported(user, project):
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"memoryguard": PEER_SERVER}}))
    (status,) = user.provider_list(providers=["claude"])
    assert (status["state"], status["healthy"]) == ("needs_action", False)
    assert str(project / ".mcp.json") in status["action"]


def test_claude_settings_that_switch_our_server_off_are_reported(claude, user, project, scratch_home):
    off = {"projects": {str(project): {"disabledMcpServers": ["memoryguard"]}}}
    edit_json(scratch_home / ".claude.json", lambda config: config.update(off))
    assert "/mcp" in user.provider_list(providers=["claude"])[0]["action"]
    edit_json(claude.hooks_file, lambda config: config["permissions"].update(deny=["mcp__memoryguard"]))
    assert "permissions.deny" in user.provider_list(providers=["claude"])[0]["action"]


def test_a_provider_whose_plugin_is_off_says_so(user):
    cli("plugins", "disable", "codex")
    assert "plugins enable codex" in refused("provider", "remove", "codex")["error"]
