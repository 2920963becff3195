"""Forms in Chromium: old pages, errors, drafts, and the Back button."""

import re

from browser import browser, console, press, transcript  # noqa: F401
from playwright.sync_api import expect

from memoryguard_hooks.governance.ledger import deciding
from support import Actor, token

# ruff: noqa: F811


def refused(page):
    expect(page.get_by_role("alert")).to_contain_text("was changed after you opened this page")


def test_an_old_quarantine_page_purges_and_releases_nothing(console, agent, user):
    held = agent.write(body := f"The manual's sample token is {token()}")
    page = console("risks/quarantine")
    user.quarantine_release(memory_id=held["memory_id"])
    locked = user.memory_lock(memory_id=held["memory_id"])
    page.get_by_text("Purge…").click()
    press(page, "Purge")
    refused(page)
    assert user.bodies() == [body]

    held = agent.write(f"The bot signs in with {token()}")
    page.reload()
    press(page, "Release…")
    user.memory_lock(memory_id=held["memory_id"])
    press(page.get_by_role("alertdialog"), "Release")
    refused(page)
    assert (user.status_of(held), user.status_of(locked)) == ("quarantined", "active")


def test_a_pair_is_not_settled_or_merged_on_text_that_has_changed(console, agent, user):
    first = agent.write("The API listens on port 8080.")["memory_id"]
    second = Actor("codex").write("The API listens on port 9090.")["memory_id"]
    page = console("risks")
    user.memory_update(memory_id=second, body="The API listens on port 9091.")
    press(page, "Keep the later")
    refused(page)
    expect(page.locator(".well").last).to_contain_text("9091")

    page = console("memory")
    for box in page.get_by_role("checkbox").all():
        box.check()
    user.memory_update(memory_id=first, body="The API listens on port 8081.")
    press(page, "Merge ticked…")
    refused(page)
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)

    ids = [agent.write(body)["memory_id"] for body in ("Builds use Bazel.", "We ship on Fridays.")]
    with user.context() as context, deciding(context, "memory_write") as decision:
        decision.link("pending", ids[1], ids[0], "They are alike.")
    page = console("risks/close-calls")
    user.memory_update(memory_id=ids[1], priority=3)
    press(page, "The later corrects it")
    refused(page)
    assert len(user.bodies()) == 4


def test_every_button_of_a_memory_names_the_revision_that_it_showed(console, agent, user):
    memory = {"memory_id": agent.write("Builds use Bazel.")["memory_id"]}
    for label, before, meanwhile in (
        ("Unlock", user.memory_lock, [user.memory_unlock, user.memory_lock]),
        ("Restore", user.memory_delete, [user.memory_restore, user.memory_delete]),
    ):
        before(**memory)
        page = console(f"memory/item?id={memory['memory_id']}")
        revision = [change(**memory)["revision"] for change in meanwhile][-1]
        press(page, label)
        refused(page)
        assert user.memory_read(**memory)["revision"] == revision


def test_exceptions_bindings_and_the_mode_are_refused_from_an_old_page(console, user):
    rule = {"memory_id": user.rule("Never push to main.")["memory_id"]}
    user.rule_exception_create(**rule, target={"target_type": "agent", "target_id": "codex"})
    page = console("rules")
    user.memory_update(**rule, body="Never push to release.")
    press(page, "End exception")
    refused(page)
    user.memory_update(**rule, body="Never push to stable.")
    page.get_by_text("Audience…").click()
    press(page, "Exempt")
    refused(page)
    assert (Actor("claude").rules(), Actor("codex").rules()) == (["Never push to stable."], [])

    page = console("agents")
    row = page.locator("li", has=page.get_by_label("Group of Codex"))
    for group, label in (("work", "Cut off…"), ("home", "Move")):
        user.binding_create(agent_instance_id="codex", share_group_id=group)
        press(row, label)
        refused(page)
        assert Actor("codex").resolve_group()["share_group_id"] == group
    user.setting_set(name="hooks.mode", value="observe")
    press(page, "Set mode")
    refused(page)


def test_a_conversation_that_went_on_is_not_deleted(console, user, project):
    transcript(project, "We decided to keep one replica.", "Noted.")
    user.history_import()
    page = console("history/conversation?session=claude:s1")
    transcript(project, "We decided to keep one replica.", "Noted.", "And a spare.", "Noted too.")
    user.history_import()
    page.get_by_text("Delete…").click()
    press(page, "Delete")
    refused(page)
    assert user.history_status()["turns"] == 4


def test_a_book_is_not_removed_from_projects_that_the_page_did_not_name(console, user, scratch_home):
    (notes := scratch_home / "notes").mkdir()
    user.knowledge_add(path=str(notes), scope="project")
    page = console("library")
    user.knowledge_add(path=str(notes), scope="user")
    press(page, "Remove")
    refused(page)
    press(page, "Remove")
    expect(page.get_by_role("status")).to_contain_text("Moved to the trash.")


def test_a_draft_for_a_replaced_memory_leads_to_its_successor(console, agent, user):
    old = agent.write("Payments retry three times.")["memory_id"]
    page = console(f"memory/item?id={old}&edit=yes")
    page.get_by_role("textbox").fill("Payments retry four times.")
    between = agent.write("Payments retry five times.", supersedes=old)["memory_id"]
    new = agent.write("Payments retry six times.", supersedes=between, priority=7)["memory_id"]
    press(page, "Save")
    refused(page)
    expect(page.locator(".well")).to_contain_text("Payments retry six times.")
    expect(page.locator("[name=body]")).to_have_value("Payments retry four times.")
    press(page, "Save over its replacement")
    expect(page.get_by_role("status")).to_contain_text("Saved.")
    assert new in page.url and agent.bodies() == ["Payments retry four times."]
    assert user.memory_read(memory_id=new)["priority"] == 7


