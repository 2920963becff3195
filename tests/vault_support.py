"""Several devices of one vault, whose commands run in this process."""

import base64
import contextlib
import hashlib
import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from memoryguard_hooks.app import App
from memoryguard_hooks.plugins.vault import crypto, enrolment, grants, inputs, master, reading
from memoryguard_hooks.plugins.vault.editing import Editor
from memoryguard_hooks.plugins.vault.layout import Layout
from memoryguard_hooks.plugins.vault.vault_commands import VAULT
from support import fails, git

PASSWORD = "a password for tests"


@pytest.fixture
def quick_hash(monkeypatch):
    """Argon2id would take most of the time. The tests on terminals use the real one."""
    monkeypatch.setattr(
        crypto.Stretching, "key", lambda self, text: hashlib.sha256(self.salt + text.encode()).digest()
    )


def refusal(function, *arguments, **named):
    return fails(lambda: function(*arguments, **named))


def decoded(answer):
    return base64.urlsafe_b64decode(answer["data"] + "==")


def files(folder):
    """What a refusal must leave as it was."""
    passing = ("-shm", "-wal", ".lock")
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and not p.name.endswith(passing)}


class Remote:
    def __init__(self, path):
        self.path = path
        git(path.parent, "init", "-q", "--bare", path)

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.path)

    def everything(self):
        """Every object, reachable or not, uncompressed."""
        return self.git("cat-file", "--batch-all-objects", "--batch")

    def tip(self):
        return self.git("rev-parse", "HEAD").decode().strip()

    def reset(self, commit):
        self.git("update-ref", "HEAD", commit)

    @contextlib.contextmanager
    def edited(self):
        """The vault's folder in a checkout, which is pushed afterwards."""
        git(self.path.parent, "clone", "-q", self.path, checkout := self.path.with_name("checkout"))
        yield checkout / "vault"
        git(checkout, "add", "-A"), git(checkout, "commit", "-qm", "Edit"), git(checkout, "push", "-q")
        shutil.rmtree(checkout)


class Device:
    def __init__(self, name):
        self.name, self.password = name, PASSWORD
        self.layout = Layout(str(Path.home() / name))
        self.client = Path.home() / f"{name}.json"

    def __call__(self, *words, typing=None):
        """A vault command's data. What it would print is in `said`. A refusal is raised."""
        answers, shown = iter(typing or [self.password]), []
        with contextlib.ExitStack() as stack:
            stack.enter_context(patch.object(inputs, "hidden", lambda _: next(answers)))
            stack.enter_context(patch.object(inputs.twice, "__defaults__", (inputs.hidden,)))
            stack.enter_context(patch("memoryguard_hooks.cli.output.operator_app", self.app))
            for module in ("vault_commands", "device_commands", "recovery_commands", "outputs"):
                target = f"memoryguard_hooks.plugins.vault.{module}.show"
                stack.enter_context(patch(target, lambda *given: shown.extend(given)))
            VAULT.main([*map(str, words)], standalone_mode=False)
        self.said = "\n".join(filter(None, shown[1:]))
        return shown[0]

    def app(self):
        self._app = getattr(self, "_app", None) or App(self.layout.home)
        return self._app

    @contextlib.contextmanager
    def opened(self):
        with contextlib.closing(Editor(master.unlock(self.layout, self.password))) as editor:
            editor.tidy()
            yield editor

    @property
    def id(self):
        return master.unlock(self.layout, self.password).member().id

    def init(self):
        self.code = self("init", "--name", self.name, typing=[self.password] * 2)["recovery_code"]
        self("create", "work")
        return self

    def request(self, remote):
        return self("device", "request", remote.path, "--name", self.name, typing=[self.password] * 2)["code"]

    def join(self, remote, member):
        member("device", "approve", self.request(remote))
        self("sync")
        return self

    def rotate(self, password=None):
        result = self("rotate", typing=[self.password, *[password or self.password] * 2])
        self.password = password or self.password
        return result

    def put(self, name, content, kind="file"):
        with self.opened() as editor:
            return editor.put("work", name, kind, inputs.RAW, [content])

    def get(self, name, revision=None, vault="work"):
        with self.opened() as editor:
            place = (editor.find("", vault).id, name)
            return b"".join(editor.read(editor.find(*place, revision) if revision else editor.live(*place)))

    def members(self):
        found = self("device", "list")["items"]
        return {each["name"] for each in found if not each["revoked"] and each["kind"] == "device"}

    def grant(self, vault="work"):
        owner = master.unlock(self.layout, self.password)
        enrolment.enable(self.layout, owner, "owner-file")
        return grants.mint(self.layout, owner, [vault], self.client)

    def unattended(self, name, entry, **arguments):
        with patch.dict(os.environ, MEMORYGUARD_HOME=self.layout.home):
            asked = {"vault_id": entry.parent, "item_id": entry.id, **arguments}
            return reading.call(self.layout.home, self.client, f"unattended_{name}", asked)

    def copy(self, name):
        twin = Device(name)
        twin.password = self.password
        shutil.copytree(self.layout.folder, twin.layout.folder)
        return twin
