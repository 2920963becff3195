"""A rule's checks on the console's Rules page, in Chromium."""

from browser import browser, console, press  # noqa: F401
from playwright.sync_api import expect

# ruff: noqa: F811

MAIN, VAGUE = "Never push directly to main.", "Treat the lock file with care."


def checks(user):
    return user.rule_scope_stats()["rules"][0]["checks"]


def test_a_new_rule_says_what_it_stops_and_can_be_tried_and_counted(console, user, claude):
    page = console("rules")
    page.get_by_label("New rule").fill(MAIN)
    press(page, "Add rule")
    expect(page.get_by_role("status")).to_contain_text("It stops any push that would update main.")
    assert claude.shell("git push origin main").denial
    for command, verdict in (("git push origin <b>x</b>", "Allowed"), ("git push -f origin main", "Denied")):
        page.get_by_label("Command").fill(command)
        press(page, "Try it")
        expect(page.locator("#trial")).to_contain_text(verdict)
        expect(page.get_by_label("Command")).to_have_value(command)
    expect(page.get_by_text("Fired 1×")).to_be_visible()


def test_the_editor_keeps_a_refused_draft_and_saves_a_mended_one(console, user):
    user.rule(VAGUE, checks=[{"command": "git commit", "branch": "main", "except": ["git commit --amend"]}])
    before, page = checks(user), console("rules")
    page.get_by_text("Edit its checks").click()
    row = page.get_by_role("group", name="Check 2")
    row.get_by_label("Pattern").fill("rm uv.lock && ls")
    press(page, "Save checks")
    expect(page.get_by_role("alert")).to_contain_text("chains commands")
    expect(row.get_by_label("Pattern")).to_have_value("rm uv.lock && ls")
    row.get_by_label("Pattern").fill("uv.lock")
    row.get_by_label("Kind of check").select_option(label="Deleting the path")
    row.get_by_label("What happens").select_option(label="Ask me before")
    press(page, "Save checks")
    assert checks(user) == [*before, {"path": "uv.lock", "only": "delete", "action": "confirm"}]
    press(page.get_by_role("status"), "Undo")
    assert checks(user) == before


def test_advice_is_enforced_from_its_words_and_a_stale_editor_is_refused(console, user):
    rule = user.rule(MAIN, checks=[])["memory_id"]
    page = console("rules")
    page.get_by_text("Edit its checks").click()
    press(page, "Make them from its words")
    expect(page.get_by_text("Enforced", exact=True)).to_be_visible()
    page.get_by_text("Edit its checks").click()
    user.memory_update(memory_id=rule, body=VAGUE)
    press(page, "Save checks")
    expect(page.get_by_role("alert")).to_be_visible()
    assert checks(user) == []


def test_an_agents_checks_are_shown_before_the_yes(console, user, agent):
    agent.rule(VAGUE, checks=[{"path": "uv.lock"}])
    page = console("risks/proposals")
    expect(page.get_by_text("It then stops any change to `uv.lock`.")).to_be_visible()
    press(page, "Accept")
    assert user.rule_test(path="uv.lock")["verdict"] == "deny"
