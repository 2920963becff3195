"""The portal over real HTTP, served from this process so that its clock can be moved."""

import json
import re
import socket
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from copy import copy
from http.client import HTTPException
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from portal_support import ALL, CALLBACK, HOUR, Visitor, query_of, wait  # noqa: F401

from memoryguard_hooks import operation
from memoryguard_hooks.extension.manager import Plugins
from memoryguard_hooks.maintenance import daily
from memoryguard_hooks.plugins.portal import Scope, check, grants, journal_store, oauth, tools
from memoryguard_hooks.plugins.portal.server import Portal
from memoryguard_hooks.storage.tables import timestamp
from memoryguard_hooks.system.errors import recent_errors
from memoryguard_hooks.system.settings import DISABLED
from support import MEMORYGUARD, Actor, cli, data, fails, files_holding, refused, repository, run, token

# ruff: noqa: F811 - the fixture above


@pytest.fixture
def user(project):
    return Actor()


@pytest.fixture
def portal(user):
    user.binding_create(agent_instance_id="claude")
    with Portal(str(data()), 0) as running:
        user.portal_expose(scopes=ALL, minutes=480)
        yield running
    assert recent_errors(str(data()), HOUR) == []


@pytest.fixture
def visitor(portal):
    return Visitor(portal)


def reasons(user):
    return [grant["reason"] for grant in user.portal_grants(ended=True)["items"]]


def test_registering_keeps_only_local_redirects_and_grants_nothing(visitor, user):
    local = [
        "http://127.0.0.1/",
        "http://127.0.0.1:33418",
        "http://[::1]:1/a",
        "http://localhost:3118/callback",
        "cursor://anysphere.cursor-mcp/oauth/callback",
        "com.example.editor:/back",
    ]
    foreign = [
        *("https://example.com/redirect", "https://127.0.0.1/", "file:///callback", "data:,a"),
        *("http://127.0.0.1.example.com/", "http://127.0.0.1@example.com/", "http://a@127.0.0.1/"),
        *("http://127.0.0.1/#a", "http://localhost.example.com/", "javascript:alert(1)"),
    ]
    for uris in (*([uri] for uri in foreign), None, [f"{CALLBACK}/{n}" for n in range(17)]):
        answer = visitor.register(redirect_uris=uris)
        assert (answer.status, answer.json["error"]) == (400, "invalid_redirect_uri"), uris
    answer = visitor.register(redirect_uris=foreign + local, client_name="<b>A\u202e\n" + "x" * 900)
    assert (answer.status, answer.json["redirect_uris"]) == (201, local)
    assert "client_secret" not in answer.json and answer.json["token_endpoint_auth_method"] == "none"
    assert user.portal_grants()["items"] == []
    for uri in ("http://127.0.0.1:59656/", "http://[::1]:2/a", "http://localhost:9/callback", *local[-2:]):
        visitor.authorize(redirect_uri=uri)
        page = visitor.send(visitor.page).text
        assert f"&lt;b&gt;A {'x' * 75}<" in page and "Self-declared" in page
    for uri in ("http://127.0.0.1:1/a", "http://[::1]:1/b", "cursor://other/oauth/callback", *foreign):
        answer = visitor.authorize(redirect_uri=uri)
        assert (answer.status, answer.headers["location"]) == (400, None), uri
        assert "This client cannot connect" in answer.text


def test_nothing_is_fetched_from_a_clients_urls(visitor):
    with socket.create_server(("127.0.0.1", 0)) as own:
        url = f"http://127.0.0.1:{own.getsockname()[1]}/client"
        visitor.register(client_uri=url, logo_uri=url, jwks_uri=url), visitor.authorize()
        assert url not in visitor.unlock().text
        assert visitor.authorize(client_id=url).status == 400
        own.setblocking(False)
        with pytest.raises(BlockingIOError):
            own.accept()


