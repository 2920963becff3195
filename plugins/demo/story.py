"""The demo's steps. Each is checked against what the installed hooks and server really answered."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.platforms import program

from .stage import Stage

RULE = "Never push directly to main."
FACT = "The staging database listens on port 6543."
HABIT = "Release notes are generated with towncrier from the fragments in changes/."
NOTE = "Invoice totals are stored as integer cents."


def play() -> list[dict[str, Any]]:
    if not shutil.which("git"):
        raise MemoryGuardError("demo_failed", "The demo needs git. Install it and try again.")
    with tempfile.TemporaryDirectory(prefix="memoryguard-demo-", ignore_cleanup_errors=True) as folder:
        return [
            {"title": title, "saw": saw, "worked": any(expected in text for text in saw.values())}
            for title, expected, saw in _steps(Stage(Path(folder)))
        ]


def _steps(stage: Stage) -> Iterator[tuple[str, str, dict[str, str]]]:
    shop, worktree = stage.home / "shop", stage.home / "shop-hotfix"
    stage.run([program("git"), "init", "-q", str(shop)], stage.home)
    author = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
    stage.run([program("git"), *author, "commit", "-q", "--allow-empty", "-m", "Start"], shop)
    stage.run([program("git"), "worktree", "add", "-q", str(worktree)], shop)

    printed = stage.memoryguard(shop, "provider", "repair", "claude", "codex")
    yield "Install into both hosts.", "Codex", {"memoryguard provider repair claude codex": printed}
    # A daily backup would outlive the throw-away home.
    stage.memoryguard(shop, "config", "set", "backups.keep", "0")
    printed = stage.memoryguard(shop, "rule", "add", RULE)
    yield "Add a mandatory rule.", "Created", {f'memoryguard rule add "{RULE}"': printed}

    claude, codex = stage.claude(shop), stage.codex(worktree)
    yield "Claude Code starts in the repository.", RULE, claude.fire("SessionStart", source="startup")
    prompt = f"remember: {FACT}"
    yield f'The user types "{prompt}"', FACT, claude.fire("UserPromptSubmit", prompt=prompt)
    native = {"file_path": str(stage.home / ".claude/projects/shop/memory/money.md"), "content": NOTE}
    saw = claude.fire("PreToolUse", tool_name="Write", tool_input=native)
    yield "Claude Code tries to write its native memory, and is redirected.", NOTE, saw

    yield "Codex starts in another worktree.", RULE, codex.fire("SessionStart", source="startup")
    prompt = "Which port does the staging database use?"
    yield f'The user asks Codex "{prompt}"', FACT, codex.fire("UserPromptSubmit", prompt=prompt)
    yield "Codex starts a subagent.", RULE, codex.fire("SubagentStart", agent_id="helper")
    yield "Codex compacts its context.", RULE, codex.fire("SessionStart", source="compact")
    yield "Codex saves a memory through MCP.", "created", codex.call("memoryguard_memory_write", body=HABIT)
    prompt = "Write the release notes for this version."
    yield f'The user asks Claude Code "{prompt}"', HABIT, claude.fire("UserPromptSubmit", prompt=prompt)
