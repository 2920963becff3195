"""A remote that is edited by hand, emptied, rewritten, wrong or away."""

import os
import shutil
import sqlite3
import time

import pytest
from machines import Clone, sync

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.plugins.sync import places
from memoryguard_hooks.system.locks import held
from support import Host, fails, git, token

PORT, BROKER = "The staging database listens on port 6543.", "The kafka broker lives in Frankfurt."
MOVED = "The staging database listens on port 7000."


@pytest.fixture
def note(laptop):
    written = laptop.write(PORT)["memory_id"]
    sync(laptop)
    return written


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_hand_edits_are_read_and_bad_files_are_named_and_left_alone(laptop, remote, note):
    other = laptop.write(BROKER)["memory_id"]
    sync(laptop)
    clash = "<<<<<<< HEAD\nFrankfurt\n=======\nDublin\n>>>>>>> topic"
    with Clone(remote) as folder:
        path = folder / f"memories/{note}.md"
        path.write_text(path.read_text().replace("6543", "7000"), "utf-8-sig", newline="\r\n")
        edit(folder / f"memories/{other}.md", BROKER, clash)
        (folder / "memories/tabs and más.md").write_text("---\nkeywords: indent\n---\nWe use tabs.\n")
        (folder / "memories/typo.md").write_text("---\npriorty: 1\n---\nBuilds are slow.\n")
    laptop.memory_update(memory_id=other, priority=3)
    problems = {each["file"]: each["reason"] for each in sync(laptop)["problems"]}
    assert "conflict markers" in problems.pop(f"memories/{other}.md")
    assert "priorty" in problems.pop("memories/typo.md")
    assert (problems, laptop.bodies()) == ({}, sorted([BROKER, MOVED, "We use tabs."]))
    assert "typo.md" in laptop.said("sync", "status")
    laptop.memory_update(
        memory_id=laptop.memory_search(query="indent")[0]["memory_id"], body="We use spaces."
    )
    sync(laptop)
    with Clone(remote) as folder:
        assert "We use spaces." in (folder / "memories/tabs and más.md").read_text()
        edit(folder / f"memories/{other}.md", clash, "The kafka broker lives in Dublin.")
    sync(laptop)
    record = laptop.memory_read(memory_id=other)
    assert (record["body"], record["priority"]) == ("The kafka broker lives in Dublin.", 3)


def test_a_rule_reworded_by_hand_keeps_no_stale_check(laptop, remote):
    rule = laptop.rule("Never push to main.")["memory_id"]
    sync(laptop)
    with Clone(remote) as folder:
        edit(folder / f"memories/{rule}.md", "Never push to main.", "Never push to release.")
    sync(laptop)
    assert "release" in str(laptop.memory_read(memory_id=rule)["checks"])
    assert "main" not in str(laptop.memory_read(memory_id=rule)["checks"])


def test_a_secret_in_a_file_is_quarantined_once(laptop, remote, note):
    secret = token()
    with Clone(remote) as folder:
        edit(folder / f"memories/{note}.md", PORT, f"Sign in with {secret}")
    assert len(sync(laptop, laptop)["problems"]) == len(laptop.quarantine_list()["items"]) == 1
    assert laptop.bodies() == [PORT]
    assert "memory.db" not in str(laptop.files_holding(secret))


@pytest.mark.parametrize("harm", ["new", "removed", "rolled back"])
def test_a_remote_that_lost_things_deletes_nothing_and_is_filled_again(laptop, desktop, remote, note, harm):
    laptop.memory_delete(memory_id=note)
    sync(laptop, desktop)
    shutil.copytree(remote, older := remote.with_name("older"))
    laptop.memory_restore(memory_id=note)
    laptop.memory_update(memory_id=note, body=MOVED)
    laptop.write(BROKER)
    sync(laptop, desktop)
    if harm == "removed":
        with Clone(remote) as folder:
            shutil.rmtree(folder / "memories")
    else:
        shutil.rmtree(remote)
        older.rename(remote) if harm == "rolled back" else git(remote.parent, "init", "-q", "--bare", remote)
    sync(desktop, laptop, desktop)
    assert laptop.bodies() == desktop.bodies() == [BROKER, MOVED]
    assert laptop.conflict_list()["items"] == []
    assert all(text in Clone(remote).text() for text in (BROKER, MOVED))