def test_64_clients_are_kept_for_30_days(visitor, portal, user, wait):
    visitor.connected()
    other = Visitor(portal)
    assert [other.register().status for _ in range(64)] == [201] * 63 + [400]
    assert visitor.works()
    assert user.portal_forget(client_id=visitor.client_id) == {"revoked": 1}
    assert not visitor.works()
    assert other.register().status == 201
    wait(30 * 24 * HOUR - 1)
    assert (other.authorize().status, visitor.register().status) == (302, 400)
    user.portal_expose(scopes=ALL), other.unlock()
    other.code = query_of(other.allow())["code"]
    assert other.exchange()["expires_in"] == 1
    wait(1)
    assert not other.works()
    other.authorize()
    assert "its registration has lapsed" in other.unlock().text and visitor.register().status == 201


def test_a_faulty_authorization_request_goes_back_with_an_error(visitor, wait):
    visitor.register()
    for changes, error in (
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://example.com/mcp"}, "invalid_target"),
        ({"scope": "history:read"}, "invalid_scope"),
    ):
        back = query_of(visitor.authorize(**changes))
        assert (back["error"], back["state"], f"{back['iss']}/mcp") == (error, "s 1", visitor.portal.url)
    errors = [query_of(visitor.authorize()).get("error") for _ in range(65)]
    assert errors == [None] * 64 + ["temporarily_unavailable"]
    wait(300)
    assert "request" in query_of(visitor.authorize())


def test_consent_needs_the_operator_token_and_lapses_in_5_minutes(visitor, portal, user, wait):
    other = Visitor(portal)
    other.register(), other.authorize(), other.unlock()
    visitor.register(), visitor.authorize()
    visitor.hidden = {"exposure": other.hidden["exposure"]}
    for proof in ({}, {"token": "guess"}, {"token": "密"}, {"ticket": other.hidden["ticket"]}):
        answer = visitor.allow(**proof)
        assert answer.status == 403 and "shop" not in answer.text and 'name="ticket"' not in answer.text
    assert "shop" not in visitor.send(f"{visitor.page}&token={portal.operator_token}").text
    wait(299)
    page = visitor.unlock()
    assert "shop" in page.text and "set-cookie" not in page.headers
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert query_of(other.form(other.page, do="deny"))["error"] == "access_denied"
    assert "You refused" in other.allow().text
    wait(1)
    assert visitor.allow().status == 410
    assert user.portal_grants()["items"] == []


def test_a_grant_is_within_what_was_asked_and_exposed(visitor, user):
    user.portal_expose(scopes=["journal:read", "journal:write"])
    (
        visitor.register(),
        visitor.authorize(scope="knowledge:read journal:read offline_access"),
        visitor.unlock(),
    )
    for scopes in ([], ["knowledge:read"], ["journal:read", "journal:write"]):
        assert visitor.allow(scopes).status == 400
    visitor.authorize(), visitor.unlock()
    assert "needs journal:read" in visitor.allow(["journal:write"]).text
    assert visitor.allow(["journal:read"], exposure="e_0").status == 400
    visitor.code = query_of(visitor.allow(["journal:read"]))["code"]
    assert query_of(visitor.allow(["journal:read", "journal:write"]))["code"] == visitor.code
    assert visitor.code not in str(visitor.form(visitor.page, do="allow").headers)
    visitor.exchange()
    assert "You allowed" in visitor.allow().text and len(user.portal_grants()["items"]) == 1
    assert visitor.tools() == ["journal_list", "journal_read", "journal_export"]
    assert visitor.call("journal_create", title="Ship") == "insufficient_scope"
    assert visitor.call("portal_search", query="port") == "insufficient_scope"


def test_exposing_is_explicit_bounded_and_the_users_alone(visitor, user, scratch_home):
    assert fails(Actor(cwd=scratch_home).portal_expose) == "project_required"
    assert fails(user.portal_expose, minutes=481) == "invalid_argument"
    assert fails(user.portal_expose, group="nobody") == "invalid_argument"
    assert fails(user.portal_expose, project="elsewhere") == "project_not_found"
    for scopes in (["journal:write"], ["history:read"], []):
        assert fails(user.portal_expose, scopes=scopes) == "invalid_scope"
    assert fails(Actor("claude").portal_expose) == "admin_scope_required"
    visitor.register(), visitor.authorize(), visitor.unlock()
    user.portal_unexpose(project="shop")
    assert visitor.allow().status == 400
    assert "No project is exposed" in visitor.unlock().text


