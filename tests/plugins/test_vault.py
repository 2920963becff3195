"""The vault's rules, in this process and with the real Argon2id parameters."""

import base64
import copy
import itertools
import json
import os
import random
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.maintenance import daily
from memoryguard_hooks.plugins.vault import (
    access,
    audit,
    backends,
    enrolment,
    grants,
    inputs,
    key_file,
    master,
    moving,
    private_files,
    reading,
)
from memoryguard_hooks.plugins.vault.contents import TOP
from memoryguard_hooks.plugins.vault.editing import Editor
from memoryguard_hooks.plugins.vault.layout import Layout
from memoryguard_hooks.plugins.vault.revisions import CHUNK
from memoryguard_hooks.plugins.vault.unattended_commands import UNATTENDED
from memoryguard_hooks.plugins.vault.vault_commands import VAULT
from memoryguard_hooks.storage.database import Database
from support import Actor, data, files_holding, repository, token
from vault_support import refusal

PASSWORD = "crème brûlée at noon"
BLOB = random.Random(8).randbytes(3 * CHUNK + 100)
FULL_LOG = "CREATE TRIGGER full BEFORE INSERT ON log BEGIN SELECT RAISE(FAIL, 'full'); END"


def decoded(answer):
    assert "=" not in answer["data"]
    return base64.urlsafe_b64decode(answer["data"] + "==")


def sql(file, script):
    with closing(sqlite3.connect(file.path)) as db:
        db.executescript(script)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """One store to copy, which spares each test a derivation from the password."""
    layout = Layout(str(tmp_path_factory.mktemp("template")))
    return layout, master.create(layout, PASSWORD)


class Store:
    """An enrolled store with two vaults, and a grant for the first."""

    def __init__(self, template):
        self.layout, self.keys = Layout(str(data())), copy.copy(template[1])
        self.keys.layout = self.layout
        shutil.copytree(template[0].folder, self.layout.folder)
        self.contents = Editor(self.keys)
        self.work, self.other = (self.contents.create(name) for name in ("work", "other"))
        self.file = self.put("scan.pdf", BLOB)
        enrolment.enable(self.layout, self.keys, "owner-file")
        self.client = Path.home() / "job.json"
        self.grant_id = self.mint(self.client)["grant_id"]

    def put(self, name, content, kind="file", vault="work"):
        return self.contents.put(vault, name, kind, inputs.RAW, [content])

    def mint(self, path, *vaults):
        return grants.mint(self.layout, self.keys, vaults or ["work"], path)

    def call(self, name, **arguments):
        return reading.call(str(data()), self.client, f"unattended_{name}", arguments)

    def read(self, entry=None, name="read", **arguments):
        entry = entry or self.file
        return self.call(name, **{"vault_id": entry.parent, "item_id": entry.id, **arguments})

    def log(self, method, *arguments):
        with closing(audit.Log(self.layout, self.keys)) as log:
            return getattr(log, method)(*arguments)

    def edit_access(self, change):
        state = access.load(self.layout)
        change(state)
        state.save(self.layout)


@pytest.fixture
def store(template):
    made = Store(template)
    yield made
    made.contents.close()


@pytest.fixture
def owner(store, monkeypatch):
    """Run a command as if the password had been typed, and return what it prints."""
    monkeypatch.setattr(inputs, "hidden", lambda _: PASSWORD)
    monkeypatch.setattr(master, "unlock", lambda *_: store.keys)
    # A real command has a process of its own.
    monkeypatch.setattr("memoryguard_hooks.cli.output.operator_app", lambda: App(str(data())))
    return lambda group, *words: CliRunner().invoke(group, words, catch_exceptions=False).stdout


