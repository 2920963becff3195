"""Several devices and a real git remote, with members and remotes that misbehave."""

import json
import random
import re
import shutil

import msgspec
import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.plugins.vault import codes, inputs, master, mirror, pairing, revisions, syncing
from memoryguard_hooks.plugins.vault.crypto import Identity
from memoryguard_hooks.plugins.vault.keys import received
from memoryguard_hooks.plugins.vault.members import Member, Members, Signed, Statement, new_member_id
from vault_support import PASSWORD, Device, Remote, decoded, files, quick_hash, refusal  # noqa: F401


@pytest.fixture
def remote(tmp_path, quick_hash):  # noqa: F811
    return Remote(tmp_path / "remote.git")


@pytest.fixture
def ann(remote):
    device = Device("ann").init()
    device.item = device.put("key", b"first")
    device("sync", remote.path)
    return device


@pytest.fixture
def bob(remote, ann):
    return Device("bob").join(remote, ann)


def owner(device):
    return master.unlock(device.layout, device.password)


def push_regardless(device):
    """What a changed program could do: give all that it has, having taken nothing."""
    with device.opened() as editor:
        sync = syncing.Sync(editor, mirror.State.load(device.layout).url)
        mirror.visit(device.layout, sync.url, sync.give)


def flags(device):
    return [each["quarantined"] for each in device("history", "work", "key")["items"]]


def test_only_the_code_admits_and_only_its_answer_is_taken(remote, ann):
    new, other = Device("newcomer"), Device("other")
    code = new.request(remote)
    assert refusal(new, "sync") == refusal(new, "list") == "not_approved"
    for wrong in (codes.new(codes.PAIRING), code[:-1]):
        assert refusal(ann, "device", "approve", wrong) == "request_not_found"

    before = remote.tip()
    (request,) = remote.git("ls-tree", "--name-only", "HEAD:vault/pairing").decode().split()
    other.request(remote)
    with remote.edited() as folder:  # Whoever holds the remote puts another device's request in its place.
        request = folder / "pairing" / request
        (swapped,) = set((folder / "pairing").iterdir()) - {request}
        shutil.copy(swapped, request)
    assert refusal(ann, "device", "approve", code) == "request_not_found"
    remote.reset(before)
    seen, intruder = pairing._Channel.of(code, owner(ann).store_id), Identity(b"who saw the code")
    path, sealed = seen.sealed(
        seen.request, pairing._Request("new", intruder.signing, intruder.exchange, b"")
    )
    with remote.edited() as folder:
        (folder / path).write_bytes(sealed)
    assert refusal(ann, "device", "approve", code) == "request_not_found"
    remote.reset(before)

    for _ in range(2):
        assert ann("device", "approve", code.lower())["name"] == "newcomer"
    approved = remote.tip()
    with remote.edited() as folder:
        (answer,) = set((folder / "pairing").iterdir()) - {request}
        answer.write_bytes(msgspec.json.encode(list(owner(ann).members.signed.values())))
    assert refusal(new, "sync") == "not_approved"
    remote.reset(approved)
    assert refusal(new, "sync", typing=["not its password"]) == "wrong_password"
    assert not new("sync")["remote_rolled_back"]
    assert new.get("key") == b"first" and new.members() == ann.members() == {"ann", "newcomer"}
    assert b"pairing" not in remote.git("ls-tree", "-r", "HEAD") and b"newcomer" not in remote.everything()


def test_a_remote_that_is_not_this_vaults_is_left_alone(remote, ann, tmp_path):
    other, before, empty = Device("other").init(), remote.tip(), Remote(tmp_path / "empty.git")
    assert refusal(other, "sync") == "no_remote"
    assert refusal(other, "sync", remote.path) == "other_vault"
    assert refusal(other.request, remote) == "vault_exists"
    assert refusal(Device("new").request, empty) == "no_vault_there"
    assert refusal(other, "sync", tmp_path / "nowhere") == "sync_failed"
    assert refusal(other, "sync", "https://ann:secret@example.com/vault.git") == "invalid_argument"
    assert remote.tip() == before
    with remote.edited() as folder:
        folder.rename(folder.with_name("src"))
    assert refusal(other, "sync", remote.path) == "sync_failed"
    tip = remote.tip()
    ann("sync", empty.path)
    assert ann("sync")["sent"] == 0 and remote.tip() == tip