def test_a_code_is_bound_and_lasts_60_seconds(visitor, portal, user, wait):
    visitor.consented()
    late = Visitor(portal).consented()
    for changes, error in (
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"client_id": late.client_id}, "invalid_grant"),
        ({"client_id": "nobody"}, "invalid_client"),
        ({"redirect_uri": "http://127.0.0.1:5001/callback"}, "invalid_request"),
        ({"resource": "https://example.com/mcp"}, "invalid_target"),
    ):
        assert visitor.exchange(**changes)["error"] == error
    wait(59)
    assert visitor.exchange()["expires_in"] == 600
    wait(1)
    assert late.exchange()["error"] == "invalid_grant"
    assert reasons(user) == ["The client never collected it."]


def test_a_token_lasts_10_minutes_and_a_grant_8_hours(wait, visitor, user):
    visitor.connected()
    wait(599)
    assert visitor.works()
    wait(1)
    assert not visitor.works()
    wait(8 * HOUR - 601)
    assert visitor.refresh()["expires_in"] == 1 and visitor.works()
    wait(1)
    assert not visitor.works() and visitor.refresh()["error"] == "invalid_grant"
    assert (reasons(user), user.portal_status()["exposures"]) == (["It expired."], [])


def test_a_grant_ends_with_its_exposure(visitor, portal, user, scratch_home, wait):
    user.portal_expose(scopes=ALL, minutes=2)
    visitor.connected()
    wait(120)
    assert not visitor.works()
    user.portal_expose(scopes=ALL)
    pair = Visitor(portal).connected(), Visitor(portal).connected()
    user.portal_expose(project=str(repository(scratch_home / "other")), scopes=ALL)
    elsewhere = Visitor(portal).connected()
    assert user.portal_unexpose()["revoked"] == 2
    user.portal_expose(scopes=ALL)
    assert [each.works() for each in (visitor, *pair, elsewhere)] == [False, False, False, True]
    assert user.portal_expose(project="other")["revoked"] == 1 and not elsewhere.works()


def test_an_exposure_does_not_outlive_a_link_to_another_project(portal, user, project, scratch_home):
    visitors = []
    for folder in ("fork", "copy/shop"):
        (scratch_home / folder).parent.mkdir(exist_ok=True)
        other = Actor(cwd=repository(scratch_home / folder))
        other.portal_expose(scopes=ALL)
        visitors.append(Visitor(portal).connected())
        other.project_link(project=str(project))
    assert visitors[0].rpc("tools/call", name="journal_create", arguments={"title": "Ship"}).status == 401
    assert (reasons(user), user.journal_list()["items"]) == (["Its project was linked to another."], [])
    assert user.portal_unexpose(project="shop")["revoked"] == 1
    assert not visitors[1].works() and user.portal_status()["exposures"] == []


@pytest.mark.parametrize("use", [Visitor.exchange, Visitor.refresh])
def test_of_simultaneous_uses_one_succeeds_and_the_rest_revoke_it(visitor, use):
    visitor.consented() if use is Visitor.exchange else visitor.connected()
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(use, [copy(visitor) for _ in range(6)]))
    (visitor.tokens,) = [answer for answer in answers if answer.get("error") != "invalid_grant"]
    assert not visitor.works()


@pytest.mark.parametrize("reused", ["code", "refresh token"])
def test_reuse_revokes_the_grant(visitor, user, wait, reused):
    first = visitor.connected().tokens["refresh_token"]
    wait(900)
    assert visitor.refresh()["refresh_token"] != first and visitor.works()
    again = visitor.exchange() if reused == "code" else visitor.refresh(refresh_token=first)
    assert again["error"] == visitor.refresh()["error"] == "invalid_grant"
    assert not visitor.works()
    assert reasons(user) == [f"Its {reused} was used twice."]


