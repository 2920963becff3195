"""One machine's vault: archives, the recovery code, rotation, cards, and being killed."""

import functools
import json
import os
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.cli.output import operator_app
from memoryguard_hooks.maintenance import daily
from memoryguard_hooks.plugins.vault import (
    access,
    audit,
    backends,
    devices,
    enrolment,
    key_file,
    master,
    private_files,
)
from memoryguard_hooks.plugins.vault.archive import write
from memoryguard_hooks.plugins.vault.contents import Contents
from memoryguard_hooks.plugins.vault.crypto import Identity, Stretching, new_key, seal
from memoryguard_hooks.plugins.vault.keys import Keys, received
from memoryguard_hooks.plugins.vault.layout import has_vault
from memoryguard_hooks.plugins.vault.revisions import CHUNK
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.storage.schema import open_store
from support import cli, token
from terminals import PASSWORD as RELEASED_PASSWORD
from vault_support import PASSWORD, Device, decoded, files, quick_hash, refusal  # noqa: F401

BLOB = random.Random(3).randbytes(2 * CHUNK + 7)
NEW = "quite another password"


@pytest.fixture
def laptop(quick_hash):  # noqa: F811
    return Device("laptop").init()


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "vault.archive"


def history(device, name):
    return [each | {"device": ""} for each in device("history", "work", name)["items"]]


@pytest.mark.parametrize("by_code", [False, True])
def test_an_archive_gives_back_every_revision_and_no_grant(laptop, archive, by_code):
    first, secret = laptop.put("scan", BLOB), token()
    laptop.rotate()
    laptop.put("scan", b""), laptop.put("deploy-key", secret.encode(), "credential")
    laptop("rename", "work", "scan", "--to", "passport"), laptop("delete", "work", "deploy-key")
    grant = laptop.grant()
    assert laptop("backup", archive)["incomplete"] == []
    words = (secret, "deploy-key", "passport", "laptop", grant["grant_id"], first.id, laptop.code)
    assert not [each for each in (BLOB[:32], *map(str.encode, words)) if each in archive.read_bytes()]
    assert refusal(laptop, "backup", archive) == "file_exists"

    new = Device("new")
    new.password = NEW if by_code else PASSWORD
    sloppy = laptop.code.lower().replace("-", " ").replace("0", "o")
    new("recover", archive, "--name", "new", typing=[sloppy, NEW, NEW] if by_code else None)
    assert all(history(new, name) == history(laptop, name) for name in ("passport", "deploy-key"))
    assert new.get("passport", first.revision) == BLOB
    assert access.status(new.layout) == {
        "state": "disabled",
        "backend": None,
        "key_location": None,
        "grants": [],
    }
    assert not list(new.layout.folder.glob("unattended*"))
    assert new.members() == {"laptop", "new"}
    new.put("later", b"written here")
    assert new("recover", archive, typing=[PASSWORD, NEW])["added"] == 0
    assert new.get("later") == b"written here"


def test_a_wrong_secret_or_a_changed_archive_changes_nothing(laptop, archive, tmp_path):
    laptop.put("scan", BLOB), laptop("backup", archive)
    other, new, whole = Device("other").init(), Device("new"), archive.read_bytes()
    before = files(laptop.layout.folder), files(other.layout.folder)
    assert refusal(new, "recover", archive, typing=[NEW]) == "wrong_password"
    assert refusal(new, "recover", archive, typing=[other.code]) == "wrong_code"
    assert refusal(new, "recover", archive, typing=[laptop.code, "short", "short"]) == "weak_password"
    assert refusal(laptop, "recover", typing=[other.code]) == "wrong_code"
    assert refusal(other, "recover", archive) == "vault_exists"

    starts = [whole.index(b"\n") + 1]
    while starts[-1] < len(whole):
        starts.append(starts[-1] + 4 + int.from_bytes(whole[starts[-1] : starts[-1] + 4]))
    a, b, c = starts[-5:-2]
    changed = [whole[:end] for end in (0, 5, *starts[:-1], len(whole) - 1)]
    changed += [whole + b"\n", whole[:a] + whole[b:], whole[:a] + whole[b:c] + whole[a:b] + whole[c:]]
    for at in (*starts[:-1], *range(0, starts[1], 23), *random.Random(1).sample(range(len(whole)), 5)):
        changed.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for number, content in enumerate(changed):
        (bad := tmp_path / "bad").write_bytes(content)
        typing = [PASSWORD] if number % 2 else [laptop.code, NEW, NEW]
        found = refusal(laptop if number % 3 == 0 else new, "recover", bad, typing=typing)
        assert found in ("archive_invalid", "wrong_password", "wrong_code", "vault_exists")
    assert not new.layout.folder.exists()
    assert (files(laptop.layout.folder), files(other.layout.folder)) == before


