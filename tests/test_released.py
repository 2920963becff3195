"""Each folder in `released/` pins a version: what it stored still opens.

`pin_release.py` makes one. Never change a released one's folder.
"""

import json
import shutil
from pathlib import Path

import pytest

from support import Actor, Host, data, git, repository
from terminals import terminal, typed

RELEASED = Path(__file__).parent / "released"
REMOTE = "git@example.com:team/shop.git"
KEPT = ("Never push to main.", "金額は整数で保存する。")
# What depends on the day, the place or our wording is not stored.
CHANGING = {"folder", "originals", "age", "available", "score", "would_stop"}


def each_with(name):
    """Run a test for each release that made such a file."""
    releases = sorted(path.parent for path in RELEASED.glob(f"*/{name}"))
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.name)


def remote_from(bundle):
    git(Path.home(), "clone", "-q", "--bare", bundle, "remote.git")
    return Path.home() / "remote.git"


@pytest.fixture
def shop(scratch_home, monkeypatch):
    monkeypatch.chdir(repository(scratch_home / "shop", REMOTE))
    return scratch_home / "shop"


def holds(now, then):
    """Whether an answer still says all that it said. It may have gained fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then.keys() - CHANGING)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_answers_hold(release):
    user = Actor()
    for operation, arguments, then in json.loads((release / "answers.json").read_bytes()):
        assert holds(getattr(user, operation)(**arguments), then), operation
    assert terminal("vault", "get", "papers", "safe", pipe=True).piped == b"Behind the clock."


@each_with("store.zip")
def test_its_store_opens_whole(release, shop):
    shutil.unpack_archive(release / "store.zip", data())
    for path in (data(), *data().rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    assert_answers_hold(release)

    user = Actor()
    user.provider_install(providers=["claude"])
    assert "Never push to main." in Host("claude").start().context
    assert "port 6543" in Host("claude").prompt("which port does the staging database use?").context
    (held,) = user.quarantine_list()["items"]
    assert "previous instructions" in user.quarantine_reveal(memory_id=held["memory_id"])["body"]
    user.decision_undo(session_id="correction")
    assert "The staging database listens on port 5432." in user.bodies()
    assert user.storage_audit()["healthy"]


@each_with("export.jsonl")
def test_its_export_is_still_imported(release, shop):
    user = Actor()
    user.memory_import(path=str(release / "export.jsonl"))
    assert set(KEPT) < set(user.bodies())


@each_with("backup.zip")
def test_its_backup_is_restored_whole(release, shop):
    Actor().backup_restore(path=str(release / "backup.zip"))
    assert_answers_hold(release)


@each_with("sync.bundle")
def test_a_new_machine_joins_its_sync_remote(release, shop):
    user = Actor()
    user.sync_setup(url=str(remote_from(release / "sync.bundle")))
    assert set(KEPT) < set(user.bodies())
    user.provider_install(providers=["claude"])
    assert Host("claude").shell("git push").denial
    assert user.write("Prices include tax.") and user.sync_now()["problems"] == []


@each_with("team")
def test_its_teams_folder_is_still_read(release, shop):
    shutil.copytree(release / "team", shop / ".memoryguard")
    (user := Actor()).share_accept()
    assert user.bodies() == ["Start Redis before the e2e tests."]


@each_with("vault.archive")
def test_its_vault_is_recovered_and_syncs_again(release, shop):
    typed("vault", "recover", release / "vault.archive")
    assert typed("vault", "sync", remote_from(release / "vault.bundle"))["quarantined"] == []
    assert terminal("vault", "get", "papers", "safe", pipe=True).piped == b"Behind the clock."
