"""Reading, extracting from and deleting the archive, and who may."""

import json
import random

import pytest
from transcript_support import answered, archived, asked, transcript

from memoryguard_hooks.plugins.history import RETENTION
from memoryguard_hooks.storage import text_index
from memoryguard_hooks.storage.database import Database
from support import Actor, cli, fails, files_holding, repository, run

LASTING = "From now on, write commit messages in the imperative."


@pytest.fixture
def talk(user):
    rows = [(asked, answered)[n % 2](f"Turn number {n}.") for n in range(30)]
    rows[15] = answered("Padding. " * 100 + "The zanzibar job failed in `retry_queue.py`.")
    transcript("s1", *rows, asked(LASTING), asked("缓存为什么失效了？"))
    user.history_import()
    return rows


def sweep(user, apply):
    with user.context() as context:
        counts = context.plugins.call("memoryguard_sweep", strict=True, context=context, apply=apply)
    return {name: count for each in counts for name, count in each.items()}


def test_reading_goes_from_a_search_to_a_timeline_to_a_turn(talk):
    codex = Actor("codex")
    (hit,) = codex.history_search(query="why did zanzibar fail")["items"]
    assert "zanzibar job failed" in hit["excerpt"]
    assert (len(hit["excerpt"]) < 250, hit["project"], hit["role"]) == (True, "shop", "assistant")
    before, middle, after = codex.history_timeline(turn_id=hit["turn_id"], limit=3)["items"]
    assert (before["excerpt"], after["excerpt"]) == ("Turn number 14.", "Turn number 16.")
    (turn,) = codex.history_read(turn_id=middle["turn_id"])["items"]
    assert turn["text"] == talk[15]["message"]["content"][0]["text"]
    assert [codex.history_search(query=q)["total"] for q in ("retry queue", "缓存", '" OR *', "?")] == [
        1,
        1,
        0,
        0,
    ]
    assert codex.history_search(query="zanzibar", provider="codex")["items"] == []
    pages = [codex.history_search(query="number", limit=20, offset=offset) for offset in (0, 20)]
    assert [page["next_offset"] for page in pages] == [20, None]
    assert len({each["turn_id"] for page in pages for each in page["items"]}) == 29
    assert "zanzibar job" not in json.dumps(codex.context_bootstrap(task="zanzibar"))
    assert fails(codex.history_read) == "invalid_argument"


@pytest.mark.parametrize("wall", ["project", "no project", "group"])
def test_nothing_is_read_beyond_the_wall(talk, user, scratch_home, wall):
    folders = {"project": repository(scratch_home / "other"), "no project": scratch_home}
    if wall == "group":
        cli("groups", "bind", "codex", "--personal")
    outsider = Actor("codex", folders.get(wall))
    assert (
        outsider.history_list_sessions()["total"] == outsider.history_search(query="zanzibar")["total"] == 0
    )
    for name in ("timeline", "read", "export", "extract_preview", "delete"):
        assert fails(getattr(outsider, f"history_{name}"), session_id="claude:s1") == "session_not_found"
    for name in ("timeline", "read", "extract_preview"):
        assert fails(getattr(outsider, f"history_{name}"), turn_id=1) == "turn_not_found"
    assert fails(outsider.history_search, query="zanzibar", project="all") == "admin_scope_required"


def test_history_follows_a_linked_project_and_its_undo(talk, user, scratch_home):
    other = repository(scratch_home / "other")
    there = Actor("codex", other)
    linked = user.project_link(project=str(other))
    assert [each["project"] for each in there.history_search(query="zanzibar")["items"]] == ["other"]
    user.decision_undo(decision_id=linked["decision_id"])
    assert (list(archived(there)), list(archived(user))) == ([], ["claude:s1"])


def test_an_owner_hides_and_the_user_restores_or_sweeps(talk, user, agent):
    assert fails(Actor("codex").history_delete, session_id="s1") == "admin_scope_required"
    assert agent.history_delete(session_id="s1")["status"] == "hidden"
    transcript("s1", asked("More on zanzibar."))
    assert archived(agent) == archived(agent, status="hidden") == {}
    assert agent.history_search(query="zanzibar")["total"] == 0
    user.history_restore(session_id="s1")
    assert agent.history_search(query="zanzibar")["total"] == 2
    agent.history_delete(session_id="s1")
    assert sweep(user, apply=False)["hidden conversations"] == 1
    assert list(archived(user, status="hidden")) == ["claude:s1"]
    sweep(user, apply=True)
    assert files_holding("zanzibar") == []


