import contextlib
import json
import os
import random
import sqlite3
import time

import pytest
from filelock import FileLock

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.maintenance import daily
from memoryguard_hooks.storage import backups, schema
from memoryguard_hooks.storage.database import Database
from support import Actor, cli, data, fails, files_holding, refused, run, said, token


def sql(script, name="memory.db"):
    with contextlib.closing(sqlite3.connect(data() / name)) as db:
        db.executescript(script)


def dump(path=None):
    with contextlib.closing(sqlite3.connect(path or data() / "memory.db")) as db:
        return [
            db.execute(f"SELECT * FROM {name}").fetchall() for name in ("memories", "decisions", "changes")
        ]


def snapshot():
    return {path: path.read_bytes() for path in data().rglob("*.db")}


def problems(actor):
    return [(each["check"], *each["examples"]) for each in actor.storage_audit()["problems"]]


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


@pytest.mark.parametrize("seed", range(2))
def test_ordinary_use_leaves_nothing_to_find_and_care_keeps_every_row(user, agent, seed):
    chance, results = random.Random(seed), [agent.write("The API runs on port 1.")]
    for _ in range(40):
        one, other = ({"memory_id": chance.choice(results)["memory_id"]} for _ in range(2))
        operation, arguments = chance.choice(
            [
                ("memory_write", {"body": f"The API runs on port {chance.randrange(9)}."}),
                ("memory_write", {"body": f"Job {chance.random()} is next.", "supersedes": one["memory_id"]}),
                ("memory_write", {"body": f"The key is {token()}"}),
                ("memory_merge", {"memory_ids": [one["memory_id"], other["memory_id"]]}),
                ("decision_undo", {"decision_id": chance.choice(results)["decision_id"]}),
                (chance.choice(["memory_delete", "memory_restore", "memory_purge"]), one),
            ]
        )
        with contextlib.suppress(MemoryGuardError):
            results.append(one | getattr(user, operation)(**arguments))
    assert problems(user) == []
    originals = sorted(data().glob("quarantine/*"))
    for path in originals:
        age(path, 400)
    user.audit_report()
    before = dump()
    assert user.storage_sweep(apply=True)["counts"] == {"audit reports": 1}
    user.storage_compact(apply=True)
    assert (dump(), sorted(data().glob("quarantine/*")), problems(user)) == (before, originals, [])


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ("DROP INDEX links_other", ("schema_drift", "index links_other is missing")),
        ("ALTER TABLE links ADD COLUMN x", ("schema_drift", "table links is altered")),
        ("DROP TABLE feedback", ("schema_drift", "table feedback is missing")),
        ("PRAGMA user_version = 999", ("schema_drift",)),
        ("UPDATE memories SET superseded_by = 'm_gone'", ("dangling_logical_reference", "ID")),
        ("DELETE FROM memory_index_entries", ("dangling_logical_reference", "ID")),
        ("DELETE FROM decisions WHERE memory_id NOT NULL", ("dangling_logical_reference", "ID")),
        ("UPDATE memories SET provenance = '[{'", ("integrity_check",)),
        ("UPDATE memory_index_content SET c0 = 'other words'", ("integrity_check",)),
        (
            "CREATE TABLE notes (seq REFERENCES memories); INSERT INTO notes VALUES (99)",
            ("foreign_key_check", "notes -> memories"),
        ),
    ],
)
def test_each_kind_of_damage_is_named(user, damage, expected):
    memory_id = user.write("Builds use Bazel.")["memory_id"]
    sql(damage)
    before = snapshot()
    assert tuple(part.replace("ID", memory_id) for part in expected) in problems(user)
    if "memory_index_content" not in damage:  # The quick look of `audit` does not compare indexes.
        assert f"storage.{expected[0]}" in [each["rule_id"] for each in user.audit()["findings"]]
    assert snapshot() == before


def test_an_agent_gets_counts_but_no_ids(user, agent):
    user.write("Builds use Bazel.")
    sql("UPDATE memories SET superseded_by = 'm_gone'")
    assert problems(agent) == [("dangling_logical_reference",)]


