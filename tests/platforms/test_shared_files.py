"""One set of a host's files on Windows and on Linux, with their lines run by each shell that is here."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from imitation import PWSH, QUIET, as_git_bash, claude_calls, pretend
from support import Host, Server, cli

HOSTS = ("claude", "codex", "cursor", "trae")
PLUGIN = Path(__file__).parents[2] / "marketplace" / "memoryguard"
UNIX_SHELLS = list(filter(None, map(shutil.which, ("bash", "zsh", "fish", "tcsh"))))
WINDOWS_PYTHON = f'#!/bin/sh\nHOME=$USERPROFILE exec {shlex.quote(sys._base_executable)} "$@"\n'
needs_powershell = pytest.mark.skipif(not PWSH, reason="It needs PowerShell.")


@pytest.fixture
def move_to(project, scratch_home, monkeypatch):
    """Go to a machine whose home links to the hosts' shared folders."""

    def move(platform, name=""):
        home = scratch_home / (name or platform)
        if not home.exists():
            home.mkdir()
            (home / "python").write_text(WINDOWS_PYTHON)
            (home / "python").chmod(0o700)
            for host in HOSTS:
                (scratch_home / f".{host}").mkdir(exist_ok=True)
                (home / f".{host}").symlink_to(scratch_home / f".{host}")
        pretend(monkeypatch, platform)
        monkeypatch.setattr(sys, "_base_executable", str(home / "python"))
        monkeypatch.delenv("OS", raising=False)
        for variable in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(variable, str(home))
        return home

    return move


def guard(name, hooks_file=None):
    """The guard's handler, and a call that it denies, too large for a pipe to hold."""
    host = Host(name)
    host.hooks_file = hooks_file or host.hooks_file
    tool = {"cursor": "Shell", "trae": "RunCommand"}.get(name, "Bash")
    call = claude_calls(tool, command="memoryguard hooks mode paused", description="é" * 30_000)
    if name == "cursor":
        call |= {"hook_event_name": "preToolUse", "conversation_id": "c"}
    (handler,) = host.handlers(call["hook_event_name"], tool)
    return handler, json.dumps(call).encode()


def verdict(command, payload):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | QUIET, **pipes) as process:
        process.stdin.write(payload)  # Unlike `communicate`, this fails if the hook does not read it.
        output, errors = process.communicate()
    if process.returncode:
        return f"exit {process.returncode}"
    assert not errors
    return "deny" if "only the user" in str(json.loads(output)) else json.loads(output)


def in_powershell(name, handler, payload):
    line = handler.get("commandWindows", handler["command"])
    if name == "cursor":
        Path("payload.json").write_bytes(payload)
        line, payload = f"Get-Content -LiteralPath payload.json -Raw | & {{ $input | {line} }}", b""
    return verdict([PWSH, "-NoProfile", "-NonInteractive", "-Command", line], payload)


def passing(name):
    return {"permission": "allow"} if name == "cursor" else {}


def test_both_systems_write_the_same_hooks_and_each_passes_where_it_is_not_set_up(move_to, monkeypatch):
    move_to("win32")
    cli("provider", "repair", *HOSTS)
    written = [Host(name).hooks_file.read_bytes() for name in HOSTS]
    move_to("linux")
    for name in HOSTS:
        handler, payload = guard(name)
        for shell in ["/bin/sh"] if name == "claude" else ["/bin/bash"] if name == "trae" else UNIX_SHELLS:
            assert verdict([shell, "-c", handler["command"]], payload) == passing(name), (name, shell)
    cli("provider", "repair", *HOSTS)
    assert [Host(name).hooks_file.read_bytes() for name in HOSTS] == written
    handler, payload = guard("cursor")
    assert {verdict([shell, "-c", handler["command"]], payload) for shell in UNIX_SHELLS} == {"deny"}


def test_git_bash_finds_the_launcher_for_windows_whatever_its_home(move_to, monkeypatch):
    move_to("linux")
    cli("provider", "repair", "claude")
    home = move_to("win32", "Ann O'Neil (R&D) 张")
    handler, payload = guard("claude")

    def in_git_bash():
        with monkeypatch.context() as git_bash:
            as_git_bash(git_bash)
            git_bash.setenv("HOME", "/network/drive")
            return verdict(["/bin/bash", "-c", handler["command"]], payload)

    assert in_git_bash() == {}
    cli("provider", "repair", "claude")
    assert in_git_bash() == "deny"
    (home / "python").unlink()
    assert in_git_bash() == {}


@needs_powershell
@pytest.mark.parametrize("name", ["claude", "codex", "cursor"])
def test_powershell_passes_guards_and_fails_closed(move_to, name):
    move_to("linux")
    cli("provider", "repair", name)
    home = move_to("win32", "Ann O'Neil [R&D] $b`c 张")
    handler, payload = guard(name)
    assert in_powershell(name, handler, payload) == passing(name)
    cli("provider", "repair", name)
    assert in_powershell(name, handler, payload) == "deny"
    Host(name).launcher.with_suffix(".py").write_text("import sys; sys.stdin.read(); damaged")
    assert in_powershell(name, handler, payload) == "exit 1"
    (home / "python").unlink()
    assert in_powershell(name, handler, payload) == passing(name)


@needs_powershell
@pytest.mark.parametrize("name", ["claude", "codex", "cursor"])
def test_the_plugin_passes_in_powershell_and_asks_for_setup(move_to, name):
    move_to("win32")
    hooks_file = PLUGIN / "hooks" / f"{name}.json"
    assert in_powershell(name, *guard(name, hooks_file)) == passing(name)
    start = next(iter(json.loads(hooks_file.read_bytes())["hooks"].values()))[0]
    assert "memoryguard setup" in str(in_powershell(name, start.get("hooks", [start])[0], b"{}"))


def test_a_shared_server_entry_settles_on_a_form_that_serves_both(move_to, monkeypatch):
    def state():
        return next(each for each in cli("provider", "list") if each["provider"] == "codex")

    home = move_to("linux")
    with monkeypatch.context() as chosen:
        chosen.setenv("MEMORYGUARD_HOME", str(home / "chosen"))
        cli("provider", "repair", "codex")
        cli("remember", "The runner is in Oslo.")
    move_to("win32")
    cli("provider", "repair", "codex")
    assert "on the PATH" in state()["action"]
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.defpath}")
    assert "Trust all" in state()["action"]

    move_to("linux")
    with Server(Host("codex").server_entry()) as server:
        arguments = {"name": "memoryguard_memory_search", "arguments": {"query": "runner"}}
        assert "Oslo" in str(server.request("tools/call", **arguments))
    monkeypatch.setenv("MEMORYGUARD_HOME", str(home / "chosen"))
    assert "Trust all" in state()["action"]
    cli("provider", "remove", "codex")
    assert "memoryguard" not in "".join(path.read_text() for path in Host("codex").folder.glob("config.toml"))


def test_the_entry_that_windows_wrote_is_replaced_by_that_form_too(move_to):
    move_to("linux")
    entry = {"command": r"C:\venv\Scripts\python.exe", "args": ["-m", "memoryguard_hooks", "mcp"]}
    path = Host("cursor").folder / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"memoryguard": entry | {"env": {"MEMORYGUARD_HOME": "C:"}}}}))
    cli("provider", "repair", "cursor")
    entry = json.loads(path.read_bytes())["mcpServers"]["memoryguard"]
    assert entry["command"] == "memoryguard-hooks" and "MEMORYGUARD_HOME" not in entry["env"]