def test_recovery_mends_damage_and_brings_back_nothing_purged(laptop, archive, tmp_path):
    scan, gone = laptop.put("scan", BLOB), laptop.put("gone", b"x")
    laptop("backup", archive)
    laptop("delete", "work", "gone"), laptop("purge", "work", "gone")
    with closing(sqlite3.connect(laptop.layout.contents.path)) as db, db:
        db.execute("DELETE FROM chunks WHERE position = 1")
        db.execute("UPDATE revisions SET size = 1 WHERE id = ?", (scan.id,))
    assert laptop("backup", tmp_path / "partial")["incomplete"] == [scan.id]
    for lost in (Path(laptop.layout.home, "erased.txt"), Path(laptop.layout.contents.path)):
        laptop("recover", archive)
        assert laptop.get("scan") == BLOB and refusal(laptop.get, gone.id) == "item_not_found"
        lost.unlink()
    laptop("recover", archive)
    laptop.put("newer", b"than the archive")
    laptop.layout.password_wrapping.unlink()
    laptop("recover", archive)
    assert laptop.get("newer") == b"than the archive" and refusal(laptop.get, gone.id) == "item_not_found"


def test_the_code_replaces_a_forgotten_password_and_keeps_the_grants(laptop):
    laptop.grant(), laptop.rotate()
    before, old = laptop.put("key", b"before"), master.unlock(laptop.layout, PASSWORD)
    laptop("recover", "--name", "again", typing=[laptop.code, NEW, NEW])
    assert refusal(laptop.get, "key") == "wrong_password"
    laptop.password = NEW
    assert laptop.members() == {"again"}
    after = laptop.put("other", b"after")
    assert [decoded(laptop.unattended("read", each)) for each in (before, after)] == [b"before", b"after"]
    assert after.content_key not in old.ring


def reachable(device, old):
    """All the keys that an old key file and its password give, with every envelope that was made since."""
    members = master.unlock(device.layout, device.password).members
    return Keys(old.store_id, [*old.ring.values(), *received(old.store_id, members, old.identities)], members)


def test_after_a_rotation_the_old_key_file_opens_nothing_later(laptop, archive, tmp_path):
    earlier, grant = laptop.put("earlier", BLOB), laptop.grant()
    open_store(laptop.layout.home, create=True, patience=10).close()
    laptop("backup", archive), daily.make(laptop.layout.home)
    old = master.unlock(laptop.layout, PASSWORD)
    assert laptop.rotate(NEW) == {"grants_kept": 1, "recovery_code_kept": True, "password_changed": True}
    assert all(words in laptop.said for words in ("Grants", "recovery code", "Old backups"))
    later = laptop.put("later", b"secret")
    laptop("rename", "work", "earlier", "--to", "renamed")
    with closing(Contents(laptop.layout, reachable(laptop, old))) as contents:
        assert b"".join(contents.read(contents.find(earlier.parent, earlier.id, earlier.revision))) == BLOB
        for entry in (later, earlier):
            assert refusal(contents.find, entry.parent, entry.id) == "key_missing"
        assert refusal(list, contents.read(later)) == "key_missing"
    assert laptop.get("renamed") == BLOB and decoded(laptop.unattended("read", later)) == b"secret"
    assert grant["grant_id"] in access.load(laptop.layout).grants
    (copy,) = Path(laptop.layout.home).glob("backups/*key.json")
    assert copy.read_bytes() == laptop.layout.password_wrapping.read_bytes()
    with closing(audit.Log(laptop.layout, old)) as log:
        assert not log.verify()["restarted"]

    laptop("backup", second := tmp_path / "second")
    assert refusal(Device("thief"), "recover", second) == "wrong_password"
    Device("heir")("recover", second, typing=[laptop.code, PASSWORD, PASSWORD])
    assert Device("heir").get("later") == b"secret"
    Device("old")("recover", archive)
    assert Device("old").get("earlier") == BLOB


