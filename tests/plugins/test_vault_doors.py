"""The vault through real processes: a terminal, the `mcp` client and a Secret Service."""

import asyncio
import base64
import json
import os
import random
import select
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from secret_service import secret_service  # noqa: F401

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.plugins.vault import access, backends, enrolment, grants, inputs, master, reading
from memoryguard_hooks.plugins.vault.editing import Editor
from memoryguard_hooks.plugins.vault.layout import Layout
from support import MEMORYGUARD, cli_process, data, refused, run, token
from terminals import NEW_PASSWORD, PASSWORD, terminal, termios, typed

TOOLS = ["unattended_list", "unattended_history", "unattended_read", "unattended_credential_bytes"]


def decoded(answer):
    return base64.urlsafe_b64decode(answer["data"] + "==")


@pytest.mark.slow
def test_the_whole_life_cycle(agent, scratch_home, tmp_path, monkeypatch):
    (scratch_home / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch_home / "tmp"))
    secret, leaked, note = token(), token(), 'The safe is behind the "Vermeer".\n'
    blob, client = random.Random(1).randbytes(150_000), scratch_home / "job.json"
    (source := tmp_path / "scan.pdf").write_bytes(blob)

    typed("vault", "init", typing=[PASSWORD] * 2)
    vault_id = typed("vault", "create", "family-papers")["vault_id"]
    put = ("vault", "put", "family-papers")
    written = typed(*put, "hiding-place", "--kind", "note", typing=[PASSWORD, note + "\x04"])
    stored = terminal(*put, "deploy-key", "--kind", "credential", typing=[PASSWORD, secret, secret])
    assert "Stored credential" in stored.screen and secret not in stored.screen
    with source.open("rb") as piped:
        file = typed(*put, "passport-scan", "--kind", "file", stdin=piped)
    moved = typed("vault", "move", agent.write(f"CI logs in with {leaked}")["memory_id"], vault_id)
    assert agent.bodies() == [moved["body"]]
    assert terminal("vault", "get", vault_id, "hiding-place", pipe=True).piped == note.encode()
    assert leaked in terminal("vault", "get", vault_id, moved["item_id"]).screen
    typed("vault", "get", vault_id, "passport-scan", "--output", tmp_path / "back.pdf")
    assert (tmp_path / "back.pdf").read_bytes() == blob

    enable = ("unattended", "enable", "--backend", "owner-file")
    declined = terminal(*enable, typing=["yes"])
    assert declined.code == 1 and "past and deleted revisions" in declined.screen
    typed(*enable, typing=["ENABLE", PASSWORD])
    minted = terminal("unattended", "mint", "--vault", vault_id, "--client-file", client).screen
    grant = json.loads(client.read_bytes())
    status = run("unattended", "status").stdout
    assert all(grant["grant_id"] in text and grant["token"] not in text for text in (minted, status))
    typed("vault", "password", typing=[PASSWORD, NEW_PASSWORD, NEW_PASSWORD])
    assert typed("vault", "get", vault_id, "deploy-key") == "wrong_password"
    new = {"typing": [NEW_PASSWORD]}

    granted = ("--client-file", client, "--vault", vault_id)
    items = cli_process("unattended", "list", *granted)["items"]
    assert [item["kind"] for item in items] == ["note", "credential", "file", "credential"]
    key_id = items[1]["item_id"]
    assert (
        decoded(cli_process("unattended", "credential-bytes", *granted, "--item", key_id)) == secret.encode()
    )
    answer = json.loads(run("unattended", "read", *granted, "--item", written["item_id"]).stdout)["data"]
    assert (json.loads(decoded(answer)), answer["encoding"]) == ({"body": note}, "content_json")

    async def serve():
        # Another home, as a scheduler might give: the client file names the store.
        launch = StdioServerParameters(
            command=MEMORYGUARD,
            args=["mcp", "serve-unattended", "--client-file", str(client)],
            env={"HOME": str(tmp_path / "elsewhere")},
        )
        async with Client(launch) as session:

            async def call(tool, **arguments):
                result = await session.call_tool(tool, {"vault_id": vault_id, **arguments})
                envelope = json.loads(result.content[0].text)
                assert result.is_error != envelope["ok"] == ("data" in envelope)
                return envelope.get("data") or envelope["code"]

            assert [tool.name for tool in (await session.list_tools()).tools] == TOOLS
            assert await call("memoryguard_memory_search") == "unknown_operation"
            assert (await call("unattended_list"))["items"] == items
            assert await call("unattended_read", item_id=key_id) == "wrong_kind"
            assert decoded(await call("unattended_credential_bytes", item_id=key_id)) == secret.encode()

            pinned = {"item_id": file["item_id"], "limit": 65536}
            parts = [await call("unattended_read", **pinned)]
            pinned["revision"] = parts[0]["revision"]
            source.write_bytes(b"a newer scan")
            typed(*put, "passport-scan", "--kind", "file", "--from", source, **new)
            typed("vault", "delete", vault_id, "passport-scan", **new)
            while parts[-1]["next"] is not None:
                parts.append(await call("unattended_read", **pinned, offset=parts[-1]["next"]))
            assert b"".join(map(decoded, parts)) == blob
            assert (await call("unattended_history", item_id=file["item_id"]))["total"] == 3

            cli_process("vault", "lock")
            assert await call("unattended_list") == "vault_locked"
            assert refused("unattended", "history", *granted, "--item", key_id)["code"] == "vault_locked"
            typed("unattended", "resume", **new)
            assert (await call("unattended_list"))["total"] == 3
            typed("unattended", "revoke", grant["grant_id"], **new)
            assert await call("unattended_list") == "grant_revoked"
            typed("unattended", "disable", **new)
            assert await call("unattended_list") == "unattended_disabled"

    asyncio.run(serve())
    assert typed("unattended", "verify", **new)["entries"] == 19

    words = (
        secret,
        leaked,
        "Vermeer",
        "family-papers",
        "deploy-key",
        "passport-scan",
        PASSWORD,
        NEW_PASSWORD,
    )
    plaintexts = [blob[:32], blob[-32:], *(word.encode() for word in words)]
    for path in filter(Path.is_file, scratch_home.rglob("*")):
        assert not [each for each in plaintexts if each in path.read_bytes()], path
    secrets = [path for path in (data() / "vault").iterdir() if path.suffix != ".lock"]
    assert not [path for path in (data() / "vault", *secrets) if path.stat().st_mode & 0o077]


