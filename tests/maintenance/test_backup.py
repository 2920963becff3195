"""`backup` and `restore`: all that cannot be rebuilt comes back, and nothing newer or erased is undone."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
from transcript_support import answered, archived, asked, transcript

from environments import write_distribution
from memoryguard_hooks.cli.output import operator_app
from memoryguard_hooks.maintenance import bundle, daily
from memoryguard_hooks.plugins.vault import enrolment, grants, inputs, key_file, master
from memoryguard_hooks.plugins.vault.contents import TOP
from memoryguard_hooks.plugins.vault.editing import Editor
from memoryguard_hooks.plugins.vault.layout import Layout
from support import (
    Actor,
    Host,
    cli,
    cli_process,
    data,
    fails,
    files_holding,
    git,
    refused,
    refused_process,
    repository,
    said,
    token,
    write_files,
)
from terminals import terminal

PASSWORD = "a password of some length"
RULE, NOTE = "Never run `git push --force`.", "The staging port is 8443."


@pytest.fixture
def file(tmp_path):
    return tmp_path / "all.zip"


@pytest.fixture
def new_machine(monkeypatch, tmp_path):
    def move(name="second"):
        monkeypatch.setenv("MEMORYGUARD_HOME", str(tmp_path / name))
        operator_app.cache_clear()

    return move


@pytest.fixture
def user(project):
    git(project, "remote", "add", "origin", "https://example.com/acme/shop.git")
    return Actor()


@pytest.fixture
def full(user, project):
    """Something in every part but the vault. Returns the ids."""
    cli("rule", "add", RULE)
    transcript("s1", asked("Why is the zanzibar build slow?"), answered("It has no cache."))
    transcript("s1", asked("never deploy to the zanzibar cluster"))
    user.history_import(), user.usage_import(), user.lesson_find()
    write_files(project, {"docs/guide.md": "# Guide\n\nQuokkas guard the warehouse."})
    cli("config", "set", "hooks.show_notes", "false")
    return {
        "memory_id": user.write(NOTE)["memory_id"],
        "task_id": user.journal_create(title="Move the xylophone")["task_id"],
        "book_id": user.knowledge_add(path="docs")["book_id"],
    }


def everything(user):
    """As seen from the project, so a row under another project's id is missed."""
    return {
        "memories": user.bodies(),
        "rules": user.rules(),
        "history": archived(user),
        "found": len(user.history_search(query="zanzibar")["items"]),
        "lessons": [lesson["text"] for lesson in user.lesson_list()["items"]],
        "tasks": [(task["title"], task["events"]) for task in user.journal_list()["items"]],
        "library": json.dumps(user.knowledge_search(query="quokkas")).count("guard the warehouse"),
    }


def outcomes(result):
    return {part["part"]: part["outcome"] for part in result["parts"]}


def dumps():
    """The content of each file that a restore could change."""
    found = {str(path): path.read_bytes() for kind in ("txt", "toml") for path in data().glob(f"*.{kind}")}
    for path in (path for path in data().rglob("*.db") if path.name != "runtime.db"):
        with closing(sqlite3.connect(path)) as db:
            found[str(path)] = db.serialize()[100:]
    return found


def repacked(file, changes):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(new := file.with_name("changed.zip"), "w") as output:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                output.writestr(name, content)
    return new


def test_a_new_machine_gets_a_working_memory(full, user, file, new_machine):
    before = everything(user)
    assert all(before.values())
    cli_process("backup", file)
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    new_machine()
    rehearsal = cli("restore", file, "--preview")
    assert not list(data().glob("*.db"))
    done = cli_process("restore", file)
    assert rehearsal["parts"] == done["parts"]
    assert {"memory", "history", "usage", "journal", "library", "settings"} <= outcomes(done).keys()
    assert everything(user) == before and user.storage_audit()["healthy"]
    assert "false" in said("config", "get", "hooks.show_notes")
    cli("provider", "repair", "claude")
    assert Host("claude").shell("git push --force").denial
    assert Host("claude").shell(f"memoryguard restore {file} --yes").denial
    assert Host("claude").shell(f"memoryguard backup {file}").denial
    assert set(outcomes(cli("restore", file)).values()) == {"unchanged"}