def test_changes_on_both_sides_are_a_conflict_until_it_is_settled(ann, bob):
    ours, theirs = ann.put("key", b"ann's"), bob.put("key", b"bob's")
    twins = [each.put("twin", b"x").id for each in (ann, bob)]
    bob("rename", "work", "--to", "job"), ann("rename", "work", "--to", "office"), ann.grant("office")
    ann("sync"), bob("sync")
    found = ann("sync")
    assert {each["id"] for each in found["conflicts"]} == {ours.parent, ours.id} and "In conflict" in ann.said
    assert {each["id"] for each in found["same_name"]} == set(twins)
    assert refusal(ann.unattended, "read", ours) == "item_conflict"
    assert decoded(ann.unattended("read", ours, revision=theirs.revision)) == b"bob's"
    ann("rename", "job", twins[0], "--to", "single")
    (job,) = [each for each in ann("history", "job")["items"] if each["name"] == "job"]
    ann("restore", "office", "--revision", job["revision"]), ann("rename", "job", "--to", "work")
    assert refusal(bob.get, "twin", vault="job") == "name_ambiguous"
    for words in (["get"], ["restore"], ["rename", "--to", "x"]):
        assert refusal(ann, *words, "work", "key") == "item_conflict"
    assert [len(each["conflict"]) for each in ann("history", "work", "key")["items"]] == [2, 2, 0]
    for each in (ann, bob):  # Both settle it the same way, which is no new conflict.
        each("restore", ours.parent, "key", "--revision", theirs.revision)
    ann("sync")
    assert bob("sync")["conflicts"] == []
    assert (bob.get("key"), bob.get("key", ours.revision)) == (b"bob's", b"ann's")


def test_a_revoked_device_gains_nothing_by_going_on(remote, ann, bob, tmp_path):
    bob.grant()
    kept = bob.put("key", b"pushed in time")
    bob("sync")
    thief, stolen = bob.copy("thief"), owner(bob)
    assert refusal(ann, "device", "revoke", "ann") == "invalid_argument"
    assert ann("device", "revoke", "bob")["published"]
    assert ann.get("key") == b"pushed in time"
    later = ann.put("later", b"secret")
    ann("sync")
    opened = received(stolen.store_id, owner(ann).members, stolen.identities)
    assert opened and owner(ann).ring[later.content_key] not in opened

    forged, lone = thief.put("key", b"forged"), thief.put("lone", b"x")
    with thief.opened() as editor:
        (first,) = revisions.every(editor.db, "revision = ?", kept.revision)
        with editor.owner.changing():
            friend = Identity(b"a friend")
            editor.owner.say(admits=[editor.owner.newcomer(friend.signing, friend.exchange, "friend")])
            editor.owner.say(purges=[later.id])
            editor.owner.say(friend, removes={owner(ann).device.signing: [*editor.owner.members.signed]})
    push_regardless(thief)
    with remote.edited() as folder:  # It also rewrites a revision from before.
        (folder / "revisions" / kept.id / kept.revision).write_bytes(
            msgspec.json.encode(msgspec.structs.replace(first, follows="").signed_by(stolen.device))
        )
    found = ann("sync")
    assert set(found["quarantined"]) == {forged.revision, lone.revision} and found["ignored_devices"]
    assert ann.members() == {"ann"} and ann.get("later") == b"secret"
    assert flags(ann) == ["revoked_device", None, None] and ann.get("key") == b"pushed in time"
    assert "quarantined: revoked device" in ann.said
    ann.grant()
    assert refusal(ann.unattended, "read", forged, revision=forged.revision) == "revision_quarantined"
    assert ann.unattended("history", forged)["items"][0]["quarantined"] == "revoked_device"
    assert refusal(ann.get, lone.id) == "revision_quarantined"
    assert refusal(ann, "restore", "work", "key", "--revision", forged.revision) == "revision_quarantined"
    assert ann("list", "work")["quarantined"] == [lone.id]
    ann("restore", "work", lone.id, "--revision", lone.revision, "--trust")
    assert ann.get("lone") == b"x"
    assert Device("cat").join(remote, ann).get("key") == b"pushed in time"