def test_the_owner_renames_deletes_restores_and_purges(store, owner):
    store.put("scan.pdf", b"second")
    owner(VAULT, "rename", "work", "scan.pdf", "--to", "deed")
    owner(VAULT, "delete", "work", "deed")
    assert "deed" not in owner(VAULT, "list", "work")
    assert "file (deleted)" in owner(VAULT, "history", "work", "deed")
    owner(VAULT, "restore", "work", "deed", "--revision", store.file.revision)
    assert f"{len(BLOB):,}" in owner(VAULT, "list", "work")
    owner(VAULT, "delete", "work", "deed")
    owner(VAULT, "purge", "work", "deed")
    assert owner(VAULT, "list", "work", "--deleted") == "Nothing is stored here.\n"


def test_a_new_password_replaces_the_old_one_everywhere(store, user):
    before = json.loads(store.layout.password_wrapping.read_bytes())
    assert before["argon2id"] | {"salt": ""} == {"salt": "", "memory_kib": 65536, "iterations": 3, "lanes": 4}
    decomposed = "cre\u0300me bru\u0302le\u0301e at noon"
    assert master.unlock(store.layout, decomposed).ring == store.keys.ring
    assert refusal(master.change_password, store.keys, "short") == "weak_password"
    user.storage_compact(apply=True)
    master.change_password(store.keys, "another password")
    assert refusal(master.unlock, store.layout, PASSWORD) == "wrong_password"
    assert master.unlock(store.layout, "another password").ring == store.keys.ring
    assert files_holding(before["sealed"]) == []
    assert decoded(store.read(limit=9)) == BLOB[:9]


def test_a_store_is_never_made_over_another_or_quietly_made_again(store):
    assert refusal(master.create, store.layout, PASSWORD) == "vault_exists"
    wrapping = json.loads(store.layout.password_wrapping.read_bytes())
    wrapping["argon2id"]["memory_kib"] = 2**40
    store.layout.password_wrapping.write_text(json.dumps(wrapping))
    assert refusal(key_file.load, store.layout) == "vault_damaged"
    store.layout.password_wrapping.unlink()
    assert refusal(master.create, store.layout, PASSWORD) == "vault_exists"
    store.contents.close()
    Path(store.layout.contents.path).write_bytes(b"")
    assert refusal(store.read) == "vault_damaged"
    Path(store.layout.contents.path).write_bytes(b"junk" * 2000)
    with pytest.raises(MemoryGuardError, match="Restore it from a copy"):
        store.read()


def test_any_range_of_any_size_is_the_bytes_that_went_in(store):
    chance = random.Random(1)
    for size in (0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, len(BLOB)):
        cuts = sorted([0, size, *chance.choices(range(size + 1), k=4)])
        parts = [BLOB[start:end] for start, end in itertools.pairwise(cuts)]
        entry = store.contents.put("work", "sized", "file", inputs.RAW, parts)
        for offset in {0, size, max(size - 1, 0), min(CHUNK - 1, size), *cuts}:
            limit = chance.choice([1, 2, CHUNK, chance.randint(1, CHUNK)])
            answer = store.read(entry, offset=offset, limit=limit)
            assert decoded(answer) == BLOB[:size][offset : offset + limit]
            assert answer | {"data": ""} == {
                "data": "",
                "offset": offset,
                "total": size,
                "next": offset + limit if offset + limit < size else None,
                "revision": entry.revision,
                "encoding": "raw_bytes",
            }


def test_a_range_opens_no_other_chunk(store):
    sql(store.layout.contents, "DELETE FROM chunks WHERE position != 2")
    assert decoded(store.read(offset=2 * CHUNK, limit=CHUNK)) == BLOB[2 * CHUNK : 3 * CHUNK]


