"""The official MCP client through a relay, with real Chromium at the relay's pages and the console."""

from browser import browser, console, press  # noqa: F401
from law_support import add_statute
from portal_support import ALL, official, until
from relay_support import PASSWORD, relay, state  # noqa: F401
from ticket_support import StandIn

from memoryguard_hooks.plugins.portal.server import Portal
from support import cli, data

# ruff: noqa: F811 - the fixtures above


def sign_in(page):
    page.get_by_label("Name").fill("ana")
    page.get_by_label("Password").fill(PASSWORD)
    with page.expect_navigation():
        press(page, "Sign in")


def test_a_remote_client_registers_reads_writes_and_is_cut_off(browser, console, relay, user, tmp_path):
    user.write("The zebra API runs in Lisbon.")
    add_statute(tmp_path)
    tickets = StandIn(tmp_path).allow()
    with Portal(str(data()), 0), official(browser, relay.url, "Assistant") as client:
        page = client.page
        user.portal_expose(scopes=[*ALL, "law:read", "tickets:read"])
        options = ["--name", "<i>laptop", "--credential-file", tmp_path / "credential"]
        page.goto(cli("portal", "register", relay.address, *options)["link"])
        sign_in(page)
        assert all(word in page.inner_text("dl") for word in ("<i>laptop", "shop", "tickets:read"))
        press(page, "Confirm")
        state(user, "connected")

        listing = client.connect()
        sign_in(page)
        key = page.url.partition("key=")[2]
        with page.expect_request(lambda sent: "code=" in sent.url) as to_the_client:
            press(page, "Allow for shop on <i>laptop")
        # Nothing that the browser gives another local port is a sign-in.
        assert key not in repr([to_the_client.value.url, to_the_client.value.all_headers()])
        assert page.context.cookies() == []
        assert {"portal_search", "law_get", "tickets_get", "journal_create"} <= set(listing.result(60))
        assert "Lisbon" in client.call("portal_search", query="zebra")["memories"][0]["text"]
        assert "記憶の保護" in client.call("law_get", law="試験法", article="1")["text"]
        assert client.call("tickets_get", ticket="1")["title"] == "Checkout fails"
        client.call("journal_create", title="Mend the checkout")
        assert [task["created_by"] for task in user.journal_list()["items"]] == ["portal:Assistant"]

        page.goto(relay.address)
        sign_in(page)
        assert "Connected" in page.inner_text("#devices") and "Assistant" in page.inner_text("#grants")
        press(page, "Check the connection")
        assert "works" in page.get_by_role("status").inner_text()
        press(page, "Show tasks")
        page.get_by_role("link", name="Mend the checkout").click()
        page.get_by_role("link", name="Your devices").click()
        page.wait_for_selector("#devices")

        local = console("connections")
        press(local, "Pause")
        local.get_by_text("Paused. Nothing").wait_for()
        until(lambda: page.reload() and "Offline" in page.inner_text("#devices"))
        press(local, "Resume")
        until(lambda: page.reload() and "Connected" in page.inner_text("#devices"))

        before = len(tickets.calls)
        tickets.hold.touch()
        try:
            reading = client.start("tickets_comments", ticket="1")
            until(lambda: len(tickets.calls) > before)
            press(page, "Revoke device")
            # It got no answer, and asks for consent again. There is nothing left to consent to.
            page.goto(client.opened.get(timeout=60))
        finally:
            tickets.hold.unlink()
        sign_in(page)
        assert "None of your devices" in page.inner_text("main") and not reading.done()
        state(user, "ended")
        console("connections").get_by_text("Unregister…").click()
        press(local, "Unregister")
        local.get_by_text("The relay revoked this device").wait_for()
        assert not (tmp_path / "credential").exists()
