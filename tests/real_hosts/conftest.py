"""In this folder `claude`, `codex` and `host` are the real programs, which `make hosts` installs."""

import os

import pytest

pytest.register_assert_rewrite("real_hosts")

from real_hosts.claude_rig import Claude  # noqa: E402
from real_hosts.codex_rig import Codex, DirectCodex  # noqa: E402

from support import Actor, cli  # noqa: E402

# Read now: every test starts with an empty environment.
IN_CI = bool(os.environ.get("CI"))


@pytest.fixture
def config_folders(scratch_home):
    return [scratch_home / ".claude", scratch_home / ".codex"]


@pytest.fixture
def hosts(tmp_path):
    """Both hosts, with nothing set up."""
    if missing := [kind.name for kind in (Claude, Codex) if not kind.find()]:
        (pytest.fail if IN_CI else pytest.skip)(
            f"No real {' or '.join(missing)}: run `make hosts` (needs npm)."
        )
    (tmp_path / "tmp").mkdir()
    return [kind(kind.find(), tmp_path / "tmp") for kind in (Claude, Codex)]


@pytest.fixture
def rig(hosts, project, config_folders, tmp_path):
    """Set the hosts up as a user does, and give a maker of rigs."""
    for folder in config_folders:
        folder.mkdir()
    cli("provider", "repair", "all")
    # Otherwise each session start would leave a detached backup job behind.
    Actor().setting_set(name="backups.keep", value=0)
    return lambda kind: kind(kind.find(), tmp_path / "tmp")


@pytest.fixture
def claude(rig):
    return rig(Claude)


@pytest.fixture
def untrusting_codex(rig):
    return rig(Codex)


@pytest.fixture
def codex(untrusting_codex):
    untrusting_codex.trust_all()
    return untrusting_codex


@pytest.fixture
def direct_codex(rig, codex):
    return rig(DirectCodex)


@pytest.fixture(params=["claude", "codex"])
def host(request):
    return request.getfixturevalue(request.param)