def test_a_replaced_code_opens_only_what_came_before(laptop, archive, tmp_path):
    laptop("backup", archive)
    code = laptop("recovery-code")["recovery_code"]
    later = laptop.put("later", b"secret")
    laptop("backup", second := tmp_path / "second")
    typing = [laptop.code, NEW, NEW]
    for words in ([], [archive], [second]):
        assert refusal(laptop, "recover", *words, typing=typing) == "wrong_code"
    thief = Device("thief")
    thief("recover", archive, typing=typing)
    old = master.unlock(thief.layout, NEW)
    old.become(Identity(laptop.code.encode()))
    assert later.content_key not in reachable(laptop, old).ring
    Device("heir")("recover", second, typing=[code, PASSWORD, PASSWORD])
    assert Device("heir").get("later") == b"secret"


def test_a_command_that_a_rotation_overtakes_writes_nothing(laptop):
    with laptop.opened() as editor:
        laptop.rotate()
        assert refusal(editor.create, "late") == refusal(master.change_password, editor.owner, NEW) == "busy"
    assert [each["name"] for each in laptop("list")["items"]] == ["work"]


def test_a_rotation_lifts_no_lock_and_a_silent_backend_costs_only_later_items(laptop, monkeypatch, capsys):
    earlier = laptop.put("earlier", b"1")
    laptop.grant()
    with monkeypatch.context() as patch:
        patch.setattr(backends.OwnerFile, "get", lambda _: None)
        laptop.rotate()
        later = laptop.put("later", b"2")
    assert "unattended resume" in capsys.readouterr().err
    assert decoded(laptop.unattended("read", earlier)) == b"1"
    assert refusal(laptop.unattended, "read", later) == "key_missing"
    laptop.layout.lock(), laptop.rotate()
    assert not list(laptop.layout.folder.glob("unattended*"))
    enrolment.resume(laptop.layout, master.unlock(laptop.layout, PASSWORD))
    assert decoded(laptop.unattended("read", later)) == b"2"


def test_an_old_master_key_enrols_nobody_for_the_later_ones(laptop):
    laptop.grant()
    layout, old = laptop.layout, master.unlock(laptop.layout, PASSWORD)
    laptop.rotate(NEW)
    state, secret = access.load(layout), new_key().hex()
    forged = state.enrolment = msgspec.structs.replace(
        state.enrolment, location=str(layout.folder / "planted")
    )
    backends.OwnerFile(forged.location).put(secret)
    forged.seal = seal(old.derive("enrolment"), b"", secret, *enrolment._place(layout, forged))
    state.save(layout), layout.later_wrapping.unlink()
    laptop("list")
    assert refusal(enrolment.resume, layout, master.unlock(layout, NEW)) == "not_enrolled"
    assert not layout.later_wrapping.exists()


def test_an_archive_made_of_public_keys_is_refused(laptop, archive):
    with laptop.opened() as editor:
        editor.owner.ring = {"": new_key()}
        write(editor.owner, editor.db, archive, "a stranger's remote")
    assert refusal(laptop, "recover", archive, typing=[laptop.code, NEW, NEW]) == "archive_invalid"


def test_no_archive_is_written_that_could_not_be_read(laptop, archive, monkeypatch):
    monkeypatch.setattr("memoryguard_hooks.plugins.vault.archive._MAX_FRAME", 1000)
    assert refusal(laptop, "backup", archive) == "too_large" and not archive.exists()


def test_the_old_code_works_until_the_new_one_was_shown(laptop):
    with laptop.opened() as editor, pytest.raises(FileNotFoundError):
        devices.replace_code(editor.owner, editor.db, lambda *_: os.stat("a terminal that is gone"))
    laptop("recover", typing=[laptop.code, PASSWORD, PASSWORD])
    laptop("recovery-code")
    assert len(master.unlock(laptop.layout, PASSWORD).members.codes()) == 1


