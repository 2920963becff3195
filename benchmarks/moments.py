"""Score triggers derived from notes' words: python benchmarks/moments.py [--misses] [FILE.jsonl ...]

Each row's note is alone, and its call is made at the root of an empty project. Then the notes of the recall
sets share one store, and ordinary calls show how often something comes that nobody waited for.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from judging import share

from memoryguard_hooks.hosts.events import Event, FileWrite
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.cues.finding import triggers
from memoryguard_hooks.matching.cues.firing import strength
from memoryguard_hooks.matching.cues.moment import Moment

DATA = Path(__file__).parent / "data"


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def moment(kind: str, value: str, root: str) -> Moment:
    event = Event("guard", {}, "", root)
    if kind == "command":
        event = event._replace(command=value)
    elif kind == "edit":
        event = event._replace(writes=(FileWrite(value),))
    return Moment(read(event, root), [value] * (kind == "read"), value * (kind == "error"))


def comes(row: dict[str, Any], root: str) -> bool:
    now = moment(row["event"], row["value"], root)
    return any(strength(each, now) for each in triggers(row["memory"]))


def score(path: Path, root: str, *, misses: bool) -> None:
    results = [(row, comes(row, root)) for row in rows(path)]
    print(path.name)
    for kinds in (["command"], ["edit"], ["error"], ["command", "edit", "error"]):
        due, near = (
            share([came for row, came in results if row["event"] in kinds and row["expect"] == expect])
            for expect in (True, False)
        )
        print(f"  {'all' if kinds[1:] else kinds[0]:8} at its moment {due}, at a near miss {near}")
    for row, came in results if misses else []:
        if came != row["expect"]:
            shown = {f"{each.kind} {each.shown}" for each in triggers(row["memory"])}
            print(f"  {'CAME' if came else 'missed'}: {row['memory']!r} | {row['value']!r} | {sorted(shown)}")


def noise(root: str, *, misses: bool) -> None:
    notes = [row["body"] for path in sorted(DATA.glob("recall*-memories.jsonl")) for row in rows(path)]
    stored = [(note, each) for note in notes for each in triggers(note)]
    times = []
    for note in notes:
        start = time.process_time()
        triggers(note)
        times.append((time.process_time() - start) * 1000)
    median = statistics.median(times)
    print(f"{len(notes)} notes, {len(stored)} triggers, derived in a median of {median:.2f} ms")
    given: set[str] = set()
    calls = rows(DATA / "moments-ordinary.jsonl")
    for kind in ("command", "read", "error"):
        passed, brought, fresh = [], [], []
        for value in (row["value"] for row in calls if row["event"] == kind):
            now = moment(kind, value, root)
            near = [
                (note, t) for note, t in stored if now.haystack(t.kind) and t.needle in now.haystack(t.kind)
            ]
            fired = {note: each.shown for note, each in near if strength(each, now)}
            passed.append(bool(near))
            brought.append(bool(fired))
            fresh.append(not given.issuperset(fired))
            given.update(fired)
            for note, shown in fired.items() if misses else []:
                print(f"    {value[:60]!r} | {shown} | {note!r}")
        print(f"  ordinary {kind}s that hold a needle {share(passed)}, that fire {share(brought)},", end=" ")
        print(f"that bring a note not yet given {share(fresh)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: data/moments-dev.jsonl")
    parser.add_argument("--misses", action="store_true", help="list the calls judged wrongly")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        for path in args.paths or [DATA / "moments-dev.jsonl"]:
            score(path, root, misses=args.misses)
        noise(root, misses=args.misses)


if __name__ == "__main__":
    main()
