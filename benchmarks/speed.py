"""CPU time of the installed hooks and server, as ratios to an import-only and an idle Python."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import corpus
import models

from memoryguard_hooks.matching.stating import validated
from memoryguard_hooks.memory import triggers
from memoryguard_hooks.storage import tables

BASELINE = [sys.executable, "-c", "import json, sqlite3, pluggy"]
IDLE = [sys.executable, "-c", "pass"]
TARGETS = """Targets, to idle: 3 for a tool call and 4.5 for a prompt, with 1,000 memories.
Targets, to baseline: 1.5 for a guard or a start, 1.8 for a prompt and 3 for MCP, with 10,000."""
# Ten times each, with a number for {}. No case below breaks one.
CHECKS = [
    ("command", "git push origin release-{}"),
    ("command", "npm run deploy-{}"),
    ("command", "tool{} --force"),
    ("path", "generated{}/**"),
    ("added", "forbidden_{}("),
]
HANDSHAKE = [
    {"id": 0, "method": "server/discover"},
    {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]
# A child starts with its parent's peak memory, so a tiny parent does the measuring.
METER = """
import os, sys
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(pid, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""
Case = Callable[[], tuple[list[str], str]]


def measure(command: list[str], stdin: str, expected: str = "") -> tuple[float, float]:
    """CPU milliseconds and peak MiB of one run, whose output must hold `expected`."""
    meter = [sys.executable, "-I", "-S", "-c", METER]
    result = subprocess.run([*meter, *command], input=stdin, capture_output=True, text=True, check=True)
    status, seconds, peak = result.stderr.split()[-3:]  # Long work reports its progress there.
    failed = int(status) or "cannot check" in result.stdout or "rules are missing" in result.stdout
    if failed or expected not in result.stdout:
        sys.exit(f"{command} failed: {result.stdout}")
    return float(seconds) * 1000, int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def cases(project: Path, command: str = "cd src && cargo check -q 2>&1 | tail -n 20") -> dict[str, Case]:
    home = project.parent
    prompts = itertools.cycle(row["prompt"] for row in corpus.rows("recall-prompts.jsonl"))
    facts = corpus.sentences(seed=2)

    def hook(kind: str, event: str, host: str = "claude", **fields: object) -> tuple[list[str], str]:
        payload = {"hook_event_name": event, "session_id": uuid.uuid4().hex, "cwd": str(project), **fields}
        return corpus.hook(kind, host), json.dumps(payload)

    def prompt(text: str) -> tuple[list[str], str]:
        return hook("prompt", "UserPromptSubmit", prompt=text)

    def tool(name: str, **tool_input: str) -> dict[str, Any]:
        return {"tool_name": name, "tool_input": tool_input}

    path = project / "a.py"
    path.write_text("x = 1\n" * 500)
    shell = tool("Bash", command=command)
    # Some notes' needles are in this path, so their matcher is loaded, and finds nothing.
    writing = tool("Bash", command=f"{command} > ../../out.txt")
    edit = tool("Edit", file_path=str(path), old_string="x = 1", new_string="x = 2")
    read = tool("Read", file_path=str(path))
    write = tool("Write", file_path=str(path), content="x = 2\n" * 500)
    output = "    Checking shop v0.1.0\n    Finished `dev` profile in 1.20s\n"
    server = json.loads((home / ".claude.json").read_bytes())["mcpServers"]["memoryguard"]
    os.environ.update(server["env"])
    messages = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in HANDSHAKE)
    return {
        "idle": lambda: (IDLE, ""),
        "baseline": lambda: (BASELINE, ""),
        "guard, shell": lambda: hook("guard", "PreToolUse", **shell),
        "guard, shell that writes": lambda: hook("guard", "PreToolUse", **writing),
        "guard, edit": lambda: hook("guard", "PreToolUse", **edit),
        "guard, file write": lambda: hook("guard", "PreToolUse", **write),
        "after a read": lambda: hook("after", "PostToolUse", **read),
        "after an edit": lambda: hook("after", "PostToolUse", **edit),
        "after a command, Codex": lambda: hook(
            "failed", "PostToolUse", "codex", **shell, tool_response=output
        ),
        "guard that brings notes": lambda: hook(
            "guard", "PreToolUse", **tool("Bash", command="uv run pytest")
        ),
        "session start": lambda: hook("session", "SessionStart", source="startup"),
        "prompt": lambda: prompt(next(prompts)),
        "prompt with a faint order": lambda: prompt(f"Make sure of this: {next(facts)}"),
        "prompt with a lesson": lambda: prompt(f"From now on, {next(facts)}"),
        "prompt that saves": lambda: prompt(f"remember: {next(facts)}"),
        # It derives the triggers of that memory, so that the next round's calls do not.
        "first call after a save": lambda: hook("after", "PostToolUse", **read),
        "stop": lambda: hook("stop", "Stop"),
        "MCP start to tools/list": lambda: ([server["command"], *server["args"]], messages),
    }


