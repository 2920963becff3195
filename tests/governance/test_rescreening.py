"""What got past the screen of 0.1.0 is masked at the upgrade, aloud and with a way back."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memoryguard_hooks.memory import rules
from support import Actor, Host, data, repository

CARD = "4929 1567 3820 4411"
OLD = f"I pay for the hosting with the card {CARD}."


@pytest.fixture
def old_note(scratch_home, monkeypatch):
    """The id of a note in a store of 0.1.0, whose text and whose earlier versions hold a card number."""
    monkeypatch.chdir(repository(scratch_home / "shop", "git@example.com:team/shop.git"))
    shutil.unpack_archive(Path(__file__).parents[1] / "released/0.1.0/store.zip", data())
    with closing(sqlite3.connect(data() / "memory.db")) as db, db:
        (found,) = db.execute("SELECT memory_id FROM memories WHERE body LIKE 'I prefer very%'").fetchone()
        db.execute("UPDATE memories SET body = ? WHERE memory_id = ?", (OLD, found))
        repeated = "json_set(provenance, '$[0].wording', ?)"
        db.execute(f"UPDATE memories SET provenance = {repeated} WHERE memory_id = ?", (OLD.lower(), found))
        db.execute("UPDATE changes SET after = json_set(after, '$.body', ?) WHERE row_key = ?", (OLD, found))
    return found


def test_an_agent_gets_it_by_no_way_and_the_user_can_have_it_back(old_note):
    user, agent = Actor(), Actor("claude")
    user.provider_install(providers=["claude"])
    start = Host("claude").start()
    assert "card [masked: " in start.context and "Never push to main." in start.context
    reads = [agent.memory_read, agent.memory_versions, agent.decision_list]
    for answer in [start.output, *(read(memory_id=old_note) for read in reads)]:
        assert CARD not in json.dumps(answer), answer

    (undo,) = re.findall(r"The upgrade masked .* memoryguard undo (\w+)", start.notice)
    user.decision_undo(decision_id=undo)
    assert agent.memory_read(memory_id=old_note)["body"] == OLD
    assert agent.memory_versions(memory_id=old_note)[-1]["body"] == OLD


def test_the_first_read_is_masked_too(old_note):
    assert CARD not in Actor("claude").memory_read(memory_id=old_note)["body"]


def test_a_journal_note_is_masked_and_can_be_released(old_note):
    with closing(sqlite3.connect(data() / "journal.db")) as db, db:
        db.execute("UPDATE events SET text = ?", (OLD,))
        (task,) = db.execute("UPDATE tasks SET title = ? RETURNING task_id", (OLD,)).fetchone()
    assert CARD not in json.dumps(Actor("claude").journal_read(task_id=task))
    Actor().journal_release(task_id=task, number=1)
    assert json.dumps(Actor("claude").journal_read(task_id=task)).count(OLD) == 2


def test_a_mask_that_a_full_pack_has_no_room_for_is_shortened(user, claude):
    """Otherwise no rule would be served, and no command could shorten one."""
    words = "Pay for hosting with the card {}."
    rule = user.rule(words.format("x" * 16))["memory_id"]
    for number in range(5):
        user.rule(f"Rule{number} " + f"bit{number} " * 180)
    filler = user.rule("Z")["memory_id"]
    with user.context() as context:
        room = rules.MAX_UNITS - rules.units(rules.render(rules.pack(context.db, context.viewer)))
    with closing(sqlite3.connect(data() / "memory.db")) as db, db:
        bodies = [(words.format(CARD.replace(" ", "")), rule), ("Z" * (room + 1), filler)]
        db.executemany("UPDATE memories SET body = ? WHERE memory_id = ?", bodies)
        db.execute("INSERT INTO unscreened VALUES (?)", (rule,))
    assert words.format("***") in claude.start().context


def test_a_damaged_note_does_not_keep_the_rules_away(user, claude):
    user.rule("Never push to main.")
    note = user.write("The logo is teal.")["memory_id"]
    with closing(sqlite3.connect(data() / "memory.db")) as db, db:
        db.execute("UPDATE memories SET metadata = '{' WHERE memory_id = ?", (note,))
        db.execute("INSERT INTO unscreened VALUES (?)", (note,))
    assert "Never push to main." in claude.start().context