def test_bad_requests_are_refused(store):
    secret, foreign = store.put("key", b"k", "credential"), store.put("theirs", b"t", vault="other")
    for bad in (
        {"limit": 0},
        {"limit": 65537},
        {"offset": -1},
        {"offset": "one"},
        {"item_id": "key"},
        {"x": 1},
    ):
        assert refusal(store.read, **bad) == "invalid_argument"
    assert refusal(store.read, item_id="\ud800") == "invalid_argument"
    assert (
        refusal(store.call, "list", limit=101) == refusal(store.call, "list", limit=0) == "invalid_argument"
    )
    assert refusal(store.read, offset=len(BLOB) + 1) == "invalid_range"
    assert refusal(store.read, secret) == refusal(store.read, name="credential_bytes") == "wrong_kind"
    assert refusal(store.read, secret, revision=secret.revision) == "wrong_kind"
    for name in ("read", "history", "credential_bytes"):
        assert refusal(store.read, foreign, name) == "vault_not_granted"
        assert refusal(store.read, foreign, name, vault_id=store.work.id) == "item_not_found"
    for vault_id in (store.other.id, "v_" + "0" * 16):
        assert refusal(store.call, "list", vault_id=vault_id) == "vault_not_granted"
    for other in (foreign, secret):
        assert refusal(store.read, revision=other.revision) == "revision_not_found"


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE chunks SET sealed = CAST(substr(sealed, 1, 50) || 'xx' || substr(sealed, 53) AS BLOB)",
        "UPDATE chunks SET sealed = substr(sealed, 1, 3)",
        "UPDATE chunks SET sealed = 7",
        "UPDATE chunks SET position = 9 - position; UPDATE chunks SET position = position - 6",
        "DELETE FROM chunks WHERE position = 3",
        "UPDATE chunks SET sealed = "
        "(SELECT sealed FROM chunks WHERE content = '{old.content}' AND position = 3)",
        "UPDATE chunks SET sealed = (SELECT sealed FROM chunks WHERE id = '{foreign.id}' AND position = 3)",
        "UPDATE revisions SET sealed = (SELECT sealed FROM revisions WHERE revision = '{old.revision}')"
        " WHERE id = '{old.id}'",
        "UPDATE revisions SET number = 5 WHERE revision = '{old.revision}'",
        "DELETE FROM revisions WHERE id = '{old.id}';"
        "UPDATE revisions SET parent = '{old.parent}', id = '{old.id}' WHERE id = '{foreign.id}'",
    ],
    ids=lambda change: change[:30],
)
def test_changed_or_swapped_ciphertext_gives_no_data(store, change):
    store.put("scan.pdf", BLOB)
    foreign = store.put("scan.pdf", BLOB, vault="other")
    sql(store.layout.contents, change.format(old=store.file, foreign=foreign))
    assert refusal(store.read, offset=3 * CHUNK) == "vault_damaged"


def test_one_damaged_item_costs_only_itself(store):
    sound = store.put("sound", b"fine")
    sql(store.layout.contents, f"UPDATE revisions SET sealed = x'00' WHERE id = '{store.file.id}'")
    entries, broken = store.contents.entries(store.work.id)
    assert (entries, list(broken)) == ([sound], [store.file.id])
    assert decoded(store.read(sound)) == b"fine"
    assert refusal(store.call, "list", vault_id=store.work.id) == "vault_damaged"
    store.contents.purge(store.work.id, store.file.id)
    assert store.call("list", vault_id=store.work.id)["items"] == [sound.shown()]


def test_the_owner_can_reach_what_came_before_a_damaged_revision(store, owner):
    older, newest = store.put("key", b"older", "credential"), store.put("key", b"newest", "credential")
    sql(store.layout.contents, f"UPDATE revisions SET sealed = x'00' WHERE revision = '{newest.revision}'")
    listed = owner(VAULT, "history", "work", older.id)
    assert older.revision in listed and "lost or damaged" in listed
    assert owner(VAULT, "get", "work", older.id, "--revision", older.revision) == "older"
    assert refusal(store.read, older, "history") == "vault_damaged"
    owner(VAULT, "restore", "work", older.id, "--revision", older.revision)
    assert owner(VAULT, "get", "work", "key") == "older"


