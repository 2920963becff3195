"""One person's machines, each with its own data directory and checkout, and a remote between them."""

import os
from pathlib import Path
from unittest.mock import patch

import pytest

from memoryguard_hooks.cli.output import operator_app
from support import Actor, cli, files_holding, git, repository, said


class Machine:
    """An `Actor` whose calls go to this machine's store. `with machine:` makes every other helper do so."""

    def __init__(self, folder, origin):
        self.data, self.project, self._patches = folder / "data", folder / "shop", []
        git(folder.parent, "clone", "-q", origin, self.project)
        git(self.project, "remote", "set-url", "origin", "git@example.com:acme/shop.git")
        self._actor = Actor(cwd=self.project)
        self.setting_set(name="sync.automatic", value=False)

    def __enter__(self):
        self._patches.append(patch.dict(os.environ, MEMORYGUARD_HOME=str(self.data)))
        self._patches[-1].start()
        operator_app.cache_clear()

    def __exit__(self, *exception):
        self._patches.pop().stop()
        operator_app.cache_clear()

    def __getattr__(self, name):
        def call(*arguments, **named):
            with self:
                if helper := {"cli": cli, "said": said}.get(name):
                    return helper(*arguments, cwd=self.project)
                return (files_holding if name == "files_holding" else getattr(self._actor, name))(
                    *arguments, **named
                )

        return call


def sync(*machines):
    return [machine.sync_now() for machine in machines][-1]


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machine(tmp_path):
    origin = repository(tmp_path / "origin")
    return lambda name: Machine(tmp_path / name, origin)


@pytest.fixture
def laptop(machine, remote):
    (made := machine("laptop")).sync_setup(url=str(remote))
    return made


@pytest.fixture
def desktop(machine, remote):
    (made := machine("desktop")).sync_setup(url=str(remote))
    return made


class Clone:
    """The remote as a person would edit it: `with Clone(remote) as folder:` pushes what the block changed."""

    def __init__(self, remote):
        self.folder = Path(f"{remote}-{os.urandom(4).hex()}")
        git(remote.parent, "clone", "-q", remote, self.folder)

    def __enter__(self):
        return self.folder

    def __exit__(self, *exception):
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "By hand")
        git(self.folder, "push", "-q", "origin", "HEAD")

    def text(self):
        return "".join(path.read_text() for path in self.folder.glob("memories/*"))