def test_a_draft_outlives_its_memory(console, agent, user):
    for remove in (user.memory_delete, user.memory_purge):
        memory_id = agent.write("Payments retry three times.")["memory_id"]
        page = console(f"memory/item?id={memory_id}&edit=yes")
        page.get_by_role("textbox").fill("Payments retry <four> times.")
        remove(memory_id=memory_id)
        press(page, "Save")
        expect(page.locator(".card", has_text="What you typed")).to_contain_text("retry <four> times.")
        assert user.bodies() == []


def test_errors_are_in_a_persons_words_and_keep_the_draft(console, user):
    page = console("journal")
    page.get_by_label("Title", exact=True).fill("Move the database")
    page.get_by_label("Description").fill(long := "x" * 8001)
    press(page, "Start task")
    for _ in range(2):
        expect(page.get_by_role("alert")).to_have_text("The text holds 8,000 characters at most. Shorten it.")
        expect(page.get_by_label("Description")).to_have_value(long)
        page.reload()

    page = console("agents")
    page.get_by_label("Group of Codex").fill("my team")
    page.get_by_label("Group of Codex").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("up to 64 letters")
    expect(page.get_by_label("Group of Codex")).to_have_value("my team")


def test_back_never_sends_a_form_again_and_no_address_holds_its_text(console, agent, user, project):
    agent.write(f"The bot signs in with {(secret := token())}")
    transcript(project, "We decided to keep one replica per region.", "Noted.")
    user.history_import()
    page, addresses = console("rules"), []
    page.on("request", lambda request: addresses.append(request.url))

    def leave_and_come_back():
        heading = page.locator("h1").inner_text()
        page.get_by_role("link", name="Token usage").click()
        assert page.go_back().request.method == "GET"
        expect(page.locator("h1")).to_have_text(heading)

    page.get_by_label("New rule").fill(draft := f"Never use {secret} " + "x" * 2000)
    press(page, "Add rule")
    leave_and_come_back()
    expect(page.get_by_label("New rule")).to_have_value(draft)

    page = console("risks")
    press(page, "Reveal")
    expect(page.locator("pre")).to_contain_text(secret)
    leave_and_come_back()
    assert secret not in page.content()
    press(page, "Release…")
    leave_and_come_back()

    page = console("history/conversation?session=claude:s1")
    page.get_by_role("link", name="Find what is worth remembering").click()
    press(page, "Remember ticked")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was ticked")
    leave_and_come_back()
    expect(page.get_by_role("checkbox")).to_have_count(1)
    assert not re.search(f"{secret}|Never|replica", "".join(addresses))


def test_the_add_form_offers_the_groups_and_starts_with_one_that_has_agents(console, user):
    assert not console("memory").get_by_label("Who gets it").count()
    for binding in user.binding_list():
        user.binding_create(
            agent_instance_id=binding["agent_instance_id"], share_group_id="team", new_group=True
        )
    page = console("memory")
    page.get_by_label("New memory").fill("The TTL is 60 seconds.")
    press(page, "Remember")
    expect(page.get_by_role("status")).to_contain_text("Saved.")
    page.get_by_text("Add a memory").click()
    page.get_by_label("New memory").fill("Builds use Bazel.")
    page.get_by_label("Who gets it").select_option(label="For the group shared: no agent")
    press(page, "Remember")
    expect(page.get_by_role("status")).to_contain_text("No agent gets this")
    expect(page.get_by_role("status")).not_to_contain_text("--group")
    assert Actor("codex").bodies() == ["The TTL is 60 seconds."]


def test_a_draft_outlasts_another_tabs_change_but_not_a_purge(console, agent):
    memory_id = agent.write("The TTL is 60 seconds.")["memory_id"]
    first = console(f"memory/item?id={memory_id}&edit=yes")
    (second := first.context.new_page()).goto(first.url)
    for tab, text in ((first, "The TTL is 90 seconds."), (second, "The TTL is 75 seconds.")):
        tab.locator("textarea[name=body]").fill(text)
        press(tab, "Save")
        tab.wait_for_url("**answer=*")
    press(first, "Lock")
    expect(first.get_by_role("status")).to_contain_text("Locked")
    assert "75 seconds" in second.reload().text()
    first.get_by_text("Purge…").click()
    press(first, "Purge")
    expect(first.get_by_role("status")).to_contain_text("Erased")
    assert "75 seconds" not in second.reload().text()


def test_a_new_priority_leaves_the_texts_line_ends_alone(console, agent):
    memory_id = agent.write(body := "To release:\r\ntag it\r\npush it")["memory_id"]
    page = console(f"memory/item?id={memory_id}&edit=yes")
    page.get_by_label("Priority").fill("5")
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Saved.")
    saved = agent.memory_read(memory_id=memory_id)
    assert (saved["body"], saved["priority"]) == (body, 5)


def test_ending_an_exception_that_has_ended_says_so(console, user):
    rule = user.rule("Never push to main.")["memory_id"]
    user.rule_exception_create(memory_id=rule, target={"target_type": "agent", "target_id": "codex"})
    page = console("rules")
    user.rule_exception_revoke(exception_id=user.memory_read(memory_id=rule)["audience"][-1]["exception_id"])
    press(page, "End exception")
    expect(page.get_by_role("alert")).to_contain_text("has ended already")
