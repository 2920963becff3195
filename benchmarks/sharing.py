"""CPU time of the installed hooks with a team's folder, against the same hooks with the plugin off."""

import argparse
import itertools
import statistics
import time
from pathlib import Path

import corpus
from speed import cases, measure

from memoryguard_hooks.system.home import TICK_SECONDS


def write(project: Path, number: int, body: str) -> None:
    (folder := project / ".memoryguard" / "memories").mkdir(parents=True, exist_ok=True)
    (folder / f"{number}.md").write_text(f"---\nmemoryguard: 1\n---\n\n{body}\n", encoding="utf-8")


def compared(project: Path, rounds: int) -> str:
    chosen, ratios = cases(project), {"guard, shell": [], "prompt": []}
    for _ in range(rounds):
        times = {}
        for switch in ("disable", "enable"):
            corpus.memoryguard("plugins", switch, "share")
            measure(*chosen["prompt"]())  # It scans the plugins again.
            times[switch] = {name: measure(*chosen[name]())[0] for name in ratios}
        for name, found in ratios.items():
            found.append(times["enable"][name] / times["disable"][name])
    return ", ".join(f"{name} {statistics.median(found):.2f} times" for name, found in ratios.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds, sentences = parser.parse_args().rounds, corpus.sentences(seed=1)
    with corpus.scratch_home() as project:
        print(f"No folder: {compared(project, rounds)}")
        for start, end in itertools.pairwise((0, 100, 1_000)):
            for number in range(start, end):
                write(project, number, next(sentences))
            time.sleep(TICK_SECONDS)
            accepting = measure([*corpus.MEMORYGUARD, "share", "accept", "--yes"], "")[0]
            print(f"Accepting {end - start} new files: {accepting / 1000:.1f} s")
            print(f"{end} files, unchanged: {compared(project, rounds)}")
            prompt, changed = cases(project)["prompt"], []
            for _ in range(5):
                write(project, 0, next(sentences))
                changed.append(measure(*prompt())[0])
            print(f"{end} files, one changed: prompt {statistics.median(changed):.0f} ms")


if __name__ == "__main__":
    main()
