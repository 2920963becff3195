"""Every payload recorded from a real host, through the commands installed for it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import PAYLOADS, Host, data

RULE = "Never push to main."
STARTS = ("SessionStart", "SubagentStart", "UserPromptSubmit")
# Codex voids a whole reply for one field that it does not know.
ALLOWED = {"hookSpecificOutput", "systemMessage"}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_every_recorded_payload_gets_a_fitting_reply(user, project, name):
    user.rule(RULE)
    recordings = sorted((PAYLOADS / name).glob("*.json"))
    assert len(recordings) > 15
    for path in recordings:
        payload = json.loads(path.read_text().replace("/home/user/project", str(project)))
        event, tool = payload["hook_event_name"], payload.get("tool_name", "")
        answer = Host(name).send(event, json.dumps(payload | {"session_id": path.name}).encode(), tool)
        if event in STARTS:
            assert RULE in answer.context, path.name
            assert answer.output["hookSpecificOutput"]["hookEventName"] == event
            assert set(answer.output) <= ALLOWED
        elif payload.get("agent_id") and tool == "Bash":  # No start has given this subagent the rules.
            assert RULE in answer.context, path.name
        else:
            assert answer.output == {}, path.name
    assert user.bodies() == [RULE, *["we use tabs."] * (name == "claude")]


def test_trae_running_claudes_hooks_is_not_taken_for_claude(user, claude, monkeypatch):
    assert claude.fire("UserPromptSubmit", prompt="remember: we use tabs", workspace_roots=[]).output == {}
    monkeypatch.setenv("TRAE_PROJECT_DIR", "/work")
    assert claude.prompt("remember: we use tabs").output == {}
    assert user.bodies() == []


def test_a_host_that_drops_the_arguments_gets_a_no_op(claude):
    result = subprocess.run(
        [claude.handlers("Stop")[0]["command"]], input=b"{}", capture_output=True, check=True
    )
    assert json.loads(result.stdout) == {}


def test_cursor_running_claudes_hooks_is_not_taken_for_claude(user, claude):
    user.rule(RULE, scope="user")
    for path in (PAYLOADS / "cursor").glob("*.json"):
        event, tool = ("PreToolUse", "Bash") if "Tool" in path.name else ("UserPromptSubmit", "")
        assert claude.send(event, path.read_bytes(), tool).output == {}, path.name
    assert user.provider_list(providers=["claude"])[0]["last_event"] is None


HEAVY = {"click", "rich", "msgspec", "filelock", "tomlkit", "platformdirs", "mcp", "asyncio", "subprocess"}
HEAVY |= {"importlib.metadata", "logging", "argparse", "dataclasses", "hashlib", "shutil", "numpy"}


@pytest.mark.parametrize(
    ("kind", "recording"),
    [
        ("guard", "PreToolUse.Write"),
        ("guard", "PreToolUse.Bash"),
        ("call", "PreToolUse.mcp"),
        ("session", "SessionStart.startup"),
        ("prompt", "UserPromptSubmit"),
        ("stop", "Stop"),
    ],
)
def test_a_hook_loads_nothing_heavy(user, claude, project, kind, recording):
    def loaded(*arguments, stdin=""):
        command = [sys.executable, "-E", "-P", "-v", *arguments]
        log = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr
        return {line.split("'")[1] for line in log.splitlines() if line.startswith("import '")}

    user.write("We indent Makefiles with tabs.")
    claude.start()
    payload = (
        (PAYLOADS / "claude" / f"{recording}.json").read_text().replace("/home/user/project", str(project))
    )
    script = Path(sys.executable).with_name("memoryguard-hook")
    modules = loaded(script, data(), "claude", kind, stdin=payload) - loaded(
        "-c", "import json, sqlite3, pluggy"
    )
    assert "memoryguard_hooks.providers.claude" in modules
    assert not modules & HEAVY
    unwanted = ("providers.codex", "plugins.demo", "install", "cli", "operations", "maintenance")
    assert not [name for name in modules if name.removeprefix("memoryguard_hooks.").startswith(unwanted)]