def test_a_lost_store_is_a_finding_and_looking_creates_nothing(user):
    (data() / "memory.db").unlink()
    assert [each["rule_id"] for each in user.audit()["findings"]] == ["storage.missing_database"]
    assert fails(user.storage_sweep, apply=True) == "store_unsound"
    user.storage_report(), user.storage_compact(apply=True), user.storage_upgrade()
    assert not (data() / "memory.db").exists()


def test_before_first_use_nothing_is_wrong_and_nothing_is_made(project):
    user = Actor()
    assert (user.audit()["findings"], user.storage_sweep(apply=True)["counts"]) == ([], {})
    assert user.storage_compact(apply=True)["files"] == user.storage_upgrade()["files"] == []
    assert fails(user.storage_restore) == "backup_not_found"
    assert not data().exists()


def test_only_upgrade_migrates(user, project, monkeypatch):
    user.write("Builds use Bazel.")
    migrations = [*schema.MIGRATIONS, ("CREATE TABLE later (x)",)]
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    before, old = snapshot(), len(migrations) - 1
    (planned,) = (file for file in user.storage_upgrade(preview=True)["files"] if file["state"] == "outdated")
    assert (planned["name"], planned["format"], planned["current_format"]) == ("memory.db", old, old + 1)
    assert problems(user) == []
    assert "memory.db is outdated" in json.dumps(user.audit()["coverage"])
    assert fails(user.storage_sweep) == "upgrade_required"
    user.storage_report(), user.storage_compact()
    assert snapshot() == before
    assert user.storage_upgrade()["files"][0]["state"] == "upgraded"
    assert user.storage_upgrade(preview=True)["files"][0]["format"] == old + 1
    assert dump(planned["backup"]) == dump()


def test_a_sweep_is_dry_until_applied_and_then_takes_a_backup(user, agent, project):
    agent.write("Builds use Bazel.", idempotency_key="old")
    agent.write("We ship daily.", idempotency_key="new")
    sql("UPDATE receipts SET created_at = '2020' WHERE rowid = 1")
    (project / "a.py").write_text("def a(): pass")
    user.source_add(path=str(project))
    cli("codegraph", "build")
    assert {file["path"] for file in user.storage_report()["files"]} == set(map(str, snapshot()))
    sql("DELETE FROM sources")
    old, fresh, orphan = data() / "a.1.tmp", data() / "a.2.tmp", data() / "quarantine" / "m_gone.json"
    orphan.parent.mkdir()
    for path, days in ((old, 2), (fresh, 0), (orphan, 31)):
        path.touch()
        age(path, days)
    before = snapshot()
    counts = cli("storage", "sweep")["counts"]
    assert list(counts.values()) == [1, 1, 1, 1]
    assert (snapshot(), old.exists()) == (before, True)
    swept = cli("storage", "sweep", "--apply")
    assert swept["counts"] == counts
    assert (old.exists(), fresh.exists(), orphan.exists()) == (False, True, False)
    assert not list(data().glob("codegraph/*"))
    assert dump(swept["backups"][0]) == dump()
    assert fails(agent.write, body="Another.", idempotency_key="new") == "idempotency_key_reused"
    assert user.storage_sweep()["counts"] == {}


def test_compacting_frees_space_under_the_lock_and_its_backup_is_purged_and_expires(user):
    memory_id = user.write("Builds use Zanzibar.")["memory_id"]
    sql("CREATE TABLE ballast AS SELECT zeroblob(500000); DROP TABLE ballast")
    size = (data() / "memory.db").stat().st_size
    assert user.storage_compact()["reclaimable_bytes"] > 400_000
    with FileLock(backups.lock_path(str(data()))), user.context() as context:
        context.patience = 0.05
        assert fails(lambda: context.call("storage_compact", apply=True)) == "busy"
    assert (data() / "memory.db").stat().st_size == size
    assert cli("storage", "compact", "--apply")["freed_bytes"] > 400_000
    assert user.memory_search(query="zanzibar")[0]["memory_id"] == memory_id
    assert "Backups stay for 7 days" in said("storage", "compact", "--apply")
    copy = data() / "backups" / "care-memory.db"
    assert copy.stat().st_mode & 0o777 == 0o600
    user.memory_purge(memory_id=memory_id)
    assert files_holding("Zanzibar") == []
    age(copy, 8)
    daily.make(str(data()))
    assert not copy.exists()


