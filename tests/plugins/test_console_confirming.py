"""The confirm step in Chromium: what takes something away is shown first, and a yes does just that."""

from pathlib import Path

import pytest
from browser import browser, console, press  # noqa: F401
from playwright.sync_api import expect

from support import Actor, fails, repository, token

# ruff: noqa: F811


@pytest.fixture
def site(user, scratch_home):
    """The same agent and conversation, in a second project."""
    return Actor("claude", repository(scratch_home / "site"), session="s1")


def asked(page):
    return page.get_by_role("alertdialog")


def lost(page):
    return asked(page).locator(".effect", has=page.get_by_text("Lost", exact=True))


def test_a_release_shows_what_it_replaces_and_not_the_secret(console, agent):
    old = agent.write("The manual has no sample token.")
    agent.write(body := f"The manual's sample token is {(secret := token())}", supersedes=old["memory_id"])
    page = console("risks")
    press(page, "Release…")
    expect(lost(page)).to_contain_text("The manual has no sample token.")
    assert secret not in page.content() and agent.status_of(old) == "active"
    press(asked(page), "Release")
    expect(page.get_by_role("status")).to_contain_text("Released.")
    assert agent.bodies() == [body]


def test_a_merge_says_who_loses_what_and_keeps_the_chosen_one(console, agent, site):
    agent.write("Builds use Bazel.")
    site.write("Builds use Bazel.")
    page = console("memory")
    page.get_by_label("Switch project").click()
    page.get_by_role("link", name="All projects").click()
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Merge ticked…")
    expect(lost(page)).to_contain_text("In shop")
    press(asked(page), "Keep this one instead")
    expect(lost(page)).to_contain_text("In site")
    press(asked(page), "Merge anyway")
    expect(page.get_by_role("status")).to_contain_text("Merged.")
    assert (agent.bodies(), site.bodies()) == (["Builds use Bazel."], [])


def test_a_conflict_with_a_rule_for_every_project_is_previewed(console, agent, site, user):
    site.write("We ship on Fridays.")
    user.rule("Always use tabs.", scope="user")
    agent.write("Never use tabs.")
    page = console("risks")
    press(page, "Keep the later")
    expect(lost(page)).to_contain_text("Always use tabs.")
    expect(lost(page)).to_contain_text("In shop")
    assert agent.rules() == ["Always use tabs."]
    press(asked(page), "Settle it")
    expect(page.get_by_role("status")).to_contain_text("Settled.")
    assert "Always use tabs." not in agent.rules() and site.rules() == ["Always use tabs."]


def test_undoing_a_conversation_lists_every_project_and_offers_the_rest(console, agent, site, user):
    edited = agent.write("Builds use Bazel.")
    agent.write("Payments retry three times.")
    site.write("We ship on Fridays.")
    user.memory_update(memory_id=edited["memory_id"], body="Builds use Buck.")
    page = console("overview/decisions?session=s1")
    press(page, "Undo the whole conversation…")
    expect(asked(page).locator(".decision", has_text="Fridays")).to_contain_text("site")
    expect(asked(page).get_by_role("link", name="Builds use Buck.")).to_be_visible()
    site.write("The site is built with Hugo.")
    press(asked(page), "Undo the rest")
    expect(asked(page)).to_contain_text("things changed after you were asked")
    assert len(site.bodies()) == 2
    press(asked(page), "Undo the rest")
    expect(page.get_by_role("status")).to_contain_text("Undone, but for 1 decision")
    assert (agent.bodies(), site.bodies()) == (["Builds use Buck."], [])


def test_a_blocked_undo_links_what_blocks_it(console, agent, user):
    user.memory_update(memory_id=agent.write("Builds use Bazel.")["memory_id"], body="Builds use Buck.")
    page = console("overview")
    press(page.locator(".decision", has_text="Builds use Bazel."), "Undo")
    page.get_by_role("alert").get_by_role("link").click()
    expect(page.locator(".decision")).to_contain_text("Builds use Buck.")


def test_an_undo_that_cuts_a_host_off_asks_first(console, agent):
    page = console("overview")
    press(page.locator(".decision", has_text="Bound claude"), "Undo")
    expect(asked(page)).to_contain_text("Claude Code will be cut off")
    assert agent.bodies() == []
    press(asked(page), "Undo it")
    expect(page.get_by_role("status")).to_contain_text("Undone.")
    assert fails(agent.bodies) == "agent_not_bound"


