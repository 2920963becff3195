"""The marketplace's committed files, and their commands run as a host runs them."""

import json
import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from memoryguard_hooks.app import App
from support import Actor, Host, Server, cli, data, refused, write_files

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "marketplace" / "memoryguard"
ID = "memoryguard@memoryguard"
RULE = "Use pnpm, not npm."

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The plugin needs sh.")


class ByPlugin(Host):
    def __init__(self, name):
        super().__init__(name)
        self.hooks_file = PLUGIN / "hooks" / f"{name}.json"

    def server_entry(self):
        return json.loads((PLUGIN / "mcp" / f"{self.name}.json").read_bytes())["mcpServers"]["memoryguard"]


@pytest.fixture
def package(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.defpath}")
    Actor().setting_set(name="backups.keep", value=0)
    cli("rule", "add", RULE)


@pytest.fixture
def claude(package, scratch_home):
    """With the plugin as the real host installs it."""
    folder = shutil.copytree(PLUGIN, scratch_home / ".claude" / "plugins" / "cache" / "memoryguard")
    files = {
        "settings.json": {"enabledPlugins": {ID: True}},
        "plugins/installed_plugins.json": {"plugins": {ID: [{"installPath": str(folder)}]}},
    }
    write_files(scratch_home / ".claude", {name: json.dumps(value) for name, value in files.items()})
    return ByPlugin("claude")


def state(name):
    return next(each for each in cli("provider", "list") if each["provider"] == name)


def test_the_committed_files_are_what_the_providers_generate():
    generated = runpy.run_path(str(ROOT / "marketplace" / "generate.py"))["generated"](str(data()))
    paths = [*ROOT.glob(".*-plugin/*"), *PLUGIN.rglob("*.json")]
    committed = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in paths}
    assert committed == generated, "Run `make marketplace`."


@pytest.mark.parametrize("skill", ["remember", "review", "why", "handoff"])
def test_a_skill_names_only_what_an_agent_may_call(skill):
    text = (PLUGIN / "skills" / skill / "SKILL.md").read_text("utf-8")
    operations = App(str(data())).catalog.operations
    tools, invoked = re.findall(r"`memoryguard_(\w+)`", text), re.findall(r"operation `(\w+)`", text)
    assert text.startswith(f"---\nname: {skill}\n") and tools
    assert all(operations[name].listed for name in tools)
    assert not any(operations[name].operator for name in tools + invoked)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_without_the_package_calls_pass_and_only_the_start_says_so(name, project):
    host = ByPlugin(name)
    assert "pipx install" in host.start().notice
    assert host.prompt("Hello.").output == host.shell("npm install").output == {}
    with host.server() as server:
        assert server.request("initialize")["result"]["capabilities"] == {}
        assert server.request("tools/list")["error"]["code"] == -32601
    assert [path.name for path in Path.home().iterdir()] == ["shop"]


def test_cursor_connects_is_stopped_by_a_rule_and_fails_closed(package, project, scratch_home):
    shutil.copytree(PLUGIN, scratch_home / ".cursor" / "plugins" / "local" / "memoryguard")
    cursor, common = ByPlugin("cursor"), {"conversation_id": "c1", "workspace_roots": [str(project)]}
    call = {"tool_name": "Shell", "tool_input": {"command": "npm install"}, **common}
    assert RULE in cursor.fire("sessionStart", **common).output["additional_context"]
    assert cursor.fire("preToolUse", **call).output["permission"] == "deny"
    assert state("cursor")["state"] == "operational"
    assert cursor.handlers("preToolUse", "Shell")[0]["failClosed"]

    cli("provider", "repair", "cursor")
    assert cursor.fire("preToolUse", **call).output == {"permission": "allow"}
    with Server(cursor.server_entry()) as server:
        assert server.request("tools/list")["result"]["tools"] == []


def test_codexs_plugin_stands_down_only_for_trust_given_on_this_machine(package, scratch_home, monkeypatch):
    (folder := scratch_home / "real").mkdir()
    (scratch_home / "link").symlink_to(folder)
    monkeypatch.setenv("CODEX_HOME", f"{scratch_home}/link/")
    cli("provider", "repair", "codex")
    for trusted, goes_on in [("/home/other/.codex", True), (folder.resolve(), False)]:
        (folder / "config.toml").write_text(f'[hooks.state."{trusted}/hooks.json:pre_tool_use:0:0"]\n')
        assert bool(ByPlugin("codex").shell("npm install").denial) == goes_on


def test_a_moved_package_is_found_again_and_keeps_its_data_directory(claude, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMORYGUARD_HOME", str(tmp_path / "elsewhere"))
    Actor().setting_set(name="backups.keep", value=0)
    cli("rule", "add", "Never push directly to main.")
    claude.start()
    monkeypatch.delenv("MEMORYGUARD_HOME")
    (profile,) = Path.home().glob(".local/state/memoryguard-hooks/claude/*.profile")
    profile.write_text(re.sub("(?m)^python=.*", "python=/gone/python", profile.read_text()))
    assert "Never push" in claude.start().context


def test_a_store_that_is_broken_at_the_first_session_stops_calls(claude):
    (data() / "memory.db").write_bytes(b"not a database" * 100)
    assert "memory is not working" in claude.start().notice
    assert "cannot check it" in claude.shell("ls").denial


def test_an_agent_cannot_take_the_plugin_out(claude):
    claude.start()
    hooks = claude.folder / "plugins" / "cache" / "memoryguard" / "hooks" / "claude.json"
    for line in (
        f"claude plugin disable {ID}",
        "claude plugin disable --all",
        "claude plugin marketplace remove memoryguard",
        f"codex plugin remove {ID}",
        "memoryguard-hooks provider connect codex",
        f"rm {hooks}",
    ):
        assert "only the user" in claude.shell(line).denial, line
    assert not claude.shell("claude plugin disable other@memoryguard-fans").denial


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"enabledPlugins": {ID: False}}, "not_installed"),
        ({"disableAllHooks": True}, "needs_action"),
        ({"permissions": {"deny": ["mcp__plugin_memoryguard_memoryguard"]}}, "needs_action"),
    ],
)
def test_status_sees_a_project_switch_the_plugin_off(claude, project, settings, expected):
    claude.start()
    assert state("claude")["state"] == "operational"
    write_files(project, {".claude/settings.json": json.dumps(settings)})
    assert state("claude")["state"] == expected


def test_connect_names_the_way_for_a_host_without_the_plugin(project):
    assert "memoryguard setup" in refused("provider", "connect", "trae")["error"]
