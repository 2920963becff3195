import json
import os
import stat
import threading
from pathlib import Path

import pytest

from memoryguard_hooks.hosts.wants import Block, ConfigFile, Content, Entry, Hooks, Member
from memoryguard_hooks.install import editing, footprints, locks
from memoryguard_hooks.system.errors import MemoryGuardError

STATE = "state"
SERVER = Entry(("servers", "memoryguard"), {"command": "mg", "env": {"A": "1"}})
ALLOW = Member(("permissions", "allow"), "mg")
HOOKS = Hooks(("hooks",), {"Stop": [{"command": "mg"}]}, lambda handler: handler.get("command") == "mg")
CONFIG = ConfigFile("config.json", "json", (SERVER, ALLOW, HOOKS))
PATH = Path(CONFIG.path)
LAUNCHER = ConfigFile("host/bin/launcher", "text", (Content("#!/bin/sh\n", executable=True),))
RULES = ConfigFile("host/RULES.md", "markdown", (Block("Rule"),))


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def edit(change):
    data = json.loads(PATH.read_text())
    change(data)
    PATH.write_text(json.dumps(data))


def test_plan_writes_nothing_and_a_second_apply_changes_nothing():
    files = [LAUNCHER, CONFIG, RULES]
    planned = editing.plan(files, STATE)
    assert os.listdir() == []
    assert editing.apply(files, STATE) == planned
    assert editing.apply(files, STATE) == []
    assert all(map(editing.installed, files))
    assert [mode(file.path) for file in files] == [0o700, 0o600, 0o600]


def test_removal_goes_in_reverse_and_deletes_what_only_we_made():
    files = [LAUNCHER, CONFIG, RULES]
    editing.apply(files, STATE)
    changes = editing.apply(files, STATE, remove=True)
    assert [change.path for change in changes] == [RULES.path, CONFIG.path, LAUNCHER.path]
    assert os.listdir() == [STATE]
    assert os.listdir("state/receipts") == []
    assert editing.apply(files, STATE, remove=True) == []


def test_removal_keeps_folders_that_were_there_or_hold_something_else():
    os.mkdir("host")
    editing.apply([LAUNCHER], STATE)
    editing.apply([LAUNCHER], STATE, remove=True)
    assert os.listdir("host") == []
    editing.apply([LAUNCHER], STATE)
    Path("host/bin/theirs").touch()
    editing.apply([LAUNCHER], STATE, remove=True)
    assert os.listdir("host/bin") == ["theirs"]


def test_a_file_we_made_goes_even_after_the_host_reformats_it():
    editing.apply([CONFIG], STATE)
    edit(lambda data: None)
    editing.apply([CONFIG], STATE, remove=True)
    assert not PATH.exists()


def test_removal_keeps_later_edits_and_the_users_empty_containers():
    PATH.write_text('{"permissions": {"allow": []}}')
    editing.apply([CONFIG], STATE)
    edit(lambda data: data.update(model="x"))
    editing.apply([CONFIG._replace(wants=(SERVER._replace(value={"command": "new"}), ALLOW, HOOKS))], STATE)
    editing.apply([CONFIG], STATE, remove=True)
    assert editing.read_config(CONFIG) == {"permissions": {"allow": []}, "model": "x"}


def test_removing_some_wants_leaves_the_others():
    editing.apply([CONFIG], STATE)
    editing.apply([CONFIG._replace(wants=(HOOKS,))], STATE, remove=True)
    assert list(editing.read_config(CONFIG)) == ["servers", "permissions"]


def test_removal_works_with_a_damaged_footprint():
    PATH.write_text('{"a": 1}')
    editing.apply([CONFIG], STATE)
    [footprint] = Path("state/receipts").iterdir()
    footprint.write_text("{")
    editing.apply([CONFIG], STATE, remove=True)
    assert PATH.read_text() == '{"a": 1}'


def test_repair_keeps_the_users_additions_to_our_entry():
    PATH.write_text('{"servers": {"memoryguard": {"command": "old", "env": {"B": "2"}, "cwd": "/"}}}')
    assert editing.installed(CONFIG)
    editing.apply([CONFIG], STATE)
    expected = {"command": "mg", "env": {"A": "1", "B": "2"}, "cwd": "/"}
    assert editing.read_config(CONFIG)["servers"]["memoryguard"] == expected


def test_a_file_named_twice_gets_both_sets_of_wants():
    os.symlink(PATH, "link.json")
    editing.apply([CONFIG._replace(wants=(SERVER,)), ConfigFile("link.json", "json", (ALLOW,))], STATE)
    assert list(editing.read_config(CONFIG)) == ["servers", "permissions"]


