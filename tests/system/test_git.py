import subprocess

import pytest

from memoryguard_hooks.system import git
from support import repository


@pytest.mark.parametrize("name", ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_LITERAL_PATHSPECS"])
def test_variables_meant_for_another_repository_do_not_change_the_answer(tmp_path, monkeypatch, name):
    ours, other = repository(tmp_path / "ours"), repository(tmp_path / "other")
    (ours / ".git/info").mkdir(exist_ok=True)
    (ours / ".git/info/exclude").write_text("notes.md\n")
    values = {"GIT_WORK_TREE": str(other), "GIT_LITERAL_PATHSPECS": "1"}
    monkeypatch.setenv(name, values.get(name, str(other / ".git")))
    assert git.ask(str(ours), "check-ignore", "notes.md", seconds=60) == (0, b"notes.md\n")


def test_the_users_settings_in_the_environment_hold_beside_ours(tmp_path, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "user.name", "VALUE_0": "Mine"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    listed = git.ask(str(tmp_path), "config", "--list", seconds=60, settings={"filter.a=b.clean": "x"})[1]
    assert {b"user.name=Mine", b"filter.a=b.clean=x"} <= set(listed.splitlines())


def test_a_repositorys_monitor_is_not_started(tmp_path):
    root = repository(tmp_path / "ours")
    subprocess.run(["git", "-C", root, "config", "core.fsmonitor", "touch started #"], check=True)
    assert git.ask(str(root), "status", "--porcelain", seconds=60)[0] == 0
    assert not (root / "started").exists()


def test_without_git_there_is_no_answer(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert git.ask(str(tmp_path), "status", seconds=60) == (None, b"")
