"""A relay and its devices over real HTTP and WebSockets, served from this process."""

import html
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from portal_support import ALL, HOUR, query_of, until, wait  # noqa: F401
from relay_support import PASSWORD, Owner, Remote, add_account, relay, state  # noqa: F401
from secret_service import secret_service  # noqa: F401
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.plugins.portal import journal_store, tools
from memoryguard_hooks.plugins.portal.relay import accounts, hub, pages, registration, server, store
from memoryguard_hooks.plugins.portal.relay.protocol import origin_of
from memoryguard_hooks.plugins.portal.relay.server import Relay
from memoryguard_hooks.plugins.portal.server import Portal
from memoryguard_hooks.system.errors import recent_errors
from support import Actor, cli, data, fails, refused, said

# ruff: noqa: F811 - the fixtures above

HOSTED = "https://assistant.invalid/back"


@pytest.fixture
def user(project):
    return Actor()


@pytest.fixture
def owner(relay):
    return Owner(relay).signed_in()


@pytest.fixture
def registered(owner, user, scratch_home):
    """The credential's file."""
    path = scratch_home / "credential"
    owner.confirm(user.portal_register(url=owner.portal.url, scopes=ALL, credential_file=str(path))["link"])
    return path


@pytest.fixture
def client(registered, owner, user):
    with Portal(str(data()), 0):
        user.portal_expose(scopes=ALL)
        state(user, "connected")
        yield Remote(owner).connected()
    assert recent_errors(str(data()), HOUR) == []


def line(relay, credential):
    """The test in a device's place."""
    address = f"ws{relay.address[4:]}/device/line"
    return connect(address, additional_headers={"Authorization": f"Bearer {credential}"}, proxy=None)


def test_beyond_loopback_it_needs_https_and_answers_to_its_public_name(tmp_path, monkeypatch):
    for options in (["--host", "0.0.0.0"], ["--public-url", "http://127.0.0.1:1"]):
        assert refused("relay", "serve", *options)["code"] == "https_required"
    for url in (
        "http://relay.invalid",
        "https://relay.invalid/a",
        "https://a@relay.invalid",
        "https://a:b",
        "",
    ):
        assert fails(origin_of, url=url) == "invalid_argument"
    assert origin_of(" HTTPS://Relay.invalid:443/mcp") == "https://relay.invalid"
    home = str(tmp_path / "public")
    add_account(home, "ana", monkeypatch)
    with Relay(home, 0, public_url="https://relay.invalid/") as running:
        assert fails(Relay(home, 0).__enter__) == "relay_running"
        proxy = Owner(SimpleNamespace(url=running.address))
        found = proxy.send("/.well-known/oauth-authorization-server", None, {"Host": "relay.invalid"}).json
        assert found["token_endpoint"] == "https://relay.invalid/token"
        assert proxy.send("/", None, {"Host": "other.invalid"}).status == 421
        cookie = proxy.sign_in().headers["set-cookie"]
        assert re.fullmatch("__Host-.*HttpOnly.*SameSite=lax; Secure", cookie) and not proxy.key
        pair = cookie.partition(";")[0]
        assert "Sign out" in proxy.send("/account/", None, {"Cookie": pair}).text
        proxy.key = pair.partition("=")[2]
        assert "Sign out" not in proxy.send("/account/").text


def test_signing_in_is_throttled_and_forms_need_their_ticket(wait, relay, owner):
    stranger = Owner(relay)
    assert "Sign in" in stranger.send("/account/").text
    assert stranger.sign_in("nobody").status == 403
    assert [stranger.sign_in(password="wrong").status for _ in range(6)] == [403] * 5 + [429]
    assert stranger.sign_in().status == 429
    wait(300)
    assert stranger.sign_in(" ANA ").status == 303
    assert stranger.form("/account/", do="sign_out", ticket=owner.ticket).status == 403
    owner.act("sign_out")
    assert "Sign in" in owner.send("/account/").text and "Sign out" in stranger.send("/account/").text
    wait(12 * HOUR)
    assert "Sign in" in stranger.send("/account/").text


