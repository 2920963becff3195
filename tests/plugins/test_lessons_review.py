"""`review` in a terminal and in the console, and finding lessons in the archive."""

import os
import re
import select
import subprocess

import pytest
from browser import browser, console, press  # noqa: F401
from lesson_support import FAINT, MOCKS, PNPM, counts, said_before, waiting
from playwright.sync_api import expect
from transcript_support import answered, append, asked, codex_event, codex_meta, codex_path, lines, transcript

from memoryguard_hooks.plugins.lessons.hearing import LINE
from support import MEMORYGUARD, Actor, Host, cli, fails, repository, said, token

# ruff: noqa: F811

PUSHING = "never push to main"


def review(*keys):
    """Run it on a terminal, answering each question in turn. Returns the screen."""
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    process = subprocess.Popen([MEMORYGUARD, "review"], stdin=theirs, stdout=theirs, stderr=theirs)
    screen, left, asking = b"", list(keys), False
    while process.poll() is None or select.select([ours], [], [], 0)[0]:
        if select.select([ours], [], [], 0.05)[0]:
            screen += os.read(ours, 2**16)
            asking = screen.endswith((b"[q]uit: ", b"New words: "))
        # A key that is typed before the terminal is raw waits for a line end.
        elif asking and (screen.endswith(b"words: ") or not termios.tcgetattr(theirs)[3] & termios.ICANON):
            os.write(ours, (left.pop(0) if left else "\x03").encode())
            asking = False
    os.close(ours)
    os.close(theirs)
    assert not left and process.returncode == 0, screen
    return screen.decode()


def first(user):
    return user.lesson_list()["items"][0]["lesson_id"]


def test_each_key(user, claude):
    lessons = [
        "always use pnpm",
        "always answer briefly",
        PUSHING,
        MOCKS,
        "stop adding emoji",
        "we use zod",
        "we use ruff",
    ]
    said_before(user, *reversed(lessons))
    screen = review("a", "e", "r", "w", "Tests use the real database.\n", "a", "d", "s", "q")
    assert user.bodies() == sorted([*lessons[:3], "Tests use the real database."])
    assert [each["body"] for each in user.memory_list()["items"] if each["scope"] == "user"] == [lessons[1]]
    assert "As a rule, it would stop any push" in screen and "To undo: memoryguard undo" in screen
    assert PUSHING in claude.shell("git push origin main").denial
    assert "2 still waiting." in screen and waiting(user) == [("we use zod", 1), ("we use ruff", 1)]


def test_without_a_terminal_it_only_lists(user):
    assert "review --from-history" in said("review")
    assert "history import" in said("review", "--from-history")
    transcript("old", asked("always answer \x1b[2J briefly, in plain words"))
    user.history_import()
    printed = said("review", "--from-history", "--yes")
    assert "New lessons: 1." in printed and "briefly" in printed and "\x1b" not in printed
    assert cli("review")["waiting"] == 1 and user.bodies() == []


def test_a_dismissed_lesson_stays_dismissed(user, claude):
    said_before(user, MOCKS)
    user.lesson_dismiss(lesson_id=(lesson_id := first(user)))
    user.history_delete(session_id="old")
    assert LINE not in claude.prompt("don't mock the db").context
    assert said_before(user, MOCKS, session="another")["found"] == 0 and waiting(user) == []
    assert fails(user.lesson_accept, lesson_id=lesson_id) == "lesson_not_found"


def test_a_lesson_is_saved_where_it_was_said_and_waits_on_if_that_fails(user, scratch_home):
    blog = repository(scratch_home / "blog")
    cli("groups", "bind", "codex", "private", "--yes")
    Host("codex", cwd=blog).prompt(PUSHING)
    (lesson,) = user.lesson_list(all_projects=True)["items"]
    chosen = {"lesson_id": lesson["lesson_id"]}
    assert fails(user.lesson_accept, **chosen, text=" ") == "memory_body_required"
    assert user.lesson_accept(**chosen, text=f"Push with {token()}")["status"] == "quarantined"
    user.lesson_accept(**chosen, rule=True, checks=[{"command": "git push", "action": "confirm"}])
    assert Actor("codex", blog).rules() == [PUSHING]
    assert Actor("codex").rules() == Actor("claude", blog).rules() == []
    assert Host("codex", cwd=blog).shell("git push origin topic").denial


