"""A note ends only when its writer said so."""

import sqlite3

import pytest

from support import Host, cli, data, fails, said

FREEZE, QUESTION = "The release freeze blocks every deploy.", "Does the release freeze block my deploy?"
FAR = "2999-01-31"


def let_it_lapse():
    with sqlite3.connect(data() / "memory.db") as db:
        db.execute("UPDATE memories SET expires_at = '2020-01-01T00:00:00.000Z' WHERE expires_at NOT NULL")


def test_it_is_served_until_then_and_can_be_brought_back(claude, user, agent):
    note = agent.write(FREEZE, expires_at="2999-01-31", commands=["make deploy"])["memory_id"]
    user.write("Invoices are rounded half to even.")
    assert "until 2999-0" in claude.prompt(QUESTION).context
    let_it_lapse()
    assert Host("codex").shell("make deploy").output == {}
    assert FREEZE not in Host("codex").prompt(QUESTION).context
    assert agent.bodies() == ["Invoices are rounded half to even."]
    assert "Its writer said that it ends" in said("log")
    cli("memory", "restore", note)
    assert FREEZE in Host("codex", "s2").prompt(QUESTION).context


def test_an_expired_rule_stops_nothing(claude, user):
    user.rule("Never push to main.", expires_at="2999-01-31")
    assert claude.shell("git push origin main").denial
    let_it_lapse()
    assert not claude.shell("git push origin main").denial
    assert "push" not in claude.start().context


@pytest.mark.parametrize("when", ["next week", "2020-01-01", "31/01/2999"])
def test_a_time_that_is_past_or_unclear_is_refused(agent, when):
    assert fails(agent.write, body=FREEZE, expires_at=when) == "invalid_argument"
    assert agent.bodies() == []


def test_the_end_can_be_taken_off(user):
    note = cli("memory", "add", FREEZE, "--expires", "2999-01-31")["memory_id"]
    cli("memory", "edit", note, "--expires", "")
    assert user.memory_read(memory_id=note)["expires_at"] is None


def test_a_rule_holds_again_when_its_stand_in_ends(claude, user):
    user.rule("Never push to main.")
    user.rule("Never push to main.", checks=[], expires_at=FAR)
    assert not claude.shell("git push origin main").denial
    let_it_lapse()
    assert claude.shell("git push origin main").denial


def test_a_narrower_repeat_does_not_take_a_wider_notes_end_off(user, agent, blog):
    user.write(FREEZE, scope="user", expires_at=FAR)
    agent.write(FREEZE)
    let_it_lapse()
    assert (agent.bodies(), blog.bodies()) == ([FREEZE], [])


def test_what_lasts_is_not_folded_into_a_locked_note_that_ends(user, agent):
    ending = user.write(FREEZE, scope="user", expires_at=FAR)["memory_id"]
    user.memory_lock(memory_id=ending)
    lasting = agent.write(FREEZE)["memory_id"]
    assert fails(agent.memory_merge_safe, memory_ids=[ending, lasting])
    let_it_lapse()
    assert agent.bodies() == [FREEZE]


def test_a_rule_that_ends_does_not_retire_its_lasting_equal(agent):
    agent.rule(FREEZE)
    agent.memory_update(memory_id=agent.rule("Be kind.", expires_at=FAR)["memory_id"], body=FREEZE)
    let_it_lapse()
    assert agent.rules() == [FREEZE]


def test_the_end_is_shown_to_whoever_decides(user, agent):
    rule = agent.rule(FREEZE, scope="user", expires_at=FAR)["memory_id"]
    assert "until 2999" in said("memory", "proposals")
    assert "will no longer end" in said("memory", "edit", rule, "--expires", "", "--preview")
    user.write(QUESTION)
    assert "has no end" in said("memory", "add", QUESTION, "--expires", FAR)
