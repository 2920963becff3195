"""Eight writers on one store.

First eight MCP servers write 200 memories each, undisturbed and then killed at random. Then eight sessions
say `remember:` without a pause beside each long job, for 20 s at most.
Exits 1 if a write is refused or lost.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Timer

import corpus

from memoryguard_hooks.transfer import archive

WRITERS, WRITES = 8, 200
SECONDS = 20
TRIALS = ("servers", "import", "markdown", "sweep", "compact", "purge", "backup")


def write(seed: int, kill_after: float | None) -> list[dict]:
    """The answers that one server gave, up to its end."""
    identity = {"MEMORYGUARD_AGENT_ID": "claude", "MEMORYGUARD_PROVIDER": "claude"}
    command, pipe, answers = [*corpus.MEMORYGUARD, "mcp"], subprocess.PIPE, []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | identity, bufsize=0) as server:
        if kill_after is not None:
            Timer(kill_after, server.kill).start()
        try:
            for body in corpus.sample(WRITES, seed):
                server.stdin.write(corpus.tool_call("memoryguard_memory_write", {"body": body}).encode())
                answers.append(corpus.envelope(server.stdout.readline()))
        except (BrokenPipeError, json.JSONDecodeError):
            if kill_after is None:
                raise
    return answers


def servers() -> int:
    rng, failures = random.Random(1), 0
    for name, kills in (
        ("undisturbed", [None] * WRITERS),
        ("killed", [rng.uniform(1, 8) for _ in range(WRITERS)]),
    ):
        with corpus.scratch_home(), ThreadPoolExecutor(WRITERS) as pool:
            started = time.monotonic()
            answers = [answer for each in pool.map(write, range(WRITERS), kills) for answer in each]
            seconds = time.monotonic() - started
            acknowledged = [answer["data"]["memory_id"] for answer in answers if answer["ok"]]
            with corpus.agent() as context:
                context.db.verify()
                stored = {row[0] for row in context.db.run("SELECT memory_id FROM memories")}
        refused, lost = len(answers) - len(acknowledged), len(set(acknowledged) - stored)
        print(
            f"{name:12} {len(acknowledged)} acknowledged, {refused} refused, {lost} lost, in {seconds:.0f} s"
        )
        failures += refused + lost
    return failures


def remember(project: Path, seed: int, job: subprocess.Popen) -> list[tuple[bool, float]]:
    """Whether each prompt was saved, and how long its hook took."""
    hook, results = corpus.hook("prompt"), []
    end = time.monotonic() + SECONDS
    for body in corpus.sentences(seed):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": f"s{seed}", "cwd": str(project)}
        payload["prompt"] = f"remember: {body}"
        started = time.monotonic()
        answer = subprocess.run(hook, input=json.dumps(payload), capture_output=True, text=True).stdout
        kept = "The text is saved" in answer or "it is held as" in answer
        results.append((kept, time.monotonic() - started))
        if job.poll() is not None or time.monotonic() > end:
            break
    return results


def beside(name: str, memories: int, imported: int) -> int:
    with corpus.scratch_home() as project:
        home, export, notes = os.environ["MEMORYGUARD_HOME"], project / "export.jsonl", project / "notes.md"
        incoming = corpus.sample(imported)
        notes.write_text("".join(f"- {body}\n" for body in incoming), encoding="utf-8")
        if name == "import":
            with corpus.scratch_home():
                corpus.fill(incoming)
                with corpus.agent() as context:
                    archive.write(context.db, str(export))
        (doomed, *_) = corpus.fill(corpus.sample(max(memories, 1), seed=2))
        (leftover := Path(home, "left.1.tmp")).touch()
        os.utime(leftover, (0, 0))  # Something to sweep.
        arguments = {
            "import": ["import", str(export)],
            "markdown": ["import", str(notes)],
            "sweep": ["storage", "sweep", "--apply"],
            "compact": ["storage", "compact", "--apply"],
            "purge": ["invoke", "memory_purge", json.dumps({"memory_id": doomed})],
        }
        backup = [sys.executable, "-m", "memoryguard_hooks.maintenance.daily", home]
        command = [*corpus.MEMORYGUARD, *arguments[name]] if name in arguments else backup
        started, null = time.monotonic(), subprocess.DEVNULL
        with subprocess.Popen(command, stdin=null, stdout=null) as job, ThreadPoolExecutor(WRITERS) as pool:
            sessions = pool.map(lambda seed: remember(project, seed, job), range(10, 10 + WRITERS))
            kept, seconds = zip(*(result for session in sessions for result in session), strict=True)
    waits = f"median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s"
    end = f"the job exited {job.returncode} after {time.monotonic() - started:.0f} s"
    print(f"{name:12} {sum(kept)} saved, {kept.count(False)} refused; {waits}; {end}", flush=True)
    return kept.count(False) + bool(job.returncode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=TRIALS)
    parser.add_argument("--memories", type=int, default=10_000, help="in the store before a job starts")
    parser.add_argument("--imported", type=int, default=3_000)
    options = parser.parse_args()
    failures = [
        servers() if name == "servers" else beside(name, options.memories, options.imported)
        for name in options.only
    ]
    sys.exit(any(failures))


if __name__ == "__main__":
    main()