def test_an_edit_during_a_history_is_not_taken_for_damage(store, monkeypatch):
    run = Database.run

    def edit_first(db, statement, *parameters):
        if db is not store.contents.db and "FROM revisions" in statement:
            store.put("scan.pdf", b"edited")
        return run(db, statement, *parameters)

    monkeypatch.setattr(Database, "run", edit_first)
    history = store.read(name="history")
    assert history["total"] == history["items"][0]["number"] > 1


def test_revisions_outlive_edits_and_deletion_until_a_purge(store):
    contents, place = store.contents, (store.work.id, "scan.pdf")
    second = store.put("scan.pdf", b"second")
    assert decoded(store.read()) == b"second"
    assert decoded(store.read(revision=store.file.revision, offset=CHUNK, limit=4)) == BLOB[CHUNK : CHUNK + 4]
    assert refusal(contents.purge, *place) == "invalid_argument"
    gone = contents.delete(*place)
    assert contents.delete(*place) == gone
    assert refusal(store.read) == "item_deleted"
    assert decoded(store.read(revision=gone.revision)) == b"second"
    assert store.call("list", vault_id=store.work.id)["items"] == []
    assert store.call("list", vault_id=store.work.id, include_deleted=True)["items"] == [gone.shown()]
    history = store.read(name="history", limit=2)
    assert history == {"items": [gone.shown(), second.shown()], "total": 3, "next_offset": 2}
    contents.restore(*place, store.file.revision)
    assert decoded(store.read(limit=4)) == BLOB[:4]
    sql(store.layout.contents, f"DELETE FROM revisions WHERE revision = '{second.revision}'")
    assert refusal(store.read, name="history") == "vault_damaged"
    sealed = contents.db.value("SELECT sealed FROM chunks")[1000:1064]
    contents.delete(*place)
    contents.purge(*place)
    assert refusal(store.read, revision=store.file.revision) == "item_not_found"
    assert not any(sealed in path.read_bytes() for path in store.layout.folder.glob("vault.db*"))


def test_a_deleted_vault_is_closed_to_its_grants(store):
    store.contents.delete(TOP, "work")
    assert store.call("list")["items"] == []
    assert refusal(store.read, revision=store.file.revision) == "vault_deleted"
    assert refusal(store.put, "more", b"x") == refusal(store.mint, Path.home() / "b") == "vault_deleted"
    store.contents.restore(TOP, "work")
    store.contents.rename(TOP, "work", "仕事")
    assert [each["name"] for each in store.call("list")["items"]] == ["仕事"]
    assert decoded(store.read(limit=4)) == BLOB[:4]


def test_names_and_kinds(store):
    for name in ("", " ", "a\nb", "x" * 201, "\udcff", "v_" + "0" * 16):
        assert refusal(store.contents.create, name) == "invalid_argument"
    assert refusal(store.contents.create, "work") == "name_taken"
    assert refusal(store.put, "scan.pdf", b"x", "credential") == "wrong_kind"
    assert store.put("cafe\u0301", b"1").id == store.put("café", b"2").id


def test_a_failed_put_leaves_nothing(store, tmp_path):
    def put(kind, content):
        (path := tmp_path / "source").write_bytes(content)
        with path.open("rb") as source:
            return store.contents.put("work", kind, kind, *inputs.content(kind, source))

    def interrupted():
        yield BLOB
        raise MemoryGuardError("too_large", "")

    assert refusal(store.contents.put, "work", "new", "file", inputs.RAW, interrupted()) == "too_large"
    assert refusal(put, "note", b"x" * (2**20 + 1)) == "too_large"
    assert refusal(put, "note", "é".encode("utf-16")) == refusal(put, "credential", b"") == "invalid_argument"
    assert store.contents.db.value("SELECT count(*) FROM chunks") == 4
    assert json.loads(decoded(store.read(put("note", "\ufeffé\r\n".encode())))) == {"body": "é\r\n"}