def test_doctor_leads_back_to_the_latest_sound_backup_past_a_running_server(user, claude):
    folder, store = data() / "backups", data() / "memory.db"
    for day, body in enumerate(["Builds use Bazel.", "We ship daily.", "Tests use pytest."], 1):
        user.write(body)
        with user.context() as context:
            context.db.copy_to(str(folder / f"daily-2020-01-0{day}-memory.db"))
    newest = folder / "daily-2020-01-03-memory.db"
    newest.write_bytes(newest.read_bytes()[:-5000])
    with claude.server() as server:
        assert server.call("memory_status")["data"]["active_count"] == 3
        user.provider_remove(providers=["claude", "codex"])  # Or each doctor would start their hooks too.
        store.write_bytes(damaged := b"rubbish" * 1000)
        assert "`memoryguard doctor --restore`" in refused("memory", "list")["error"]
        assert run("storage", "audit").returncode == 1
        assert "daily-2020-01-02-memory.db (2 records" in run("doctor").stdout
        report = cli("doctor", "--restore")
        assert server.call("memory_status")["data"]["active_count"] == 2
    assert (data() / report["restored"]["damaged_file"]).read_bytes() == damaged
    assert store.stat().st_mode & 0o777 == 0o600
    assert fails(user.storage_restore) == "store_sound"
    purged = user.memory_purge(memory_id=user.memory_search(query="bazel")[0]["memory_id"])
    assert any(report["restored"]["damaged_file"] in place for place in purged["may_remain_in"])


def test_a_restore_waits_for_other_programs_and_never_replays_their_log(user):
    user.write("Builds use Bazel.")
    daily.make(str(data()))
    store, log = data() / "memory.db", data() / "memory.db-wal"
    with contextlib.closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.execute("DROP TABLE links")
        with user.context() as context:
            context.patience = 0.05
            assert fails(lambda: context.call("storage_restore")) == "busy"
        left_by_a_crash = log.read_bytes()
    store.write_bytes(b"")
    log.write_bytes(left_by_a_crash)
    kept = user.storage_restore()["damaged_file"]
    assert (user.bodies(), problems(user)) == (["Builds use Bazel."], [])
    assert (data() / f"{kept}-wal").read_bytes() == left_by_a_crash
    assert not list(data().glob("*.tmp"))


def test_an_empty_store_that_took_a_lost_ones_place_is_noticed(project):
    user = Actor()
    user.write("Builds use Bazel.")
    daily.make(str(data()))
    (data() / "memory.db").unlink()
    Database(str(data() / "memory.db"), schema.MIGRATIONS).close()
    assert user.bodies() == []
    assert "has lost its records. `memoryguard doctor --restore`" in json.dumps(user.diagnostics_snapshot())
    user.storage_restore()
    assert user.bodies() == ["Builds use Bazel."]


def test_without_a_sound_backup_the_damaged_file_stays(user):
    (data() / "memory.db").write_bytes(b"rubbish" * 1000)
    assert fails(user.storage_restore) == "backup_not_found"
    assert user.storage_compact(apply=True)["files"][0]["state"] == "damaged"
    assert (data() / "memory.db").read_bytes() == b"rubbish" * 1000


def test_random_damage_is_either_harmless_to_reading_or_mended(user):
    for number in range(20):
        user.write(f"Service {number} is owned by team {number * 7}x.")
    daily.make(str(data()))
    store, chance = data() / "memory.db", random.Random(1)
    sound, mended = store.read_bytes(), 0
    for _ in range(30):
        at = chance.randrange(len(sound) - 600)
        store.write_bytes(sound[:at] + chance.randbytes(600) + sound[at + 600 :])
        is_healthy = user.storage_audit()["healthy"]
        try:
            user.storage_restore()
            mended += 1
            assert not is_healthy
        except MemoryGuardError as error:
            assert error.code == "store_sound"
        assert len(user.bodies()) == 20
    assert mended > 3
