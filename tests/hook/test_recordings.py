"""Every payload recorded from a real host, through the commands installed for it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import PAYLOADS, Host, cli, data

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
    """Where they are used at all: without its arguments, a shell would run the payload."""
    assert "args" not in claude.handlers("Stop")[0]
    command = [Path(sys.executable).with_name("memoryguard-hook"), data(), "claude"]
    result = subprocess.run(command, input=b"{}", capture_output=True, check=True)
    assert json.loads(result.stdout) == {}


def test_cursor_running_claudes_hooks_is_not_taken_for_claude(user, claude):
    user.rule(RULE, scope="user")
    for path in (PAYLOADS / "cursor").glob("*.json"):
        event, tool = ("PreToolUse", "Bash") if "Tool" in path.name else ("UserPromptSubmit", "")
        assert claude.send(event, path.read_bytes(), tool).output == {}, path.name
    assert user.provider_list(providers=["claude"])[0]["last_event"] is None


HEAVY = {"click", "rich", "msgspec", "filelock", "tomlkit", "platformdirs", "mcp", "asyncio", "subprocess"}
HEAVY |= {"importlib.metadata", "logging", "argparse", "dataclasses", "hashlib", "shutil", "numpy"}
HEAVY |= {"pluggy", "inspect", "tomllib"}


def loaded(*arguments, stdin=""):
    command = [sys.executable, "-E", "-P", "-v", *arguments]
    log = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr
    return {line.split("'")[1] for line in log.splitlines() if line.startswith("import '")}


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
    user.write("We indent Makefiles with tabs.")
    claude.start()
    payload = (
        (PAYLOADS / "claude" / f"{recording}.json").read_text().replace("/home/user/project", str(project))
    )
    script = Path(sys.executable).with_name("memoryguard-hook")
    modules = loaded(script, data(), "claude", kind, stdin=payload) - loaded("-c", "import json, sqlite3")
    assert "memoryguard_hooks.providers.claude" in modules
    assert not modules & HEAVY
    unwanted = ("providers.codex", "plugins.demo", "install", "cli", "operations", "maintenance")
    assert not [name for name in modules if name.removeprefix("memoryguard_hooks.").startswith(unwanted)]


# All that a tool call may load beyond our own modules and what `json` does.
FOR_A_TOOL_CALL = {
    "__future__",
    "collections.abc",
    "contextlib",
    "errno",
    "fnmatch",
    "gc",
    "zlib",
    "_sqlite3",
}
MOST_OF_OUR_OWN = 68
SHELL = {"command": "cd docs && cargo check | tail -n 20"}
EDIT = {"file_path": "a.py", "old_string": "x", "new_string": "y"}
PATCH = {"command": "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"}


@pytest.mark.parametrize(
    ("host", "kind", "tool", "tool_input"),
    [
        ("claude", "guard", "Bash", SHELL),
        ("claude", "guard", "Edit", EDIT),
        ("claude", "after", "Read", {"file_path": "a.py"}),
        ("claude", "after", "Edit", EDIT),
        ("codex", "guard", "apply_patch", PATCH),
        ("codex", "failed", "Bash", SHELL),
    ],
)
def test_a_tool_call_that_concerns_no_memory_loads_little(user, project, host, kind, tool, tool_input):
    user.write("Pages in docs/ are written in British English.", paths=["docs/**"])
    cli("rule", "add", "Use pnpm, not npm.", cwd=project)
    cli("config", "set", "backups.keep", "0")
    name = "PreToolUse" if kind == "guard" else "PostToolUse"
    payload = {"hook_event_name": name, "session_id": "s", "cwd": str(project), "tool_name": tool}
    payload |= {"tool_input": tool_input, "tool_response": "Finished"}
    hook = [Path(sys.executable).with_name("memoryguard-hook"), data(), host, kind]
    for _ in range(2):  # The first scans for plugins and derives the triggers.
        modules = loaded(*hook, stdin=json.dumps(payload))
    ours = {name.removeprefix("memoryguard_hooks.") for name in modules if name.startswith("memoryguard_")}
    others = {name for name in modules - loaded("-c", "import json") if not name.startswith("memoryguard_")}
    assert "memory.triggers" in ours and len(ours) <= MOST_OF_OUR_OWN
    assert not ours & {"plugins", "matching.cues.firing", "storage.runtime"}
    assert others <= FOR_A_TOOL_CALL, "import typing's names from system/hints.py, and the rest on use"


def test_a_hook_imports_next_to_nothing_before_it_switches_collecting_off():
    modules = loaded("-c", "import memoryguard_hooks.hook.process") - loaded("-c", "pass")
    assert "memoryguard_hooks.hook.process" in modules and not modules & {"re", "json"}


def test_a_prompt_does_without_typing(user, project):
    user.write("We indent Makefiles with tabs.")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project)}
    hook = [Path(sys.executable).with_name("memoryguard-hook"), data(), "claude", "prompt"]
    for _ in range(2):  # The first scans for plugins and makes the lessons' file.
        modules = loaded(*hook, stdin=json.dumps(payload | {"prompt": "Make sure that the page is quick."}))
    assert {"memoryguard_hooks.memory.recall", "memoryguard_hooks.plugins.lessons.hearing"} <= modules
    assert "typing" not in modules, "import its names from system/hints.py"
    assert not modules & {"datetime", "memoryguard_hooks.plugins.history.archive"}


def test_a_prompt_that_saves_loads_no_parser_of_files_and_no_lessons(user, project):
    user.write("We indent Makefiles with tabs.")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project)}
    hook = [Path(sys.executable).with_name("memoryguard-hook"), data(), "claude", "prompt"]
    for text in ("we deploy on Tuesdays", "always indent Python with spaces"):  # The first scans for plugins.
        modules = loaded(*hook, stdin=json.dumps(payload | {"prompt": f"remember: {text}"}))
    assert "always indent Python with spaces" in user.bodies()
    ours = {name.removeprefix("memoryguard_hooks.") for name in modules}
    assert not ours & {*HEAVY, "typing", "text.markdown", "plugins.lessons.noticing"}


def test_a_search_on_the_command_line_loads_neither_a_console_nor_the_deriving_of_checks(user):
    user.write("We indent Makefiles with tabs.")
    modules = loaded("-m", "memoryguard_hooks", "search", "tabs")
    assert "click" in modules and not modules & {"rich.console", "memoryguard_hooks.matching.deriving"}