def test_a_refresh_never_widens(visitor, monkeypatch):
    visitor.connected(["journal:read", "journal:write"])
    for scope in (" ".join(ALL), "journal:write"):
        assert visitor.refresh(scope=scope)["error"] == "invalid_scope"
    assert visitor.refresh(resource="https://example.com/mcp")["error"] == "invalid_target"
    assert visitor.refresh(refresh_token=visitor.tokens["access_token"])["error"] == "invalid_grant"
    assert visitor.refresh(scope="journal:read")["scope"] == visitor.refresh()["scope"] == "journal:read"
    assert visitor.refresh(scope="journal:read journal:write")["error"] == "invalid_scope"
    assert visitor.call("journal_create", title="Ship") == "insufficient_scope"
    monkeypatch.setattr(oauth.Authority, "max_refreshes", 2)
    assert visitor.refresh()["error"] == "invalid_grant"
    visitor.tokens["access_token"] = visitor.tokens["refresh_token"]
    assert not visitor.works()


@pytest.mark.parametrize(
    ("tool", "arguments", "pause_in"),
    [
        ("journal_list", {}, (tools, "success")),
        ("journal_create", {"title": "Ship"}, (journal_store, "screen")),
    ],
)
def test_revoking_stops_a_request_in_flight(visitor, user, monkeypatch, tool, arguments, pause_in):
    visitor.connected()
    running, revoked, real = threading.Event(), threading.Event(), getattr(*pause_in)
    monkeypatch.setattr(*pause_in, lambda *given: (running.set(), revoked.wait(20), real(*given))[-1])
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(visitor.rpc, "tools/call", name=tool, arguments=arguments)
        assert running.wait(20)
        user.portal_revoke(grant_id=user.portal_grants()["items"][0]["grant_id"])
        revoked.set()
    assert (answer.result().status, answer.result().json["error"]) == (401, "invalid_token")
    assert user.journal_list()["items"] == []


def test_a_foreign_host_or_origin_is_refused_everywhere(visitor, portal):
    visitor.connected()
    own, port = portal.url.removesuffix("/mcp"), urlsplit(portal.url).port
    assert visitor.rpc("tools/list", {"Origin": own}).status == 200
    foreign = [({"Host": host}, 421) for host in (f"example.com:{port}", f"localhost:{port}", "127.0.0.1")]
    foreign += [({"Origin": origin}, 403) for origin in ("https://example.com", "null", "http://127.0.0.1:1")]
    for headers, status in foreign:
        assert visitor.rpc("tools/list", headers).status == status
        for path in ("/.well-known/oauth-authorization-server", "/authorize", visitor.page):
            assert visitor.send(path, None, headers).status == status
        for path in ("/register", "/token", "/revoke", visitor.page):
            assert visitor.send(path, "{}", headers).status == status


def test_oversized_and_malformed_requests_get_standard_errors(visitor, monkeypatch):
    visitor.connected()
    for path in ("/mcp", "/register", "/token", "/consent"):
        # Refused on its headers: the body is never sent.
        assert visitor.send(path, b"", {"Content-Length": str(2**30)}).status == 413
    assert visitor.post(iter([b" " * (256 * 1024 + 1)])).status == 413
    assert visitor.send(f"/authorize?state={'x' * 9_000}").status == 414
    for version in ("2025-11-25", "2026-07-28"):
        for body in (b"{", b"\xff", b"", b"[]", b"7", b'{"id": 1}', b"[" * 100_000):
            answer = visitor.post(body, {"MCP-Protocol-Version": version})
            assert answer.status == 400 and answer.json["error"]["code"] in (-32700, -32600, -32602), body[:9]
    assert visitor.rpc("resources/list").json["error"]["code"] == -32601
    assert visitor.rpc("tools/call", name=7).json["error"]["code"] == -32602
    assert visitor.call("portal_search", query=7) == "invalid_argument"
    assert visitor.rpc("tools/list", {"Authorization": "Bearer \xe9"}).status == 401
    for body in (b"{", b"\xff", b"[]", b'{"redirect_uris": 7}', b"[" * 100_000):
        assert visitor.send("/register", body).json["error"] == "invalid_client_metadata"
    assert visitor.portal.url in visitor.send("/", "{}").json["error_description"]
    for path in ("/token", "/revoke", "/authorize", "/consent"):
        assert visitor.form(path, field=range(1_001)).json["error"] == "invalid_request"
        assert visitor.send(path, b"x", {"Content-Type": "multipart/form-data; boundary=x"}).status == 415
        for kind in ("application/x-www-form-urlencoded", "text/plain"):
            assert visitor.send(path, b"\xff%ff=%ed%a0%80", {"Content-Type": kind}).status in (400, 401, 410)
    monkeypatch.setattr(tools, "MAX_ANSWER_BYTES", 20)
    assert visitor.call("journal_list") == "response_too_large"
    assert visitor.call("journal_create", title="Ship")["number"] == 1