def test_the_operator_manages_accounts(relay, owner, monkeypatch):
    monkeypatch.setenv("MEMORYGUARD_HOME", relay.home)
    owner.add_device("a" * 32)
    remote = Remote(owner).connected()
    assert refused("relay", "account", "add", "ANA")["code"] == "account_exists"
    assert "12 to" in refused("relay", "account", "add", "bo")["error"]
    assert [(each["devices"], each["grants"]) for each in cli("relay", "account", "list")] == [(1, 1)]
    with store.Store(relay.home) as opened:
        assert opened.db.value("SELECT password FROM accounts").startswith("$argon2id$")
        accounts.set_password(opened, "ana", "cafe\u0301 " + PASSWORD)
    assert "Sign in" in owner.send("/account/").text and owner.sign_in().status == 403
    assert owner.sign_in(password="caf\xe9 " + PASSWORD).status == 303
    cli("relay", "account", "remove", "ana")
    assert not remote.works() and owner.enrolled("a" * 32) is None


def test_a_link_lasts_5_minutes_and_a_registration_30_days(wait, relay, owner):
    late, link = owner.enrol("l" * 32).json["link"], owner.enrol("d" * 32).json["link"]
    assert owner.enrol("x" * 32, days=31).status == owner.enrol("short").status == 400
    assert "lacks the plugin" in owner.enrol("x" * 32, scopes=["notes:read"]).text
    assert "shop" not in Owner(relay).send(link).text
    wait(299)
    assert all(word in owner.send(link).text for word in ("laptop", "shop", *ALL))
    assert (owner.confirm(link).status, owner.confirm(link).status) == (303, 410)
    remote = Remote(owner).connected()
    assert owner.enrol("d" * 32, scopes=["law:read"]).json["error"] == "already_registered"
    wait(1)
    assert owner.confirm(late).status == 410
    wait(30 * 24 * HOUR - 301)
    assert remote.refresh()["expires_in"] == 1
    wait(1)
    assert not remote.works() and owner.enrolled("d" * 32) is None


def test_past_a_limit_the_change_is_refused_whole(relay, owner, monkeypatch):
    assert (store.MAX_DEVICES, store.MAX_GRANTS) == (20, 100)
    for name in ("MAX_DEVICES", "MAX_GRANTS"):
        monkeypatch.setattr(store, name, 1)
    owner.add_device("a" * 32)
    link = owner.enrol("b" * 32).json["link"]
    assert "1 devices at most" in owner.confirm(link).text and owner.enrolled("b" * 32) is None
    first, second = Remote(owner).connected(), Remote(owner)
    second.register(), second.authorize(), second.unlock()
    assert "1 grants at most" in second.allow().text and len(owner.ids("revoke_grant")) == 1
    owner.act("revoke_grant")
    assert not first.works() and second.allow().status == 303
    monkeypatch.setattr(server, "MAX_CLIENTS", 2)
    assert Remote(owner).register().status == 201  # In the place of the first, which has no grant.
    assert first.refresh()["error"] == "invalid_client"
    monkeypatch.setattr(server, "MAX_FROM_ONE", 1)
    assert Remote(owner).register().status == 429


def test_one_account_never_sees_or_reaches_anothers(relay, owner, monkeypatch):
    add_account(relay.home, "bo", monkeypatch)
    other = Owner(relay).signed_in("bo")
    owner.add_device("a" * 32, name="anas-laptop"), other.add_device("b" * 32)
    remote, tasks = Remote(owner).connected(), owner.act("tasks").headers["location"]
    (device,), grants = owner.ids("revoke_device"), owner.ids("revoke_grant")
    for action, target in (
        *((each, device) for each in ("revoke_device", "check", "tasks")),
        ("revoke_grant", grants[0]),
    ):
        answer = other.act(action, target)
        assert answer.status == 400 and "anas-laptop" not in answer.text
    assert "Nothing was done" in other.send(tasks).text
    intruder = Remote(other)
    intruder.register(), intruder.authorize()
    assert "anas-laptop" not in intruder.unlock().text and intruder.allow(exposure=device).status == 400
    assert "location" not in other.form(remote.page, do="allow", ticket=other.ticket).headers
    with line(relay, "a" * 32) as own, line(relay, "b" * 32) as foreign, ThreadPoolExecutor() as pool:
        assert [json.loads(each.recv(60))["account"] for each in (own, foreign)] == ["ana", "bo"]
        listing = pool.submit(remote.tools)
        answer = {"type": "Answer", "id": json.loads(own.recv(60))["id"]}
        foreign.send(
            json.dumps(answer | {"result": {"tools": [{"name": "x", "inputSchema": {"type": "object"}}]}})
        )
        foreign.send(json.dumps(answer | {"type": "Doubt"}))
        assert json.loads(foreign.recv(60))["live"] is False
        own.send(json.dumps(answer | {"result": {"tools": []}}))
        assert listing.result() == []
    assert owner.ids("revoke_grant") == grants


