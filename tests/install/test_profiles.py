"""Several config folders of one host, and homes that are copied or moved."""

import shutil

import pytest

from imitation import as_git_bash
from support import Host, Server, cli, data

VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


def state(name):
    return next(each["state"] for each in cli("provider", "list") if each["provider"] == name)


def is_guarded(name):
    return bool(Host(name).write(Host(name).native / "a.md", "").denial)


@pytest.mark.parametrize("name", VARIABLES)
def test_linked_profiles_both_work_and_leave_one_by_one(name, project, scratch_home, monkeypatch):
    def use(profile):
        monkeypatch.setenv(VARIABLES[name], str(scratch_home / profile))
        (scratch_home / profile).mkdir(exist_ok=True)
        return Host(name)

    shared = use("own").hooks_file
    shared.write_text("{ }")
    cli("provider", "repair", name)
    use("work").hooks_file.symlink_to(shared)
    assert (state(name), is_guarded(name)) == ("not_installed", False)
    cli("provider", "repair", name)
    for profile in ("work", "own"):
        use(profile)
        assert state(name) != "broken" and is_guarded(name)

    assert "uses that file" in cli("provider", "remove", name)[0]["notes"][0]
    assert (state(name), is_guarded(name)) == ("not_installed", False)
    use("work")
    assert state(name) != "broken" and is_guarded(name)
    cli("provider", "remove", name)
    assert shared.read_text() == "{ }"
    assert not (scratch_home / ".local" / "state").exists()


def test_each_profile_keeps_to_its_own_data_directory(user, scratch_home, monkeypatch):
    user.rule("Indent with tabs.")
    with monkeypatch.context() as work:
        work.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / "work"))
        work.setenv("MEMORYGUARD_HOME", str(scratch_home / "work-data"))
        cli("provider", "repair", "claude")
        cli("rule", "add", "Sign each commit.")
        work.delenv("MEMORYGUARD_HOME")
        work.setenv("CLAUDE_CONFIG_DIR", "~/work/")  # Any spelling of the folder will do.
        host = Host("claude")
        host.hooks_file = scratch_home / "work" / "settings.json"
        context = host.prompt("hello").context
        assert "Sign each" in context and "tabs" not in context
    context = Host("claude").prompt("hello").context
    assert "tabs" in context and "Sign each" not in context


def test_a_moved_home_needs_no_repair(user, scratch_home, monkeypatch):
    cli("rule", "add", "Indent with tabs.")
    monkeypatch.setenv("HOME", str(scratch_home.rename(scratch_home.with_name("moved"))))
    assert "tabs" in Host("claude").prompt("hello").context
    assert state("claude") == "operational"
    assert not scratch_home.exists()


def test_a_config_folder_that_became_a_link_is_the_same_profile(claude, scratch_home):
    claude.folder.symlink_to(claude.folder.rename(scratch_home / "dotfiles"))
    assert is_guarded("claude") and state("claude") == "operational"
    cli("provider", "remove", "claude")
    assert "memoryguard" not in claude.hooks_file.read_text()


def test_a_second_machine_takes_shared_entries_out_only_when_asked_twice(claude, scratch_home, monkeypatch):
    shutil.copytree(claude.folder, scratch_home / "second" / ".claude")
    monkeypatch.setenv("HOME", str(scratch_home / "second"))
    second = Host("claude")
    assert (state("claude"), data().exists()) == ("not_installed", False)
    cli("provider", "repair", "claude")
    assert is_guarded("claude")
    cli("provider", "remove", "claude")
    assert second.hooks_file.read_bytes() == claude.hooks_file.read_bytes()
    assert not is_guarded("claude")
    cli("provider", "remove", "claude")
    assert "memoryguard" not in second.hooks_file.read_text()


def test_removal_clears_a_state_file_that_a_legacy_one_has_since_replaced(project, scratch_home):
    (scratch_home / ".claude.json").write_text("{ }")
    cli("provider", "repair", "claude")
    (scratch_home / ".claude" / ".config.json").write_text("{}")
    cli("provider", "remove", "claude")
    assert (scratch_home / ".claude.json").read_text() == "{ }"


def test_variables_that_the_user_passes_to_our_server_are_kept(user):
    codex = Host("codex")
    config = codex.folder / "config.toml"
    config.write_text(config.read_text().replace('["CODEX_HOME"]', '["SSH_AUTH_SOCK"]'))
    cli("provider", "repair", "codex")
    assert codex.server_entry()["env_vars"] == ["SSH_AUTH_SOCK", "CODEX_HOME"]
    assert state("codex") != "broken"


@pytest.mark.parametrize("windows", [False, True])
def test_a_host_that_hides_its_folder_is_still_guarded(project, scratch_home, monkeypatch, windows):
    monkeypatch.setattr("memoryguard_hooks.hosts.setup.is_windows", lambda: windows)
    if windows:
        as_git_bash(monkeypatch)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / "work"))
    cli("provider", "repair", "claude")
    host = Host("claude")
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert host.write(host.native / "a.md", "").output == {}
    monkeypatch.setenv("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "1")
    assert host.write(host.native / "a.md", "").denial
    monkeypatch.setenv("MEMORYGUARD_HOME", str(scratch_home / "another store"))
    assert host.write(host.native / "a.md", "").output == {}
    call = {"tool_name": "Write", "tool_input": {"file_path": str(host.native / "a.md"), "x": "$é`" * 50_000}}
    assert host.fire("PreToolUse", transcript_path=str(host.folder / "projects/a/b.jsonl"), **call).denial


def test_a_server_is_told_the_folder_that_its_host_hides(user, scratch_home, monkeypatch):
    with monkeypatch.context() as work:
        work.setenv("CLAUDE_CONFIG_DIR", str(scratch_home / "work"))
        work.setenv("MEMORYGUARD_HOME", str(scratch_home / "work-data"))
        cli("provider", "repair", "claude")
        cli("remember", "The runner is in Oslo.")
    entry = Host("claude").server_entry()
    assert entry["env"]["MEMORYGUARD_CONFIG_FOLDER"] == "${CLAUDE_CONFIG_DIR:-}"
    entry["env"]["MEMORYGUARD_CONFIG_FOLDER"] = str(scratch_home / "work")
    monkeypatch.setenv("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "1")
    with Server(entry) as server:
        found = server.request("tools/call", name="memoryguard_memory_search", arguments={"query": "runner"})
    assert "Oslo" in str(found)
