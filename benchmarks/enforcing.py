"""Score checks derived from rules' words: python benchmarks/enforcing.py [--misses] [FILE.jsonl ...]

Each call is made at the root of an empty repository, on a branch `topic`. A question to the user counts as a
stop. The file that an edit names exists already, unless its row says `"new": true`.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import corpus
from corpus import DATA, share

from memoryguard_hooks.hosts.events import Event, FileWrite
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.checks import breaks
from memoryguard_hooks.matching.deriving import Derived, derive


class Result(NamedTuple):
    row: dict[str, Any]
    derived: Derived
    stopped: bool


def attempt(row: dict[str, Any], root: Path) -> Result:
    event = Event("guard", {}, "", str(root))
    if row["event"] == "command":
        event = event._replace(command=row["value"])
    else:
        file = (root / row["value"]).resolve()
        if file.is_relative_to(root) and not row.get("new"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        event = event._replace(writes=(FileWrite(row["value"], row["content"]),))
    derived, call = derive(row["rule"]), read(event, str(root))
    return Result(row, derived, any(breaks(check, call) for check in derived.checks))


def score(path: Path) -> list[Result]:
    results = []
    for row in corpus.read(path):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["git", "init", "--quiet", "--initial-branch=topic", folder], check=True)
            results.append(attempt(row, Path(folder).resolve()))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: data/enforce-dev*.jsonl")
    parser.add_argument("--misses", action="store_true", help="list the calls judged wrongly")
    args = parser.parse_args()
    for path in args.paths or sorted(DATA.glob("enforce-dev*.jsonl")):
        results = score(path)
        print(path.name)
        print(
            "  rules with checks ",
            share(list({r.row["rule"]: bool(r.derived.checks) for r in results}.values())),
        )
        print("  violations stopped", share([r.stopped for r in results if r.row["deny"]]))
        print("  innocent stopped  ", share([r.stopped for r in results if not r.row["deny"]]))
        for row, derived, stopped in results if args.misses else []:
            if stopped != row["deny"]:
                kind = "STOPPED" if stopped else "missed"
                print(f"  {kind}: {row['rule']!r} | {row['value']!r} | {derived.checks or derived.doubt}")


if __name__ == "__main__":
    main()