@pytest.mark.parametrize("busy", [False, True])
def test_a_machine_in_use_gains_the_backup_under_its_own_project_ids(full, user, file, new_machine, busy):
    before = everything(user)
    cli("backup", file)
    new_machine()
    user.write(own := "Invoices are numbered by year.")
    if busy:  # Then the other parts are merged, and not put in place.
        user.journal_purge(task_id=user.journal_create(title="Gone")["task_id"])
        user.history_switch(on=True), user.lesson_find()
        write_files(Path.home(), {"more/a.md": "Other words."})
        user.knowledge_add(path="~/more")
    unchanged = dumps()
    rehearsal = cli("restore", file, "--preview")
    assert dumps() == unchanged
    done = cli("restore", file)
    assert [part["counts"] for part in done["parts"]] == [part["counts"] for part in rehearsal["parts"]]
    assert outcomes(done)["journal"] == ("merged" if busy else "restored")
    assert everything(user) == before | {"memories": sorted([*before["memories"], own])}
    assert user.storage_audit()["healthy"] and outcomes(done)["settings"] == "kept"
    cli("undo", "--session", done["session_id"])
    assert user.bodies() == [own]


def test_what_is_newer_stays_unless_its_part_is_replaced(full, user, file):
    doomed = user.write("Invoices are numbered by year.")["memory_id"]
    before = everything(user)
    cli("backup", file)
    user.memory_update(memory_id=full["memory_id"], body="The staging port is 9443.")
    user.memory_delete(memory_id=doomed)
    user.journal_append(task_id=full["task_id"], text="Half done.")
    transcript("s1", asked("And now?")), user.history_import()
    cli("config", "set", "hooks.show_notes", "true")
    user.lesson_dismiss(lesson_id=user.lesson_list()["items"][0]["lesson_id"])
    newer = everything(user)
    assert set(outcomes(cli("restore", file, "--yes")).values()) == {"unchanged", "kept"}
    assert everything(user) == newer and "true" in said("config", "get", "hooks.show_notes")
    assert refused("restore", file, "--replace", "memroy")["code"] == "invalid_argument"
    done = cli("restore", file, "--replace", "memory", "--replace", "journal")
    assert everything(user) == before | {"history": newer["history"], "lessons": []}
    assert len(done["kept"]) == 2 and all(map(os.path.exists, done["kept"]))


def test_a_later_backup_adds_to_tasks_and_conversations(full, user, file, new_machine, tmp_path):
    cli("backup", file)
    user.journal_append(task_id=full["task_id"], text="Half done.")
    user.memory_update(memory_id=full["memory_id"], body="The staging port is 9443.")
    transcript("s1", asked("And now?")), user.history_import(), user.usage_import()
    cli("backup", later := tmp_path / "later.zip")
    newer = everything(user)
    new_machine()
    cli("restore", file), cli("restore", later)
    assert everything(user) == newer and user.storage_audit()["healthy"]


@pytest.mark.parametrize("then", ["merge", "replace", "lose"])
def test_what_was_erased_for_good_stays_erased(full, user, file, then):
    secret = user.write("The falcon codeword opens the cellar.")["memory_id"]
    transcript("s2", asked("Mind: The falcon codeword opens the cellar."), answered("Noted."))
    transcript("s3", asked("An ancient okapi question.", days_ago=50))
    user.history_import()
    cli("backup", file), daily.make(str(data()))
    user.memory_purge(memory_id=secret), user.history_delete(session_id="s1")
    user.journal_purge(task_id=full["task_id"])
    user.knowledge_remove(book_id=full["book_id"]), user.knowledge_purge_deleted()
    cli("config", "set", "history.retention_days", "30"), user.history_expire()
    cli("config", "set", "history.retention_days", "0")
    words, left = ("falcon", "zanzibar", "xylophone", "uokkas", "okapi"), everything(user)
    assert not any(map(files_holding, words))
    for path in data().glob("*.db*") if then == "lose" else []:
        path.unlink() if path.is_file() else shutil.rmtree(path)
    parts = ("memory", "history", "lessons", "journal", "library") if then == "replace" else ()
    done = cli("restore", file, *(f"--replace={part}" for part in parts))
    assert done["parts"][0]["counts"]["purged here"] == 1
    assert everything(user) == left and not any(map(files_holding, words))
    assert user.storage_audit()["healthy"]


