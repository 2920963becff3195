"""What a sync costs: one change among 10,000 against bare git, and the first sync at three sizes."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import corpus

from memoryguard_hooks.plugins.sync import background

TURNS = 9
AUTHOR = ["-c", "user.name=Bench", "-c", "user.email=bench@localhost"]


def measured(*commands: list, home: Path | None = None) -> tuple[float, float, float]:
    """Seconds of CPU, seconds by the clock, and the most MiB, of these commands and all that they start."""
    environment = os.environ | ({"MEMORYGUARD_HOME": str(home)} if home else {})
    start, cpu, most = time.monotonic(), 0.0, 0
    for command in commands:
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert not status, command
        cpu, most = cpu + usage.ru_utime + usage.ru_stime, max(most, usage.ru_maxrss)
    return cpu, time.monotonic() - start, most / 1024


def first_sync(project: Path, size: int) -> list[str]:
    """Fill this home, send it all, and take it all in on a second one."""
    remote, second = project.with_name("remote.git"), project.with_name("second")
    measured(
        ["git", "init", "-q", "--bare", remote],
        ["git", *AUTHOR, "commit", "-q", "--allow-empty", "-m", "Start"],
        ["git", "remote", "add", "origin", "git@example.com:acme/shop.git"],
    )
    ids = corpus.fill(corpus.sample(size))
    for doing, home in (("sending", None), ("taking in", second)):
        measured([*corpus.MEMORYGUARD, "config", "set", "sync.automatic", "false"], home=home)
        cpu, _, most = measured([*corpus.MEMORYGUARD, "sync", "setup", remote.as_uri(), "--yes"], home=home)
        print(f"First sync, {doing} {size:,}: {cpu:.1f} s, {cpu / size * 1000:.2f} ms each, {most:.0f} MiB")
    return ids


def one_change(project: Path, ids: list[str]) -> None:
    """Bare git works on a copy of the remote, in turn with us."""
    copy, clone = project.with_name("copy.git"), project.with_name("clone")
    measured(
        ["git", "clone", "-q", "--bare", project.with_name("remote.git"), copy],
        ["git", "clone", "-q", copy.as_uri(), clone],
    )
    git = ["git", "-C", clone, "-c", "gc.auto=0", *AUTHOR]
    now = [*corpus.MEMORYGUARD, "sync", "now"]
    by_itself = [sys.executable, "-m", background.__name__, os.environ["MEMORYGUARD_HOME"]]
    times = defaultdict(list)
    for turn, own in enumerate(ids[:TURNS]):
        (clone / f"memories/{own}.md").write_text(f"The build number {turn} is kept for a week.")
        bare = ([*git, "fetch", "-q"], [*git, "commit", "-qam", "Edit"], [*git, "push", "-q"])
        times["bare git"].append(measured(*bare))
        for name, command in (("sync now", now), ("by itself, after its pause", by_itself)):
            corpus.memoryguard("memory", "edit", own, f"The build {os.urandom(3).hex()} is kept for a week.")
            times[name].append(measured(command))
        times["taken in by sync now"].append(measured(now, home=project.with_name("second")))
    medians = {name: [*map(statistics.median, zip(*rows, strict=True))] for name, rows in times.items()}
    bare_cpu, bare_clock, _ = medians["bare git"]
    for name, (cpu, clock, _) in medians.items():
        print(
            f"One change, {name}: {cpu * 1000:.0f} ms of CPU ({cpu / bare_cpu:.1f} times), "
            f"{clock * 1000:.0f} ms by the clock ({clock / bare_clock:.1f} times)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[2_500, 5_000, 10_000])
    sizes = parser.parse_args().sizes
    for size in sizes:
        with corpus.scratch_home() as project:
            ids = first_sync(project, size)
            if size == sizes[-1]:
                one_change(project, ids)


if __name__ == "__main__":
    main()
