"""A host that 0.1.0 set up goes on working, and its user is told what a repair would add."""

import json
import os
import shutil
import sys

from native_support import NEW_PORT, OLD_PORT, claude_memory, put

from support import Actor, Host, cli, data, said

PYTHON, SCRIPT = (
    os.path.join(os.path.dirname(sys.executable), name) for name in ("python", "memoryguard-hook")
)
LAUNCHER = """#!/bin/sh
python={python}
script={script}
if [ -x "$python" ] && [ -f "$script" ]; then
  exec "$python" -E -P "$script" {data} claude "$@"
fi
"""
HANDLERS = [
    ("SessionStart", "session", None),
    ("SubagentStart", "subagent", None),
    ("UserPromptSubmit", "prompt", None),
    ("PreToolUse", "guard", "Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit"),
    ("PreToolUse", "call", "mcp__memoryguard__memoryguard_(memory_write|memory_update|memory_delete|invoke)"),
    ("PostToolUse", "after", "Write|Edit|MultiEdit|NotebookEdit"),
    ("Stop", "stop", None),
]


def as_before(claude):
    for path in [*claude.launcher.parent.iterdir(), data() / "claude.layout-2"]:
        path.unlink()
    launcher = claude.folder / "memoryguard-hook.sh"
    launcher.write_text(LAUNCHER.format(python=PYTHON, script=SCRIPT, data=data()))
    launcher.chmod(0o700)
    config = json.loads(claude.hooks_file.read_bytes()) | {"hooks": {}}
    for event, kind, matcher in HANDLERS:
        handler = {"type": "command", "command": str(launcher), "timeout": 15, "args": [kind]}
        group = {"hooks": [handler | ({"onFailure": "block"} if kind == "guard" else {})]}
        config["hooks"].setdefault(event, []).append(group | ({"matcher": matcher} if matcher else {}))
    claude.hooks_file.write_text(json.dumps(config))
    entry = claude.server_entry() | {
        "command": PYTHON,
        "args": ["-E", "-P", "-m", "memoryguard_hooks", "mcp"],
    }
    entry["env"]["MEMORYGUARD_HOME"] = str(data())
    claude.folder.with_suffix(".json").write_text(json.dumps({"mcpServers": {"memoryguard": entry}}))
    return config


def state():
    return next(each for each in cli("provider", "list") if each["provider"] == "claude")


def test_it_is_healthy_and_the_repair_is_suggested_until_it_is_made(claude):
    as_before(claude)
    assert "`memoryguard setup`" in claude.start().notice
    assert not claude.start().notice
    assert (state()["state"], state()["healthy"], state()["checks_work"]) == ("operational", True, True)
    assert "earlier release" in state()["action"]
    cli("provider", "repair", "claude")
    assert "earlier release" not in said("hooks", "status")


def test_a_repair_leaves_no_path_of_this_machine_and_open_sessions_go_on(claude, scratch_home):
    before, session = as_before(claude), Host("claude")
    session.hooks_file = scratch_home / "as the open session has them.json"
    session.hooks_file.write_text(json.dumps(before))
    cli("provider", "repair", "claude")
    for path in [*claude.folder.iterdir(), scratch_home / ".claude.json"]:
        assert str(scratch_home) not in path.read_text() and PYTHON not in path.read_text()
    for each in (claude, session):
        assert each.write(claude.native / "a.md", "").denial
    cli("provider", "remove", "claude")
    assert not (claude.folder / "memoryguard-hook.sh").exists()


def test_one_that_has_lost_its_guard_or_its_launcher_is_still_broken(claude):
    config = as_before(claude)
    (claude.folder / "memoryguard-hook.sh").chmod(0o600)
    assert state()["state"] == "broken"
    (claude.folder / "memoryguard-hook.sh").chmod(0o700)
    del config["hooks"]["PreToolUse"]
    claude.hooks_file.write_text(json.dumps(config))
    assert state()["state"] == "broken"


def test_a_mistyped_one_is_mended_in_place(claude):
    as_before(claude)
    claude.hooks_file.write_text(claude.hooks_file.read_text().replace("-hook.sh", "-hok.sh"))
    assert state()["state"] == "broken"
    cli("provider", "repair", "claude")
    assert "-hok.sh" not in claude.hooks_file.read_text()
    assert claude.shell("ls").output == {}


def test_one_that_starts_another_install_is_given_one_step(claude):
    as_before(claude)
    launcher = claude.folder / "memoryguard-hook.sh"
    launcher.write_text(launcher.read_text().replace("python=", "python=/old"))
    assert state()["state"] == "broken"
    assert "another install" in state()["action"] and state()["action"].endswith("Run `memoryguard setup`.")


def test_its_rules_are_pointed_out_until_each_is_enforced_or_made_advice(user):
    def waiting():
        return cli("status")["waiting"]["unenforced"]["count"]

    texts = ("Never push to main.", "Use pnpm, not npm.", "Keep answers short.")
    pushing, *_ = (user.rule(text)["memory_id"] for text in texts)
    assert waiting() == 0
    with user.context() as context:
        context.db.run("UPDATE memories SET checks = '[]', checks_approved = 0")
    assert waiting() == 2
    assert "and choose: `memoryguard rule enforce --all`" in said("setup", "--yes")
    cli("rule", "enforce", pushing, "--advice", "--yes")
    assert waiting() == 1
    cli("rule", "enforce", "--all", "--yes")
    assert waiting() == 0


def test_memory_that_it_took_over_is_handed_back_up_to_date(user, project):
    index = claude_memory(project) / "MEMORY.md"
    put(index, f"- {OLD_PORT}\n- Builds use Bazel.\n")
    cli("provider", "repair", "claude", "--take-over")
    (data() / "claude.layout-2").unlink()
    shutil.rmtree(data() / "installs" / "taken")
    Actor("codex").write(NEW_PORT, supersedes=cli("search", OLD_PORT)[0]["memory_id"])
    cli("uninstall")
    assert OLD_PORT not in index.read_text() and NEW_PORT in index.read_text()
    assert index.read_text().count("Builds use Bazel.") == 1
    assert user.bodies() == ["Builds use Bazel.", NEW_PORT]
