"""Windows and macOS on Linux. Only `system/platforms.py` is told, so libraries go on working."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

from memoryguard_hooks.system import platforms
from support import Answer

PWSH = shutil.which("pwsh")
QUIET = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
_PRELUDE = """
import sys, types
from memoryguard_hooks.system import platforms
platforms.sys, platforms.ANSI = types.SimpleNamespace(platform=sys.argv.pop(1)), sys.argv.pop(1)
"""


def pretend(monkeypatch, platform):
    monkeypatch.setattr(platforms, "sys", SimpleNamespace(platform=platform))


def as_git_bash(monkeypatch):
    monkeypatch.setenv("OS", "Windows_NT")
    monkeypatch.setenv("USERPROFILE", os.environ["HOME"])


def run_on(platform, code, *arguments, stdin=b"", code_page="cp1252"):
    command = [sys.executable, "-c", _PRELUDE + code, platform, code_page, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True)


def hook_on(platform, home, provider, kind, payload, code_page="cp1252"):
    code = "from memoryguard_hooks.hook.process import main; main()"
    stdin = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    result = run_on(platform, code, home, provider, kind, stdin=stdin, code_page=code_page)
    assert result.returncode == 0, result.stderr
    return Answer(json.loads(result.stdout or "{}"))


def claude_calls(tool, **tool_input):
    call = {"tool_name": tool, "tool_input": tool_input}
    return {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": os.getcwd(), **call}