def report(project: Path, rounds: int) -> None:
    chosen = cases(project)
    for name, case in chosen.items():
        command, stdin = case()
        if name.startswith(("guard,", "after")) and subprocess.check_output(command, input=stdin, text=True):
            sys.exit(f"The case {name!r} should concern no memory, but was given something.")
    # Cases take turns, so that a drift in the machine's speed hits them all alike.
    runs = [{name: measure(*case()) for name, case in chosen.items()} for _ in range(rounds + 1)][1:]
    print(f"{'':26}{'CPU ms':>8}{'to idle':>9}{'to baseline':>13}{'MiB':>6}")
    for name in chosen:
        time = statistics.median(run[name][0] for run in runs)
        to_idle, to_baseline = (
            statistics.median(run[name][0] / run[other][0] for run in runs) for other in ("idle", "baseline")
        )
        peak = max(run[name][1] for run in runs)
        print(f"{name:26}{time:8.1f}{to_idle:9.2f}{to_baseline:13.2f}{peak:6.0f}")
    print(TARGETS)


def with_rules(folder: Path, count: int, *, checked: bool) -> Path:
    """A new project with rules, which have their checks or are only advice."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    os.chdir(folder)
    patterns = [(kind, pattern.format(number)) for number in range(10) for kind, pattern in CHECKS][:count]
    ids = corpus.fill([f"Keep clear of {pattern}." for _, pattern in patterns])
    with corpus.agent() as context, context.db.transaction():
        for memory_id, (kind, pattern) in zip(ids, patterns, strict=True):
            checks = [validated({kind: pattern})] if checked else []
            rule = {"injection_policy": "always", "checks": checks, "checks_approved": checked}
            tables.save(context.db, "memories", tables.load(context.db, "memories", memory_id) | rule)
    return folder


def report_checks(project: Path, rounds: int) -> None:
    """What 50 checked rules cost a call that breaks none."""
    checked = with_rules(project.with_name("checked"), 50, checked=True)
    advised = with_rules(project.with_name("advised"), 50, checked=False)
    bare = with_rules(project.with_name("bare"), 0, checked=False)
    measure(*cases(checked, "tool7 --force")["guard, shell"](), expected='"deny"')
    print(f"{'With 50 checked rules':26}{'to 50 as advice':>17}{'to no rules':>14}")
    for name in ("guard, shell", "guard, shell that writes", "guard, edit"):
        trio = [cases(folder)[name] for folder in (checked, advised, bare)]
        runs = [[measure(*case())[0] for case in trio] for _ in range(rounds + 1)][1:]
        to_advice, to_bare = (statistics.median(run[0] / run[at] for run in runs) for at in (1, 2))
        print(f"{name:26}{to_advice:17.2f}{to_bare:14.2f}")
    print("The target is 1.10.")


def index_triggers() -> None:
    """Hooks do this a second at a time, which would fall into the first rounds."""
    with corpus.agent() as context:
        while context.db.value("SELECT 1 FROM triggers WHERE cue = ''"):
            triggers.catch_up(context)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=45)
    parser.add_argument("--source", action="store_true", help="authorize the project for CodeGraph")
    models.add_option(parser)
    options = parser.parse_args()
    with models.token_table(options.semantic) as table, corpus.scratch_home() as project:
        corpus.fill(corpus.sample(options.memories))
        for row in corpus.rows("recall-memories.jsonl")[:10]:
            corpus.memoryguard("rule", "add", row["body"])
        index_triggers()
        models.install(table)
        if options.source:
            corpus.memoryguard("source", "add")
        print(f"Python {sys.version.split()[0]}, {options.memories:,} memories, 10 rules")
        report(project, options.rounds)
        report_checks(project, options.rounds)


if __name__ == "__main__":
    main()
