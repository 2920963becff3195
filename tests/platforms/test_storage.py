"""An old SQLite, and network file systems."""

import _sqlite3
import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from imitation import claude_calls, pretend, run_on
from memoryguard_hooks.maintenance import recovery
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.system import platforms
from support import Actor, cli, data, fails, files_holding, refused


@pytest.mark.parametrize(
    "line", ["setup --yes", "provider repair claude", "provider connect claude", "remember Hi."]
)
def test_an_old_sqlite_is_refused_before_anything_changes(project, scratch_home, monkeypatch, line):
    monkeypatch.setattr(_sqlite3, "sqlite_version", "3.34.1")
    (scratch_home / ".claude").mkdir()
    error = refused(*line.split())["error"]
    assert "SQLite 3.34.1, and 3.35 or later" in error and "--managed-python" in error
    assert not [*(scratch_home / ".claude").iterdir(), *data().glob("*.db")]


def test_an_old_sqlite_under_installed_hooks_fails_closed_and_leaves_a_way_out(user, claude, monkeypatch):
    code = "import _sqlite3; _sqlite3.sqlite_version = '3.34.1'\n"
    code += "from memoryguard_hooks.hook.process import main; main()"
    call = json.dumps(claude_calls("Bash", command="ls")).encode()
    result = run_on("linux", code, data(), "claude", "guard", stdin=call)
    assert result.returncode == 0 and b'"deny"' in result.stdout and b"--managed-python" in result.stdout
    monkeypatch.setattr(_sqlite3, "sqlite_version", "3.34.1")
    (store,) = (each for each in user.diagnostics_snapshot()["findings"] if each["check"] == "store")
    assert store["level"] == "error" and "3.35 or later" in store["message"]
    cli("hooks", "mode", "observe")
    assert b"deny" not in run_on("linux", code, data(), "claude", "guard", stdin=call).stdout
    cli("provider", "remove", "claude")
    assert not claude.hooks_file.exists()


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mounted(*lines):
        (tmp_path / "mounts").write_text("".join(f"source {line} rw 0 0\n" for line in ("/ ext4", *lines)))
        platforms.on_network.cache_clear()

    monkeypatch.setattr(platforms, "MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(platforms, "_is_plainly_local", lambda folder: False)
    mounted()
    yield mounted
    platforms.on_network.cache_clear()


def journal_mode():
    with closing(sqlite3.connect(data() / "memory.db")) as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


def test_a_store_has_no_wal_while_it_is_on_a_network(project, scratch_home, mount):
    mount(f"{scratch_home} nfs4")
    user = Actor()
    gone = user.write("The door code is kept in the blue binder.")
    user.write("Builds use Bazel.")
    user.memory_purge(memory_id=gone["memory_id"])
    assert (journal_mode(), files_holding("blue binder")) == ("delete", [])
    version = user.diagnostics_snapshot()["findings"][-1]["message"]
    assert f"SQLite {sqlite3.sqlite_version}" in version and "WAL is off" in version
    mount()
    assert (user.bodies(), journal_mode()) == (["Builds use Bazel."], "wal")
    mount(f"{scratch_home} cifs")
    with closing(Database(str(data() / "memory.db"), None)):  # While another has it open, it stays as it is.
        assert (user.bodies(), journal_mode()) == (["Builds use Bazel."], "wal")
    assert (user.bodies(), journal_mode()) == (["Builds use Bazel."], "delete")


def test_the_nearest_mount_counts(mount):
    mount("/net autofs", "/net nfs", "/net/disk ext4", r"/my\040share fuse.sshfs")
    folders = ["/net", "/net/me", "/net/disk/me", "/network", "/my share/me"]
    assert list(map(platforms.on_network, folders)) == [True, True, False, False, True]


def test_the_mounts_of_macos_and_windows(mount, monkeypatch):
    pretend(monkeypatch, "darwin")
    listed = b"/dev/disk3s1 on / (apfs, local)\n//me@nas/home on /Volumes/my (old) home (smbfs, nodev)\n"
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0, listed))
    assert list(map(platforms.on_network, ["/Volumes/my (old) home/data", "/Users/me"])) == [True, False]
    pretend(monkeypatch, "win32")
    with monkeypatch.context() as mapped:
        mapped.setattr("os.path.realpath", lambda path: path.replace("H:", r"\\nas\home"))
        assert list(map(platforms.on_network, [r"H:\data", r"C:\data"])) == [True, False]


def test_without_wal_a_file_that_was_replaced_takes_no_more_writes(project, scratch_home, mount):
    """An idle connection holds no lock there, so a restore cannot wait for it."""
    mount(f"{scratch_home} nfs")
    with Actor().context() as context:
        context.call("memory_write", body="Builds use Bazel.")
        recovery.swap(context, context.store_path, context.db.copy_to, str(data() / "aside.db"))
        assert fails(lambda: context.call("memory_write", body="The logo is green.")) == "store_unwritable"
