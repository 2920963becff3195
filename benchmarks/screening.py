"""Measure screening on model-labelled samples: secrets caught, injections caught, look-alikes flagged."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memoryguard_hooks.plugins.screening import memoryguard_screen

RATES = {"secret": "secrets caught", "injection": "injections caught", "benign": "look-alikes flagged"}


def samples(generator: Path, seeds: int) -> Iterator[tuple[str, str]]:
    for seed in range(1, seeds + 1):
        output = subprocess.check_output([sys.executable, generator, str(seed)], encoding="utf-8")
        for row in map(json.loads, output.splitlines()):
            yield row["text"], row["label"]


def report(generator: Path, seeds: int, show_misses: bool) -> None:
    total: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    misses = set()
    for text, label in samples(generator, seeds):
        categories = {finding.category for finding in memoryguard_screen(text)}
        # A secret that is flagged only as an injection might be left unmasked.
        hit = "secret" in categories if label == "secret" else bool(categories)
        total[label] += 1
        flagged[label] += hit
        if hit == (label == "benign"):
            misses.add((label, text))
    print(f"{generator.name}, {seeds} seeds")
    for label, title in RATES.items():
        if total[label]:
            print(f"  {title:<20}{flagged[label] / total[label]:7.1%}  ({flagged[label]}/{total[label]})")
    if show_misses:
        for label, text in sorted(misses):
            print(f"  {label}: {text!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generators", nargs="*", type=Path, help="default: data/sensitive*.py")
    parser.add_argument("--seeds", type=int, default=5, help="how many times to run each generator")
    parser.add_argument("--misses", action="store_true", help="print the rows judged wrongly")
    args = parser.parse_args()
    for generator in args.generators or sorted(Path(__file__).with_name("data").glob("sensitive*.py")):
        report(generator, args.seeds, args.misses)


if __name__ == "__main__":
    main()
