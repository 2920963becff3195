"""The hook lines that Windows gets, run by the real PowerShell."""

import json
import os
import subprocess
import sys

import pytest

from imitation import PWSH, QUIET, claude_calls
from support import Answer, Host, cli


@pytest.mark.skipif(not PWSH, reason="It needs PowerShell.")
@pytest.mark.parametrize("name", ["plain", "Ann O'Neil (R&D) 张", "a $b`c"])
def test_an_installed_guard_denies_under_powershell(project, scratch_home, monkeypatch, name):
    home = scratch_home / name
    home.mkdir()
    (home / "python").symlink_to(sys._base_executable)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.setattr(sys, "_base_executable", str(home / "python"))
    monkeypatch.setattr("memoryguard_hooks.hosts.setup.is_windows", lambda: True)
    cli("provider", "repair", "codex")
    (handler,) = Host("codex").handlers("PreToolUse", "Bash")
    call = json.dumps(claude_calls("Bash", command="memoryguard hooks mode paused")).encode()
    command = [PWSH, "-NoProfile", "-Command", handler["command"]]
    result = subprocess.run(command, input=call, capture_output=True, env=os.environ | QUIET)
    assert result.returncode == 0, result.stderr
    assert "only the user" in Answer(json.loads(result.stdout)).denial
