"""What agents got, in the real browser."""

from browser import browser, console  # noqa: F401
from playwright.sync_api import expect

from support import Host

# ruff: noqa: F811

HELM = "Staging needs its own values file."


def test_a_conversation_is_listed_and_a_note_is_called_wrong_and_back(console, claude, user):
    user.write(f"{HELM} <b>Mind</b> it.", commands=["helm upgrade"])
    user.rule("Never push to main.")
    claude.shell("helm upgrade shop .")
    claude.shell("git push origin main")
    page = console("given")
    rows = page.locator(".rows li")
    expect(rows.nth(0)).to_contain_text("At a command")
    expect(rows.nth(0)).to_contain_text("<b>Mind</b>")
    expect(rows.nth(1)).to_contain_text("Stopped")
    page.get_by_role("button", name="Not here").click()
    expect(page.get_by_text("It no longer comes at a command")).to_be_visible()
    assert Host("claude", "s2").shell("helm upgrade shop .").output == {}
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("It no longer comes at a command")).to_be_hidden()
    assert HELM in Host("claude", "s2").shell("helm upgrade shop .").context


def test_a_memorys_page_edits_its_cues_and_says_when_it_last_came(console, claude, user):
    note = user.write(HELM)["memory_id"]
    page = console(f"memory/item?id={note}&edit=1")
    page.get_by_text("What brings it").click()
    page.get_by_label("Commands").fill("helm upgrade\nhelm rollback")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Not in the last year")).to_be_visible()
    assert HELM in claude.shell("helm rollback shop").context
    page.reload()
    expect(page.get_by_text("to Claude Code, at a command")).to_be_visible()