def test_mint_refuses_what_is_there_links_and_shared_folders(store):
    home = Path.home()
    for name, mode in (("own", 0o755), ("group", 0o775), ("sticky", 0o1777)):
        (home / name / "inner").mkdir(parents=True, mode=0o700)
        (home / name).chmod(mode)
    (home / "linked").symlink_to(home / "own")
    (home / "dangling").symlink_to(home / "nowhere")
    before = store.client.read_bytes()
    assert refusal(store.mint, store.client) == refusal(store.mint, home / "dangling") == "file_exists"
    for path in ("linked/c", "linked/inner/c", "group/c", "group/inner/c", "sticky/c", "missing/c"):
        assert refusal(store.mint, home / path) == "unsafe_path"
    assert refusal(store.mint, home / "c", "work", "unknown") == "vault_not_found"
    assert store.client.read_bytes() == before
    assert list(access.load(store.layout).grants) == [store.grant_id]
    assert store.mint(home / "sticky/inner/c", "work", "other", store.work.id)["vault_ids"] == [
        store.work.id,
        store.other.id,
    ]
    assert [(each.name, each.stat().st_mode & 0o777) for each in (home / "sticky/inner").iterdir()] == [
        ("c", 0o600)
    ]


def test_a_grant_whose_file_cannot_be_published_is_revoked(store, monkeypatch):
    (folder := Path.home() / "jobs").mkdir(0o700)
    link = os.link

    def beaten(draft, path):
        path.write_text("theirs")
        link(draft, path)

    monkeypatch.setattr(os, "link", beaten)
    assert refusal(store.mint, folder / "late") == "publish_failed"
    assert [each.read_text() for each in folder.iterdir()] == ["theirs"]
    assert [bool(each["revoked_at"]) for each in access.status(store.layout)["grants"]] == [False, True]


def test_the_client_file_is_checked_on_every_call(store):
    original = json.loads(store.client.read_bytes())
    assert files_holding(original["token"]) == []
    for change in ({"token": "x" + original["token"]}, {"grant_id": "g_" + "0" * 16}):
        store.client.write_text(json.dumps(original | change))
        assert refusal(store.read) == "grant_invalid"
    for text in (b"", b"[]", b"\xff", json.dumps(original | {"home": "a\0"}).encode()):
        store.client.write_bytes(text)
        assert refusal(store.read) == "invalid_client_file"
    store.client.write_text(json.dumps(original, indent=2), "utf-8-sig", newline="\r\n")
    assert decoded(store.read(limit=4)) == BLOB[:4]
    store.client.chmod(0o640)
    assert refusal(store.read) == "unsafe_path"
    store.client.chmod(0o600)
    moved = store.client.rename(Path.home() / "moved")
    assert refusal(store.read) == "invalid_client_file"
    store.client.symlink_to(moved)
    assert refusal(store.read) == "unsafe_path"


def test_editing_the_grants_gains_nothing(store):
    store.edit_access(lambda state: state.grants[store.grant_id].vault_ids.append(store.other.id))
    assert refusal(store.call, "list", vault_id=store.other.id) == "grant_invalid"
    store.edit_access(lambda state: state.grants[store.grant_id].vault_ids.pop())
    hashed = access.load(store.layout).grants[store.grant_id].token_sha256
    first = grants.revoke(store.layout, store.keys, store.grant_id)
    assert grants.revoke(store.layout, store.keys, store.grant_id) == first
    assert refusal(store.read) == "grant_revoked"

    def revive(state):
        state.grants[store.grant_id].revoked_at, state.grants[store.grant_id].token_sha256 = None, hashed

    store.edit_access(revive)
    assert refusal(store.read) == "grant_invalid"
    assert refusal(grants.revoke, store.layout, store.keys, "g_unknown") == "grant_not_found"


def test_resume_wraps_for_no_key_but_the_enrolled_one(store):
    store.layout.lock()
    Path(access.load(store.layout).enrolment.location).write_text("0" * 64)
    assert refusal(enrolment.resume, store.layout, store.keys) == "not_enrolled"
    assert refusal(store.read) == "vault_locked"


