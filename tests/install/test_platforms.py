"""Paths and quoting for each system, checked without being on it."""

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
    def pretend(platform, script="/venv/bin/memoryguard-hook"):
        monkeypatch.setattr(sys, "platform", platform)
        monkeypatch.setattr("memoryguard_hooks.hosts.setup.hook_script", lambda: script)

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

    def test_windows_needs_no_quotes_for_plain_paths(self, on, provider):
        on("win32", r"C:\py\Scripts\memoryguard-hook.exe")
        command = gate(provider, r"C:\Users\me\data")["command"]
        assert command == f"C:/py/Scripts/memoryguard-hook.exe C:/Users/me/data {provider.name} guard"

    def test_windows_calls_through_powershell_otherwise(self, on, provider):
        on("win32", r"C:\Program Files\memoryguard-hook.exe")
        command = gate(provider, r"C:\Users\O'Neil $x")["command"]
        assert (
            command
            == f"& 'C:/Program Files/memoryguard-hook.exe' 'C:/Users/O''Neil $x' '{provider.name}' 'guard'"
        )


def test_claude_on_windows_runs_the_executable_with_no_shell(on):
    on("win32", r"C:\Program Files\memoryguard-hook.exe")
    handler = gate(Claude(), r"C:\my data")
    assert handler["command"] == r"C:\Program Files\memoryguard-hook.exe"
    assert handler["args"] == [r"C:\my data", "claude", "guard"]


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
