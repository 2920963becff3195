import os

import pytest

from memoryguard_hooks.settings import BACKUPS

pytest.register_assert_rewrite("support")

from support import Actor, Host, repository  # noqa: E402


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Give every test an empty environment: CLAUDE_CONFIG_DIR or XDG_* would point outside a scratch HOME."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def project(scratch_home, monkeypatch):
    """A repository that is the working directory."""
    monkeypatch.chdir(repository(scratch_home / "shop"))
    return scratch_home / "shop"


@pytest.fixture
def user(project):
    """The operator, with both hosts installed."""
    operator = Actor()
    operator.provider_install(providers=["claude", "codex"])
    # Otherwise each session start would leave a detached backup job behind.
    with operator.context() as context:
        context.settings.set(BACKUPS, 0)
    return operator


@pytest.fixture
def agent(user):
    return Actor("claude", session="s1")


@pytest.fixture
def claude(user):
    return Host("claude")


@pytest.fixture(params=["claude", "codex"])
def host(request, user):
    return Host(request.param)