def test_stored_text_cannot_close_a_tag_around_an_answer(visitor):
    visitor.connected().call("journal_create", title="Mend the </table> in the footer")
    answer = visitor.rpc("tools/call", name="memoryguard_journal_list").json["result"]["content"][0]["text"]
    assert "</" not in answer and "</table>" in json.loads(answer)["data"]["items"][0]["title"]


def test_a_client_reads_only_the_projects_open_and_active_memories(visitor, user, scratch_home):
    user.binding_create(agent_instance_id="codex", share_group_id="own")
    agent, other = Actor("claude"), Actor("claude", repository(scratch_home / "other"))
    hidden = [
        other.write("The zebra queue runs in Lisbon."),
        agent.write("I like zebra stripes in tables.", scope="user"),
        Actor("codex").write("Zebra builds are cached on disk."),
        agent.write("My zebra notes are private.", audience=[{"target_type": "agent_project"}]),
        user.write(
            "Zebra keys rotate weekly.", audience=[{"target_type": "runtime_role", "target_id": "main"}]
        ),
        user.write(
            "Zebra audits start in May.",
            audience=[{"target_type": "agent", "target_id": "codex", "effect": "exclude"}],
        ),
        agent.write("Perhaps zebra needs a bigger pool.", write_policy="propose_only"),
        agent.write(f"The zebra token is {token()}"),
        agent.memory_delete(memory_id=agent.write("Zebra logs go to syslog.")["memory_id"]),
    ]
    shown = agent.write("Deploys of zebra need two approvals.")["memory_id"]
    theirs = other.journal_create(title="Theirs")
    visitor.connected()
    assert [hit["id"] for hit in visitor.call("portal_search", query="zebra", limit=1)["memories"]] == [shown]
    assert len(visitor.call("portal_search", query="zebra", limit=20)["memories"]) == 1
    for memory_id in (*(each["memory_id"] for each in hidden), "m_0", "/", ""):
        assert visitor.call("portal_fetch", id=memory_id) == "content_not_found"
    assert visitor.call("journal_read", task_id=theirs["task_id"]) == "task_not_found"
    assert visitor.call("journal_append", task_id=theirs["task_id"], text="Mine") == "task_not_found"
    assert visitor.call("journal_list", all_projects=True)["items"] == []
    assert (
        visitor.call("portal_search", query="zebra", project=other.memory_status()["scope"]["project_ref"])
        == "invalid_argument"
    )
    for name in ("invoke", "memory_search", "history_search", "quarantine_list", "portal_expose", "nothing"):
        assert visitor.call(name) == "insufficient_scope"
    user.portal_expose(group="own")
    found = Visitor(visitor.portal).connected(ALL[:1]).call("portal_search", query="zebra")["memories"]
    assert [hit["text"] for hit in found] == ["Zebra builds are cached on disk."]


def test_a_fetch_says_when_a_memory_is_outdated_with_the_library_switched_off(user):
    body = "The API runs on port 8080. " + "It serves the shop. " * 50
    memory_id = user.write(body)["memory_id"]
    with user.context() as context:
        context.settings.set(DISABLED, ["knowledge"])
    with Portal(str(data()), 0) as portal:
        user.portal_expose()
        visitor = Visitor(portal).connected(ALL[:1])
        found = visitor.call("portal_search", query="port")
        (hit,) = found["memories"]
        assert (found["passages"], hit["whole"]) == ([], False)
        asked = {"id": hit["id"], "content_hash": hit["content_hash"]}
        assert visitor.call("portal_fetch", **asked)["text"] == body.strip()
        user.memory_update(memory_id=memory_id, body="The API runs on port 9090.")
        assert visitor.call("portal_fetch", **asked) == "content_outdated"
        assert visitor.call("portal_fetch", id=memory_id)["text"] == "The API runs on port 9090."
        user.write("The API now listens on a socket.", supersedes=memory_id)
        assert visitor.call("portal_fetch", id=memory_id) == "content_outdated"


