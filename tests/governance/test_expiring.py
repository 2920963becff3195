"""A note ends only when its writer said so."""

import sqlite3

import pytest

from support import Host, cli, data, fails, said

FREEZE, QUESTION = "The release freeze blocks every deploy.", "Does the release freeze block my deploy?"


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
