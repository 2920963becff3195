"""CPU time of the installed hooks and server, as a ratio to an import-only Python in the same run."""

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

import corpus
import models

BASELINE = [sys.executable, "-c", "import json, sqlite3, pluggy"]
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
    status, seconds, peak = result.stderr.split()
    failed = int(status) or "cannot check" in result.stdout or "rules are missing" in result.stdout
    if failed or expected not in result.stdout:
        sys.exit(f"{command} failed: {result.stdout}")
    return float(seconds) * 1000, int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def cases(project: Path) -> dict[str, tuple[float | None, Case]]:
    home = project.parent
    prompts = itertools.cycle(row["prompt"] for row in corpus.rows("recall-prompts.jsonl"))
    facts = corpus.sentences(seed=2)

    def hook(kind: str, event: str, **fields: object) -> tuple[list[str], str]:
        payload = {"hook_event_name": event, "session_id": uuid.uuid4().hex, "cwd": str(project), **fields}
        return [str(home / ".claude" / "memoryguard-hook.sh"), kind], json.dumps(payload)

    def guard(tool: str, **tool_input: str) -> Case:
        return lambda: hook("guard", "PreToolUse", tool_name=tool, tool_input=tool_input)

    def prompt(text: str) -> tuple[list[str], str]:
        return hook("prompt", "UserPromptSubmit", prompt=text)

    server = json.loads((home / ".claude.json").read_bytes())["mcpServers"]["memoryguard"]
    os.environ.update(server["env"])
    messages = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in HANDSHAKE)
    return {
        "baseline": (None, lambda: (BASELINE, "")),
        "python -c pass": (None, lambda: ([sys.executable, "-c", "pass"], "")),
        "guard, file write": (1.5, guard("Write", file_path=str(project / "a.py"), content="x = 1\n" * 500)),
        "guard, shell": (1.5, guard("Bash", command="cd src && pytest -q 2>&1 | tail -n 20 > /tmp/out.txt")),
        "session start": (1.5, lambda: hook("session", "SessionStart", source="startup")),
        "prompt": (1.8, lambda: prompt(next(prompts))),
        "prompt that saves": (None, lambda: prompt(f"remember: {next(facts)}")),
        "prompt with a faint order": (None, lambda: prompt(f"Make sure of this: {next(facts)}")),
        "prompt with a lesson": (None, lambda: prompt(f"From now on, {next(facts)}")),
        "stop": (None, lambda: hook("stop", "Stop")),
        "MCP start to tools/list": (3, lambda: ([server["command"], *server["args"]], messages)),
    }


def report(project: Path, rounds: int) -> None:
    chosen = cases(project)
    # Cases take turns, so that a drift in the machine's speed hits them all alike.
    runs = [{name: measure(*case()) for name, (_, case) in chosen.items()} for _ in range(rounds + 1)][1:]
    print(f"{'':26}{'CPU ms':>8}{'ratio':>8}{'target':>8}{'MiB':>6}")
    for name, (target, _) in chosen.items():
        time = statistics.median(run[name][0] for run in runs)
        ratio = statistics.median(run[name][0] / run["baseline"][0] for run in runs)
        print(f"{name:26}{time:8.1f}{ratio:8.2f}{target or '':>8}{max(run[name][1] for run in runs):6.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=45)
    parser.add_argument("--source", action="store_true", help="authorize the project for CodeGraph")
    models.add_option(parser)
    options = parser.parse_args()
    with models.token_table(options.semantic) as table, corpus.scratch_home() as project:
        corpus.fill(list(itertools.islice(corpus.sentences(seed=1), options.memories)))
        for row in corpus.rows("recall-memories.jsonl")[:10]:
            corpus.memoryguard("rule", "add", row["body"])
        models.install(table)
        if options.source:
            corpus.memoryguard("source", "add")
        print(f"Python {sys.version.split()[0]}, {options.memories:,} memories, 10 rules")
        report(project, options.rounds)


if __name__ == "__main__":
    main()