def test_a_hosted_redirect_is_matched_whole_and_never_opened_unasked(relay, owner):
    owner.add_device("a" * 32, scopes=ALL[:2])
    remote = Remote(owner)
    assert remote.register(redirect_uris=[HOSTED, "http://assistant.invalid/"]).json["redirect_uris"] == [
        HOSTED
    ]
    for changes in ({"redirect_uri": f"{HOSTED}/more"}, {"redirect_uri": HOSTED, "scope": "unknown"}):
        answer = remote.authorize(**changes)
        assert (answer.status, answer.headers["location"]) == (400, None)
    remote.authorize(redirect_uri=HOSTED)
    assert (
        "journal:write" not in remote.unlock().text.partition("<fieldset")[2] and remote.allow().status == 400
    )
    back = remote.allow(ALL[:1])
    assert back.headers["location"].startswith(f"{HOSTED}?") and query_of(back)["iss"] == relay.address
    remote.code = query_of(back)["code"]
    assert remote.exchange(redirect_uri=HOSTED)["scope"] == "knowledge:read"


def test_a_request_is_never_sent_twice_and_an_offline_device_is_named(relay, owner, monkeypatch):
    owner.add_device("a" * 32)
    remote = Remote(owner).connected()
    assert remote.call("journal_list") == "device_offline"
    assert (
        "offline" in remote.rpc("tools/list").json["error"]["message"]
        and "offline" in owner.act("check").text
    )
    with ThreadPoolExecutor() as pool, line(relay, "a" * 32) as first:
        first.recv(60)
        cut = pool.submit(remote.call, "journal_create", title="Once")
        assert "Once" in first.recv(60)
        monkeypatch.setattr(hub, "MAX_IN_FLIGHT", 1)
        assert remote.call("journal_list") == "device_busy"
        with line(relay, "a" * 32) as second:
            assert cut.result() == "device_offline"
            second.recv(60)
            monkeypatch.setattr(hub, "CALL_SECONDS", 0.01)
            assert remote.call("journal_list") == "device_timeout"
            assert json.loads(second.recv(60))["tool"] == "memoryguard_journal_list"
    with line(relay, "unknown") as refused_line, pytest.raises(ConnectionClosed, match="4401"):
        refused_line.recv(60)


def test_the_device_decides_what_a_grant_reaches(client, relay, owner, user):
    user.write("The zebra API runs in Lisbon.")
    assert len(client.call("portal_search", query="zebra")["memories"]) == 1
    assert client.call("memory_search", query="zebra") == "insufficient_scope"
    assert relay.address in said("portal", "expose", "--scope=journal:read", "--scope=law:read")
    assert client.call("portal_search", query="zebra") == "insufficient_scope"
    with store.Store(relay.home) as opened:  # Not even the relay's word adds to what was registered.
        opened.db.run("UPDATE grants SET scopes = ?", (json.dumps(["journal:read", "law:read"]),))
    assert client.tools() == ["journal_list", "journal_read", "journal_export"]
    user.binding_create(agent_instance_id="codex", share_group_id="own")
    assert user.portal_expose(scopes=ALL, group="own")["relay"] is None
    assert client.call("journal_list") == "not_exposed"
    assert user.portal_unexpose()["relay"] is None  # That exposure was not the registered one.
    assert client.call("journal_list") == "not_exposed" and "not exposed" in owner.act("check").text


READ = "journal_list", {}, (tools, "success")
WRITE = "journal_create", {"title": "Ship"}, (journal_store, "screen")