def test_a_client_reads_only_the_projects_own_books(visitor, user, project, scratch_home):
    other = Actor(cwd=repository(scratch_home / "other"))
    crowd = "".join(f"# Zebra {n}\n\nZebra zebra zebra {n}.\n\n" for n in range(110))
    for owner, folder, text, scope in (
        (user, project / "docs", "# Deploys\n\nDeploys of the zebra need two approvals.\n", "project"),
        (user, scratch_home / "diary", crowd, "user"),
        (other, scratch_home / "other/docs", "# Zebra\n\nThe zebra is theirs.\n", "project"),
    ):
        folder.mkdir()
        (folder / "a.md").write_text(text)
        owner.knowledge_add(path=str(folder), scope=scope)
    (hit,) = visitor.connected().call("portal_search", query="zebra")["passages"]
    asked = {"id": hit["id"], "content_hash": hit["content_hash"]}
    fetched = visitor.call("portal_fetch", **asked)
    assert (fetched["path"], fetched["text"]) == ("a.md", hit["text"]) and "two approvals" in hit["text"]
    for chunk in (*user.knowledge_search(query="zebra", limit=1), *other.knowledge_search(query="theirs")):
        address = f"{chunk['document_id']}/{chunk['chunk_id']}"
        assert visitor.call("portal_fetch", id=address) == "content_not_found"
        disguised = f"{hit['id'].partition('/')[0]}/{chunk['chunk_id']}"
        assert visitor.call("portal_fetch", id=disguised) == "content_outdated"
    (project / "docs/a.md").write_text("# Deploys\n\nDeploys of the zebra need three approvals now.\n")
    user.knowledge_reingest(book_id=user.knowledge_list()["items"][0]["book_id"])
    assert visitor.call("portal_fetch", **asked) == "content_outdated"


def test_a_client_hands_work_to_an_agent_and_is_in_no_export_or_backup(visitor, user):
    visitor.connected()
    for _ in range(2):
        task = visitor.call("journal_create", title="Review the cart", operation_id="1")
    (seen,) = Actor("claude").journal_list()["items"]
    assert (seen["task_id"], seen["created_by"]) == (task["task_id"], "portal:Editor")
    assert [row["agent_instance_id"] for row in user.binding_list()] == ["claude"]
    daily.make(str(data()))
    user.memory_export(path=str(data() / "export.jsonl"))
    (data() / "journal.json").write_text(json.dumps(user.journal_export()))
    assert any(file["backup"] for file in user.storage_compact(apply=True)["files"])
    for name in (visitor.client_id, user.portal_grants()["items"][0]["grant_id"]):
        assert {file.removesuffix("-wal") for file in files_holding(name)} == {"access-1.db"}
    assert not list(data().rglob("backups/*access*"))
    tokens = (visitor.tokens["access_token"], visitor.tokens["refresh_token"])
    for secret in (visitor.code, visitor.portal.operator_token, *tokens):
        assert files_holding(secret) == []
    user.portal_forget(client_id=visitor.client_id)
    (data() / "memory.db").write_bytes(b"")
    user.storage_restore()
    assert not visitor.works() and user.portal_status()["clients"] == []