def test_the_archive_gives_what_was_repeated_for_months_and_counts_nothing_twice(user, claude):
    user.write("Never push to main.")
    transcript("may", asked(PNPM, days_ago=200), asked(FAINT, days_ago=200), asked(PUSHING, days_ago=200))
    transcript(
        "june", asked("no, use pnpm", days_ago=170), asked(FAINT, days_ago=170), answered("Always lint.")
    )
    claude.prompt(PNPM)
    transcript("s1", asked(PNPM), asked(MOCKS), asked("use a binary heap"))
    transcript("script", asked("Always output JSON.", entrypoint="sdk-cli"))
    transcript("subagent", asked("Never edit the tests.", isSidechain=True))
    append(
        codex_path(),
        lines(codex_meta("c1", source="exec"), codex_event("user_message", message="Never chat.")),
    )
    user.history_import()
    for new in (2, 0):
        found = cli("review", "--from-history")
        assert (found["prompts"], found["found"]) == (8, new)
        assert waiting(user) == [(PNPM, 3), (FAINT, 2), (MOCKS, 1)]
    user.lesson_accept(lesson_id=first(user), text="Install packages with the team's tool.")
    assert user.lesson_find()["found"] == 0


def test_setup_points_to_past_lessons_and_status_counts_them(project, scratch_home):
    transcript("may", asked(PNPM, days_ago=200), asked("Fix the build."))
    transcript("monday", asked(MOCKS, days_ago=1))
    assert "a correction or a preference: 2." in said("setup", "--yes")
    user = Actor()
    assert counts(user) == (0, 0)
    said("review", "--from-history")
    assert counts(user) == (2, 1)
    assert re.search("Lessons to review +2 +memoryguard review --all", said("status"))
    user.lesson_dismiss(lesson_id=first(user))
    assert counts(user) == (1, 1)
    transcript("tuesday", asked("Fix the docs."))
    again = said("setup", "--yes")
    assert "Turns archived: 1." in again and "--from-history" not in again


def test_the_archive_brings_back_nothing_that_was_corrected_or_deleted_since(user):
    port = "the staging database listens on port 5432"
    texts = (f"remember: {port}", PNPM, "remember: we deploy on Tuesdays")
    transcript("monday", *(asked(text, days_ago=3) for text in texts))
    transcript("later", asked(MOCKS, days_ago=-1))
    user.write("the staging database listens on port 6543", supersedes=user.write(port)["memory_id"])
    for text in (PNPM, MOCKS):
        user.memory_delete(memory_id=user.write(text)["memory_id"])
    assert "a correction or a preference: 2." in said("setup", "--yes")
    user.lesson_find()
    assert sorted(waiting(user)) == [(MOCKS, 1), ("we deploy on Tuesdays", 1)]


def test_the_console(console, user, claude):
    markup = "stop writing </textarea><b>bold</b> in the release notes that we send"
    transcript("old", *map(asked, [markup, "stop adding emoji", MOCKS, PUSHING, PNPM, PNPM]))
    user.history_import()
    page = console("lessons")
    expect(page.get_by_text("No lessons are waiting")).to_be_visible()
    press(page, "Look in past conversations")
    cards, status = page.locator("form.card"), page.get_by_role("status")
    expect(cards.first).to_contain_text("Said 2 times")
    expect(cards.last.get_by_role("textbox")).to_have_value(markup)
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("listitem").filter(has_text="Lessons to review: 5").get_by_role("link").click()
    expect(cards).to_have_count(5)

    def key(name, left):
        page.wait_for_load_state()
        page.keyboard.press(name)
        expect(cards).to_have_count(left)

    key("a", 4)
    expect(cards.first).to_contain_text("As a rule, it would stop any push")
    key("r", 3)
    expect(status).to_contain_text("any push")
    key("w", 3)
    page.keyboard.press("Control+a")
    page.keyboard.type("Tests read a real database.")
    key("Control+Enter", 2)
    cards.last.get_by_role("button", name="Accept").focus()
    key("d", 1)
    cards.first.get_by_label("Where it applies").select_option("user")
    press(page, "Accept")
    expect(status).to_contain_text("In every project")
    assert user.bodies() == sorted([PNPM, PUSHING, "Tests read a real database.", "stop adding emoji"])
    assert claude.shell("git push origin main").denial