def test_a_device_that_hears_of_its_revocation_serves_no_grant_until_it_rejoins(remote, ann, bob):
    bob.grant()
    assert decoded(bob.unattended("read", ann.item)) == b"first"
    ann("device", "revoke", bob.id)
    later = ann.put("later", b"secret")
    assert refusal(bob, "sync") == refusal(bob.put, "key", b"x") == refusal(bob.rotate) == "not_a_member"
    assert refusal(bob.unattended, "read", ann.item) == "not_a_member"
    assert bob.get("key") == b"first"
    bob.join(remote, ann)
    assert decoded(bob.unattended("read", later)) == b"secret"


def test_hiding_a_revocation_gets_nobody_to_pass_the_new_key_on(remote, ann, bob):
    cat = Device("cat").join(remote, ann)
    ann("device", "revoke", "bob")
    later = ann.put("later", b"secret")
    ann("sync")
    (removal,) = [each for each, said in owner(ann).members.said.items() if said.removes]
    with remote.edited() as folder:
        (folder / "statements" / removal).unlink()
    found = cat("sync")
    assert found["remote_rolled_back"] and found["key_missing"] == [later.id]
    assert bob("sync")["key_missing"] == [later.id]
    ann("sync"), cat("sync")
    assert cat.get("later") == b"secret" and cat.members() == {"ann", "cat"}


def test_revoking_keeps_a_lost_devices_last_work_but_none_of_its_admissions_or_purges(remote, ann, bob):
    Device("cat").join(remote, ann)
    bob("sync"), bob("device", "revoke", "cat"), bob.rotate(), bob.put("last", b"work")
    bob("delete", "work", "key"), bob("purge", "work", "key")
    bob("device", "approve", Device("accomplice").request(remote))
    ann("device", "revoke", "bob")
    assert ann.members() == {"ann"} and (ann.get("last"), ann.get("key")) == (b"work", b"first")


def test_no_member_can_hide_a_key_behind_a_listed_device(ann, bob):
    spies = [Identity(bytes([number])) for number in range(2)]
    with bob.opened() as editor, (thief := editor.owner).changing():
        for spy, cover in zip(spies, (owner(ann).member(), thief.member()), strict=True):
            thief.say(admits=[msgspec.structs.replace(cover, signing=spy.signing, exchange=spy.exchange)])
    bob("recovery-code"), push_regardless(bob), ann("sync")
    assert not {spy.signing for spy in spies} & owner(ann).members.current.keys()
    ann("device", "revoke", "bob")
    assert not received(thief.store_id, owner(ann).members, spies)


def test_a_revocation_says_when_it_leaves_no_recovery_code(ann, bob):
    bob("recovery-code"), bob("sync"), ann("device", "revoke", "bob")
    assert "There is no recovery code" in ann.said