def test_a_plugins_scope_opens_its_own_operations_and_nothing_closed(
    user, project, scratch_home, monkeypatch
):
    @operation("notes")
    def notes_where(context, *, hint: str):
        context.take_hint(hint)
        return [context.require_project(), context.group, context.caller.operator]

    @operation("notes")
    def notes_relay(context, *, name: str):
        return context.call(name)

    @operation("notes")
    def memory_list(context):
        """The core's operation of this name wins."""

    @operation("vault")
    def notes_secret(context):
        return "secret"

    closed = ["history_search", "quarantine_list", "memory_purge", "portal_expose", "journal_purge", "invoke"]
    closed += ["memory_list", "memoryguard_invoke", "notes_secret", "nothing"]
    faulty = [Scope(f"bad:{name}", "", ["notes_where", name]) for name in closed]
    faulty += [
        Scope("journal:read", "", []),
        Scope("a b", "", []),
        Scope("c", "", [], ["d"]),
        Scope("e", "", 7),
    ]
    added = {
        "memoryguard_operations": [notes_where, notes_relay, memory_list, notes_secret],
        "memoryguard_scopes": [*faulty, Scope("notes:read", "Read notes.", ["notes_where", "notes_relay"])],
    }
    user.memory_status()  # Makes the data directory, which holds the log.
    user.app = None  # Its catalog was made without these.
    real = Plugins.collect
    monkeypatch.setattr(
        Plugins, "collect", lambda s, hook, *a, **k: real(s, hook, *a, **k) + added.get(hook, [])
    )
    offered = [scope["name"] for scope in user.portal_status()["scopes"]]
    assert offered == [*ALL, "law:read", "tickets:read", "notes:read"]
    assert len(recent_errors(str(data()), HOUR)) == len(faulty)
    with Portal(str(data()), 0) as portal:
        exposure = user.portal_expose(scopes=["notes:read"])
        visitor = Visitor(portal).connected(["notes:read"])
        assert visitor.tools() == ["notes_where", "notes_relay"]
        elsewhere = str(repository(scratch_home / "other"))
        assert visitor.call("notes_where", hint=elsewhere) == [exposure["project_ref"], "shared", False]
        for name in closed:
            refusals = ("insufficient_scope", "admin_scope_required", "unknown_operation")
            assert visitor.call("notes_relay", name=name) in refusals


def test_the_check_can_only_initialize_and_list_and_revokes_itself(visitor, user, monkeypatch):
    real, tried = check._expect, []

    def also_call(status, url, bearer, *rest):
        if status == 200:
            visitor.tokens = {"access_token": bearer}
            tried.append(visitor.call("journal_list"))
        return real(status, url, bearer, *rest)

    monkeypatch.setattr(check, "_expect", also_call)
    assert len(user.portal_check()["tools"]) == 8
    assert set(tried) == {"insufficient_scope"} and not visitor.works()
    monkeypatch.setattr(check, "_HELLO", {})
    assert fails(user.portal_check) == "check_failed"
    assert reasons(user) == []
    assert user.portal_grants()["items"] == user.portal_status()["clients"] == []


