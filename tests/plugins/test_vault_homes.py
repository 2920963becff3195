"""Three homes on real terminals, whose commands are killed at random points."""

import base64
import json
import os
import random
import signal
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from support import cli_process, refused_process, token
from terminals import NEW_PASSWORD, PASSWORD, terminal, typed
from vault_support import Remote, decoded

SEED = int(os.environ.get("SEED", "22"))  # Read now: every test starts with an empty environment.
# Argon2id at its least cost, which spares a third of the time. test_vault_doors.py pays the real one.
PROGRAM = """
from memoryguard_hooks.cli.main import run
from memoryguard_hooks.plugins.vault import crypto

argon2 = crypto.Argon2id
crypto.Argon2id = lambda **given: argon2(**given | {"memory_cost": 32, "iterations": 1})
"""
# This part brings SIGKILL at the Nth step: a change of files, a statement that writes, or a git.
# Counting steps and not time makes each seed stop at the same point on any machine.
DOOMED = """
import os, re, signal, sys
from memoryguard_hooks.storage.database import Database

left, execute = int(sys.argv.pop(1)), Database._execute

def step():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

def audited(event, arguments):
    if event in ("os.rename", "os.remove", "subprocess.Popen"):
        if re.search(r"data/vault|/archive'", about := str(arguments[:2])) and ".lock" not in about:
            step()

def counted(db, sql, *parameters):
    if sql.startswith(("INSERT", "COMMIT")):
        step()
    return execute(db, sql, *parameters)

Database._execute = counted
sys.addaudithook(audited)
"""


def program(*parts):
    return sys.executable, "-c", "".join([PROGRAM, *parts, "run()"])


class Home:
    def __init__(self, path, chance):
        self.path, self.chance, self.password = path, chance, PASSWORD
        path.mkdir(0o700)

    def entered(self):
        moved = {name: value.replace(str(Path.home()), str(self.path)) for name, value in os.environ.items()}
        return patch.dict(os.environ, moved | {"MEMORYGUARD_HOME": str(self.path / "data")})

    def __call__(self, *words, typing=None, steps=0, group="vault"):
        """With `steps`, a run that is killed within so many comes first."""
        with self.entered():
            how = {"typing": typing or [self.password]}
            if steps:
                doomed = (*program(DOOMED), str(self.chance.randrange(steps)))
                assert terminal(group, *words, program=doomed, **how).code == -signal.SIGKILL, words
            return typed(group, *words, program=program(), **how)

    def put(self, name, content, **how):
        (source := self.path.parent / "source").write_bytes(content)
        return self("put", "family-papers", name, "--kind", "file", "--from", source, **how)

    def get(self, name, *options):
        answer = self("get", "family-papers", name, *options)
        return answer if isinstance(answer, str) else decoded(answer)


@pytest.mark.slow
def test_three_homes_pair_disagree_revoke_rotate_and_recover(tmp_path):
    chance = random.Random(SEED)
    desk, laptop, spare = (Home(tmp_path / name, chance) for name in ("one", "two", "three"))
    remote, archive, twice = Remote(tmp_path / "remote.git"), tmp_path / "archive", [PASSWORD] * 2
    first, ours, theirs, late, last = (token().encode() * 4000 for _ in range(5))

    code = desk("init", "--name", "study-desktop", typing=twice, steps=11)["recovery_code"]
    desk("create", "family-papers")
    item = desk.put("passport-scan", first, steps=5)
    desk("sync", remote.path, steps=9)

    asked = laptop("device", "request", remote.path, "--name", "travel-laptop", typing=twice, steps=12)
    assert desk("device", "approve", typing=[PASSWORD, asked["code"]], steps=18)["name"] == "travel-laptop"
    laptop("sync", steps=32)

    client = laptop.path / "job.json"
    ids = ("--client-file", client, "--vault", item["vault_id"], "--item", item["item_id"])
    laptop("enable", "--backend", "owner-file", typing=["ENABLE", PASSWORD], group="unattended")
    laptop("mint", "--vault", "family-papers", "--client-file", client, group="unattended")
    with laptop.entered():
        assert first.startswith(decoded(cli_process("unattended", "read", *ids)))

    desk.put("passport-scan", ours)
    chosen = laptop.put("passport-scan", theirs)["revision"]
    laptop("sync", steps=13)
    assert desk("sync", steps=19)["conflicts"] == [
        {"id": item["item_id"], "name": "family-papers/passport-scan"}
    ]
    assert desk.get("passport-scan") == "item_conflict"
    desk("restore", "family-papers", "passport-scan", "--revision", chosen)

    # The laptop is kept from hearing of its revocation, and goes on.
    before = remote.tip()
    assert desk("device", "revoke", "travel-laptop", steps=26)["published"]
    remote.reset(before)
    forged = laptop.put("passport-scan", late)["revision"]
    laptop("sync")
    found = desk("sync")
    assert found["remote_rolled_back"] and found["quarantined"] == [forged]
    assert laptop("sync") == "not_a_member"
    with laptop.entered():
        assert refused_process("unattended", "read", *ids)["code"] == "not_a_member"

    desk("rotate", typing=[PASSWORD, *twice], steps=5)
    desk("rotate", typing=[PASSWORD, NEW_PASSWORD, NEW_PASSWORD])
    desk.password = NEW_PASSWORD
    desk("backup", archive, steps=1)
    desk.put("last-will", last), desk("sync")

    desk.path.rename(tmp_path / "lost")
    assert spare("recover", archive) == "wrong_password"
    spare("recover", archive, "--name", "spare-machine", typing=[code, *twice], steps=29)
    remaining = spare("device", "revoke", "study-desktop", steps=33)["devices"]
    assert {each["name"] for each in remaining} == {"spare-machine", ""}
    assert [spare.get("passport-scan"), spare.get("last-will")] == [theirs, last]
    assert spare.get("passport-scan", "--revision", item["revision"]) == first
    history = spare("history", "family-papers", "passport-scan")
    assert history["whole"] and len(history["items"]) == 5
    assert [each["revision"] for each in history["items"] if each["quarantined"]] == [forged]
    with spare.entered():
        assert cli_process("unattended", "status")["state"] == "disabled"

    grant = json.loads(client.read_bytes())
    names = ("family-papers", "passport-scan", "last-will", "study-desktop", "travel-laptop", "spare-machine")
    words = (*names, PASSWORD, NEW_PASSWORD, code, asked["code"], grant["grant_id"], grant["token"])
    needles = [*map(str.encode, words), *(each[:30] for each in (first, ours, theirs, late, last))]
    needles.append((laptop.path / "data/vault/unattended.key").read_bytes())
    # Base64 hides a needle in one of three ways.
    needles += [base64.b64encode(each[skip:])[:-4] for each in needles for skip in range(3) if len(each) > 12]
    for haystack in (remote.everything(), archive.read_bytes()):
        assert len(haystack) > 4 * len(first) and not [each for each in needles if each in haystack]