def test_a_strangers_revisions_spoil_no_backup(remote, ann, tmp_path):
    stranger, blob = Identity(b"holds the remote"), b"x" * 100
    with ann.opened() as editor:
        (real,) = revisions.every(editor.db, "id = ?", ann.item.id)
    changes = (
        {"size": 10**6},
        {"size": 10**6, "digest": revisions.digest_of([blob])},
        {"sealed": bytes(2**17)},
        {"content": "c_elsewhere", "size": 10**6},
    )
    with remote.edited() as folder:
        (folder / "contents" / real.id / revisions.digest_of([blob])).write_bytes(blob)
        for number, change in enumerate(changes):
            forged = msgspec.structs.replace(real, revision=f"r_{number:016}", **change).signed_by(stranger)
            (folder / "revisions" / real.id / forged.revision).write_bytes(msgspec.json.encode(forged))
    assert len(ann("sync")["quarantined"]) == 3
    assert ann("backup", tmp_path / "archive")["incomplete"] == []
    Device("new")("recover", tmp_path / "archive")
    assert Device("new").get("key") == b"first"


def test_purging_what_cannot_be_read_here_costs_no_other_device_its_copy(remote, ann, bob):
    fresh, other = ann.put("fresh", b"whole"), ann("create", "other")["vault_id"]
    ann("sync")
    with remote.edited() as folder:
        path = folder / "revisions" / fresh.id / fresh.revision
        altered = json.loads(path.read_bytes()) | {"number": 9}
        path.write_text(json.dumps(altered))
        bait = altered | {"id": ann.item.id, "parent": other, "revision": f"r_{0:016}"}
        (folder / "revisions" / ann.item.id / bait["revision"]).write_text(json.dumps(bait))
    bob("sync")
    assert not bob("purge", "work", fresh.id)["everywhere"] and bob("purge", "other", ann.item.id)
    assert bob.get("key") == b"first" and bob("sync")["quarantined"] == []
    with bob.opened() as editor:
        editor.db.run("UPDATE revisions SET sealed = x'00' WHERE id = ?", (ann.item.id,))
    bob("purge", "work", ann.item.id), ann("sync"), bob("sync")
    assert [each.get(name) for each in (ann, bob) for name in ("key", "fresh")] == [b"first", b"whole"] * 2


def test_a_fork_stops_a_device_that_cannot_tell_until_its_user_does(remote, ann, bob):
    cat = Device("cat").join(remote, ann)
    bob("sync")
    bob.layout.sync_state.rename(aside := bob.layout.folder / "aside")
    assert not bob("device", "revoke", "ann")["published"]
    aside.rename(bob.layout.sync_state)
    ann("device", "revoke", "bob"), push_regardless(bob)
    before = cat.layout.password_wrapping.read_bytes()
    assert refusal(cat, "sync") == "members_forked" and cat.layout.password_wrapping.read_bytes() == before
    assert cat("device", "revoke", "bob")["published"]
    later = cat.put("later", b"secret")
    cat("sync"), ann("sync")
    assert ann.members() == cat.members() == {"ann", "cat"} and ann.get("later") == b"secret"
    stolen = owner(bob)
    assert owner(cat).ring[later.content_key] not in received(
        stolen.store_id, owner(cat).members, stolen.identities
    )


def test_rotations_and_an_approval_at_once_all_stand(remote, ann, bob, monkeypatch):
    old = [owner(ann), owner(bob)]
    for each in (ann, bob):
        each.rotate(), each.put(each.name, each.name.encode())
    cat, give = Device("cat"), syncing.Sync.give
    code = cat.request(remote)

    def overtaken(*arguments):
        monkeypatch.setattr(syncing.Sync, "give", give)
        bob("sync")
        give(*arguments)

    monkeypatch.setattr(syncing.Sync, "give", overtaken)
    ann("device", "approve", code), cat("sync"), bob("sync")
    for each in (ann, bob, cat):
        assert each.members() == {"ann", "bob", "cat"}
        assert [each.get(name) for name in ("key", "ann", "bob")] == [b"first", b"ann", b"bob"]
        now, key_id = owner(each), each.put("later", b"x").content_key
        assert not any(now.ring[key_id] in received(now.store_id, now.members, o.identities) for o in old)


