"""What one machine is told, the other has; and what must stay, stays."""

import pytest
from machines import Clone, sync

from support import Actor, Host, fails, repository, token

PORT, BROKER = "The staging database listens on port 6543.", "The kafka broker lives in Frankfurt."


def test_notes_arrive_in_the_same_project_with_their_cues_and_author(laptop, desktop, remote, tmp_path):
    laptop.provider_install(providers=["codex"])
    with laptop:
        note = Actor("codex", laptop.project).write(
            PORT, keywords=["postgres"], paths=["db/"], errors=["E_NO_DB"]
        )
    laptop.write(
        "Keep replies short.",
        scope="user",
        paths=[str(laptop.project / "a.py")],
        metadata={"at": str(tmp_path)},
    )
    assert sync(laptop, desktop)["counts"]["added"] == 2
    there = desktop.memory_read(memory_id=note["memory_id"])
    assert (there["keywords"], there["paths"], there["origin"]) == (["postgres"], ["db/"], "codex")
    assert desktop.bodies() == laptop.bodies()
    with desktop:
        assert Actor(cwd=repository(tmp_path / "other")).bodies() == ["Keep replies short."]
    assert str(tmp_path) not in Clone(remote).text()
    assert [sync(each)["counts"]["sent"] for each in (desktop, laptop)] == [0, 0]


def test_a_rule_with_its_check_and_lock_stops_a_call_there_until_it_is_deleted(laptop, desktop):
    rule = laptop.rule("Never push to main.")["memory_id"]
    desktop.provider_install(providers=["claude"])
    sync(laptop, desktop)
    assert Host("claude", cwd=desktop.project).shell("git push origin main").denial
    assert desktop.memory_read(memory_id=rule)["locked"]
    laptop.memory_delete(memory_id=rule)
    sync(laptop, desktop)
    assert not Host("claude", cwd=desktop.project).shell("git push origin main").denial


def test_an_exception_and_a_correction_travel(laptop, desktop):
    rule = laptop.rule("Answer in British English.", scope="user")["memory_id"]
    old = laptop.write(PORT)["memory_id"]
    sync(laptop, desktop)
    desktop.cli("rule", "except", rule)
    desktop.write("The staging database listens on port 7000.", supersedes=old)
    sync(desktop, laptop)
    assert laptop.rules() == []
    assert laptop.memory_read(memory_id=old)["status"] == "superseded"
    assert laptop.conflict_list()["items"] == []
    assert sync(laptop)["counts"]["sent"] == 0


def test_a_project_with_no_checkout_yet_has_its_memories_once_it_is_cloned(laptop, machine, remote):
    laptop.write(PORT)
    sync(laptop)
    later = machine("later")
    with later:
        Actor().sync_setup(url=str(remote))
    assert later.bodies() == [PORT]


def test_a_project_kept_local_and_one_without_git_are_not_even_named(machine, remote, tmp_path):
    laptop = machine("laptop")
    (plain := tmp_path / "diary").mkdir()
    laptop.write(PORT)
    rule = laptop.rule("Answer in British English.", scope="user")["memory_id"]
    laptop.cli("rule", "except", rule)
    with laptop:
        Actor(cwd=plain).write(BROKER)
    shown = laptop.said("sync", "setup", remote, "--keep-local", ".", "--preview")
    assert "No: it is kept local" in shown
    assert "No: it has no git" in shown
    assert (laptop.sync_status()["on"], Clone(remote).text()) == (False, "")
    laptop.cli("sync", "setup", remote, "--keep-local", ".")
    assert not any(word in Clone(remote).text() for word in ("6543", "Frankfurt", "shop", "diary"))
    laptop.cli("sync", "keep-local", "--no-longer")
    sync(laptop)
    assert PORT in Clone(remote).text()


def test_quarantined_released_and_long_deleted_text_never_leaves(laptop, remote):
    held, released = token(), token()
    laptop.write(f"The deploy token is {held}")
    laptop.quarantine_release(memory_id=laptop.write(f"CI signs in with {released}")["memory_id"])
    laptop.memory_delete(memory_id=laptop.write(BROKER)["memory_id"])
    assert len(sync(laptop)["withheld"]) == 1
    assert Clone(remote).text() == ""
    assert "is not sent" in laptop.said("sync", "status")


def test_a_purge_travels_and_the_history_can_be_dropped(laptop, desktop, remote):
    note = laptop.write(BROKER)["memory_id"]
    laptop.write(PORT)
    sync(laptop, desktop)
    assert "sync forget-history" in str(laptop.memory_purge(memory_id=note)["may_remain_in"])
    assert "history" in sync(laptop)["notes"][0]
    assert sync(desktop)["counts"]["purged"] == 1
    assert laptop.files_holding("Frankfurt") == desktop.files_holding("Frankfurt") == []
    assert not (desktop.data / "sync/clone.git").exists()
    laptop.cli("sync", "forget-history")
    assert len((Clone(remote).folder / ".git/logs/HEAD").read_text().splitlines()) == 1
    assert (sync(desktop)["notes"], desktop.bodies()) == ([], [PORT])


def test_a_purge_does_not_erase_a_text_that_the_purging_machine_never_had(laptop, desktop, remote):
    note = laptop.write(BROKER)["memory_id"]
    sync(laptop, desktop)
    laptop.memory_purge(memory_id=note)
    desktop.memory_update(memory_id=note, body="The kafka broker lives in Frankfurt, rack 7.")
    assert f"memory purge {note}" in sync(laptop, desktop)["notes"][0]
    assert len(desktop.bodies()) == 1
    assert "Frankfurt" not in Clone(remote).text()


def test_undoing_a_sync_takes_changes_back_everywhere_and_arrivals_only_here(laptop, desktop):
    note = laptop.write(PORT)["memory_id"]
    sync(laptop, desktop)
    laptop.memory_delete(memory_id=note)
    arrival = laptop.write(BROKER)["memory_id"]
    desktop.cli("undo", "--session", sync(laptop, desktop)["session_id"], "--yes")
    assert desktop.bodies() == [PORT]
    sync(desktop, laptop)
    assert laptop.bodies() == sorted([PORT, BROKER])
    laptop.memory_update(memory_id=arrival, body="The kafka broker lives in Dublin.")
    sync(laptop, desktop)
    assert desktop.bodies() == [PORT]
    desktop.memory_restore(memory_id=arrival)
    sync(desktop, laptop)
    assert desktop.bodies() == laptop.bodies() == ["The kafka broker lives in Dublin.", PORT]


@pytest.mark.parametrize("url", ["", "--upload-pack=x", "https://me:hunter2@127.0.0.1/x.git"])
def test_a_bad_address_is_refused(machine, url):
    laptop = machine("laptop")
    assert fails(laptop.sync_setup, url=url) == "invalid_argument"
    assert fails(laptop.sync_now) == "sync_off"
