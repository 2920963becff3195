"""The official MCP client, the consent page and the console's pages, with real Chromium."""

import json
import queue
import time
from contextlib import closing
from urllib.parse import urlsplit

import mcp
import pytest
from anyio.from_thread import start_blocking_portal
from browser import browser, console, press  # noqa: F401
from mcp.client.oauth import BrowserAuth
from portal_support import ALL, Visitor, official

from memoryguard_hooks.plugins.portal.access import Access
from memoryguard_hooks.plugins.portal.server import Portal
from support import Actor, cli, data, repository, token

# ruff: noqa: F811 - the fixtures above

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def portal(user):
    with Portal(str(data()), 0) as running:
        yield running


def test_the_official_client_connects_reads_refreshes_and_revokes(
    browser, portal, user, scratch_home, monkeypatch
):
    user.write("The API runs on port 8080.")
    other = repository(scratch_home / "other")
    Actor(cwd=other).write("The API runs on port 9090.")
    for project in (str(other), "shop"):
        user.portal_expose(project=project, scopes=["knowledge:read", "journal:read", "journal:write"])
    addresses = queue.Queue()

    async def open_url(url):
        addresses.put(url)

    auth = BrowserAuth(HOSTILE, open_url=open_url)
    account = auth.for_server(portal.url)

    async def read(mode):
        async with mcp.Client(portal.url, auth=auth, mode=mode) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            found = await client.call_tool("memoryguard_portal_search", {"query": "port"})
            (hit,) = json.loads(found.content[0].text)["data"]["memories"]
            asked = {"id": hit["id"], "content_hash": hit["content_hash"]}
            fetched = await client.call_tool("memoryguard_portal_fetch", asked)
            return len(names), json.loads(fetched.content[0].text)["data"]["text"]

    # Playwright has this thread's event loop, so the client gets another.
    with start_blocking_portal() as client_thread, closing(browser.new_context()) as profile:
        reading = client_thread.start_task_soon(read, "auto")
        try:
            page = profile.new_page()
            page.goto(addresses.get(timeout=30))
            assert HOSTILE in page.inner_text("dl") and "shop" not in page.inner_text("main")
            page.get_by_label("Operator token").fill(portal.operator_token)
            page.get_by_role("button", name="Continue").click()
            page.get_by_label("Scopes of shop").get_by_label("journal:write").uncheck()
            page.get_by_role("button", name="Allow for shop").click()
            assert reading.result(30) == (5, "The API runs on port 8080.")
        finally:
            reading.cancel()
        (grant,) = user.portal_grants()["items"]
        assert (grant["project"], grant["scopes"]) == ("shop", ["knowledge:read", "journal:read"])

        before, real = client_thread.call(account.get_tokens), time.time
        monkeypatch.setattr(time, "time", lambda: real() + 601)
        assert client_thread.call(read, "legacy") == reading.result()
        assert client_thread.call(account.get_tokens).refresh_token != before.refresh_token
        assert addresses.empty()

        client_thread.call(account.delete_tokens)
    assert user.portal_grants()["items"] == []
    assert user.portal_grants(ended=True)["items"][0]["reason"] == "The client gave it up."


def unlock(client, portal):
    listing = client.connect()
    client.page.get_by_label("Operator token").fill(portal.operator_token)
    press(client.page, "Continue")
    client.page.get_by_label("Scopes of shop").wait_for()
    return listing


def test_consent_grants_what_was_ticked_through_errors_reloads_and_a_double_click(browser, portal, user):
    def ticked():
        page.get_by_label("Scopes of shop").wait_for()
        return [box.get_attribute("value") for box in page.locator(":checked").all()]

    def set_to(*names):
        for name in ALL:
            page.set_checked(f"[value='{name}']", name in names)

    user.portal_expose(scopes=ALL)
    with official(browser, portal.url) as client:
        page = client.page
        page.goto(portal.url.removesuffix("mcp"))
        assert f"Give a client the address {portal.url}" in page.inner_text("main")
        listing = unlock(client, portal)
        assert ticked() == ALL
        set_to("journal:read"), page.reload()
        assert ticked() == []
        set_to("journal:write"), press(page, "Allow for shop")
        assert "needs journal:read" in page.get_by_role("alert").inner_text() and ticked() == [
            "journal:write"
        ]
        set_to(), page.reload()
        assert ticked() == []
        set_to("journal:read")
        # The first of two clicks, whose answer the browser drops.
        first = page.eval_on_selector(".primary", "b => `${new URLSearchParams(new FormData(b.form, b))}`")
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        assert page.request.post(page.url, data=first, headers=form, max_redirects=0).status == 303
        press(page, "Allow for shop")
        assert listing.result(60) == ["journal_list", "journal_read", "journal_export"]
    assert [grant["scopes"] for grant in user.portal_grants()["items"]] == [["journal:read"]]