def test_a_password_comes_only_from_a_terminal():
    assert typed("vault", "init", typing=[PASSWORD, NEW_PASSWORD]) == "mismatch"
    piped = subprocess.run(
        [MEMORYGUARD, "vault", "init", "--json"],
        input=f"{PASSWORD}\n".encode() * 2,
        capture_output=True,
        start_new_session=True,
    )
    assert json.loads(piped.stdout)["code"] == "terminal_required"
    assert not (data() / "vault").exists()


@pytest.mark.parametrize(
    ("kind", "keys", "outcome"),
    [
        ("credential", " sé cret\n", " sé cret".encode()),
        ("credential", "-----BEGIN KEY-----\nabc\n-----END KEY-----\n", "invalid_argument"),
        ("credential", "user\nno Enter after this", "invalid_argument"),
        ("credential", "x" * 5000 + "\n", "too_large"),
        ("note", "x" * 5000 + "\nmore\n\x04", "too_large"),
    ],
    ids=["one line", "a key", "two lines", "a long line", "a long note"],
)
def test_what_is_pasted_is_kept_whole_or_refused(kind, keys, outcome, monkeypatch):
    ours, theirs = os.openpty()
    before = termios.tcgetattr(theirs)
    # Paste at each prompt.
    monkeypatch.setattr(inputs.click, "echo", lambda prompt="", **_: prompt and os.write(ours, keys.encode()))
    with open(ours, "rb"), open(theirs, "rb") as source:
        try:
            found = b"".join(inputs.content(kind, source)[1])
        except MemoryGuardError as error:
            found = error.code
        assert found == outcome
        assert termios.tcgetattr(theirs) == before
        assert not select.select([theirs], [], [], 0)[0], "The shell would run the rest."


WITHOUT_EXTRA = """
import sys
from memoryguard_hooks.cli.main import build, run
build()
assert not {"cryptography", "keyring"} & sys.modules.keys()
sys.modules.update(cryptography=None, keyring=None)
run()
"""


def test_without_the_extra_commands_say_how_to_install_it():
    def without(*arguments):
        return subprocess.run(
            [sys.executable, "-c", WITHOUT_EXTRA, *arguments], capture_output=True, text=True
        )

    for arguments in (("vault", "init"), ("mcp", "serve-unattended", "--client-file=c")):
        assert 'pip install ".[vault]"' in without(*arguments).stderr
    (data() / "vault").mkdir(parents=True)
    assert without("vault", "lock").returncode == 0


def test_the_keyring_backend_with_a_real_secret_service(secret_service, scratch_home, monkeypatch):  # noqa: F811
    layout, client, secret = Layout(str(data())), scratch_home / "job.json", token().encode()
    keys = master.create(layout, PASSWORD)
    with closing(Editor(keys)) as contents:
        item = contents.put(contents.create("work").id, "key", "credential", "raw_bytes", [secret])
    typed("unattended", "enable", "--backend", "keyring", typing=["ENABLE", PASSWORD])
    grants.mint(layout, keys, ["work"], client)
    read = (
        "unattended",
        "credential-bytes",
        "--client-file",
        client,
        "--vault",
        item.parent,
        "--item",
        item.id,
    )
    assert decoded(cli_process(*read)) == secret
    backend = backends.Keyring(access.status(layout)["key_location"])
    key = backend.get()
    files = [path.read_bytes() for path in scratch_home.rglob("*") if path.is_file()]
    assert not any(key.encode() in each or bytes.fromhex(key) in each for each in files)

    with monkeypatch.context() as patch:
        patch.delenv("DBUS_SESSION_BUS_ADDRESS")
        assert refused(*read)["code"] == "backend_unavailable"
        assert layout.lock()
    enrolment.resume(layout, keys := master.unlock(layout, PASSWORD))
    assert reading.call(layout.home, client, "unattended_list", {})["total"] == 1
    assert typed("unattended", "disable")["key_removed"]
    assert backend.get() is None

    enrolment.enable(layout, keys, "keyring")
    collection = backend.keyring.get_preferred_collection()
    with closing(collection.connection):
        collection.lock()
    with pytest.raises(MemoryGuardError, match="keyring cannot be used"):
        enrolment.unlock(layout)