def test_a_bad_archive_is_refused_and_nothing_changes(full, user, file, tmp_path):
    cli("backup", file), cli("export", export := tmp_path / "export.jsonl")
    user.journal_purge(task_id=full["task_id"]), (data() / "history.db").unlink()
    whole, before = file.read_bytes(), dumps()
    with zipfile.ZipFile(file) as archive:
        manifest, journal = json.loads(archive.read(bundle.MANIFEST)), archive.read("journal.db")
    newer_journal = journal[:60] + (99).to_bytes(4) + journal[64:]
    for changes, code, words in (
        ({bundle.MANIFEST: json.dumps({"memoryguard_backup": 2})}, "backup_too_new", "Upgrade"),
        ({"journal.db": newer_journal}, "backup_too_new", "Upgrade"),
        ({"journal.db": journal[:-4096]}, "backup_invalid", "damaged"),
        ({"journal.db": None}, "backup_invalid", "damaged"),
        ({"memory.db": journal}, "backup_invalid", "damaged"),
        ({bundle.MANIFEST: json.dumps(manifest | {"parts": {}})}, "backup_invalid", "lacks"),
        ({bundle.MANIFEST: None}, "backup_invalid", "not a MemoryGuard backup"),
    ):
        refusal = refused("restore", repacked(file, changes))
        assert refusal["code"] == code and words in refusal["error"], changes.keys()
    for path, words in (
        (export, "memoryguard import"),
        (tmp_path, "no file"),
        (tmp_path / "none", "no file"),
    ):
        assert words in refused("restore", path)["error"]
    chance = random.Random(1)
    for at in (chance.randrange(100, len(whole) - 1000) for _ in range(8)):
        for spoilt in (whole[:at], whole[:at] + bytes(60) + whole[at + 60 :]):
            file.write_bytes(spoilt)
            assert "damaged" in refused("restore", file)["error"]
    assert "cut short" in (file.write_bytes(whole[:-1]) and refused_process("restore", file))["error"]
    assert dumps() == before and not list(data().glob("tmp*"))


def test_only_the_files_that_a_plugin_claims_are_written(user, file, new_machine):
    user.write(NOTE), cli("backup", file)
    with zipfile.ZipFile(file) as archive:
        manifest = json.loads(archive.read(bundle.MANIFEST))
    extra = dict.fromkeys(("../../outside.txt", "vault/access.json"), "x")
    manifest["parts"]["other"] = [*extra]
    new_machine()
    done = cli("restore", repacked(file, extra | {bundle.MANIFEST: json.dumps(manifest)}))
    assert "The part other is left out" in done["left_out"][0] and user.bodies() == [NOTE]
    assert not [*data().parent.rglob("outside.txt"), *data().rglob("access.json")]


def test_a_backup_overwrites_only_one_that_the_store_has_outgrown(user, file, new_machine, tmp_path):
    assert refused("backup", file)["code"] == "store_missing"
    user.write(NOTE), cli("backup", file), user.write("We ship daily.")
    assert cli("backup", file)["memories"] == 2
    (other := tmp_path / "thesis.zip").write_text("Years of work")
    for target in (other, data() / "in.zip", tmp_path, tmp_path / "no" / "such.zip"):
        assert refused("backup", target)["code"] == "invalid_argument"
    new_machine(), user.write("Hello there, world.")
    assert "changes that are not here" in refused("backup", file)["error"]
    cli("restore", file)
    assert cli("backup", file)["memories"] == 3


WRITER = """
import itertools
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import OPERATOR, Caller, Context
from memoryguard_hooks.system.home import data_directory
with Context(App(data_directory()), Caller(OPERATOR, "cli", operator=True), ".") as context:
    for n in itertools.count():
        task = context.call("journal_create", title=f"Task {n}")["task_id"]
        memory = context.call("memory_write", body=f"Service s{n}x is owned by team t{n}y.")["memory_id"]
        print(task, memory, flush=True)
"""


def test_a_backup_is_consistent_while_another_process_writes(user, file, new_machine):
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True) as writer:
        try:
            acknowledged = [writer.stdout.readline().split() for _ in range(5)]
            cli_process("backup", file)
            cli_process("restore", file)
            assert writer.poll() is None
        finally:
            writer.kill()
    new_machine(), cli("restore", file)
    assert user.storage_audit()["healthy"]
    for task_id, memory_id in acknowledged:
        assert user.journal_read(task_id=task_id) and user.memory_read(memory_id=memory_id)


def test_erasing_clears_what_a_killed_restore_left(full, user):
    (left := data() / "tmp-backup-k1lled").mkdir()
    shutil.copy(data() / "journal.db", left)
    user.journal_purge(task_id=full["task_id"])
    assert files_holding("xylophone") == []


