"""Writers take turns."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memoryguard_hooks.storage.database import Database
from support import fails


@pytest.fixture
def db(tmp_path):
    with closing(Database(str(tmp_path / "notes.db"), [("CREATE TABLE notes (body)",)])) as opened:
        yield opened


def test_writers_that_waited_go_in_order_before_a_job_that_asks_again_at_once(db, tmp_path, monkeypatch):
    monkeypatch.setattr("memoryguard_hooks.storage.waiting._ABANDONED", 60)

    def write(name):
        with closing(Database(db.path, None, patience=60)) as own:
            own.run("INSERT INTO notes VALUES (?)", (name,))

    with ThreadPoolExecutor(4) as pool:
        with db.transaction():
            for number in range(4):
                waiter = pool.submit(write, number)
                while len(list(tmp_path.glob("*-line/*"))) <= number and not waiter.done():
                    time.sleep(0.01)
        with db.transaction():
            db.run("INSERT INTO notes VALUES ('job')")
    assert [row[0] for row in db.run("SELECT body FROM notes")] == [0, 1, 2, 3, "job"]
    assert not list(tmp_path.glob("*-line"))


@pytest.mark.parametrize("age", [0, -400 * 86_400])
def test_a_killed_waiter_is_passed_and_cleared_away(db, tmp_path, age):
    (line := tmp_path / "notes.db-line").mkdir()
    (line / "0").touch()
    os.utime(line / "0", (time.time() - age,) * 2)
    db.run("INSERT INTO notes VALUES (1)")
    assert not line.exists()


def test_a_waiter_that_gives_up_leaves_the_line(db, tmp_path):
    with db.transaction(), closing(Database(db.path, None, patience=0.05)) as other:
        assert fails(other.run, sql="DELETE FROM notes") == "busy"
    assert not list(tmp_path.glob("*-line"))
