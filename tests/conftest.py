import gc
import signal
import sys
from pathlib import Path

import chromium
import pytest

from memoryguard_hooks.cli.output import operator_app

pytest_plugins = ["memoryguard_hooks.testing"]
pytest.register_assert_rewrite("environments", "support")

from installed import install_quickly  # noqa: E402

from environments import Environment  # noqa: E402
from support import Actor, Host, repository  # noqa: E402

# What `make quick` leaves out: each marker's meaning, and the folders and fixtures that earn a test it.
MARKERS = {
    "external": ("needs a real host, browser or keyring", {"real_hosts", "browser", "secret_service"}),
    "slow": ("installs a plugin, fuzzes, or takes many seconds", {"robustness", "environment"}),
}


def pytest_configure(config):
    gc.set_threshold(20_000)  # By default, looking for garbage takes a tenth of the time.
    # A run in the background ignores Ctrl-C, and so would the commands that tests end with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name, (meaning, _) in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, which would else stand idle while a test waits."""
    return (yield) + 1


def pytest_itemcollected(item):
    for name, (_, signs) in MARKERS.items():
        if signs & {item.path.parent.name, *item.fixturenames}:
            item.add_marker(name)


def pytest_collection_modifyitems(items):
    """Tests in a row share a browser."""
    items.sort(key=lambda item: "browser" not in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    try:
        return (yield)
    finally:
        if not nextitem or "browser" not in nextitem.fixturenames:
            chromium.close()


def pytest_collection_finish():
    """Two savings that every test shares."""
    gc.freeze()
    # The cached list of plugins is tied to the path. With a hook's path, hooks need not scan again.
    ours = (Path(__file__).parent, Path(sys.executable).parent)
    sys.path[1:] = [folder for folder in sys.path[1:] if Path(folder) not in ours]


@pytest.fixture(autouse=True)
def scratch_home(fake_home, monkeypatch):
    """No test may see the real home or environment, nor another test's, nor reach a git server."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    operator_app.cache_clear()
    return fake_home


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "venv")


@pytest.fixture
def project(scratch_home, monkeypatch):
    """A repository that is the working directory."""
    monkeypatch.chdir(repository(scratch_home / "shop"))
    return scratch_home / "shop"


@pytest.fixture
def user(project):
    """The operator, with both hosts installed."""
    install_quickly()
    return Actor()


@pytest.fixture
def agent(user):
    return Actor("claude", session="s1")


@pytest.fixture
def claude(user):
    return Host("claude")


@pytest.fixture(params=["claude", "codex"])
def host(request, user):
    return Host(request.param)