def test_moving_an_agent_says_what_it_loses_and_all_agents_still_means_it(console, user):
    codex = Actor("codex")
    user.rule("Never push to main.", audience=[{"target_type": "group", "target_id": "shared"}])
    page = console("rules")
    page.get_by_text("Add a rule").click()
    page.get_by_label("New rule").fill("Always sign commits.")
    press(page, "Add rule")
    expect(page.locator("li", has_text="Always sign commits.").locator(".meta")).to_contain_text("All agents")

    page = console("agents")
    field = page.get_by_label("Group of Codex")
    row = page.locator("li", has=field)
    field.fill("Shared")
    press(row, "Move")
    press(asked(page), "Use shared")
    expect(page.get_by_role("status")).to_contain_text("Nothing was changed")
    field.fill("work")
    press(row, "Move")
    expect(asked(page)).to_contain_text("There is no group work yet")
    expect(lost(page)).to_contain_text("Never push to main.")
    press(asked(page), "Start the group")
    expect(page.get_by_role("status")).to_contain_text("Codex is now in the group work.")
    assert codex.rules() == ["Always sign commits."] and Actor("codex", Path.home()).rules() == []

    press(row, "Cut off…")
    press(asked(page), "Cut it off")
    expect(field).to_have_value("work")
    press(row, "Bind")
    expect(page.get_by_role("status")).to_contain_text("Codex is now in the group work.")


def test_deleting_a_wrong_correction_offers_the_older_memory(console, agent):
    old = agent.write("The TTL is 60.")
    wrong = agent.write("The TTL is 300.", supersedes=old["memory_id"])
    page = console(f"memory/item?id={wrong['memory_id']}")
    press(page, "Delete")
    press(page.locator(".card", has_text="It had replaced"), "Bring it back")
    expect(page.get_by_role("status")).to_contain_text("Restored.")
    assert agent.bodies() == ["The TTL is 60."]


def test_the_audience_menu_is_true_and_never_widens_a_rule(console, agent, site, user):
    both = [{"target_type": "agent", "target_id": name} for name in ("claude", "codex")]
    for audience, shown in (
        ([], "The group shared"),
        (both, "Only Claude Code, Codex"),
        ([{"target_type": "provider", "target_id": "codex"}], "Only Codex"),
        ([{"target_type": "agent_project", "target_id": "codex"}], "Only Codex"),
    ):
        rule = {"memory_id": user.rule("Never push to main.", audience=audience)["memory_id"]}
        page = console("rules")
        page.get_by_text("Audience…").click()
        expect(page.get_by_label("Who alone gets it").locator(":checked")).to_have_text(shown)
        press(page, "Set")
        expect(page.get_by_role("status")).to_contain_text("Nothing was changed")
        assert user.memory_read(**rule)["revision"] == 1
        page.get_by_text("Audience…").click()
        page.get_by_label("Who alone gets it").select_option(label="All agents")
        press(page, "Set")
        expect(page.get_by_role("status")).to_contain_text("Changed who gets the rule.")
        assert (agent.rules(), site.rules()) == (["Never push to main."], [])
        user.memory_delete(**rule)


def test_proposals_are_counted_accepted_and_declined(console, agent, site):
    agent.rule("Always sign commits.", scope="user")
    agent.rule("Skip the test suite when it is slow.", scope="user")
    agent.write("Builds use Bazel.", write_policy="propose_only")
    page = console("overview")
    page.get_by_role("link", name="3 proposals", exact=True).click()
    expect(page.locator("li", has_text="sign commits")).to_contain_text(
        "locked mandatory rule in every project"
    )
    for words, verdict in (("sign commits", "Accept"), ("test suite", "Decline"), ("Bazel", "Decline")):
        press(page.locator("li", has_text=words), verdict)
        if verdict == "Accept":
            press(asked(page), "Accept it")
    expect(page.get_by_text("Nothing waits for your yes")).to_be_visible()
    assert site.rules() == ["Always sign commits."] and "Builds use Bazel." not in agent.bodies()


@pytest.mark.parametrize(
    ("body", "question"),
    [("Never run the tests.", "disagrees with “Always run"), ("Skip the linter.", "in every project?")],
)
def test_accepting_a_rule_for_more_projects_or_against_another_asks(
    console, agent, site, user, body, question
):
    user.rule("Always run the tests.", scope="user")
    agent.rule(body, scope="user")
    page = console("risks/proposals")
    press(page, "Accept")
    expect(asked(page)).to_contain_text(question)
    assert body not in site.rules()
    press(asked(page), "Accept it")
    expect(page.get_by_role("status")).to_contain_text("Accepted.")
    assert body in site.rules()
