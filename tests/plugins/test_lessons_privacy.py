"""A lesson is a conversation's text: it goes when that goes, and is not kept where that is not."""

import sqlite3
from contextlib import closing

import pytest
from lesson_support import said_before, waiting
from transcript_support import asked, transcript

from memoryguard_hooks.plugins.lessons.hearing import LINE
from support import Actor, Host, cli, data, files_holding

LESSON, REWORDED = "never deploy to the zanzibar cluster", "Do not deploy on zanzibar clusters, ever"


def teach(user, text, session):
    context = Host("claude", session).prompt(text).context
    transcript(session, asked(text))
    user.history_import()
    return context


@pytest.mark.parametrize("switched_off", [[], ["lessons"]])
def test_deleting_a_conversation_leaves_its_words_in_no_file(user, switched_off):
    teach(user, LESSON, "s1")
    teach(user, REWORDED, "s2")
    user.storage_compact(apply=True)
    assert any("lessons" in name for name in files_holding(REWORDED) if name != "lessons.db")
    with closing(sqlite3.connect(data() / "lessons.db")) as idle:  # It keeps the log from being removed.
        idle.execute("SELECT * FROM lessons").fetchall()
        user.setting_set(name="plugins.disabled", value=switched_off)
        assert "may_remain_in" not in Actor().history_delete(session_id="s2")
        assert files_holding(REWORDED) == []
    user.setting_set(name="plugins.disabled", value=[])
    assert waiting(user) == [(LESSON, 1)]
    user.history_delete(session_id="s1")
    assert waiting(user) == files_holding("zanzibar") == []
    assert LINE in Host("claude", "s1").prompt(LESSON).context
    assert user.lesson_find()["found"] == 0 and files_holding("zanzibar") == []


def test_a_hidden_or_expired_conversation_takes_its_lessons(user, agent):
    said_before(user, LESSON, days_ago=100)
    teach(user, "we use pnpm", "s1")
    user.setting_set(name="history.retention_days", value=30)
    user.history_expire()
    assert waiting(user) == [("we use pnpm", 1)] and files_holding("zanzibar") == []
    agent.history_delete(session_id="s1")
    assert user.lesson_find()["found"] == 0 and waiting(user) == []


@pytest.mark.parametrize("switched_off", [[], ["lessons"]])
@pytest.mark.parametrize("accepted", [True, False])
def test_a_purged_text_is_in_no_file_and_does_not_come_back(user, accepted, switched_off):
    saved = None if accepted else user.write(LESSON)
    teach(user, LESSON, "s1")
    teach(user, "we use pnpm", "s2")
    user.storage_compact(apply=True)
    ids = {each["text"]: each["lesson_id"] for each in user.lesson_list()["items"]}
    saved = saved or user.lesson_accept(lesson_id=ids[LESSON])
    user.setting_set(name="plugins.disabled", value=switched_off)
    assert "lessons" not in repr(Actor().memory_purge(memory_id=saved["memory_id"])["may_remain_in"])
    assert files_holding("zanzibar") == []
    user.setting_set(name="plugins.disabled", value=[])
    user.lesson_find()
    assert waiting(user) == [("we use pnpm", 1)]


@pytest.mark.parametrize(
    "switch", [("history", "off"), ("history", "off", "--project", "."), ("plugins", "disable", "history")]
)
def test_without_archiving_the_agent_gets_the_line_and_nothing_is_kept(user, claude, switch):
    transcript("old", asked("we use pnpm"))
    user.history_import()
    claude.prompt("Always use tabs.")
    cli(*switch)
    assert LINE in claude.prompt(LESSON).context
    assert files_holding("zanzibar") == []
    assert Actor().lesson_find() == {"prompts": 0, "found": 0}
    assert waiting(Actor("claude")) == [] and waiting(Actor()) == [("Always use tabs.", 1)]
