import os

import pytest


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
