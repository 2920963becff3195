"""Score the judge on labelled pairs: python benchmarks/judging.py [--misses] [FILE.jsonl ...]

A pair is harmed when a true memory would be hidden: merged though no duplicate, or superseded though
the newcomer is new or in conflict.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from corpus import DATA, read, share

from memoryguard_hooks.governance.judge import Comparison, compare


class Result(NamedTuple):
    old: str
    new: str
    label: str
    lang: str
    verdict: Comparison

    @property
    def right(self) -> bool:
        return self.verdict.relation == self.label

    @property
    def harmed(self) -> bool:
        if self.verdict.relation == "correction":
            return self.label in ("new", "conflict")
        return self.verdict.relation == "duplicate" and not self.right


def judge(path: Path) -> list[Result]:
    rows = read(path)
    return [Result(r["old"], r["new"], r["label"], r["lang"], compare(r["old"], r["new"])) for r in rows]


def report(results: list[Result]) -> None:
    groups = {"all": results}
    for lang in sorted({r.lang for r in results}):
        groups[lang] = [r for r in results if r.lang == lang]
    for label in sorted({r.label for r in results}):
        groups[label] = [r for r in results if r.label == label]
    for name, group in groups.items():
        right, harmed = share([r.right for r in group]), share([r.harmed for r in group])
        print(f"  {name:<11} right {right:<18} harmed {harmed}")
    kept = [r for r in results if r.verdict.relation == "new"]
    print("  close, of pairs wrongly judged new:", share([r.verdict.close for r in kept if not r.right]))
    print("  close, of pairs rightly judged new:", share([r.verdict.close for r in kept if r.right]))


def list_misses(results: list[Result]) -> None:
    for r in results:
        if not r.right:
            note = " HARM" if r.harmed else " close" if r.verdict.close else ""
            print(f"  {r.label} as {r.verdict.relation}{note}: {r.old} | {r.new} | {r.verdict.reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: every data/relations*.jsonl")
    parser.add_argument("--misses", action="store_true", help="list the pairs judged wrongly")
    args = parser.parse_args()
    for path in args.paths or sorted(DATA.glob("relations*.jsonl")):
        results = judge(path)
        print(path.name)
        report(results)
        if args.misses:
            list_misses(results)


if __name__ == "__main__":
    main()