@pytest.mark.parametrize(
    ("ending", "request_"),
    [
        ("revoke_grant", WRITE),
        ("revoke_device", WRITE),
        ("unexpose", WRITE),
        ("unexpose", READ),
        ("pause", READ),
    ],
)
def test_an_ending_stops_a_request_in_flight(client, owner, user, monkeypatch, ending, request_):
    tool, arguments, pause_in = request_
    running, ended, done = (threading.Event() for _ in range(3))
    real, call = getattr(*pause_in), tools.Tools.call
    monkeypatch.setattr(*pause_in, lambda *given: (running.set(), ended.wait(60), real(*given))[-1])
    monkeypatch.setattr(tools.Tools, "call", lambda *given: (call(*given), done.set())[0])
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(client.rpc, "tools/call", name=tool, arguments=arguments)
        assert running.wait(60)
        if ending.startswith("revoke"):
            owner.act(ending)
            assert answer.result().status == 401  # While the device is still at work.
        else:
            getattr(user, f"portal_{ending}")()
        ended.set()
    assert re.search("invalid_token|not_exposed|device_offline", answer.result().text)
    assert done.wait(60) and user.journal_list()["items"] == []


def test_a_pause_survives_a_restart_and_grants_survive_both_restarts(registered, relay, owner, user):
    remote = Remote(owner).connected()
    assert cli("portal", "pause")["paused"]
    with Portal(str(data()), 0):
        user.portal_expose(scopes=ALL)
        assert "paused" in said("portal", "status") and remote.call("journal_list") == "device_offline"
        cli("portal", "resume")
        assert state(user, "connected")["account"] == "ana"
        relay.__exit__()
        state(user, "offline")
        with Relay(relay.home, int(relay.address.rpartition(":")[2])):
            state(user, "connected")
            assert remote.call("journal_list")["items"] == []
            owner.act("revoke_device")
            assert "Register again" in state(user, "ended")["problem"]


def test_unexposing_and_revoking_all_end_remote_grants_for_good(client, relay, owner, user):
    def comes_back():
        return until(lambda: "works" in owner.act("check").text)

    assert relay.address in said("portal", "unexpose")
    user.portal_expose(scopes=ALL)
    assert "items" not in client.rpc("tools/call", name="journal_list").text
    assert comes_back() and not client.works()
    later = Remote(owner).connected()
    user.portal_pause()
    until(
        lambda: later.call("journal_list") == "device_offline" and "Offline" in owner.send("/account/").text
    )
    user.portal_resume()
    assert comes_back() and later.call("journal_list")["items"] == []
    user.portal_pause()  # So the relay cannot be told now.
    assert relay.address in said("portal", "revoke", "--all")
    user.portal_resume()
    until(lambda: not later.works())
    assert later.refresh()["error"] == "invalid_grant"


def test_a_grant_refreshes_after_the_relay_has_lost_a_scopes_plugin(relay, owner, monkeypatch):
    scopes = ["knowledge:read", "law:read"]
    owner.add_device("a" * 32, scopes=scopes)
    remote = Remote(owner).connected(scopes)
    relay.__exit__()
    monkeypatch.setenv("MEMORYGUARD_HOME", relay.home)
    cli("plugins", "disable", "law")
    with Relay(relay.home, int(relay.address.rpartition(":")[2])):
        assert remote.refresh()["scope"] == "knowledge:read law:read"


def test_uninstalling_unregisters(registered, relay, owner, user):
    remote = Remote(owner).connected()
    assert relay.address in said("uninstall", "--dry-run") and registered.exists()
    relay.__exit__()
    assert "kept, and paused" in said("uninstall", "--yes")
    with Relay(relay.home, int(relay.address.rpartition(":")[2])):
        cli("uninstall", "--yes")
        assert not (registered.exists() or remote.works() or user.portal_status()["relay"])
        misnamed = {
            "url": relay.address.replace("127.0.0.1", "localhost"),
            "credential_file": str(registered),
        }
        with pytest.raises(MemoryGuardError, match=f"answers only at {relay.address}"):
            user.portal_register(**misnamed)


