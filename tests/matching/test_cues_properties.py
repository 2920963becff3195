"""What holds for any note and any call."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memoryguard_hooks.hosts.events import Event, FileWrite
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.checks import breaks
from memoryguard_hooks.matching.cues.finding import MAX_DERIVED, triggers
from memoryguard_hooks.matching.cues.firing import strength
from memoryguard_hooks.matching.cues.moment import Moment
from memoryguard_hooks.matching.deriving import derive
from memoryguard_hooks.matching.stating import example

DATA = Path(__file__).parents[2] / "benchmarks/data"
ROWS, RULES = (
    [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]
    for name in ("moments-dev.jsonl", "enforce-dev.jsonl")
)
ODD = [
    *"`'\"()[]{}<>|&;*\\/.,:-$#\n\t\0「」、İß😀",
    "``",
    "--",
    "**",
    "$(",
    "A=1",
    "\ud83d",
    "run",
    "never",
    "with",
]
WORDS = [word for row in ROWS for word in row["memory"].split()]


def mangled(text, rng):
    words = text.split(" ")
    for _ in range(rng.randrange(1, 6)):
        place = rng.randrange(len(words))
        odd = rng.choice(ODD)
        words[place] = rng.choice([odd, words[place] + odd, odd + words[place], rng.choice(WORDS)])
    return " ".join(words)


def moment(kind, value, root):
    event = Event("guard", {}, "", str(root), command=value * (kind == "command"))
    return Moment(read(event, str(root)), [value] * (kind == "edit"), value * (kind == "error"))


@pytest.mark.parametrize("seed", range(3))
def test_any_note_gives_few_triggers_that_sqlite_finds_whenever_they_fire(tmp_path, seed):
    rng, fired = random.Random(seed), 0
    with closing(sqlite3.connect(":memory:")) as database:
        for row in ROWS:
            found = triggers(mangled(row["memory"], rng))
            assert len(found) <= 3 * MAX_DERIVED
            found += triggers("", *([mangled(row["value"], rng)] for _ in range(3)))
            for value in (row["value"], mangled(row["value"], rng)):
                now = moment(row["event"], value, tmp_path)
                for each in found:
                    query = "SELECT instr(?, ?), ?, ?"
                    place, *stored = database.execute(query, (now.haystack(each.kind), *each[1:])).fetchone()
                    assert stored == [each.pattern, each.shown]
                    if strength(each, now):
                        fired += 1
                        assert place, (each, value)
    assert fired > 100


def test_a_needle_hides_no_command_that_the_matcher_finds(tmp_path):
    checks = [check for rule in sorted({row["rule"] for row in RULES}) for check in derive(rule).checks]
    # Git's short options stand for a long one only where the pattern names git.
    patterns = {check["command"] for check in checks if not check.get("command", "*").startswith("*")}
    lines = [row["value"] for row in RULES + ROWS if row["event"] == "command"]
    moments = [moment("command", line, tmp_path) for line in lines]
    for pattern in sorted(patterns):
        trigger = triggers("", [], [pattern], [])[0]  # Another spelling may follow.
        own = moment("command", example({"command": pattern}), tmp_path)
        for now in (own, *moments):
            assert bool(strength(trigger, now)) == breaks({"command": pattern}, now.call), (
                pattern,
                now.call.said,
            )


@pytest.mark.parametrize("seed", range(3))
def test_a_needle_hides_no_path_that_the_matcher_finds(tmp_path, seed):
    rng, names = random.Random(seed), ["api", "Web", "a.py", "b.test.ts", "[id]", "日本"]
    for _ in range(300):
        parts = rng.choices(names, k=rng.randrange(1, 4))
        wild = [
            rng.choice([part, part, "*", "**", f"*{part[1:]}", f"{part[:-1]}?", "[a-z]*"]) for part in parts
        ]
        glob = rng.choice(["", "/", "**/", f"{tmp_path.as_posix()}/"]) + "/".join(wild)
        if set(wild) <= {"*", "**", "[a-z]*", "[id]", "*id]", "[id?"}:
            continue  # It has no name of its own.
        path = "/".join([*parts, *rng.choices(names, k=rng.randrange(2))])
        call = read(Event("guard", {}, "", str(tmp_path), writes=(FileWrite(path),)), str(tmp_path))
        for trigger in triggers("", [glob], [], []):
            read_as = trigger.pattern.rpartition("\n")[2]  # Brackets are read in two ways.
            assert bool(strength(trigger, Moment(call))) == breaks({"path": read_as}, call), (glob, path)


@pytest.mark.parametrize("seed", range(3))
def test_a_given_error_is_found_in_any_output_that_holds_it(tmp_path, seed):
    rng = random.Random(seed)
    lines = [line for row in ROWS if row["event"] == "error" for line in row["value"].splitlines()]
    for line in lines:
        output = "\n".join([*rng.choices(lines, k=20), line.upper(), *rng.choices(lines, k=20)])
        for trigger in triggers("", [], [], [line]):
            assert strength(trigger, moment("error", output, tmp_path)), line


READERS = ["cat {}", "cat -n {}", "cat -- {}", "tail -n 20 {}", "head -c 404 {}", "ls | tail -n 20"]
READERS += ["sed -n 1p {}", "grep -e x -- {}", "echo x > {}", "rm {}"]
FILES = ["a.proto", "404", "-b.sql", "docs/20", "docs/Guide.md", "billing/tax.py"]
LINKS = {"manual": "docs", "schema": "a.proto", "docs/rates": "../billing/tax.py"}


@pytest.mark.parametrize("seed", range(3))
def test_a_needle_hides_no_file_however_it_is_reached(tmp_path, seed):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name, target in LINKS.items():
        (tmp_path / name).symlink_to(target)
    known = triggers("", [*FILES, "docs/**", "*.proto", "*.sql"], [], [])
    known += triggers("In the billing code, money is cents.") + triggers("Docs are in British English.")
    rng, fired = random.Random(seed), 0
    for _ in range(300):
        path = rng.choice([*FILES, *LINKS, "manual/Guide.md", "manual/new/a.md"])
        path = rng.choice(["", "", "./", "docs/../", f"{tmp_path.as_posix()}/"]) + path
        command = rng.choice(["", "", "cd docs && "]) + rng.choice(READERS).format(path)
        now = moment("edit", path, tmp_path) if rng.random() < 0.3 else moment("command", command, tmp_path)
        for trigger in known:
            found = strength(trigger._replace(needle=""), now)
            fired += bool(found)
            assert strength(trigger, now) == found, (trigger, path, now.call.event.command)
    assert fired > 100