def test_a_refused_client_is_told_and_a_removed_one_connects_again(browser, portal, user):
    user.portal_expose()
    with official(browser, portal.url) as client:
        listing = unlock(client, portal)
        press(client.page, "Refuse")
        assert "access_denied" in repr(listing.exception(60))
        assert [each["reason"] for each in user.portal_grants(ended=True)["items"]] == ["You refused it."]
        for _ in range(2):
            listing = unlock(client, portal)
            press(client.page, "Allow for shop")
            assert listing.result(60) == ["portal_search", "portal_fetch"]
            (grant,) = user.portal_grants()["items"]
            user.portal_forget(client_id=grant["client_id"])


def test_consent_after_a_restart_a_merge_and_too_few_scopes_until_the_plugin_is_off(
    browser, console, portal, user, project, scratch_home
):
    with official(browser, portal.url) as client:
        waiting = client.connect()
        portal.__exit__()
        with Portal(str(data()), urlsplit(portal.url).port):
            client.page.reload()
            assert "The portal has been restarted." in client.page.inner_text("main")
        waiting.cancel()
    with Portal(str(data()), 0) as portal, official(browser, portal.url) as client:
        user.portal_expose()
        earlier, page = Visitor(portal).connected(ALL[:1]), client.page
        fork = Actor(cwd=repository(scratch_home / "fork"))
        fork.portal_expose(scopes=ALL), fork.project_link(project=str(project))
        listing = client.start()
        asked = page.request.get(client.opened.get(timeout=60), max_redirects=0).headers["location"]
        page.goto(f"{asked}&scope=journal:write")  # The last of a name counts.
        page.get_by_label("Operator token").fill(portal.operator_token)
        press(page, "Continue")
        cli(*page.get_by_text("memoryguard portal expose").inner_text().split()[1:])
        press(page, "Look again")
        press(page, "Allow for shop")
        assert "journal_create" in listing.result(60) and earlier.tools() == ["portal_search", "portal_fetch"]
        old = console("connections")
        user.portal_revoke(grant_id=old.locator("#grants [name=grant_id]").first.input_value())
        old.get_by_role("button", name="Revoke", exact=True).first.click()
        old.get_by_text("Any grant below is still live.").wait_for()
        cli("plugins", "disable", "portal")
        portal.wait()
        assert client.start("journal_create", title="Ship").exception(60)


def test_the_expose_form_stays_on_its_project_and_namesakes_differ(console, portal, user, scratch_home):
    (scratch_home / "old").mkdir()
    other = Actor(cwd=repository(scratch_home / "old/shop")).portal_expose()["project_ref"]
    user.portal_expose()
    page = console("connections")
    page.get_by_label("Project to expose").select_option(other)
    page.check("[value='journal:read']"), press(page, "Expose")
    page.get_by_text("Exposed shop.").wait_for()
    assert page.get_by_label("Project to expose").input_value() == other
    assert page.is_checked("[value='journal:read']") and "~/old/shop" in page.inner_text("#exposures")
    with Access(str(data())) as access:
        for client_id in ("first", "second"):
            client = access.register(client_id, "Editor", ["http://127.0.0.1/"])
            access.grant(client, access.current("exposures")[0], ALL[:1])
    assert {"first", "second"} <= set(console("connections").inner_text("#grants").split())


def test_the_connections_page_exposes_checks_revokes_and_ends(console, portal, user):
    page = console("connections")
    page.get_by_label("journal:write").check()
    page.get_by_role("button", name="Expose").click()
    assert "needs journal:read" in page.get_by_role("alert").inner_text()
    page.check("[value='journal:read']")
    page.get_by_role("button", name="Expose").click()
    page.get_by_text("Exposed shop.").wait_for()
    with Access(str(data())) as access:
        access.register("c", HOSTILE, ["http://127.0.0.1/"])
        for _ in range(2):
            access.grant(*access.current("clients"), *access.current("exposures"), ["journal:read"])
    page.get_by_role("button", name="Check the connection").click()
    assert "listed 8 tools" in page.get_by_role("status").inner_text()
    assert HOSTILE in page.inner_text("#grants")
    page.get_by_role("button", name="Revoke", exact=True).first.click()
    page.get_by_text("Revoked 1 grant.").wait_for()
    page.get_by_role("button", name="End", exact=True).click()
    page.get_by_text("shop is no longer exposed. Revoked 1 grant.").wait_for()
    page.get_by_text("Registered clients").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_text("Removed the client.").wait_for()
    assert user.portal_grants()["items"] == user.portal_status()["clients"] == []


