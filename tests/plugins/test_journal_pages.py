"""The task journal's pages in real Chromium."""

import pytest
from browser import browser, console, press, serving  # noqa: F401

from support import Actor

# ruff: noqa: F811 - the fixtures above


@pytest.fixture
def user(project):
    return Actor()


def test_a_draft_outlasts_a_change_of_status_and_only_a_chosen_status_is_recorded(console, user):
    task = {"task_id": user.journal_create(title="Refunds")["task_id"]}
    page, draft = console(f"journal/task?id={task['task_id']}"), "    if paid:\n        refund()"
    page.get_by_label("Text").fill(draft)
    user.journal_set_status(**task, status="blocked")
    press(page, "Set status")
    assert "Nothing was changed" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Status").input_value() == "blocked"
    page.get_by_label("Status").select_option("in_progress")
    page.get_by_label("Why").fill("Mine.")
    press(page, "Set status")
    page.get_by_text("Changed the status.").wait_for()
    assert [page.get_by_label(name).input_value() for name in ("Text", "Why")] == [draft, ""]
    page.get_by_label("Why").fill("Nearly.")
    press(page, "Add")
    page.get_by_text("Added.").wait_for()
    page.reload()
    assert [page.get_by_label(name).input_value() for name in ("Text", "Why")] == ["", "Nearly."]
    events = [(event["status"], event["text"]) for event in user.journal_read(**task)["items"]]
    assert events == [("open", ""), ("blocked", ""), ("in_progress", "Mine."), ("in_progress", draft)]
    assert page.locator(".rows .text").last.inner_text() == draft


def test_a_finished_task_is_found_and_opens_on_its_latest_events(console, user):
    task_id = user.journal_create(title="Refunds", text="Step 1.")["task_id"]
    with user.context() as context:
        for number in range(2, 55):
            context.call("journal_append", task_id=task_id, text=f"Step {number}.")
    user.journal_set_status(task_id=task_id, status="done", text="Step 55.")
    for query in (task_id, "refund"):
        assert "Refunds" in console(f"journal?q={query}").inner_text(".rows")
    page = console("journal")
    for link, first, last in (
        ("1 finished task", None, None),
        ("Refunds", 6, 55),
        ("Earlier", 1, 5),
        ("Later", 6, 55),
        ("First", 1, 50),
    ):
        with page.expect_navigation():
            page.get_by_role("link", name=link, exact=True).click()
        steps = [f"Step {number}." for number in range(first, last + 1)] if first else []
        assert page.locator(".rows .text").all_inner_texts() == steps


def test_an_empty_home_leads_on_to_a_first_task(browser, user, project):
    with serving() as server, browser.new_context() as profile:
        page = profile.new_page()
        page.goto(server.address())
        page.get_by_role("link", name="Task journal").click()
        page.get_by_role("link", name="Add a project's folder").click()
        page.locator("#sources input[name=path]").fill(str(project))
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.get_by_role("link", name="Task journal").click()
        page.locator("main").get_by_role("link", name="shop").click()
        page.get_by_label("Title", exact=True).fill("Refunds")
        page.get_by_label("Description").fill(long := "word " * 2_000)
        press(page, "Start task")
        assert "8,000 characters" in page.get_by_role("alert").inner_text()
        assert page.get_by_label("Description").input_value() == long
        page.get_by_label("Description").fill("Short.")
        press(page, "Start task")
        page.get_by_text("Started the task.").wait_for()
        assert page.get_by_label("Text").input_value() == ""
