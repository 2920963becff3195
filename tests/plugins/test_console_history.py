"""History, usage and lessons in Chromium, with more rows than fit on a page."""

import re

from browser import browser, console, press  # noqa: F401
from lesson_support import said_before
from playwright.sync_api import expect
from transcript_support import answered, append, asked, claude_path, finished_tasks, transcript

from memoryguard_hooks.plugins.history import reading
from memoryguard_hooks.plugins.lessons import pages as lesson_pages
from memoryguard_hooks.storage import text_index
from support import Actor

# ruff: noqa: F811


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


def imported(page, button, user, tasks):
    with page.expect_navigation():
        press(page, button)
    finished_tasks(user, tasks)
    page.get_by_text("The last import").wait_for()


def paged(page, rows, way="Next"):
    """The rows of each page from this one on."""
    pages = [page.locator(rows).all_inner_texts()]
    while page.get_by_role("link", name=way, exact=True).count():
        follow(page, way)
        pages.append(page.locator(rows).all_inner_texts())
    return pages


def test_a_search_is_paged_to_its_last_hit_under_its_filters(console, user, monkeypatch):
    monkeypatch.setattr(text_index, "_ENOUGH_MATCHES", 10)
    monkeypatch.setattr(reading, "MAX_MATCHES", 10)
    for name in ("shown", "hidden"):
        transcript(name, *(asked(f"Quokka {name} {number}") for number in range(43)))
    for number in range(21):
        transcript(f"other{number}", asked(f"Wombat {number}"))
    user.history_import()
    Actor("claude").history_delete(session_id="hidden")
    assert Actor("claude").history_search(query="quokka", status="hidden")["total"] == 0
    page = console("history")
    assert list(map(len, paged(page, ".subject"))) == [20, 2]
    for name, status in (("shown", ""), ("hidden", "hidden")):
        page = console(f"history?q=quok&host=claude&status={status}")
        hits = [hit for hits in paged(page, ".subject") for hit in hits]
        assert sorted(hits) == sorted(f"Quokka {name} {number}" for number in range(43))
        expect(page.get_by_role("searchbox")).to_have_value("quok")
        expect(page.get_by_label("Host")).to_have_value("claude")
        expect(page.get_by_label("Status")).to_have_value(status)


def test_a_hit_opens_at_the_hit_and_long_turns_page_both_ways(console, user):
    texts = [f"Turn {number}.\n" + "Filler words.\n" * 200 for number in range(45)]
    texts[33] += "Always deploy the quokka on Tuesdays.\n" + "Filler words.\n" * 200
    transcript("s1", *map(asked, texts))
    user.history_import()
    page = console("history?q=quokka&host=claude")
    with page.expect_navigation():
        page.locator(".subject").click()
    expect(page.locator(".current")).to_contain_text("Turn 33.")
    expect(page.locator("#hit")).to_be_in_viewport()
    assert page.locator("#hit").evaluate("hit => hit.nextSibling.data").startswith("quokka")
    with page.expect_navigation():
        page.locator(".current").get_by_role("link", name="Extract").click()
    page.get_by_role("checkbox").check()
    with page.expect_navigation():
        press(page, "Remember ticked")
    expect(page.get_by_role("status")).to_be_visible()
    expect(page.locator(".pager")).to_contain_text("21–40")
    page.go_back()
    expect(page.get_by_role("heading", name="Worth remembering?")).to_be_visible()
    page.go_back(), page.go_back()
    expect(page.get_by_label("Host")).to_have_value("claude")

    page = console("history/conversation?session=claude:s1&view=read")
    forward = paged(page, ".text")
    assert [text.split()[1] for texts in forward for text in texts] == [f"{number}." for number in range(45)]
    assert paged(page, ".text", "Previous") == forward[::-1]
    follow(page, "Next"), follow(page, "Timeline")
    with page.expect_navigation():
        page.locator(".subject", has_text="Turn 39.").click()
    expect(page.locator(".current")).to_be_in_viewport()


def test_the_pages_say_what_is_off_unread_or_forked(console, user):
    shared = answered("Planned.")
    for name in ("parent", "fork"):
        transcript(name, shared, asked(f"Only in the {name}."))
        user.history_import()
    page = console("history/conversation?session=claude:fork")
    follow(page, "its 1 earlier turn")
    expect(page.get_by_text("A fork has 1 of these turns too.")).to_be_visible()

    for number in range(12):
        append(claude_path(f"bad{number}"), b"rubbish\n")
    page = console("usage?days=90&count=all")
    imported(page, "Read transcripts", user, 1)
    page.get_by_text("12 transcripts could not be read whole").click()
    expect(page.get_by_text("Not read: it is not JSON Lines.")).to_have_count(12)
    expect(page.get_by_label("Period")).to_have_value("90")
    expect(page.get_by_label("Tokens to chart")).to_have_value("all")

    user.history_switch(on=False)
    page = console("history")
    imported(page, "Import transcripts", user, 2)
    expect(page.get_by_text("Files left out, since archiving is off: 12.")).to_be_visible()
    user.history_switch(on=True, project=".")
    page.goto(re.sub(r"\?.*", "", page.url))
    expect(page.get_by_text("Archiving is off, except in shop")).to_be_visible()


def test_lessons_are_paged_to_the_end_and_an_emptied_page_gives_way(console, user, monkeypatch):
    monkeypatch.setattr(lesson_pages, "LIMIT", 2)
    topics = ("mock the database", "push to main", "edit generated files", "commit lockfiles", "use sudo")
    said_before(user, *(f"never {topic}" for topic in topics))
    page = console("lessons")
    assert list(map(len, paged(page, "textarea"))) == [2, 2, 1]
    with page.expect_navigation():
        press(page, "Dismiss")
    expect(page.locator(".pager")).to_contain_text("3–4 of 4")
    page.go_back()
    expect(page.locator("textarea").first).to_be_visible()