def test_a_rolled_back_or_cut_remote_is_noticed_and_mended(remote, ann, bob):
    before, entry = remote.tip(), ann.put("newer", b"kept")
    assert not ann("sync")["remote_rolled_back"]
    remote.reset(before)
    assert ann("sync")["remote_rolled_back"] and "rolled back" in ann.said
    with remote.edited() as folder:  # Before bob has seen it.
        shutil.rmtree(folder / "revisions" / entry.id)
    assert bob("sync")["remote_rolled_back"]
    assert ann("sync")["sent"] == 1
    assert not bob("sync")["remote_rolled_back"]
    remote.git("update-ref", "-d", "HEAD")
    assert bob("sync")["remote_rolled_back"]
    assert not ann("sync")["remote_rolled_back"]
    assert ann.get("newer") == bob.get("newer") == b"kept"


def test_what_the_remote_altered_is_quarantined_until_its_writer_syncs(remote, ann, bob):
    second, other = ann.put("key", b"second"), ann.put("other", b"content")
    ann("sync")
    with remote.edited() as folder:
        path = folder / "revisions" / second.id / second.revision
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"number": 9}))
        (folder / "contents" / other.id / other.digest).write_bytes(b"x" * 35)
        for name in ("revisions/junk", "statements/junk", "manifest", "vault.json"):
            (folder / name).write_bytes(b"[" * 5000)
    found = bob("sync")
    assert (found["quarantined"], found["remote_altered"]) == ([second.revision], 4)
    assert flags(bob) == ["bad_signature", None] and bob.get("key") == b"first"
    assert refusal(bob.get, "key", second.revision) == "revision_quarantined"
    assert (
        refusal(bob, "restore", "work", "key", "--revision", second.revision, "--trust")
        == "revision_quarantined"
    )
    assert refusal(bob.get, "other") == "content_missing"
    ann("sync"), bob("sync")
    assert (flags(bob), bob.get("key"), bob.get("other")) == ([None, None], b"second", b"content")


def test_a_purge_reaches_every_device_and_nothing_brings_the_item_back(remote, ann, bob, tmp_path):
    before = remote.tip()
    bob("backup", archive := tmp_path / "archive"), bob.put("key", b"not yet sent")
    ann("delete", "work", "key"), ann("purge", "work", "key"), ann("sync")
    assert ann.item.id.encode() not in remote.git("log", "--all", "--name-only")
    remote.reset(before)
    bob("sync"), ann("sync")
    assert bob("sync")["erased"] == [ann.item.id]
    new = Device("new")
    new("recover", archive), bob("recover", archive)
    assert new("sync")["erased"] == [ann.item.id]
    assert ann.item.id.encode() not in remote.git("log", "--all", "--name-only")
    for each in (ann, bob, new):
        assert refusal(each.get, ann.item.id) == "item_not_found"
        assert ann.item.digest.encode() not in b"".join(files(each.layout.folder).values())


def test_a_large_file_is_named_and_travels_by_archive(remote, ann, bob, tmp_path, monkeypatch):
    monkeypatch.setattr(syncing, "MAX_CONTENT", 100)
    monkeypatch.setattr(mirror, "MAX_CONTENT", 100)  # And each file is a commit of its own.
    large = ann.put("film", b"x" * 101)
    ann.put("small", b"x" * 100)
    named = [{"id": large.id, "name": "work/film"}]
    assert ann("sync")["too_large"] == bob("sync")["content_missing"] == named
    assert refusal(bob.get, "film") == "content_missing" and bob.get("small") == b"x" * 100
    ann("backup", archive := tmp_path / "archive"), bob("recover", archive)
    assert bob.get("film") == b"x" * 101


