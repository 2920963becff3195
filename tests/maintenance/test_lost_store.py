"""A lost or damaged store is loud, and no good backup gives way to a worse one."""

import json
import os
import random
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from memoryguard_hooks.lifecycle import housekeeping
from memoryguard_hooks.maintenance import daily, holdings
from memoryguard_hooks.storage import backups, schema
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.system.settings import BACKUPS
from support import Actor, cli, data, fails, refused, run, said

LOSSES = {
    "deleted": Path.unlink,
    "emptied": lambda store: os.truncate(store, 0),
    "one byte left": lambda store: os.truncate(store, 1),
    "100 bytes short": lambda store: os.truncate(store, store.stat().st_size - 100),
    "a page short": lambda store: os.truncate(store, store.stat().st_size - 4096),
    "a blank database": lambda store: (store.unlink(), sql("VACUUM")),
}


def sql(script):
    with closing(sqlite3.connect(data() / "memory.db")) as db:
        db.executescript(script)


@contextmanager
def days_on(days):
    now = time.time
    with patch("time.time", lambda: now() + days * 86_400):
        yield


def back_up(day=0):
    with days_on(day):
        return daily.make(str(data()))


def replace_the_store():
    """As when another store is copied over it."""
    (data() / "memory.db").unlink()
    Database(str(data() / "memory.db"), schema.MIGRATIONS).close()


def sizes():
    return sorted(len(each.memories) for each in holdings.sound(str(data())))


@pytest.fixture
def user(project):
    """With no host, so that `doctor` starts none."""
    operator = Actor()
    operator.rule("Never push to main.")
    operator.write("Builds use Bazel.")
    return operator


@pytest.mark.parametrize("loss", LOSSES)
def test_every_door_refuses_and_a_restore_brings_it_back(user, loss):
    back_up()
    LOSSES[loss](store := data() / "memory.db")
    left = store.exists() and store.read_bytes()
    assert fails(user.write, body="We ship daily.") in ("store_missing", "store_corrupt")
    assert fails(back_up, day=1) in ("store_missing", "store_corrupt")
    for dry_run in (True, False):
        (repair,) = user.provider_install(providers=["claude"], dry_run=dry_run)
        assert "doctor --restore" in repair["action"] and "storage start-anew" in repair["action"]
    assert not user.storage_audit()["healthy"]
    assert "(2 records" in json.dumps(user.diagnostics_snapshot())
    assert (store.exists() and store.read_bytes()) == left
    user.storage_restore()
    assert user.bodies() == ["Builds use Bazel.", "Never push to main."]


def test_a_loss_is_loud_with_no_backup_and_no_host_and_starting_anew_is_the_way_on(user):
    assert fails(user.storage_start_anew) == "store_sound"
    (data() / "memory.db").unlink()
    assert refused("memory", "add", "We ship daily.")["code"] == "store_missing"
    assert "no sound backup. `memoryguard storage start-anew`" in run("doctor").stdout
    assert "provider repair all" in said("storage", "start-anew")
    assert cli("memory", "add", "We ship daily.")


def test_a_store_started_anew_keeps_the_old_backups_and_can_merge_them_in(user):
    back_up(-1)
    user.write("Tests use pytest.")
    back_up()
    (data() / "memory.db").write_bytes(b"rubbish" * 1000)
    assert Path(user.storage_start_anew()["damaged_file"]).read_bytes() == b"rubbish" * 1000
    assert user.diagnostics_snapshot()["healthy"]
    user.write("We ship daily.")
    assert [back_up(day) for day in range(5)] == [""] * 5
    assert sizes() == [1, 1, 1, 2, 3]
    assert "To undo: memoryguard undo --session" in run("doctor", "--restore").stdout
    assert user.bodies() == [
        "Builds use Bazel.",
        "Never push to main.",
        "Tests use pytest.",
        "We ship daily.",
    ]
    assert user.rules() == ["Never push to main."]
    assert fails(user.storage_restore) == "store_sound"
    assert "backups" not in [each["check"] for each in user.diagnostics_snapshot()["findings"]]
    assert user.storage_audit()["healthy"] and not list(data().glob("tmp*"))


@pytest.mark.parametrize("change", [replace_the_store, lambda: sql("DELETE FROM memories")])
def test_a_foreign_or_emptier_store_pushes_no_backup_out_and_the_user_is_told(user, change):
    back_up()
    user.storage_compact(apply=True)
    change()
    assert not user.diagnostics_snapshot()["healthy"]
    assert all("Memories are missing" in back_up(day) for day in (1, 2, 3, 4, 30))
    user.storage_compact(apply=True), back_up()  # Each would write over a copy of the same name.
    assert sizes().count(2) == 2


def test_an_older_copy_put_in_the_stores_place_costs_no_later_edit(user):
    older = (data() / "memory.db").read_bytes()
    user.memory_update(memory_id=user.memory_search(query="bazel")[0]["memory_id"], body="Builds use Buck.")
    back_up()
    (data() / "memory.db").write_bytes(older)
    assert all(back_up(day) for day in range(1, 5))
    user.storage_restore()
    assert "Builds use Buck." in user.bodies()


def test_a_purge_is_no_loss(user):
    back_up()
    user.memory_purge(memory_id=user.memory_search(query="bazel")[0]["memory_id"])
    assert [back_up(day) for day in range(1, 5)] == [""] * 4
    assert sizes() == [1, 1, 1]


def test_a_damaged_backup_goes_before_a_good_one(user):
    back_up(-2), back_up(-1), back_up()
    os.truncate(backups.todays_path(str(data())), 5000)
    back_up(1)
    assert sizes() == [2, 2, 2]


@pytest.mark.parametrize("keep", [1, 3])
def test_whatever_the_clock_says_the_latest_copies_stay_and_the_last_is_restored(user, keep):
    user.setting_set(name=BACKUPS.name, value=keep)
    for number, day in enumerate(random.Random(keep).sample(range(-900, 900), 6), 3):
        with days_on(day):
            user.write(f"Service {number} is owned by team {number * 7}x.")
        back_up(day)
        assert sizes() == list(range(3, number + 1))[-keep:]
    (data() / "memory.db").unlink()
    assert user.storage_restore()["backup"]["records"] == 8


def test_backups_go_on_after_the_clock_is_corrected_and_a_failed_one_is_told(user):
    def session():
        with (
            user.context() as context,
            patch.object(housekeeping, "detach", lambda _, home: daily._main(home)),
        ):
            return housekeeping.start_backup_if_due(context)

    with days_on(400):
        session()
    assert (session(), os.path.exists(backups.todays_path(str(data())))) == ("", True)
    sql("UPDATE changes SET after = '{'")
    with days_on(1):
        assert "No backup was made" in session()
    assert sizes() == [2, 2]