def test_no_import_fork_or_resume_brings_a_deleted_conversation_back(talk, user):
    assert user.history_delete(session_id="s1") == {
        "session_id": "claude:s1",
        "status": "deleted",
        "turns": 32,
    }
    resumed = asked("Back to zanzibar.")
    transcript("s1", resumed)
    user.history_import(again=True)
    transcript("fork", *talk, resumed, asked("Something else."))
    user.history_import()
    assert archived(user) == {"claude:fork": ["Something else."]}
    assert files_holding("zanzibar") == []


def test_turns_expire_and_stay_gone(user):
    transcript("old", asked("Ancient zanzibar.", days_ago=50))
    transcript("s1", asked("Old zanzibar.", days_ago=40), asked("Recent.", days_ago=20))
    user.history_import()
    with user.context() as context:
        context.settings.set(RETENTION, 30)
    assert sweep(user, apply=False)["expired turns"] == 2
    assert archived(user) == {"claude:s1": ["Recent."]}
    assert user.history_import(again=True)["added"] == 0
    assert files_holding("zanzibar") == []


def test_only_accepted_candidates_become_memories(talk, agent):
    (candidate,) = agent.history_extract_preview(session_id="s1")["candidates"]
    assert (candidate["body"], agent.bodies()) == (LASTING, [])
    assert agent.history_read(turn_id=candidate["evidence"]["turn_id"])["items"][0]["text"] == LASTING
    (saved,) = agent.accept_candidates(candidate_ids=[candidate["candidate_id"]])
    assert agent.memory_read(memory_id=saved["memory_id"])["metadata"]["evidence"] == candidate["evidence"]


def test_a_purge_blanks_each_version_where_a_turn_quotes_it(user):
    memory_id = user.write("The client is Zanzibar Freight.")["memory_id"]
    user.memory_update(memory_id=memory_id, body="The client is Timbuktu Freight.")
    transcript("s1", asked("remember: the client is\nZanzibar Freight"), asked("Freight is slow."))
    user.history_import()
    transcript("s1", answered("Noted: The client is Timbuktu Freight."))
    user.memory_purge(memory_id=memory_id)
    user.history_import(again=True)
    assert archived(user) == {"claude:s1": ["remember: [purged]", "Freight is slow.", "Noted: [purged]."]}
    assert [files_holding(word) for word in ("anzibar", "imbuktu")] == [[], []]


def test_the_commands_as_a_user_runs_them(user, tmp_path):
    transcript("s1", asked(LASTING), *(answered(f"Reply {n}.\x1b[2J") for n in range(150)))
    assert "Turns added: 151" in run("history", "import").stdout
    assert "claude:s1" in run("history", "list").stdout
    assert LASTING in run("history", "search", "--no-verify", "imperative").stdout
    assert "Reply 0." in run("history", "timeline", "--turn", 1).stdout
    assert "\x1b" not in run("history", "read", "s1").stdout
    file = tmp_path / "talk.jsonl"
    cli("history", "export", "s1", file, "--format", "jsonl")
    assert [json.loads(line)["turn_id"] for line in file.open()] == list(range(1, 152))
    (candidate,) = cli("history", "extract", "s1")["candidates"]
    cli("history", "accept", candidate["candidate_id"])
    assert user.bodies() == [LASTING]
    assert "off here" in run("history", "off", "--project", ".").stdout
    assert run("history", "delete", "s1").returncode == 2
    assert cli("history", "delete", "s1", "--yes")["turns"] == 151


def test_a_large_index_finds_an_old_entry_by_common_words_alone(tmp_path):
    rng, words = random.Random(1), ["red", "green", "blue", "black", "white", "pink"]
    db = Database(str(tmp_path / "index.db"), [text_index.schema("words")])
    with db.transaction():
        text_index.add(db, "words", [(1, " ".join(words))], "ours")
        text_index.add(db, "words", [(2, "red")], "small")
        text_index.add(db, "words", [(n, " ".join(rng.sample(words, 3))) for n in range(3, 11_000)], "ours")
    ours, small = (text_index.View(db, "words", label.__eq__) for label in ("ours", "small"))
    scores = ours.match_latest(dict.fromkeys(words, 1))
    assert (max(scores, key=scores.get), len(scores) < 2000, 2 in scores) == (1, True, False)
    assert list(small.match_latest({"red": 1})) == [2]
    db.close()


def test_an_agent_searches_and_hides_through_the_server(talk, claude):
    with claude.server() as server:
        (hit,) = server.call("history_search", query="zanzibar")["data"]["items"]
        change = {"operation": "history_delete", "arguments": {"session_id": hit["session_id"]}}
        assert (
            server.call("invoke", **change, confirmed=True, idempotency_key="k")["data"]["status"] == "hidden"
        )
        assert server.call("history_read", turn_id=hit["turn_id"])["code"] == "turn_not_found"


def test_a_deleted_conversation_stays_in_no_backup(talk, user):
    cli("storage", "compact", "--apply")
    user.history_delete(session_id="s1")
    assert files_holding("zanzibar") == []