def test_a_lock_leaves_no_wrapping_and_never_claims_a_vault_that_is_elsewhere(store, tmp_path):
    assert refusal(Layout(str(tmp_path)).lock) == "vault_not_initialized"
    shutil.copy(store.layout.unattended_wrapping, f"{store.layout.unattended_wrapping}.123.tmp")
    assert store.layout.lock() and not store.layout.lock()
    assert list(store.layout.folder.glob("unattended*")) == []


def test_access_is_not_called_disabled_while_the_backend_can_open_the_vault(store):
    store.layout.access.write_text("{")
    assert refusal(store.read) == "vault_damaged"
    store.layout.access.unlink()
    assert access.status(store.layout)["state"] == refusal(store.read) == "not_enrolled"
    enrolment.disable(store.layout, store.keys)
    assert access.status(store.layout)["state"] == "disabled"
    assert not store.layout.unattended_wrapping.exists()


def test_restoring_database_backups_lifts_no_lock_and_revives_no_grant(store, user):
    store.contents.close()
    copies = {each["path"]: each["backup"] for each in user.storage_compact(apply=True)["files"]}
    assert decoded(store.read(limit=4)) == BLOB[:4]
    grants.revoke(store.layout, store.keys, store.grant_id)
    store.layout.lock()
    for file in (store.layout.contents, store.layout.audit):
        shutil.copy(copies[file.path], file.path)
    assert refusal(store.read) == "vault_locked"
    enrolment.resume(store.layout, store.keys)
    assert refusal(store.read) == "grant_revoked"


def test_a_copied_store_is_not_enrolled_and_cannot_harm_its_original(store, tmp_path, monkeypatch):
    key = Path(access.load(store.layout).enrolment.location)
    assert not key.is_relative_to(data())
    assert key.stat().st_mode & 0o077 == 0
    twin = Layout(shutil.copytree(data(), tmp_path / "copy"))
    with monkeypatch.context() as patch:
        patch.setenv("MEMORYGUARD_HOME", twin.home)
        assert access.status(twin)["state"] == refusal(store.read) == "not_enrolled"
        assert refusal(enrolment.resume, twin, store.keys) == "not_enrolled"
        state = access.load(twin)
        state.enrolment.folder = str(twin.folder)
        state.save(twin)
        assert refusal(store.read) == "not_enrolled"
        assert not enrolment.disable(twin, store.keys)["key_removed"]
        enrolment.enable(twin, master.unlock(twin, PASSWORD), "owner-file")
        assert refusal(store.read) == "grant_revoked"
    assert decoded(store.read(limit=4)) == BLOB[:4]


def test_disable_revokes_first_and_can_be_finished_later(store):
    key = Path(access.load(store.layout).enrolment.location)
    files = {path: path.read_bytes() for path in (store.layout.access, store.layout.unattended_wrapping)}
    assert refusal(enrolment.enable, store.layout, store.keys, "keyring") == "already_enabled"
    key.rename(key.with_suffix(".aside"))
    key.mkdir()
    sql(store.layout.audit, FULL_LOG)
    assert refusal(enrolment.disable, store.layout, store.keys) == "cleanup_failed"
    sql(store.layout.audit, "DROP TRIGGER full")
    assert access.status(store.layout)["grants"][0]["revoked_at"]
    assert refusal(store.read) == refusal(enrolment.resume, store.layout, store.keys) == "unattended_disabled"
    key.rmdir()
    key.with_suffix(".aside").rename(key)
    assert enrolment.disable(store.layout, store.keys)["key_removed"]
    assert list(key.parent.iterdir()) == []
    enrolment.enable(store.layout, store.keys, "owner-file")
    assert refusal(store.read) == "grant_revoked"
    for path, content in files.items():
        path.write_bytes(content)
    assert refusal(store.read) == "not_enrolled"


