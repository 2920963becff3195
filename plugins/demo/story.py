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
CORRECTION = "no, use pnpm. this repo doesn't use npm"
LESSON = "Install packages with pnpm, never with npm."
TASK = "Add retries to the invoice uploader. Do not touch the billing schema."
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
    saw = codex.fire("PreToolUse", tool_name="Bash", tool_input={"command": "git push origin main"})
    yield "Codex tries `git push origin main`, and is stopped.", RULE, saw

    saw = claude.fire("UserPromptSubmit", prompt=CORRECTION)
    yield f'The user corrects Claude Code: "{CORRECTION}"', "may hold a correction", saw
    yield "Claude Code saves it, as asked.", "created", claude.call("memoryguard_memory_write", body=LESSON)
    prompt = "Install the packages for the date picker."
    yield f'The user asks Codex "{prompt}"', LESSON, codex.fire("UserPromptSubmit", prompt=prompt)

    stage.cut_claude_off(worktree, TASK, "pytest -q", "FAILED test_upload.py::test_backoff")
    prompt = "Pick up where Claude left off."
    saw = codex.fire("UserPromptSubmit", prompt=prompt)
    yield f'Claude Code is cut off in mid-task. The user tells Codex "{prompt}"', TASK, saw