def test_links_and_modes_survive():
    Path("dotfile").write_text("{ }")
    os.chmod("dotfile", 0o664)
    PATH.symlink_to("dotfile")
    editing.apply([CONFIG], STATE)
    assert "memoryguard" in Path("dotfile").read_text()
    editing.apply([CONFIG], STATE, remove=True)
    assert (PATH.is_symlink(), mode("dotfile"), PATH.read_text()) == (True, 0o664, "{ }")


def test_a_lost_executable_bit_is_repaired():
    editing.apply([LAUNCHER], STATE)
    os.chmod(LAUNCHER.path, 0o644)
    [change] = editing.apply([LAUNCHER], STATE)
    assert change.before == change.after
    assert mode(LAUNCHER.path) == 0o744


def test_backups_are_private_and_few():
    for number in range(12):
        PATH.write_text(json.dumps({"n": number}))
        editing.apply([CONFIG], STATE)
    kept = sorted(json.loads(path.read_text())["n"] for path in Path(STATE).rglob("*.bak"))
    assert kept == list(range(12))[-footprints.BACKUPS_PER_FILE :]
    assert not any(mode(path) & 0o077 for path in [STATE, *Path(STATE).rglob("*")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n// why\n"a": 1}', "line 2: .*without comments"),
        (b'{"a": 1,}', "line 1: .*trailing commas"),
        (b'{"a": NaN}', "NaN"),
        (b"[]", "not an object"),
        (b'{\n"hooks": []}', "line 2: hooks is not a table"),
        (b'{"hooks": {\n\n"Stop": null}}', "line 3: hooks.Stop is not a list"),
        (b'{"servers": {},\n"servers": {}}', "line 2: servers is written twice"),
        (b'{\n"caf\xe9": 1}', "line 2: it is not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_one_bad_file_changes_nothing(content, message):
    PATH.write_bytes(content)
    with pytest.raises(MemoryGuardError, match=f"config.json.*{message}") as caught:
        editing.apply([LAUNCHER, CONFIG], STATE)
    assert caught.value.code == "config_invalid"
    assert (os.listdir(), PATH.read_bytes()) == (["config.json"], content)


def test_folders_and_huge_files_are_refused():
    PATH.mkdir()
    with pytest.raises(MemoryGuardError, match="not a regular file"):
        editing.read_config(CONFIG)
    PATH.rmdir()
    PATH.touch()
    os.truncate(PATH, editing.MAX_MEGABYTES * 2**20 + 1)
    with pytest.raises(MemoryGuardError, match="over the limit of 256 MB"):
        editing.read_config(CONFIG)


def test_a_read_only_file_is_refused_only_when_it_must_change():
    editing.apply([CONFIG], STATE)
    PATH.chmod(0o400)
    assert editing.apply([CONFIG], STATE) == []
    with pytest.raises(MemoryGuardError, match="read-only") as caught:
        editing.apply([CONFIG], STATE, remove=True)
    assert caught.value.code == "config_unwritable"


def test_a_failure_part_way_restores_every_file(monkeypatch):
    def replace(source, target, real=os.replace):
        if target.name == "RULES.md":
            raise OSError(28, "No space left on device")
        real(source, target)

    PATH.write_text("{}")
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(MemoryGuardError, match=r"RULES\.md.*No space") as caught:
        editing.apply([LAUNCHER, CONFIG, RULES], STATE)
    assert caught.value.code == "config_unwritable"
    assert (sorted(os.listdir()), PATH.read_text()) == (["config.json", STATE], "{}")
    assert not Path("state/receipts").exists()


def test_what_the_host_writes_under_its_lock_survives(monkeypatch):
    def host_finishes(seconds):
        PATH.write_text('{"host": 1}')
        os.rmdir("lock")

    os.mkdir("lock")
    monkeypatch.setattr(locks.time, "sleep", host_finishes)
    editing.apply([CONFIG._replace(lock="lock")], STATE)
    assert list(editing.read_config(CONFIG)) == ["host", "servers", "permissions", "hooks"]
    assert not os.path.exists("lock")


def test_a_held_lock_is_respected_until_it_is_abandoned(monkeypatch):
    os.mkdir("lock")
    monkeypatch.setattr(locks, "PATIENCE", 0)
    with pytest.raises(MemoryGuardError, match="holds this lock"):
        editing.apply([CONFIG._replace(lock="lock")], STATE)
    os.utime("lock", (0, 0))
    assert editing.apply([CONFIG._replace(lock="lock")], STATE)


def test_simultaneous_installs_lose_nothing():
    files = [CONFIG._replace(wants=(Member(("list",), name),)) for name in "abcd"]
    threads = [threading.Thread(target=editing.apply, args=([file], STATE)) for file in files]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(editing.read_config(CONFIG)["list"]) == list("abcd")