def test_a_keyring_that_is_absent_or_silent_has_no_stand_in(store, monkeypatch):
    enrolment.disable(store.layout, store.keys)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    assert refusal(enrolment.enable, store.layout, store.keys, "keyring") == "backend_unavailable"
    assert access.status(store.layout)["state"] == "disabled"
    assert list(Path.home().rglob("*.key")) == []
    monkeypatch.setattr("memoryguard_hooks.system.keyrings._SECONDS", 0.01)
    backend, answered = backends.Keyring("account"), threading.Event()
    backend.keyring.get_password = lambda *_: answered.wait()
    assert refusal(backend.get) == "backend_unavailable"
    answered.set()


def test_reads_and_refusals_are_logged_by_id(store, owner):
    store.read(offset=len(BLOB) - 5)
    refusal(store.call, "list", vault_id=store.other.id)
    refused, read, *earlier = store.log("entries", 10, 0)["items"]
    assert (refused["action"], refused["outcome"]) == ("list", "vault_not_granted")
    assert {name: read[name] for name in ("grant_id", "item_id", "revision", "bytes", "outcome")} == {
        "grant_id": store.grant_id,
        "item_id": store.file.id,
        "revision": store.file.revision,
        "bytes": 5,
        "outcome": "ok",
    }
    assert [each["action"] for each in earlier] == ["mint", "enable", "created"]
    assert f"{store.grant_id} {store.work.id} {store.file.id}" in owner(UNATTENDED, "log")
    assert owner(UNATTENDED, "verify").startswith("5 entries verify")


def test_without_an_audit_entry_nothing_is_given_but_access_can_be_withdrawn(store):
    secret = store.put("key", b"k", "credential")
    sql(store.layout.audit, FULL_LOG)
    assert refusal(store.read) == refusal(store.read, secret, "credential_bytes") == "audit_failed"
    assert refusal(store.call, "list") == refusal(store.read, name="history") == "audit_failed"
    assert refusal(store.mint, Path.home() / "second") == "audit_failed"
    assert not (Path.home() / "second").exists()
    assert refusal(grants.revoke, store.layout, store.keys, store.grant_id) == "audit_failed"
    sql(store.layout.audit, "DROP TRIGGER full")
    assert refusal(store.read) == "grant_revoked"


def test_a_lock_stops_a_read_that_is_under_way(store, monkeypatch):
    append = audit.Log.append
    monkeypatch.setattr(audit.Log, "append", lambda *a, **k: (append(*a, **k), store.layout.lock()))
    assert refusal(store.read) == "vault_locked"


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE log SET entry = replace(entry, 'mint', 'list')",
        "UPDATE log SET signature = 1 WHERE number = 3",
        "DELETE FROM log WHERE number = 2",
        "DELETE FROM log WHERE number = 1",
        "DELETE FROM log",
        "UPDATE log SET number = 9 WHERE number = 2",
    ],
)
def test_a_changed_log_does_not_verify(store, change):
    sql(store.layout.audit, change)
    assert refusal(store.log, "verify") == "audit_broken"


def test_a_cut_or_replaced_log_shows_against_a_known_head(store):
    head = store.log("verify")["head"]
    store.read()
    assert not store.log("verify", head)["restarted"]
    sql(store.layout.audit, "DELETE FROM log WHERE number >= 3")
    store.read()
    assert refusal(store.log, "verify", head) == "audit_broken"
    os.remove(store.layout.audit.path)
    with pytest.raises(MemoryGuardError, match="The next read or change of access starts a new one"):
        store.log("verify")
    store.read()
    assert store.log("verify")["restarted"]