def test_an_old_archive_catches_up_only_with_the_code(remote, ann, tmp_path):
    ann("backup", archive := tmp_path / "archive")
    ann.rotate(), ann.put("later", b"secret"), ann("sync")
    by_password, by_code, typing = Device("password"), Device("code"), [ann.code, PASSWORD, PASSWORD]
    by_password("recover", archive, "--name", "password"), by_password.put("mine", b"written meanwhile")
    assert refusal(by_password, "sync") == "not_a_member"
    by_code("recover", archive, typing=typing)
    assert by_code("sync")["key_missing"]
    by_code("recover", "--name", "code", typing=typing), by_code("device", "revoke", "ann")
    assert by_code.get("later") == b"secret"
    by_password.join(remote, by_code), by_code("sync")
    assert by_code.get("mine") == b"written meanwhile" and by_code.members() == {"code", "password"}


@pytest.mark.parametrize("answer", ["", "n"])
def test_the_code_keeps_what_was_written_on_an_old_archive(remote, ann, tmp_path, monkeypatch, answer):
    ann("backup", archive := tmp_path / "archive")
    ann.rotate(), ann("sync")
    new = Device("new")
    new("recover", archive, "--name", "new"), new.put("key", b"written meanwhile")
    assert refusal(new, "sync") == "not_a_member"
    monkeypatch.setattr(inputs, "visible", lambda _: answer)
    new("recover", "--name", "new", typing=[ann.code, PASSWORD, PASSWORD]), new("sync"), ann("sync")
    assert new.get("key") == ann.get("key") == (b"first" if answer else b"written meanwhile")


def test_work_that_a_revocation_came_before_is_listed_with_its_way_back(ann, bob, tmp_path, capsys):
    bob.put("key", b"late"), bob.put("other", b"late too")
    ann("device", "revoke", "bob"), push_regardless(bob), ann("sync")
    ann("get", "work", "key", "--output", tmp_path / "key")
    assert "a newer revision is quarantined" in capsys.readouterr().err
    ann("list", "work")
    for command in re.findall(r"memoryguard vault (.*)", ann.said):
        ann(*command.split())
    assert (ann.get("key"), ann.get("other")) == (b"late", b"late too")
    assert not ann("list", "work")["held_back"]


@pytest.mark.parametrize("seed", range(25))
def test_devices_that_hear_the_same_statements_agree(seed):
    """Devices admit and revoke each other at random, and hear of each other late."""
    chance, people = random.Random(seed), [Identity(bytes([number])) for number in range(6)]

    def member(who):
        return Member(new_member_id(who.signing, who.exchange), "device", who.signing, who.exchange, "", b"")

    def say(who, **fields):
        views[who] = views[who].plus(Signed.by(who, Statement(views[who].root, **fields)))

    def hear(who, other):
        before = views[who].kept.keys()
        try:
            views[who] = views[who].merged(
                chance.sample([*views[other].signed.values()], len(views[other].signed))
            )
        except MemoryGuardError as error:
            assert error.code == "members_forked"
        assert views[who].kept.keys() >= before
        if who.signing in views[who].current and (removes := views[who].orphaned_removals()):
            say(who, removes=removes)

    def disputed(*pair):
        """Each believes a device that the other knows to be revoked."""
        return all(views[a].kept.keys() & views[b].current.keys() for a, b in (pair, pair[::-1]))

    views = {people[0]: Members([Signed.by(people[0], Statement(admits=[member(people[0])]))])}
    for _ in range(14):
        who, other = chance.choice(list(views)), chance.choice(people)
        if other not in views:
            say(who, admits=[member(other)])
            views[other] = views[who]
        elif other != who and other.signing in views[who].current and chance.random() < 0.4:
            own = [each.id for each in views[who].signed.values() if each.author == other.signing]
            say(who, removes={other.signing: own})
        else:
            hear(who, other)
    for _ in range(3):
        for who in views:
            for other in views:
                hear(who, other)
    for who, view in views.items():
        for other in views:
            both = {who.signing, other.signing}
            if (
                both <= view.current.keys()
                and both <= views[other].current.keys()
                and not disputed(who, other)
            ):
                assert view.current.keys() == views[other].current.keys()
