"""Eight MCP servers write 200 memories each to one store, first undisturbed and then killed at random."""

import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import Timer

import corpus

WRITERS, WRITES = 8, 200


def write(seed: int, kill_after: float | None) -> list[dict]:
    """The answers that one server gave, up to its end."""
    identity = {"MEMORYGUARD_AGENT_ID": "claude", "MEMORYGUARD_PROVIDER": "claude"}
    command, pipe, answers = [*corpus.MEMORYGUARD, "mcp"], subprocess.PIPE, []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | identity, bufsize=0) as server:
        if kill_after is not None:
            Timer(kill_after, server.kill).start()
        try:
            for body in islice(corpus.sentences(seed), WRITES):
                call = {"name": "memoryguard_memory_write", "arguments": {"body": body}}
                server.stdin.write(
                    json.dumps({"id": 1, "method": "tools/call", "params": call}).encode() + b"\n"
                )
                answers.append(
                    json.loads(json.loads(server.stdout.readline())["result"]["content"][0]["text"])
                )
        except (BrokenPipeError, json.JSONDecodeError):
            if kill_after is None:
                raise
    return answers


def main() -> None:
    rng = random.Random(1)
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


if __name__ == "__main__":
    main()
