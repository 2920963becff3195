"""Writes and searches through a warm MCP server, as the store grows."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import corpus
import models

WARM_UP = 10
Timing = tuple[float, float]


class Server:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def time(self, tool: str, **arguments: object) -> Timing:
        """Wall and CPU milliseconds of one call."""
        assert self.process.stdin and self.process.stdout
        request = corpus.tool_call(f"memoryguard_{tool}", arguments)
        cpu, wall = self._cpu_seconds(), time.perf_counter()
        self.process.stdin.write(request.encode())
        self.process.stdin.flush()
        reply = self.process.stdout.readline()
        wall = time.perf_counter() - wall
        if json.loads(reply)["result"]["isError"]:
            raise SystemExit(f"{tool} failed: {reply.decode()}")
        return wall * 1000, (self._cpu_seconds() - cpu) * 1000

    def _cpu_seconds(self) -> float:
        """Only Linux tells this of a running process; elsewhere the column shows nan."""
        path = Path(f"/proc/{self.process.pid}/schedstat")
        time.sleep(0.001)  # The count is brought up to date when the server goes to sleep.
        return int(path.read_text().split()[0]) / 1e9 if path.exists() else float("nan")


@contextmanager
def serving(size: int, table: Path | None) -> Iterator[Server]:
    with corpus.scratch_home() as project:
        corpus.fill(corpus.sample(size))
        models.install(table)
        entry = json.loads((project.parent / ".claude.json").read_bytes())["mcpServers"]["memoryguard"]
        command, pipe = [entry["command"], *entry["args"]], subprocess.PIPE
        with subprocess.Popen(command, env=os.environ | entry["env"], stdin=pipe, stdout=pipe) as process:
            yield Server(process)


def report(sizes: list[int], rounds: int, table: Path | None) -> None:
    prompts = itertools.cycle(row["prompt"] for row in corpus.rows("recall-prompts.jsonl"))
    timings: dict[tuple[str, int], list[Timing]] = {
        (call, size): [] for call in ("write", "search") for size in sizes
    }
    with ExitStack() as stack:
        servers = {size: stack.enter_context(serving(size, table)) for size in sizes}
        for body, query in itertools.islice(
            zip(corpus.sentences(seed=2), prompts, strict=False), WARM_UP + rounds
        ):
            # Sizes take turns, so that a drift in the machine's speed hits them all alike.
            for size, server in servers.items():
                timings["write", size].append(server.time("memory_write", body=body))
                timings["search", size].append(server.time("memory_search", query=query))
    medians = {
        key: [*map(statistics.median, zip(*runs[WARM_UP:], strict=True))] for key, runs in timings.items()
    }
    print(f"{'':8}{'memories':>9}{'wall ms':>9}{'ratio':>7}{'CPU ms':>8}{'ratio':>7}{'CPU p95':>9}")
    for (call, size), (wall, cpu) in medians.items():
        first_wall, first_cpu = medians[call, sizes[0]]
        slow = statistics.quantiles((run[1] for run in timings[call, size][WARM_UP:]), n=20)[-1]
        print(
            f"{call:8}{size:9,}{wall:9.1f}{wall / first_wall:7.2f}{cpu:8.1f}{cpu / first_cpu:7.2f}{slow:9.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=90)
    models.add_option(parser)
    options = parser.parse_args()
    with models.token_table(options.semantic) as table:
        for name, chosen in models.variants(table):
            print(f"{name}: medians of {options.rounds} calls, and their ratios to the first size")
            report(options.memories, options.rounds, chosen)


if __name__ == "__main__":
    main()