def test_an_edited_list_of_members_opens_nothing(laptop):
    entry = laptop.put("key", b"1")
    laptop.grant(), laptop.rotate()
    stored = json.loads(laptop.layout.password_wrapping.read_bytes())
    laptop.layout.password_wrapping.write_text(json.dumps(stored | {"statements": stored["statements"][:-2]}))
    assert refusal(laptop.get, "key") == "wrong_password"
    assert refusal(laptop.unattended, "read", entry) == "vault_damaged"


def stops(device, monkeypatch, command):
    """Run the command, then put the folder back as a kill would have left it, after each lasting step."""
    folder, copies = device.layout.folder, []
    if folder.exists():
        copies.append(shutil.copytree(folder, Path.home() / "stop-0"))

    def watched(function, matters=lambda *_: True):
        def run(*arguments):
            result = function(*arguments)
            if matters(*arguments):
                copies.append(shutil.copytree(folder, Path.home() / f"stop-{len(copies)}"))
            return result

        return run

    with monkeypatch.context() as patch:
        for name in ("replace", "remove"):
            patch.setattr(private_files, name, watched(getattr(private_files, name)))
        patch.setattr(Database, "_execute", watched(Database._execute, lambda _, sql, *__: sql == "COMMIT"))
        command()
    assert len(copies) > 3
    for copy in copies:
        shutil.rmtree(folder), copy.rename(folder)
        yield


def test_a_killed_init_is_run_again(quick_hash, monkeypatch):  # noqa: F811
    device, again = Device("laptop"), []
    for _ in stops(device, monkeypatch, lambda: device("init", typing=[NEW] * 2)):
        again.append(not has_vault(device.layout))
        if again[-1]:
            device.init().rotate()
            with closing(audit.Log(device.layout, master.unlock(device.layout, PASSWORD))) as log:
                assert log.verify()["entries"] == 2
    assert again == [*[True] * (len(again) - 1), False]  # Only the last step comes after the code was shown.


def test_a_killed_get_leaves_no_hidden_secret(laptop, monkeypatch, tmp_path):
    laptop.put("key", b"secret")
    (folder := tmp_path / "out").mkdir()
    link, left, name = os.link, tmp_path / "left", "." + "鍵" * 80
    with monkeypatch.context() as patch:
        patch.setattr(os, "link", lambda *names: (shutil.copytree(folder, left), link(*names)))
        laptop("get", "work", "key", "--output", folder / name)
    (draft,) = left.iterdir()
    assert draft.name.startswith("memoryguard-draft-")
    laptop("get", "work", "key", "--output", left / name)
    assert [each.name for each in left.iterdir()] == [name]


def test_a_killed_rotation_is_whole_or_absent(laptop, monkeypatch):
    earlier, done = laptop.put("earlier", b"1"), set()
    laptop.grant()
    before = key_file.load(laptop.layout)
    for _ in stops(laptop, monkeypatch, lambda: laptop.rotate(NEW)):
        assert decoded(laptop.unattended("read", earlier)) == b"1"
        laptop.password = PASSWORD if key_file.load(laptop.layout) == before else NEW
        done.add(laptop.password)
        assert decoded(laptop.unattended("read", laptop.put("later", b"2"))) == b"2"
        laptop.rotate(NEW)
        assert laptop.get("earlier") == b"1"
    assert done == {PASSWORD, NEW}


def test_a_killed_recovery_is_run_again(laptop, archive, monkeypatch):
    laptop.put("scan", BLOB), laptop("backup", archive)
    new = Device("new")
    for _ in stops(new, monkeypatch, lambda: new("recover", archive)):
        assert not new.layout.password_wrapping.exists() or new.get("scan") == BLOB
        assert new("recover", archive)["member"] and new.get("scan") == BLOB


def test_the_general_backup_keeps_keys_and_items_together(laptop, tmp_path, monkeypatch):
    def on(device, *words):
        monkeypatch.setenv("MEMORYGUARD_HOME", device.layout.home), operator_app.cache_clear()
        return cli(*words)

    def outcome(*words):
        return {each["part"]: each["outcome"] for each in on(new, "restore", *words)["parts"]}["vault"]

    new, first, second = Device("new"), tmp_path / "first.zip", tmp_path / "second.zip"
    grant_id = laptop.grant()["grant_id"].encode()
    laptop.unattended("read", laptop.put("key", b"1")), on(laptop, "backup", first)
    laptop.rotate(), laptop.put("key", b"2"), on(laptop, "backup", second)
    open_store(laptop.layout.home, create=True, patience=10).close(), daily.make(laptop.layout.home)
    with zipfile.ZipFile(second) as packed:
        copies = [*map(packed.read, packed.namelist()), *files(Path(laptop.layout.home, "backups")).values()]
    assert not any(grant_id in each for each in copies)
    assert [outcome(first), outcome(second), new.get("key")] == ["restored", "kept", b"1"]
    assert on(new, "storage", "audit")["healthy"]
    assert [outcome(second, "--replace", "vault"), outcome(first), new.get("key")] == [
        "replaced",
        "unchanged",
        b"2",
    ]
    with pytest.raises(MemoryGuardError, match="goes to `memoryguard restore`"):
        new("recover", first)


