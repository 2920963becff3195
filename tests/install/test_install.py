import json
import shutil
from pathlib import Path

import pytest

from support import Host, cli, data, refused, run


def snapshot(home):
    files = (path for path in home.rglob("*") if path.is_file() and ".local" not in path.parts)
    return {path: path.read_bytes() for path in files}


def states():
    return {
        each["provider"]: each["state"]
        for each in cli("provider", "list")
        if each["provider"] in ("claude", "codex")
    }


@pytest.fixture
def lived_in(scratch_home):
    """A home in which both hosts already have the user's own settings."""
    foreign = {
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}]}
    }
    for name, text in {
        ".claude.json": '{"numStartups": 4, "mcpServers": {"db": {"command": "db"}}}',
        ".claude/settings.json": json.dumps(foreign | {"permissions": {"allow": ["Read"]}}, indent=4),
        ".claude/CLAUDE.md": "# Mine\r\nBe brief.",
        ".codex/config.toml": 'model = "x"  # mine\n',
        ".codex/hooks.json": json.dumps(foreign),
    }.items():
        (scratch_home / name).parent.mkdir(exist_ok=True)
        (scratch_home / name).write_bytes(text.encode())
    return scratch_home


def test_repair_adds_ours_once_and_remove_gives_back_every_byte(lived_in):
    original = snapshot(lived_in)
    assert "+" in run("provider", "repair", "all", "--dry-run").stdout
    assert (snapshot(lived_in), data().exists()) == (original, False)
    cli("provider", "repair", "all")
    installed = snapshot(lived_in)
    settings = json.loads(installed[lived_in / ".claude/settings.json"])
    assert settings["permissions"]["allow"] == ["Read", "mcp__memoryguard"]
    assert settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"] == "audit"
    assert Host("claude").server_entry()["alwaysLoad"] is True
    assert b"hooks.state" not in installed[lived_in / ".codex/config.toml"]
    assert [each["changes"] for each in cli("hooks", "repair")] == [[]] * 4
    assert snapshot(lived_in) == installed
    cli("memory", "add", "I like tea.", "--scope", "user")
    cli("provider", "remove", "all")
    assert snapshot(lived_in) == original
    assert len(cli("memory", "list")) == 1


def test_all_passes_over_hosts_that_are_not_there(scratch_home):
    assert "No host was found" in run("provider", "repair", "all").stdout
    assert snapshot(scratch_home) == {}
    (scratch_home / ".codex").mkdir()
    assert states() == {"claude": "absent", "codex": "not_installed"}
    cli("hooks", "install")
    assert states() == {"claude": "absent", "codex": "needs_action"}
    assert "claude, codex, cursor, trae" in refused("provider", "repair", "emacs")["error"]


def test_only_the_tool_gate_blocks_on_failure(host):
    groups = [group for each in json.loads(host.hooks_file.read_text())["hooks"].values() for group in each]
    gate, *others = (group["matcher"] for group in groups if "onFailure" in group["hooks"][0])
    assert "Bash" in gate.split("|")
    assert others == ["memoriesadd_ad_hoc_note"] * (host.name == "codex")


def test_moved_homes_and_the_data_directory_are_honoured(project, scratch_home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "MEMORYGUARD_HOME"):
        monkeypatch.setenv(name, str(scratch_home / f"my {name} $'é"))
    cli("provider", "repair", "claude", "codex")
    cli("rule", "add", "Never push to main.")
    usual = (".claude", ".claude.json", ".codex", ".local/share")
    assert [name for name in usual if (scratch_home / name).exists()] == []
    monkeypatch.delenv("MEMORYGUARD_HOME")
    for host in (Host("claude"), Host("codex")):
        assert "Never push" in host.prompt("hello").context
        assert host.write(host.native / "a.md", "").denial
        with host.server() as server:
            assert server.call("memory_status")["data"]["active_count"] == 1


