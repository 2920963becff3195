import sqlite3
import time
from contextlib import closing

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.maintenance import daily
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.database import Database
from support import cli, data

FIRST = [("CREATE TABLE notes (body)", "INSERT INTO notes VALUES ('kept')")]
SECOND = [*FIRST, ("ALTER TABLE notes ADD COLUMN kind DEFAULT 'fact'",)]


@pytest.fixture
def path(tmp_path):
    Database(str(tmp_path / "notes.db"), FIRST).close()
    return tmp_path / "notes.db"


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], db.execute("SELECT * FROM notes").fetchall()


def test_migrating_takes_a_backup_first(path):
    Database(str(path), SECOND).close()
    assert contents(path) == (2, [("kept", "fact")])
    assert contents(path.parent / "backups" / "format-1-notes.db") == (1, [("kept",)])


def test_a_failed_migration_changes_nothing(path):
    with pytest.raises(sqlite3.OperationalError):
        Database(str(path), [*SECOND, ("nonsense",)])
    assert contents(path) == (1, [("kept",)])


def test_a_newer_file_is_refused_untouched(path):
    Database(str(path), SECOND).close()
    before = path.read_bytes()
    with pytest.raises(MemoryGuardError, match="Upgrade"):
        Database(str(path), FIRST)
    assert path.read_bytes() == before


def test_a_nested_rehearsal_keeps_nothing_and_runs_no_side_effect(path):
    done = []
    with closing(Database(str(path), FIRST)) as db, db.transaction():
        db.before_commit.append(lambda: done.append("outer"))
        with db.transaction(keep=False):
            db.run("DELETE FROM notes")
            db.before_commit.append(lambda: done.append("inner"))
    assert (done, contents(path)) == (["outer"], (1, [("kept",)]))


def test_the_data_directory_is_owner_only_and_outside_the_repository(user, project):
    user.write("Builds use Bazel.")
    assert data().stat().st_mode & 0o777 == 0o700
    assert (data() / "memory.db").stat().st_mode & 0o777 == 0o600
    assert [each.name for each in project.iterdir()] == [".git"]


def test_a_session_starts_the_days_backup_and_old_ones_rotate_out(user, claude):
    user.write("Builds use Bazel.")
    cli("config", "set", "backups.keep", "2")
    (data() / "backups").mkdir()
    old = [data() / "backups" / f"daily-2020-01-0{day}-memory.db" for day in (1, 2)]
    for each in old:
        each.touch()
    claude.start()
    for _ in range(600):
        if old[0].exists():
            time.sleep(0.1)
    assert backups.paths(str(data())) == [str(old[1]), backups.todays_path(str(data()))]
    (data() / "memory.db").write_bytes((data() / backups.todays_path(str(data()))).read_bytes())
    assert user.bodies() == ["Builds use Bazel."]


def test_a_damaged_store_is_not_backed_up(user):
    store = data() / "memory.db"
    sound = store.read_bytes()
    store.write_bytes(sound[:-8192] + b"\xff" * 8192)
    with pytest.raises(MemoryGuardError, match="corrupt"):
        daily.make(str(data()))
    assert backups.paths(str(data())) == []


def test_a_file_that_fails_while_it_is_copied_for_reading_is_explained(path, monkeypatch):
    def fail(self, migrations):
        path.write_bytes(b"no database" * 1000)
        self.run("PRAGMA shrink_memory")
        raise PermissionError

    monkeypatch.setattr(Database, "_migrate", fail)
    with pytest.raises(MemoryGuardError) as raised:
        Database(str(path), SECOND)
    assert raised.value.code == "store_corrupt"


def test_damage_met_in_a_stream_of_rows_is_explained(path):
    with closing(Database(str(path), FIRST)) as db, pytest.raises(MemoryGuardError) as raised:
        assert [tuple(row) for row in db.stream("SELECT * FROM notes")] == [("kept",)]
        list(db.stream("SELECT * FROM lost"))
    assert raised.value.code == "store_corrupt"