def test_a_vault_of_the_first_release_gains_all_of_it(archive, monkeypatch):
    derive = functools.cache(lambda salt, text, real=Stretching.key: real(Stretching.fresh(salt), text))
    monkeypatch.setattr(Stretching, "key", lambda self, text: derive(self.salt, text))
    old = Device("old")
    old.password = RELEASED_PASSWORD
    with zipfile.ZipFile(Path(__file__).parents[1] / "released/0.1.0/store.zip") as store:
        store.extractall(old.layout.home, [name for name in store.namelist() if name.startswith("vault/")])
    released = old.layout.password_wrapping.read_bytes()
    old.grant("papers")
    old.layout.password_wrapping.write_bytes(released)
    old.layout.later_wrapping.unlink()  # The other files of unattended access are as that release wrote them.
    with closing(Contents(old.layout, enrolment.unlock(old.layout))) as contents:
        safe = contents.find(contents.find("", "papers").id, "safe")
    note = decoded(old.unattended("read", safe))
    assert json.loads(note) == {"body": "Behind the clock."} and key_file.load(old.layout).format == 1
    with monkeypatch.context() as patch:  # A key.json that cannot be replaced costs writing, not reading.
        patch.setattr(private_files, "replace", lambda *_: os.stat("no room"))
        assert old.get("safe", vault="papers") == note
        assert refusal(old, "create", "more") == refusal(old, "backup", archive) == "store_unwritable"
    code = old("recovery-code")["recovery_code"]
    old.rotate(NEW), old("backup", archive)
    assert decoded(old.unattended("read", safe)) == note and enrolment.unlock(old.layout).later()
    Device("new")("recover", archive, typing=[code, PASSWORD, PASSWORD])
    assert Device("new").get("safe", vault="papers") == note


def test_a_cards_protected_field_stays_a_reference(laptop, tmp_path):
    def put(text):
        (source := tmp_path / "card.json").write_bytes(text if isinstance(text, bytes) else text.encode())
        return laptop("put", "work", "bank", "--kind", "card", "--from", source)

    secret, scan = token().encode(), laptop.put("scan", b"x")
    pin = laptop.put("pin", secret, "credential")
    put('\ufeff{"body": "Zoë",\r\n "pin": {"credential": "pin"}}\r\n')
    laptop("rename", "work", "pin", "--to", "other"), laptop.grant()
    with laptop.opened() as editor:
        card = editor.find(pin.parent, "bank")
    answer = laptop.unattended("read", card)
    assert answer["encoding"] == "content_json"
    assert json.loads(decoded(answer)) == {"body": "Zoë", "pin": {"credential": pin.id}}
    assert refusal(laptop.unattended, "credential_bytes", card) == "wrong_kind"
    assert decoded(laptop.unattended("credential_bytes", pin)) == secret
    assert put(laptop.get("bank"))["number"] == 2 and laptop.get("bank") == decoded(answer)
    for bad in (
        *(
            "{",
            "[]",
            "{}",
            '{"a": 1}',
            '{"a": null}',
            '{"": "x"}',
            '{"a": "1", "a": "2"}',
            '{"a": "\\ud800"}',
        ),
        *('{"a": {"credential": "other", "value": "x"}}', '{"a": {"credential": 1}}', "[" * 10**5, b"\xff"),
    ):
        assert refusal(put, bad) == "invalid_argument"
    assert refusal(put, json.dumps({"a": {"credential": scan.id}})) == "wrong_kind"
    assert refusal(put, '{"a": {"credential": "none"}}') == "item_not_found"