def test_unregistering_revokes_first_and_waits_for_an_absent_relay(registered, relay, owner, user):
    remote, again = Remote(owner).connected(), {"url": relay.url, "credential_file": str(registered)}
    assert fails(user.portal_register, **again) == "already_registered"
    relay.__exit__()
    assert refused("portal", "unregister")["code"] == "relay_unreachable"
    assert registered.exists() and user.portal_status()["relay"]["state"] == "paused"
    with Relay(relay.home, int(relay.address.rpartition(":")[2])):
        assert cli("portal", "unregister")["revoked"] and not registered.exists()
        assert fails(user.portal_pause) == "not_registered"
        unused = user.portal_register(**again)["link"]
        owner.confirm(user.portal_register(**again, scopes=[*ALL, "law:read"])["link"])
        assert owner.confirm(unused).status == 410 and not remote.works()
    assert not cli("portal", "unregister", "--force")["revoked"] and not registered.exists()
    assert fails(user.portal_register, **again) == "relay_unreachable"
    assert not registered.exists() and user.portal_status()["relay"] is None


def test_the_credential_is_in_the_keyring_or_nothing_is_registered(
    secret_service, relay, owner, user, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.delenv("DBUS_SESSION_BUS_ADDRESS")
        assert "--credential-file" in refused("portal", "register", relay.url)["error"]
    assert user.portal_status()["relay"] is None
    made = cli("portal", "register", relay.url)
    owner.confirm(made["link"])
    credential = registration.credential(made)
    assert owner.enrolled(credential) == "ana"
    assert not [
        path for path in Path.home().rglob("*") if path.is_file() and credential.encode() in path.read_bytes()
    ]
    cli("portal", "unregister")
    assert registration.keeper(made).get() is None and owner.enrolled(credential) is None


def test_the_task_page_opens_on_the_latest_events(client, owner, monkeypatch):
    monkeypatch.setattr(pages, "_PAGE_SIZE", 1)
    task_id = client.call("journal_create", title="Ship", text="The first step.")["task_id"]
    client.call("journal_append", task_id=task_id, text="The last step.")
    latest = owner.send(f"{owner.act('tasks').headers['location']}&task={task_id}").text
    assert "The last step." in latest and "The first step." not in latest
    assert "The first step." in owner.send(html.unescape(re.search('href="(.+?)">Previous', latest)[1])).text


def test_the_relays_files_hold_no_secret_and_no_body(client, registered, relay, owner, user):
    task = client.call("journal_create", title="Feed the <b>quagga</b>", text="With okapi hay.")
    tasks = owner.act("tasks").headers["location"]
    assert "Feed the &lt;b&gt;quagga" in owner.send(tasks).text
    assert "okapi hay" in owner.send(f"{tasks}&task={task['task_id']}").text
    assert "listed 8 tools" in owner.act("check").text
    assert client.call("journal_create", title="Ship", cursor="quagga") == "invalid_argument"
    owner.act("revoke_grant", owner.ids("revoke_grant")[1])
    assert "quagga" not in owner.send(tasks).text and client.works()
    held = b"".join(path.read_bytes() for path in Path(relay.home).rglob("*") if path.is_file())
    tokens = [client.tokens[name] for name in ("access_token", "refresh_token")]
    secrets = [registered.read_text(), PASSWORD, owner.key, client.code, *tokens]
    assert [each for each in ("quagga", "okapi", str(Path.home()), *secrets) if each.encode() in held] == []
    registered.chmod(0o644)
    with pytest.raises(MemoryGuardError, match="Others can read"):
        user.portal_unregister()


WITHOUT_EXTRA = """
import contextlib, sys
from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.cli.main import build
root = build()
assert not {"websockets", "keyring", "cryptography", "starlette", "httpx2"} & sys.modules.keys()
sys.modules.update(websockets=None, cryptography=None)
for words in ("relay serve", "relay account list", "portal register http://127.0.0.1:1"):
    try:
        root.main(words.split(), standalone_mode=False)
    except MemoryGuardError as error:
        print(error)
"""


def test_it_is_off_the_start_up_path_and_names_its_extra(project):
    result = subprocess.run([sys.executable, "-c", WITHOUT_EXTRA], capture_output=True, text=True)
    assert result.stdout.count('pip install ".[relay]"') == 3, result.stderr


@pytest.mark.slow
def test_killing_a_device_and_the_relay_crosses_and_doubles_nothing():
    script = Path(__file__).parents[2] / "benchmarks/relay.py"
    small = [
        "--devices=2",
        "--clients=4",
        "--seconds=1",
        "--relay-kills=1",
        "--device-kills=1",
        "--searches=0",
    ]
    result = subprocess.run([sys.executable, script, *small], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "crossed answers 0, doubled writes 0, lost writes 0, files with a body 0" in result.stdout