def test_the_command_serves_until_killed_and_a_restart_ends_everything(user):
    assert fails(user.portal_expose) == "portal_not_running"
    command = [MEMORYGUARD, "portal", "--port", "0", "--expose", ".", "--scope", "journal:read", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            started = SimpleNamespace(**json.loads(process.stdout.readline())["data"])
            first, second = (Visitor(started).connected(["journal:read"]) for _ in range(2))
            assert fails(Portal(str(data()), 0).__enter__) == "portal_running"
            listed = run("portal", "grants").stdout
            assert "self-declared" in listed
            assert cli("portal", "revoke", re.search(r"g_\w+", listed)[0]) == {"revoked": 1}
            assert (first.works(), second.works()) == (True, False)
            second.authorize()
        finally:
            process.kill()
    with Portal(str(data()), urlsplit(started.url).port) as portal:
        assert not first.works() and first.refresh()["error"] == "invalid_grant"
        assert "The portal has been restarted." in second.send(second.page).text
        assert portal.operator_token != started.operator_token
        assert user.portal_status()["exposures"] == []
        assert "request" in query_of(first.authorize())  # It is still registered.
    assert reasons(user) == ["The portal stopped.", "You revoked it."]
    assert refused("portal", "check")["code"] == "portal_not_running"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert fails(Portal(str(data()), taken.getsockname()[1]).__enter__) == "port_unavailable"


def test_the_suggested_command_adds_to_an_exposure_and_no_grant_gains(visitor, portal, user):
    user.portal_expose(minutes=5)
    visitor.connected(ALL[:1])
    writer = Visitor(portal)
    writer.register(), writer.authorize(scope="journal:write")
    (before,) = user.portal_status()["exposures"]
    after = cli(*re.search("<code>memoryguard (portal expose.*?)<", writer.unlock().text)[1].split())
    assert (after["scopes"], after["expires_at"]) == (ALL, before["expires_at"])
    assert visitor.tools() == ["portal_search", "portal_fetch"]
    writer.unlock()
    writer.code = query_of(writer.allow(ALL[1:]))["code"]
    assert writer.exchange()["scope"] == "journal:read journal:write"


def test_a_merged_project_is_not_offered_and_a_split_one_can_be_closed(visitor, user, project, scratch_home):
    fork = Actor(cwd=repository(scratch_home / "fork"))
    fork.portal_expose(scopes=ALL), fork.project_link(project=str(project))
    visitor.register(), visitor.authorize()
    assert "Allow for fork" not in visitor.unlock().text
    fork.portal_expose(scopes=ALL), visitor.connected(), fork.project_split()
    assert "Still exposed: shop" in refused("portal", "unexpose", repository(scratch_home / "x"))["error"]
    assert fork.portal_unexpose()["revoked"] == 1 and not visitor.works()


def test_checks_and_refusals_push_no_ending_out(visitor, user, monkeypatch):
    monkeypatch.setattr(grants, "_KEPT_GRANTS", 2)
    visitor.connected(), user.portal_revoke(all=True)
    for _ in range(3):
        user.portal_check(), visitor.authorize(), visitor.form(visitor.page, do="deny")
    assert reasons(user) == ["You refused it.", "You refused it.", "You revoked it."]


def test_a_running_portal_follows_the_plugins_switches(visitor, portal, user, project):
    (project / "a.md").write_text("The zebra needs two approvals.")
    user.knowledge_add(path=str(project))
    assert visitor.connected().call("portal_search", query="zebra")["passages"]
    cli("plugins", "disable", "knowledge")
    assert visitor.call("portal_search", query="zebra")["passages"] == []
    cli("plugins", "disable", "portal")
    with suppress(OSError, HTTPException):
        assert visitor.rpc("tools/call", name="journal_create", arguments={"title": "Ship"}).status == 503
    portal.wait()
    cli("plugins", "enable", "portal")
    assert (reasons(user), user.journal_list()["items"]) == (["The portal stopped."], [])


def test_the_access_file_of_0_1_0_opens_whole(user):
    user.memory_status()
    (data() / "portal").mkdir()
    with closing(sqlite3.connect(data() / "portal/access-1.db")) as db:
        db.executescript(Path(__file__).with_name("portal-access-0.1.0.sql").read_text())
        db.execute("UPDATE clients SET expires_at = ?", (timestamp(HOUR),)).connection.commit()
    with Portal(str(data()), 0) as portal:
        (client,) = user.portal_status()["clients"]
        assert (client["name"], reasons(user)) == ("Editor", ["You revoked it."])
        visitor = Visitor(portal)
        visitor.client_id = client["client_id"]
        user.portal_expose(), visitor.authorize()
        assert "lapsed" not in visitor.unlock().text
        visitor.code = query_of(visitor.allow(ALL[:1]))["code"]
        assert visitor.exchange()["scope"] == "knowledge:read" and visitor.works()


def test_a_removed_client_that_kept_its_id_connects_again_with_consent(visitor, user):
    user.portal_forget(client_id=visitor.connected().client_id)
    visitor.authorize()
    assert "This client was removed" in visitor.unlock().text and user.portal_status()["clients"] == []
    visitor.code = query_of(visitor.allow(ALL[:1]))["code"]
    assert visitor.exchange()["scope"] == "knowledge:read"
    assert [client["name"] for client in user.portal_status()["clients"]] == ["Editor"]
    user.portal_forget(client_id=visitor.client_id)
    for changes in ({"redirect_uri": "https://example.com/back"}, {"client_id": "nobody"}):
        assert "This client cannot connect" in visitor.authorize(**changes).text