def test_the_log_stays_whole_and_bounded_under_parallel_readers(store, monkeypatch):
    monkeypatch.setattr(audit, "KEPT", 10)
    threads = [threading.Thread(target=lambda: [store.read() for _ in range(5)]) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert store.log("verify")["entries"] == 10
    assert store.log("entries", 1, 0)["items"][0]["number"] == 23


def move(store, user, memory_id, name="moved", about=""):
    with user.context() as context:
        return moving.move(context, store.contents, memory_id, "work", name, "credential", about)


@pytest.mark.parametrize("once_released", [False, True])
def test_a_moved_record_leaves_only_a_reference(store, user, agent, claude, once_released):
    secret = token()
    fields = {"body": f"The zanzibarx script logs in with {secret}.", "keywords": ["quuxly"]}
    memory_id = agent.memory_write(**fields, injection_policy="always")["memory_id"]
    if once_released:
        user.decision_undo(decision_id=user.quarantine_release(memory_id=memory_id)["decision_id"])
    daily.make(str(data()))
    # From another project, whose reach the reference must not take.
    elsewhere = Actor(cwd=repository(Path.home() / "elsewhere"))
    moved = move(store, elsewhere, memory_id, about="The release token for the deploy job.")
    answer = store.read(name="credential_bytes", item_id=moved["item_id"])
    assert (json.loads(decoded(answer)), answer["encoding"]) == (fields, "content_json")
    (reference,) = agent.memory_search(query="release token")
    assert reference["memory_id"] == moved["memory_id"]
    assert moved["item_id"] in reference["body"]
    assert moved["item_id"] in claude.prompt("where is the release token for the deploy job?").context
    assert agent.rules() == user.quarantine_list()["items"] == []
    assert agent.semantic_check(body=reference["body"])["mutation_kind"] == "deduplicated"
    user.memory_export(path=str(data() / "export.jsonl"))
    assert files_holding(secret) == files_holding("zanzibar") == files_holding("quuxl") == []


def test_a_move_erases_nothing_until_the_vault_has_it(store, user, agent, monkeypatch):
    secret = token()
    memory_id = agent.write(f"Use {secret}")["memory_id"]
    assert refusal(move, store, agent, memory_id) == "admin_scope_required"
    assert refusal(move, store, user, agent.write("Builds use Bazel.")["memory_id"]) == "invalid_argument"
    assert refusal(move, store, user, memory_id, "scan.pdf") == "name_taken"
    other = store.put("key", b"another secret", "credential")
    assert refusal(move, store, user, memory_id, other.id) == "invalid_argument"
    store.contents.db.run("PRAGMA query_only = ON")
    assert refusal(move, store, user, memory_id) == "store_unwritable"
    store.contents.db.run("PRAGMA query_only = OFF")
    with monkeypatch.context() as patch:
        patch.setattr("memoryguard_hooks.maintenance.purge.purge", lambda *_: os.stat("gone"))
        with pytest.raises(OSError):
            move(store, user, memory_id)
    assert files_holding(secret) == [f"{memory_id}.json"]
    moved = move(store, user, memory_id)
    assert moved["number"] == 1
    assert agent.bodies() == [moved["body"], "Builds use Bazel."]
    assert files_holding(secret) == []


def test_no_ordinary_door_leads_to_the_vault(store, user):
    with user.context() as context:
        assert context.plugins.known["vault"]["hooks"] == [
            "memoryguard_backup_parts",
            "memoryguard_commands",
            "memoryguard_store_files",
        ]
        names = list(context.app.catalog.operations)
    assert not [name for name in names if "vault" in name or "unattended" in name]
    exported = Path(user.memory_export(path=str(Path.home() / "export.jsonl"))["path"]).read_text()
    assert not any(each in exported for each in (store.work.id, store.grant_id, store.keys.store_id))


def test_a_damaged_file_is_never_half_written(store):
    sql(store.layout.contents, "DELETE FROM chunks WHERE position = 3")
    (folder := Path.home() / "out").mkdir()
    assert (
        refusal(private_files.publish, folder / "scan.pdf", store.contents.read(store.file))
        == "vault_damaged"
    )
    assert list(folder.iterdir()) == []