def test_a_terminal_is_shown_the_preview_and_asked(user, file, new_machine):
    cli("rule", "add", RULE), cli("backup", file), new_machine()
    declined = terminal("restore", file, typing=["n"])
    assert RULE in declined.screen and declined.code and not (data() / "memory.db").exists()
    assert terminal("restore", file, typing=["y"]).code == 0 and user.rules() == [RULE]


def test_another_machines_instruction_file_retires_no_memory(user, project, file, new_machine):
    write_files(project, {"AGENTS.md": f"- {NOTE}\n"})
    cli("import", "AGENTS.md"), cli("backup", file), new_machine()
    write_files(project, {"AGENTS.md": "- We ship on Mondays only.\n"})
    assert "No longer followed" in said("restore", file)
    assert [each["body"] for each in user.memory_search(query="staging port")] == [NOTE]


def test_another_repository_at_the_same_path_gets_nothing(user, project, file, new_machine, monkeypatch):
    user.write(NOTE), cli("source", "add", "."), cli("backup", file), new_machine()
    moved = project.rename(project.with_name("moved"))
    monkeypatch.chdir(repository(project, "https://example.com/acme/other.git"))
    assert "Authorized source" not in said("restore", file)
    assert (user.bodies(), Actor(cwd=moved).bodies()) == ([], [NOTE])


def test_replacing_the_store_cuts_no_other_part_off_from_its_projects(full, user, file, new_machine):
    cli("backup", file)
    elsewhere = Actor(cwd=repository(Path.home() / "later"))
    elsewhere.journal_create(title="In a project that the backup lacks")
    cli("restore", file, "--replace", "memory")
    assert elsewhere.journal_list()["total"] == 1
    new_machine(), user.journal_create(title="Under another id")
    before = dumps()
    assert "projects of journal" in refused("restore", file, "--replace", "memory")["error"]
    assert dumps() == before
    cli("restore", file, "--replace", "memory", "--replace", "journal")
    assert everything(user)["tasks"] == [("Move the xylophone", 1)]


def test_a_yes_to_a_team_is_not_restored(user, project, file, new_machine):
    write_files(project, {".memoryguard/memories/port.md": f"---\nmemoryguard: 1\n---\n\n{NOTE}\n"})
    cli("share", "accept", "--yes"), cli("backup", file)
    assert user.bodies() == [NOTE]
    new_machine()
    assert "share accept" in said("restore", file) and user.bodies() == []
    cli("share", "accept", "--yes")
    assert user.bodies() == [NOTE] and user.storage_audit()["healthy"]


def test_the_data_of_a_released_version_is_restored(user, file, new_machine):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / "0.1.0" / "store.zip", data())
    count = cli("backup", file)["memories"]
    new_machine()
    assert cli("restore", file)["parts"][0]["counts"] == {"memories": count} and count
    assert user.storage_audit()["healthy"]


def test_a_plugin_gives_its_own_part(user, file, new_machine, tmp_path, monkeypatch):
    source = """import os
from memoryguard_hooks import BackupPart, hookimpl
@hookimpl
def memoryguard_backup_parts(context):
    return [BackupPart("jots", [os.path.join(context.home, "jots", "all.txt")])]
"""
    (site := tmp_path / "site").mkdir()
    write_distribution(site, "jots", source), monkeypatch.setenv("PYTHONPATH", str(site))
    user.write(NOTE), user.journal_create(title="Move the xylophone")
    write_files(data(), {"jots/all.txt": "one"})
    cli_process("plugins", "disable", "portal")
    assert {"jots", "journal"} <= cli_process("backup", file)["parts"].keys()
    cli_process("plugins", "disable", "jots")
    assert "jots is off" in cli_process("backup", tmp_path / "less.zip")["left_out"][0]
    new_machine(), cli_process("restore", file)
    jots = data() / "jots" / "all.txt"
    assert jots.read_text() == "one"
    jots.write_text("two")
    assert outcomes(cli_process("restore", file))["jots"] == "kept" and jots.read_text() == "two"
    cli_process("restore", file, "--replace", "jots")
    assert jots.read_text() == "one"