def test_the_journal_page_starts_adds_to_and_closes_a_task(console, agent):
    page = console("journal")
    page.get_by_label("Title", exact=True).fill(HOSTILE)
    page.get_by_role("button", name="Start task").click()
    page.get_by_label("Text").fill("The tests pass.")
    page.get_by_label("Kind").select_option("evidence")
    page.get_by_role("button", name="Add").click()
    page.get_by_text("Added.").wait_for()
    page.get_by_label("Status").select_option("done")
    page.get_by_role("button", name="Set status").click()
    page.get_by_text("Changed the status.").wait_for()
    (task,) = agent.journal_export()["items"]
    assert [event["kind"] for event in task["events"]] == ["created", "evidence", "status"]
    assert "No unfinished tasks" in console("journal").inner_text("main")
    assert HOSTILE in console("journal?status=done").inner_text(".rows")
    assert "The portal is not running" in console("connections").inner_text("main")


def test_an_old_connections_page_ends_nothing_that_it_did_not_show(console, portal, user):
    def grant():
        with Access(str(data())) as access:
            access.grant(*access.current("clients"), *access.current("exposures"), ["knowledge:read"])

    def refused(button):
        before = user.portal_status(), user.portal_grants()
        page.get_by_role("button", name=button, exact=True).click()
        assert "Nothing was done" in page.get_by_role("alert").inner_text()
        assert (user.portal_status(), user.portal_grants()) == before

    with Access(str(data())) as access:
        access.register("c", "Client", ["http://127.0.0.1/"])
    page = console("connections")
    user.portal_expose()
    page.get_by_label("For how long").select_option("240")
    refused("Expose")
    assert page.get_by_label("For how long").input_value() == "240"
    page = console("connections")
    user.portal_expose()
    refused("End")
    for button in ("Remove", "End", "Revoke all"):
        page = console("connections")
        grant()
        page.get_by_text("Registered clients").click()
        refused(button)
    page.get_by_role("button", name="Revoke all").click()
    page.get_by_text("Revoked 3 grants.").wait_for()


def test_an_old_task_page_erases_nothing_and_keeps_the_draft(console, user, agent):
    task = {"task_id": agent.journal_create(title="Refunds")["task_id"]}
    address = f"journal/task?id={task['task_id']}"
    page = console(address)
    agent.journal_append(**task, text="Half done.")
    page.get_by_text("Erase…").click()
    page.get_by_role("button", name="Erase", exact=True).click()
    assert "Nothing was done" in page.get_by_role("alert").inner_text()
    assert "Half done." in page.inner_text(".rows")

    page = console(address)
    agent.journal_set_status(**task, status="blocked")
    page.get_by_label("Why").fill("Shipped.")
    page.get_by_label("Status").select_option("done")
    page.get_by_role("button", name="Set status").click()
    assert "the task is blocked" in page.get_by_role("alert").inner_text()
    page.get_by_role("button", name="Set status").click()
    page.get_by_text("Changed the status.").wait_for()
    assert [user.journal_read(**task)["items"][-1][name] for name in ("status", "text")] == [
        "done",
        "Shipped.",
    ]

    page.get_by_label("Text").fill(long := "word " * 2_000)
    page.get_by_role("button", name="Add").click()
    assert "$." not in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Text").input_value() == long

    page = console(address)
    user.journal_purge(**task)
    page.get_by_label("Text").fill("One more thing.")
    page.get_by_role("button", name="Add").click()
    page.get_by_text("It may have been erased.").first.wait_for()
    assert "One more thing." in page.content() and "journal_list" not in page.content()


def test_a_task_starts_in_the_chosen_group_and_masked_text_is_released(console, user, agent):
    user.binding_create(agent_instance_id="codex", share_group_id="client")
    page, secret = console("journal"), token()
    page.get_by_label("Title", exact=True).fill("Refunds")
    page.get_by_label("Description").fill(f"Use {secret} for it.")
    page.get_by_label("Group").select_option("client")
    page.get_by_role("button", name="Start task").click()
    page.get_by_text("Started the task.").wait_for()
    assert secret not in page.content()
    page.get_by_label("Text").fill("Not sent yet.")
    page.get_by_role("button", name="Show secrets").click()
    page.get_by_text(secret).wait_for()
    page.get_by_role("button", name="Release to agents").click()
    page.get_by_text("Released.").wait_for()
    assert page.get_by_label("Text").input_value() == "Not sent yet."
    assert secret in json.dumps(Actor("codex").journal_export()) and agent.journal_list()["items"] == []
    assert "Group client" in console("journal").inner_text(".rows")