def test_a_repository_of_code_or_a_strangers_memory_gets_nothing(laptop, machine, remote, note, tmp_path):
    git(tmp_path, "init", "-q", "--bare", other := tmp_path / "other.git")
    stranger = machine("stranger")
    stranger.write(BROKER)
    stranger.sync_setup(url=str(other))
    shutil.rmtree(remote)
    other.rename(remote)
    with pytest.raises(MemoryGuardError, match="never met"):
        sync(laptop)
    git(tmp_path, "init", "-q", "--bare", code := tmp_path / "code.git")
    with Clone(code) as folder:
        (folder / "main.py").write_text("print()\n")
    with pytest.raises(MemoryGuardError, match=r"other things, such as main\.py"):
        laptop.sync_setup(url=str(code))
    assert laptop.bodies() == [PORT]
    assert PORT not in Clone(remote).text() + Clone(code).text()


def test_switching_off_and_on_again_loses_nothing(laptop, desktop, remote, note):
    other = laptop.write(BROKER)["memory_id"]
    sync(laptop, desktop)
    desktop.cli("sync", "off")
    desktop.memory_update(memory_id=note, body=MOVED)
    laptop.memory_delete(memory_id=other)
    sync(laptop)
    desktop.sync_setup(url=str(remote))
    sync(laptop)
    assert laptop.bodies() == desktop.bodies() == [MOVED]


def test_an_older_backup_of_the_store_catches_up_and_takes_nothing_back(laptop, desktop, note):
    shutil.copy(laptop.data / "memory.db", older := laptop.data.with_name("older.db"))
    laptop.memory_update(memory_id=note, body=MOVED)
    laptop.write(BROKER)
    sync(laptop)
    shutil.copy(older, laptop.data / "memory.db")
    sync(laptop, desktop)
    assert laptop.bodies() == desktop.bodies() == [BROKER, MOVED]


def test_a_store_that_was_put_back_does_not_go_to_the_remote_that_it_had_then(laptop, remote, note, tmp_path):
    shutil.copy(laptop.data / "memory.db", older := tmp_path / "older.db")
    git(tmp_path, "init", "-q", "--bare", newer := tmp_path / "newer.git")
    laptop.sync_setup(url=str(newer))
    shutil.copy(older, laptop.data / "memory.db")
    laptop.write(BROKER)
    with pytest.raises(MemoryGuardError, match="sync setup"):
        sync(laptop)
    assert BROKER not in Clone(remote).text()


def test_a_broken_clone_is_made_again(laptop, note):
    (laptop.data / "sync/clone.git/HEAD").unlink()
    laptop.write(BROKER)
    assert sync(laptop)["counts"]["sent"] == 1


def test_a_failure_shows_in_status_and_after_a_day_as_a_notice(laptop, remote, note):
    laptop.provider_install(providers=["claude"])
    laptop.setting_set(name="backups.keep", value=0)
    remote.rename(away := remote.with_name("away"))
    assert fails(laptop.sync_now) == "sync_failed"
    assert "Failing since" in laptop.said("sync", "status")
    assert "Sync that is failing" in laptop.said("status")
    assert "sync" not in Host("claude", cwd=laptop.project).start().notice
    with sqlite3.connect(laptop.data / "memory.db") as db:
        db.execute("UPDATE places SET state = json_set(state, '$.failing_since', '2026-01-01T00:00:00.000Z')")
    assert "not been able to sync" in Host("claude", cwd=laptop.project).start().notice
    away.rename(remote)
    sync(laptop)
    assert laptop.sync_status()["error"] is None


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


@pytest.mark.slow
def test_it_runs_by_itself_after_a_change_and_at_a_sessions_start(laptop, desktop):
    desktop.provider_install(providers=["claude"])
    desktop.setting_set(name="backups.keep", value=0)
    for each in (laptop, desktop):
        each.setting_set(name="sync.automatic", value=True)
    laptop.write(PORT)
    eventually(lambda: laptop.sync_status()["machines"])
    Host("claude", cwd=desktop.project).start()
    eventually(lambda: desktop.bodies() == [PORT])


@pytest.mark.slow
def test_a_sync_that_died_before_it_began_holds_back_no_later_change(laptop):
    (asked := laptop.data / "sync/wanted").touch()
    os.utime(asked, (time.time() - 10,) * 2)
    laptop.setting_set(name="sync.automatic", value=True)
    laptop.write(PORT)
    eventually(lambda: laptop.sync_status()["machines"])


def test_only_one_sync_waits_for_its_turn(laptop):
    with held(places.path(str(laptop.data), "line"), 0, ""), pytest.raises(MemoryGuardError, match="waiting"):
        places.next_in_line(str(laptop.data)).__enter__()


@pytest.mark.slow
def test_it_runs_as_codex_opens_and_before_any_session_starts(laptop, desktop):
    laptop.write(PORT)
    laptop.sync_now()
    desktop.provider_install(providers=["codex"])
    desktop.setting_set(name="sync.automatic", value=True)
    with Host("codex", cwd=desktop.project).server():
        eventually(lambda: desktop.bodies() == [PORT])
