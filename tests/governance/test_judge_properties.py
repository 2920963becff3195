"""Invariants, checked on seeded edits of the sample texts."""

import json
import random
import re
from itertools import permutations
from pathlib import Path

from memoryguard_hooks.governance.judge import classify, compare

DATA = Path(__file__).parents[2] / "benchmarks" / "data"


def column(name, field):
    return [json.loads(line)[field] for line in (DATA / name).read_text(encoding="utf-8").splitlines()]


MEMORIES = column("recall-memories.jsonl", "body")
TEXTS = MEMORIES + column("relations-dev.jsonl", "old") + column("relations-dev.jsonl", "new")


def merged(edits):
    edits = list(edits)
    assert edits
    both_ways = edits + [(b, a) for a, b in edits]
    return [pair for pair in both_ways if compare(*pair).relation == "duplicate"]


def replace(text, match, replacement):
    return text[: match.start()] + replacement + text[match.end() :]


def test_spacing_and_a_final_stop_do_not_matter():
    for text in TEXTS:
        assert compare(text, f"  {text.rstrip('.。')}\n").relation == "duplicate", text


def test_another_number_is_never_a_duplicate():
    rng = random.Random(1)
    assert not merged(
        (text, replace(text, number, str(int(number[0]) + rng.randint(1, 9))))
        for text in TEXTS
        for number in re.finditer(r"\d+", text)
    )


def test_an_added_negation_is_never_a_duplicate():
    assert not merged(
        (text, replace(text, verb, f"{verb[0]} not"))
        for text in TEXTS
        for verb in re.finditer(r"\b(?:is|are|must|should|can)(?= )", text)
    )


def test_changed_code_is_never_a_duplicate():
    rng = random.Random(2)
    assert not merged(
        (text, replace(text, code, f"`{code[1]}{rng.choice('s/*-_2')}`"))
        for text in TEXTS
        for code in re.finditer(r"`([^`]+)`", text)
    )


def test_an_added_fact_is_never_a_duplicate():
    rng = random.Random(3)
    for text in MEMORIES:
        other = rng.choice([memory for memory in MEMORIES if memory != text])
        assert compare(text, f"{text} {other}").relation != "duplicate"


def test_memories_of_one_project_leave_each_other_alone():
    # In blocks that fit the judge's cache of readings.
    pairs = sorted(permutations(MEMORIES, 2), key=lambda pair: MEMORIES.index(pair[1]) // 50)
    verdicts = [compare(old, new) for old, new in pairs]
    assert {verdict.relation for verdict in verdicts} == {"new"}
    assert sum(verdict.close for verdict in verdicts) < len(verdicts) / 200


def test_a_long_text_is_neither_merged_with_a_variant_nor_retired():
    text = " ".join(MEMORIES)
    assert compare(text, text + ".").relation == "duplicate"
    assert compare(text, text.replace("8 minutes", "9 minutes")).close
    assert compare(text, "Correction: the API runs on Python 3.13.").relation != "correction"


def test_any_text_gets_a_verdict_and_a_reason():
    rng = random.Random(4)
    pieces = [piece for text in TEXTS for piece in re.findall(r"[A-Za-z]+|.", text)]
    pieces += ["`", "\n", "\0", "\ud800", "²", "٣", "9" * 400, "[masked key]", "十", "İ"] * 100
    for _ in range(2000):
        words = rng.choices(pieces, k=rng.randint(0, 12))
        old, new = (rng.choice(("", " ")).join(rng.sample(words, rng.randint(0, len(words)))) for _ in "ab")
        assert compare(old, new).reason.endswith(".")
        assert classify(new)[1].endswith(".")
