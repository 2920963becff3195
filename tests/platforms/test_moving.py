"""Moving a store out of AppData on Windows."""

import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from imitation import hook_on, pretend, run_on
from memoryguard_hooks.maintenance import moving
from memoryguard_hooks.system import platforms
from support import Actor, cli, data, fails

FORMER = "AppData/Local/memoryguard-hooks"
PRIVATE = "AppData/Local/Packages/Claude_abc/LocalCache/Local/memoryguard-hooks"
USUAL = ".local/share/memoryguard-hooks"
KILLED = """
import os
from memoryguard_hooks.maintenance.moving import out_of_app_data
from memoryguard_hooks.system.home import data_directory
left = int(sys.argv[1])
def kill(event, arguments):
    global left
    if event == "os.rename" or (event == "open" and arguments[1] == "w"):
        left = left - 1 if left else os._exit(9)
sys.addaudithook(kill)
out_of_app_data(data_directory())
"""


@pytest.fixture
def former(project, scratch_home, monkeypatch):
    """A store where 0.1.0 kept it."""
    pretend(monkeypatch, "win32")
    (scratch_home / FORMER).mkdir(parents=True)
    Actor().rule("Never push to main.", scope="user")
    assert (scratch_home / FORMER / "memory.db").exists()
    return scratch_home / FORMER


def warnings():
    found = Actor().diagnostics_snapshot()["findings"]
    return " ".join(each["message"] for each in found if each["check"] == "data directory")


def test_a_repair_moves_it_and_old_entries_follow(former, scratch_home, monkeypatch):
    settings = scratch_home / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(before := '{ "model":"opus" }')
    pretend(monkeypatch, "linux")
    monkeypatch.setenv("MEMORYGUARD_HOME", str(former))
    cli("provider", "repair", "claude")
    pretend(monkeypatch, "win32")
    cli("provider", "repair", "claude", "--dry-run")
    assert data() == former and "memoryguard setup" in " ".join(moving.left_behind(str(former)))
    running = Actor().context()

    cli("provider", "repair", "claude")
    assert data() == scratch_home / USUAL and moving.left_behind(str(data())) == []
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": os.getcwd(), "source": "startup"}
    assert "Never push to main." in hook_on("win32", former, "claude", "session", start).context
    assert fails(lambda: running.call("memory_write", body="Builds use Bazel.")) == "store_unwritable"
    cli("provider", "remove", "claude")
    assert settings.read_text() == before


def test_a_kill_at_any_step_loses_nothing(former, scratch_home, tmp_path):
    # An app's own file, whose last commit is still in its log.
    with closing(sqlite3.connect(tmp_path / "extra.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE turns AS SELECT 'hello' AS text")
        (scratch_home / PRIVATE / "quarantine").mkdir(parents=True)
        for name in ("extra.db", "extra.db-wal"):
            shutil.copy(tmp_path / name, scratch_home / PRIVATE)
    (scratch_home / PRIVATE / "quarantine" / "m_1").write_text("held")
    shutil.copytree(scratch_home / "AppData", tmp_path / "AppData")
    for steps in count():
        for name in ("AppData", ".local"):
            shutil.rmtree(scratch_home / name, ignore_errors=True)
        shutil.copytree(tmp_path / "AppData", scratch_home / "AppData")
        code = run_on("win32", KILLED, steps).returncode
        assert code in (0, 9) and Actor().bodies() == ["Never push to main."]
        moving.out_of_app_data(str(data()))
        assert data() == scratch_home / USUAL and (data() / "quarantine" / "m_1").read_text() == "held"
        with closing(sqlite3.connect(data() / "extra.db")) as db:
            assert db.execute("SELECT text FROM turns").fetchall() == [("hello",)]
        if not code:
            break
    assert steps == 4


def test_a_folder_that_is_in_use_stays_in_use(former, monkeypatch):
    def refuse(source, target):
        raise PermissionError("It is being used by another process")

    monkeypatch.setattr(platforms, "replace", refuse)
    assert "Close your agents" in moving.out_of_app_data(str(former))
    assert (data(), Actor().bodies()) == (former, ["Never push to main."])


def test_a_store_that_only_one_app_saw_is_found(former, scratch_home):
    os.renames(former, scratch_home / PRIVATE)
    assert "Moved" in moving.out_of_app_data(str(data()))
    assert (data(), Actor().bodies()) == (scratch_home / USUAL, ["Never push to main."])


def test_a_second_store_is_named_with_a_way_to_take_it_in(former, scratch_home, monkeypatch):
    with monkeypatch.context() as inside:
        inside.setenv("MEMORYGUARD_HOME", str(scratch_home / PRIVATE))
        Actor().write("Builds use Bazel.", scope="user")
    moving.out_of_app_data(str(former))
    assert f"{scratch_home / PRIVATE} has data that is not in use" in warnings()
    with monkeypatch.context() as copied:
        copied.setenv("MEMORYGUARD_HOME", shutil.copytree(scratch_home / PRIVATE, str(scratch_home / "copy")))
        cli("backup", archive := Path("other.zip"))
    cli("restore", archive, "--yes")
    assert Actor().bodies() == ["Builds use Bazel.", "Never push to main."]