def test_a_restored_store_syncs_under_a_name_of_its_own(user, file, new_machine, tmp_path):
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "remote.git")
    cli("config", "set", "sync.automatic", "false")
    user.write("The zebra invoice is private."), user.write(NOTE, scope="user")
    user.sync_setup(url=str(remote), keep_local=["shop"]), cli("backup", file)
    new_machine()
    assert f"sync setup {remote}" in said("restore", file) and not user.sync_status()["on"]
    assert user.sync_setup(url=str(remote))["counts"]["sent"] == 0
    user.write("We ship daily.", scope="user"), user.sync_now()
    assert user.sync_status()["machines"] == 2

    new_machine("third"), cli("config", "set", "sync.automatic", "false")
    user.sync_setup(url=str(remote))
    assert cli("restore", file)["parts"][0]["counts"] == {"added": 1, "projects kept local": 1}
    user.sync_now()
    assert b"zebra" not in subprocess.check_output(["git", "log", "-p", "--all"], cwd=remote)


def vault(keys=None):
    layout = Layout(str(data()))
    return closing(Editor(keys or master.unlock(layout, PASSWORD)))


def items(contents):
    entries = contents.entries(contents.live(TOP, "work").id)[0]
    return {entry.name: b"".join(contents.read(entry)) for entry in entries}


def test_the_vault_comes_back_under_its_password_and_with_no_grant(user, file, new_machine, tmp_path):
    secret, layout = token(), Layout(str(data()))
    user.write(f"The deploy token is {secret}.")
    with vault(keys := master.create(layout, PASSWORD)) as contents:
        contents.create("work")
        for name in ("kept", "edited", "purged"):
            contents.put("work", name, "note", inputs.RAW, [b"old"])
        (
            enrolment.enable(layout, keys, "owner-file"),
            grants.mint(layout, keys, ["work"], tmp_path / "job.json"),
        )
        cli("backup", file), daily.make(str(data()))
        contents.put("work", "edited", "note", inputs.RAW, [b"new"])
        work = contents.live(TOP, "work").id
        contents.delete(work, "purged")
        purged = contents.purge(work, "purged")
        cli("restore", file), cli("backup", later := tmp_path / "later.zip")
        assert items(contents) == {"kept": b"old", "edited": b"new"}
    assert not [name for name in files_holding(purged) if name.endswith("vault.db")]
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if "/" in name]
        assert names == ["vault/key.json", "vault/vault.db"]
        assert not any(secret.encode() in archive.read(name) for name in archive.namelist())
    master.change_password(keys, "another long password")
    (copy,) = data().glob("backups/*key.json")
    assert copy.read_bytes() == layout.password_wrapping.read_bytes()

    new_machine(), cli("restore", file), cli("restore", later)
    with vault() as contents:
        assert items(contents)["edited"] == b"new"
    new_machine("third")
    other = master.create(Layout(str(data())), PASSWORD)
    assert outcomes(cli("restore", file))["vault"] == "kept"
    assert key_file.load(Layout(str(data()))).store_id == other.store_id


def test_daily_copies_cover_the_same_files_and_can_be_restored(full, user, file):
    before = everything(user)
    names = [name for part in cli("backup", file)["parts"].values() for name in part]
    for day in range(1, 6):
        with patch("memoryguard_hooks.storage.backups.timestamp", return_value=f"2020-01-0{day}"):
            assert daily.make(str(data())) == ""
    copies = {path.name for path in data().glob("backups/daily-*")}
    assert copies == {f"daily-2020-01-0{day}-{name}" for day in (3, 4, 5) for name in names}

    os.truncate(data() / "journal.db", 5000)
    assert "No backup of journal.db" in daily.make(str(data()))
    assert len(list(data().glob("backups/daily-*-journal.db"))) == 3
    assert "doctor --restore" in refused("backup", file)["error"]
    assert [Path(each["path"]).name for each in user.storage_restore()["other_files"]] == ["journal.db"]
    assert fails(user.storage_restore) == "store_sound"

    for name in ("history.db", "knowledge.db", "memory.db"):
        (data() / name).unlink()
    cli("restore", data() / "backups" / "daily-2020-01-05-memory.db")
    assert everything(user) == before


def test_a_deleted_file_is_named_while_its_daily_copies_last(full):
    for day in (1, 2, 3):
        with patch("memoryguard_hooks.storage.backups.timestamp", return_value=f"2020-01-0{day}"):
            daily.make(str(data()))
    for path in data().glob("journal.db*"):
        path.unlink()
    news = daily.make(str(data()))
    assert news.startswith("journal.db is gone") and "daily-2020-01-03-journal.db" in news
