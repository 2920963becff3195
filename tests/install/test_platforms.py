"""Paths and quoting for each system, checked without being on it."""

import ntpath
import os
import shlex
import sys
from pathlib import Path

import pytest

from memoryguard_hooks import Event, Hooks, Setup
from memoryguard_hooks.hosts.events import shell_of
from memoryguard_hooks.providers.claude import Claude
from memoryguard_hooks.providers.codex import Codex
from memoryguard_hooks.providers.cursor import Cursor
from memoryguard_hooks.providers.trae import Trae
from memoryguard_hooks.text import shell


@pytest.fixture
def on(monkeypatch):
    def pretend(platform, python="/usr/bin/python"):
        monkeypatch.setattr(sys, "platform", platform)
        monkeypatch.setattr(sys, "_base_executable", python)

    return pretend


def gate(provider, home):
    setup = Setup(provider, home, "")
    (hooks,) = (want for file in setup.files() for want in file.wants if isinstance(want, Hooks))
    group = next(groups for name, groups in hooks.events.items() if name.lower() == "pretooluse")[0]
    (handler,) = group.get("hooks", [group])
    assert setup.owns(handler)
    return handler


@pytest.mark.parametrize("provider", [Codex(), Cursor(), Trae()], ids=lambda provider: provider.name)
class TestShellCommands:
    @pytest.fixture(autouse=True)
    def odd_home(self, scratch_home, monkeypatch):
        monkeypatch.setenv("HOME", str(scratch_home / "O'Neil $x"))
        (Path.home() / ".trae").mkdir(parents=True)

    @pytest.mark.parametrize("platform", ["linux", "darwin"])
    def test_posix(self, on, provider, platform):
        on(platform)
        command = gate(provider, "/data")["command"]
        assert shlex.split(command) == ["/bin/sh", "-c", Setup(provider, "/other", "").script("guard")]
        assert "Neil" not in command

    @pytest.mark.parametrize(
        ("python", "home", "line"),
        [
            (r"C:\py\python.exe", "/me", "C:/py/python.exe -E -P -S /me/{} guard"),
            (r"C:\my py\python.exe", "/O'Neil", """C:/"my py/python.exe" -E -P -S "/O'Neil/{}" guard"""),
            (r"C:\py\python.exe", "/O'N $x", "& 'C:/py/python.exe' '-E' '-P' '-S' '/O''N $x/{}' 'guard'"),
        ],
    )
    def test_windows(self, on, provider, monkeypatch, python, home, line):
        on("win32", python)
        monkeypatch.setenv("HOME", home)
        monkeypatch.setenv("USERPROFILE", home)
        launcher = f".local/state/memoryguard-hooks/{provider.name}/memoryguard-hook.py"
        command = Setup(provider, "/data", "").shell_command("guard")
        assert command == line.format(launcher)
        assert Setup.owns({"command": command})


def test_claude_on_windows_runs_python_with_no_shell(on):
    on("win32", r"C:\Program Files\python.exe")
    handler = gate(Claude(), r"C:\my data")
    assert (handler["command"], handler["args"][-1]) == (r"C:\Program Files\python.exe", "guard")


def test_codexs_trust_key_has_one_kind_of_slash(monkeypatch):
    monkeypatch.setenv("USERPROFILE", r"C:\Users\me")
    with monkeypatch.context() as windows:
        windows.setattr(os, "path", ntpath)
        folder = Codex().config_folder()
    assert folder == r"C:\Users\me\.codex"


@pytest.mark.parametrize(
    ("platform", "apps", "command"),
    [
        ("linux", ".config", "/bin/sh"),
        ("darwin", "Library/Application Support", "/bin/sh"),
        ("win32", "Roaming", "cmd"),
    ],
)
def test_traes_entry_is_in_its_app_folder_with_no_space_in_its_command(
    on, scratch_home, monkeypatch, platform, apps, command
):
    on(platform)
    monkeypatch.setenv("APPDATA", str(scratch_home / "Roaming"))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    (scratch_home / apps / "Trae CN").mkdir(parents=True)
    (file,) = (file for file in Setup(Trae(), "/data", "").files() if file.path.endswith("mcp.json"))
    assert Path(file.path) == scratch_home / apps / "Trae CN" / "User" / "mcp.json"
    assert (file.wants[0].value["command"], "/my env/python" in file.wants[0].value["args"]) == (
        command,
        platform == "win32",
    )


@pytest.mark.parametrize("root", ["/c:/Users/me/app", "/C:/Users/me/app", "c:/Users/me/app"])
def test_cursors_windows_roots(on, root):
    on("win32")
    payload = {"hook_event_name": "sessionStart", "conversation_id": "c", "workspace_roots": [root]}
    assert Cursor().decode("session", payload).cwd == "C:/Users/me/app"


def test_a_powershell_line_shows_its_paths(monkeypatch):
    monkeypatch.setenv("USERPROFILE", "/me")
    event = Event(
        "guard", {}, "s", "/w", command=r'Set-Content "$env:USERPROFILE\.codex\a.md" hi', powershell=True
    )
    assert shell.parse(event.command, "/w", shell_of(event))[0].words[1] == r"/me\.codex\a.md"


@pytest.mark.parametrize(
    "command", ["~/src/memoryguard-hooks/audit.sh", "my-memoryguard-hook.sh", "memoryguard log"]
)
def test_a_users_own_hook_is_not_taken_for_ours(command):
    assert not Setup.owns({"command": command})
