"""Paths and quoting for each system, checked without being on it."""

import ntpath
import os
import re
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


@pytest.mark.parametrize("provider", [Claude(), Codex(), Cursor(), Trae()], ids=lambda each: each.name)
def test_a_hook_is_the_same_on_every_system(on, provider, scratch_home):
    (scratch_home / ".trae").mkdir()
    handlers = []
    for platform in ("linux", "darwin", "win32"):
        on(platform, f"/{platform}/python")
        handlers.append(gate(provider, f"/{platform}/data"))
    assert handlers == [handlers[0]] * 3
    # On Windows, Claude Code would put "bash" before a line that matches.
    assert not re.search(r'\.sh(\s|$|")', handlers[0]["command"])


def test_a_hook_without_a_shell_runs_the_base_python_on_windows(on):
    on("win32", r"C:\Program Files\python.exe")
    program, *arguments = Setup(Claude(), r"C:\my data", "").command("guard")
    assert (program, arguments[-1]) == (r"C:\Program Files\python.exe", "guard")
    assert Setup.owns({"command": program, "args": arguments})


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
