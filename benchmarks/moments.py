"""Score triggers derived from notes' words: python benchmarks/moments.py [--misses] [FILE.jsonl ...]

Each row's note is alone, and its call is made at the root of an empty project. Then 1,000 notes share a
store, to show what deriving and matching cost. `--repositories` shows instead how often everyday work in
each clone brings a note, when its AGENTS.md and CLAUDE.md have been imported.
"""

import argparse
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import corpus
from corpus import DATA, share

from memoryguard_hooks.hosts.events import Event, FileWrite
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.cues.finding import triggers
from memoryguard_hooks.matching.cues.firing import strength
from memoryguard_hooks.matching.cues.moment import Moment
from memoryguard_hooks.matching.cues.trigger import Trigger
from memoryguard_hooks.text.markdown import statements

NOTES = 1_000
COMMITS, FILES_A_COMMIT, NOTES_A_CALL = 100, 10, 3


def everyday(kind: str) -> list[str]:
    return [row["value"] for row in corpus.rows("moments-ordinary.jsonl") if row["event"] == kind]


def moment(kind: str, value: str, root: str) -> Moment:
    event = Event("guard", {}, "", root)
    if kind == "command":
        event = event._replace(command=value)
    elif kind == "edit":
        event = event._replace(writes=(FileWrite(value),))
    return Moment(read(event, root), [value] * (kind == "read"), value * (kind == "error"))


class Store:
    """As in a hook, SQLite looks for the needles, and only the triggers that it finds are tried."""

    def __init__(self, notes: list[str]) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE triggers (note, kind, needle, pattern, shown)")
        found = ((number, *each) for number, note in enumerate(notes) for each in triggers(note))
        self.size = self.db.executemany("INSERT INTO triggers VALUES (?, ?, ?, ?, ?)", found).rowcount

    def fired(self, now: Moment) -> dict[int, str]:
        """Each note's number and its cue, strongest first."""
        query = "SELECT * FROM triggers WHERE kind = ? AND instr(?, needle)"
        scored = [
            (strength(Trigger(*row), now), number, row[-1])
            for kind in ("path", "command", "error")
            if now.haystack(kind)
            for number, *row in self.db.execute(query, (kind, now.haystack(kind)))
        ]
        return {number: shown for score, number, shown in sorted(scored, reverse=True) if score}


def comes(row: dict[str, Any], root: str) -> bool:
    now = moment(row["event"], row["value"], root)
    return any(strength(each, now) for each in triggers(row["memory"]))


def score(path: Path, root: str, *, misses: bool) -> None:
    results = [(row, comes(row, root)) for row in corpus.read(path)]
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


def cost(root: str) -> None:
    notes = [row["body"] for path in sorted(DATA.glob("recall*-memories.jsonl")) for row in corpus.read(path)]
    notes += dict.fromkeys(row["memory"] for row in corpus.rows("moments-dev.jsonl"))
    start = time.process_time()
    store = Store(list(islice(cycle(notes), NOTES)))
    print(f"{NOTES} notes, {store.size} triggers, derived in {time.process_time() - start:.2f} s")
    calls = [(kind, kind, everyday(kind)) for kind in ("command", "read", "error")]
    calls.append(("100 kB log", "error", [(text * 10_000)[-100_000:] for text in everyday("error")]))
    for name, kind, values in calls:
        times = []
        for value in values:
            start = time.process_time()
            store.fired(moment(kind, value, root))
            times.append((time.process_time() - start) * 1000)
        print(f"  matching, {name}: median {statistics.median(times):.1f} ms, at most {max(times):.1f} ms")


def git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, encoding="utf-8").stdout


def conversations(clone: Path) -> Iterator[list[tuple[str, str]]]:
    """One for each recent commit: it reads the commit's files, and runs some everyday commands."""
    log = git(clone, "log", f"-{COMMITS}", "--no-merges", "--no-renames", "--name-only", "--format=%x00")
    commands, errors = cycle(everyday("command")), cycle(everyday("error"))
    for commit in log.split("\0")[1:]:
        calls = [("read", path) for path in commit.strip().splitlines()[:FILES_A_COMMIT]]
        yield [*calls, *(("command", each) for each in islice(commands, 5)), ("error", next(errors))]


def noise(clone: Path, root: str, *, misses: bool) -> None:
    texts = (git(clone, "show", f"HEAD:{name}") for name in ("AGENTS.md", "CLAUDE.md"))
    # Where one is a link to the other, git shows only a name.
    notes = list(dict.fromkeys(note.body for text in texts if " " in text for note in statements(text)))
    store = Store(notes)
    brought: dict[str, list[bool]] = defaultdict(list)
    cues: dict[tuple[str, str, int], list[str]] = defaultdict(list)
    for calls in conversations(clone):
        given: set[int] = set()
        for kind, value in calls:
            fired = store.fired(moment(kind, value, root))
            fresh = [number for number in fired if number not in given][:NOTES_A_CALL]
            given.update(fresh)
            brought[kind].append(bool(fresh))
            for number in fresh:
                cues[kind, fired[number], number].append(value)
    brought["call"] = [came for some in brought.values() for came in some]
    print(f"{clone}: {len(notes)} notes, {store.size} triggers")
    print("  " + ", ".join(f"{kind}s that bring one {share(came)}" for kind, came in brought.items()))
    for (kind, shown, number), values in (
        sorted(cues.items(), key=lambda each: -len(each[1])) if misses else []
    ):
        print(f"  {len(values)} at {kind} {values[0][:60]!r} | {shown} | {notes[number][:300]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: data/moments-dev.jsonl")
    parser.add_argument("--repositories", nargs="+", type=Path, default=[], metavar="CLONE")
    parser.add_argument("--misses", action="store_true", help="list wrong calls, or a clone's cues")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        for clone in args.repositories:
            noise(clone, root, misses=args.misses)
        if not args.repositories:
            for path in args.paths or [DATA / "moments-dev.jsonl"]:
                score(path, root, misses=args.misses)
            cost(root)


if __name__ == "__main__":
    main()