def test_a_projects_code_is_never_imported(host, project, monkeypatch):
    for name in ("pluggy", "json", "memoryguard_hooks"):
        (project / f"{name}.py").write_text("raise SystemExit(3)")
    monkeypatch.setenv("PYTHONPATH", str(project))
    assert host.shell("ls").output == {}
    with host.server() as server:
        assert server.call("memory_status")["ok"]


@pytest.mark.parametrize(
    "name", [".claude.json", ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json"]
)
def test_a_config_that_does_not_parse_is_left_alone_and_the_other_host_goes_on(lived_in, name):
    (lived_in / name).write_text('{"a": 1,\n oops')
    broken = "claude" if "claude" in name else "codex"
    before = {path: text for path, text in snapshot(lived_in).items() if f"/.{broken}" in str(path)}
    answer = refused("provider", "repair", "all")
    assert answer["code"] == "config_invalid"
    assert str(lived_in / name) in answer["error"]
    assert {path: text for path, text in snapshot(lived_in).items() if f"/.{broken}" in str(path)} == before
    assert sorted(state == "broken" for state in states().values()) == [False, True]


def test_codex_gets_the_rules_in_the_file_that_it_reads(lived_in):
    override = lived_in / ".codex" / "AGENTS.override.md"
    override.write_text("Be brief.\n")
    cli("provider", "repair", "codex")
    assert "memoryguard_memory_write" in override.read_text()


def test_states_follow_the_evidence(claude, project):
    assert states()["claude"] == "redirected"
    assert cli("doctor")["healthy"]
    assert states()["claude"] == "redirected"
    claude.start()
    for mode, state in [("enforce", "operational"), ("paused", "paused"), ("observe", "observed")]:
        cli("hooks", "mode", mode)
        assert states()["claude"] == state
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").write_text('{"disableAllHooks": true}')
    result = run("hooks", "status", "--provider", "claude", "--json")
    (status,) = json.loads(result.stdout)["data"]
    assert (result.returncode, status["state"]) == (1, "needs_action")
    assert "disableAllHooks" in status["action"]


def test_codex_waits_for_the_users_trust_even_after_an_event(user):
    Host("codex").start()
    (status,) = cli("hooks", "status", "--provider", "codex")
    assert (status["state"], "Trust all" in status["action"]) == ("needs_action", True)
    with (Path.home() / ".codex" / "config.toml").open("a") as config:
        config.write("\n[features]\nhooks = false\n")
    assert "Hooks are off" in run("hooks", "status").stdout


@pytest.mark.slow
def test_doctor_runs_what_is_installed_and_quotes_no_memory(user, claude):
    user.rule("Never visit Zanzibar.")
    healthy = run("doctor")
    assert healthy.returncode == 0
    assert [healthy.stdout.count(f"{count} installed commands ran") for count in (8, 10)] == [1, 1]
    assert "Zanzibar" not in healthy.stdout
    assert not (data() / "runtime.db").exists()
    claude.launcher.unlink()
    state = Path.home() / ".claude.json"
    state.write_text(state.read_text().replace(claude.server_entry()["command"], shutil.which("false")))
    findings = json.loads(run("doctor", "--json").stdout)["data"]["findings"]
    errors = [finding for finding in findings if finding["level"] == "error"]
    assert [finding["check"] for finding in errors] == ["claude", "claude hooks", "claude MCP"]
    assert all("memoryguard provider repair claude" in finding["message"] for finding in errors)
    assert run("mcp-status").returncode == 1
    cli("provider", "repair", "claude")
    assert [each["level"] for each in cli("mcp-status")] == ["ok", "ok"]


def test_doctor_shows_a_corrupt_store_and_what_hooks_logged(claude):
    (data() / "memory.db").write_bytes(b"not a database" * 500)
    claude.shell("ls")
    result = run("doctor")
    assert result.returncode == 1
    assert "In the last day, the claude guard hook" in result.stdout
    assert "storage start-anew" in result.stdout
