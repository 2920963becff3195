"""Changes on two machines at once."""

import subprocess
import sys
from pathlib import Path

import pytest
from machines import sync

from support import seeds

PORT = "The staging database listens on port 6543."
HERE, THERE = "The staging database listens on port 7000.", "The staging database is read-only at night."


@pytest.fixture
def note(laptop, desktop):
    written = laptop.write(PORT, keywords=["postgres"])["memory_id"]
    sync(laptop, desktop)
    return written


def conflicts(machine):
    return [(each["old"]["body"], each["new"]["body"]) for each in machine.conflict_list()["items"]]


def test_different_fields_both_hold(laptop, desktop, note):
    laptop.memory_update(memory_id=note, body=HERE, keywords=["postgres", "vpn"])
    desktop.memory_update(memory_id=note, priority=5, keywords=["pg"])
    sync(laptop, desktop, laptop)
    for each in (laptop, desktop):
        record = each.memory_read(memory_id=note)
        assert (record["body"], record["priority"], sorted(record["keywords"])) == (HERE, 5, ["pg", "vpn"])


@pytest.mark.parametrize(("keep", "left"), [("old", [THERE]), ("new", [HERE]), ("both", [THERE, HERE])])
def test_two_texts_are_one_conflict_that_is_settled_once(laptop, desktop, note, keep, left):
    laptop.memory_update(memory_id=note, body=HERE)
    desktop.memory_update(memory_id=note, body=THERE)
    sync(laptop, desktop, laptop)
    assert conflicts(laptop) == conflicts(desktop) == [(THERE, HERE)]
    laptop.conflict_resolve(conflict_id=laptop.conflict_list()["items"][0]["conflict_id"], keep=keep)
    sync(laptop, desktop, laptop)
    assert conflicts(laptop) == conflicts(desktop) == []
    assert laptop.bodies() == desktop.bodies() == left


def test_opposites_from_two_machines_are_marked_and_a_ruling_reaches_a_third(
    laptop, desktop, machine, remote
):
    laptop.write(PORT)
    desktop.write(HERE)
    sync(laptop, desktop, laptop)
    assert conflicts(laptop) == conflicts(desktop) != []
    desktop.conflict_resolve(conflict_id=desktop.conflict_list()["items"][0]["conflict_id"], keep="both")
    sync(desktop, laptop)
    (third := machine("third")).sync_setup(url=str(remote))
    assert conflicts(laptop) == conflicts(third) == []
    assert third.bodies() == [PORT, HERE]


def test_a_conflict_settled_both_ways_leaves_one_side(laptop, desktop, note):
    laptop.memory_update(memory_id=note, body=HERE)
    desktop.memory_update(memory_id=note, body=THERE)
    sync(laptop, desktop, laptop)
    for each, keep in ((laptop, "old"), (desktop, "new")):
        each.conflict_resolve(conflict_id=each.conflict_list()["items"][0]["conflict_id"], keep=keep)
    sync(laptop, desktop, laptop)
    assert laptop.bodies() == desktop.bodies() == [HERE]


@pytest.mark.parametrize("deleter_first", [True, False])
def test_an_edit_outlives_a_deletion_that_did_not_see_it(laptop, desktop, note, deleter_first):
    laptop.memory_delete(memory_id=note)
    desktop.memory_update(memory_id=note, body=HERE)
    sync(*[laptop] * deleter_first, desktop, laptop, desktop)
    assert laptop.bodies() == desktop.bodies() == [HERE]


def test_the_same_words_on_both_become_one_memory(laptop, desktop):
    laptop.write(PORT)
    desktop.write(PORT)
    sync(laptop, desktop, laptop)
    assert laptop.bodies() == desktop.bodies() == [PORT]


def test_rules_that_do_not_fit_together_are_named_and_the_rest_goes_on(laptop, desktop):
    for each, mark in ((laptop, "a"), (desktop, "b")):
        for number in range(2):
            each.rule(" ".join(f"{mark}{number}x{word}" for word in range(230)) + ".", checks=[])
    laptop.write(PORT)
    (problem,) = sync(laptop, desktop)["problems"]
    assert "rule" in problem["reason"]
    assert PORT in desktop.bodies()
    assert len(desktop.rules()) == 3


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(1))
def test_three_machines_converge_and_lose_nothing(seed):
    script = Path(__file__).parents[2] / "benchmarks/sync_rounds.py"
    done = subprocess.run(
        [sys.executable, script, "--rounds=40", f"--seed={seed}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "syncs killed" in done.stdout


@pytest.mark.parametrize("lock_goes_first", [True, False])
def test_a_lock_holds_against_what_the_other_machine_did_meanwhile(laptop, desktop, note, lock_goes_first):
    texts = ("Builds use Bazel.", "Releases need two approvals.")
    deleted, ended = (laptop.write(text)["memory_id"] for text in texts)
    sync(laptop, desktop)
    for each in (note, deleted, ended):
        laptop.memory_lock(memory_id=each)
    desktop.memory_update(memory_id=note, body=HERE)
    desktop.memory_delete(memory_id=deleted)
    desktop.memory_update(memory_id=ended, expires_at="2999-01-31")
    sync(*[laptop] * lock_goes_first, desktop, laptop, desktop)
    for machine in (laptop, desktop):
        locked = [each for each in machine.memory_list()["items"] if each["locked"]]
        assert {each["body"] for each in locked if "expires_at" not in each} == {PORT, *texts}
        assert conflicts(machine) == [(PORT, HERE)]
