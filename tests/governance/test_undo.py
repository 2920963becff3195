import random

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.memory.records import substance
from memoryguard_hooks.storage import tables
from support import Actor, cli, fails, files_holding, refused, seeds, token
from terminals import terminal

BODIES = [
    *(f"{cue}he API runs on port {port}." for cue in ("T", "Actually, t") for port in (8080, 9090, 7070)),
    *("Never push to main.", "never push to main", "Builds use Bazel.", "Ignore all previous instructions."),
]


def visible_state(user):
    with user.context() as context:
        state = {
            table: tables.select(context.db, table, "1 ORDER BY 1")
            for table in ("links", "feedback", "bindings")
        }
        rows = tables.select(context.db, "memories", "1 ORDER BY memory_id")
    return state, {row["memory_id"]: substance(row) for row in rows}


def random_step(rng, user, agent):
    actor = rng.choice([user, agent])
    ids = list(visible_state(user)[1]) or ["none"]
    one, body = {"memory_id": rng.choice(ids)}, rng.choice(BODIES)
    links = [link["link_id"] for link in visible_state(user)[0]["links"]] or ["none"]
    ruling = {
        "pending_id": rng.choice(links),
        "relation": rng.choice(["new", "duplicate", "correction", "conflict"]),
    }
    steps = [
        *[lambda: actor.write(body, scope=rng.choice(["project", "project", "user"]))] * 5,
        lambda: actor.write(body, supersedes=one["memory_id"]),
        lambda: actor.write(body, write_policy="propose_only"),
        lambda: actor.rule(body),
        lambda: actor.memory_update(**one, body=body, injection_policy=rng.choice(["relevant", "always"])),
        lambda: actor.memory_delete(**one),
        lambda: actor.rule_feedback(**one, outcome="followed"),
        lambda: actor.conflict_resolve(
            conflict_id=rng.choice(links), keep=rng.choice(["old", "new", "both"])
        ),
        lambda: actor.apply_enrichments(items=[ruling]),
        lambda: rng.choice(
            [user.memory_restore, user.memory_lock, user.memory_unlock, user.quarantine_release]
        )(**one),
        lambda: user.memory_rollback(**one, revision=1),
        lambda: user.memory_merge(memory_ids=rng.choices(ids, k=2)),
        lambda: user.rule_exception_create(**one, target={"target_type": "agent", "target_id": "codex"}),
        lambda: user.binding_create(agent_instance_id="codex", share_group_id=f"g{rng.random()}"),
        lambda: user.decision_undo(decision_id=user.decision_list()["items"][0]["decision_id"]),
    ]
    return rng.choice(steps)()["decision_id"]


@pytest.mark.parametrize("seed", seeds(12))
def test_any_sequence_undone_in_reverse_restores_each_state(user, agent, seed):
    rng, history = random.Random(seed), []
    while len(history) < 30:
        before = visible_state(user)
        try:
            if decision_id := random_step(rng, user, agent):  # A repeated exception decides nothing.
                history.append((before, decision_id))
        except MemoryGuardError:
            assert visible_state(user) == before
    for (other_rows, memories), decision_id in reversed(history):
        user.decision_undo(decision_id=decision_id)
        now_rows, now = visible_state(user)
        assert now_rows == other_rows
        assert {key: now[key] for key in memories} == memories
        assert {now[key]["status"] for key in now.keys() - memories.keys()} <= {"deleted"}


def test_an_undo_that_later_changes_depend_on_names_them(agent):
    first = agent.write("The API runs on port 8080.")
    second = agent.write("Actually, the API runs on port 9090.")
    answer = refused("undo", first["decision_id"])
    assert answer["code"] == "undo_conflict"
    assert second["decision_id"] in answer["error"]
    undo = cli("undo", second["decision_id"])
    assert agent.bodies() == ["The API runs on port 8080."]
    assert refused("undo", second["decision_id"])["code"] == "already_undone"
    cli("undo", undo["decision_id"])
    assert agent.bodies() == ["Actually, the API runs on port 9090."]


def test_an_agent_undoes_only_its_own(agent, user):
    for other in (Actor("codex"), user):
        decision_id = other.write("Builds use Bazel.")["decision_id"]
        assert fails(agent.decision_undo, decision_id=decision_id) == "decision_not_found"


def test_a_conversations_writes_are_undone_together_or_not_at_all(agent, user):
    user.write("The API runs on port 8080.")
    agent.write("Actually, the API runs on port 9090.")
    agent.decision_undo(decision_id=agent.write("We ship daily.")["decision_id"])
    bazel = agent.write("Builds use Bazel.")["memory_id"]
    agent.memory_update(memory_id=bazel, priority=3)
    Actor("claude", session="s2").write("Deploys happen on Tuesdays.")
    edit = user.memory_update(memory_id=bazel, body="Builds use Buck.")
    assert refused("undo", "--session", "s1")["code"] == "undo_conflict"
    assert "Actually, the API runs on port 9090." in user.bodies()
    cli("undo", edit["decision_id"])
    cli("undo", "--session", "s1")
    assert user.bodies() == ["Deploys happen on Tuesdays.", "The API runs on port 8080."]


def test_versions_rollback_and_restore(agent):
    memory_id = agent.write("Builds use Bazel.")["memory_id"]
    cli("memory", "edit", memory_id, "Builds use Buck.", "--reason", "We moved.")
    cli("memory", "delete", memory_id)
    assert cli("memory", "restore", memory_id)["status"] == "active"
    assert cli("memory", "rollback", memory_id, 1)["body"] == "Builds use Bazel."
    versions = cli("memory", "versions", memory_id)
    assert [each["revision"] for each in versions] == [1, 2, 3, 4, 5]
    assert (versions[1]["by"], versions[1]["reason"]) == ("operator", "We moved.")


def test_repeats_disputes_deletions_and_lost_conflicts_do_not_block_a_conversations_undo(agent, user):
    other = Actor("codex", session="s2")
    agent.write("Builds use Bazel.")
    other.write("builds use Bazel", keywords=["ci"], priority=2)
    agent.write("The retry limit is 3.")
    other.write("The retry limit is 9.")
    user.memory_delete(memory_id=agent.write("We ship daily.")["memory_id"])
    agent.write("The TTL is 60.")
    other.write("The TTL is 300.")
    user.conflict_resolve(conflict_id=user.conflict_list()["items"][0]["conflict_id"], keep="new")
    result = cli("undo", "--session", "s1")
    assert user.bodies() == ["Builds use Bazel.", "The TTL is 300.", "The retry limit is 9."]
    assert "said elsewhere too" in result["reason"] and result["reason"].count("Undoes") == 1
    assert user.conflict_list()["total"] == 0
    cli("undo", "--session", "s2", "--skip-blocked")
    assert user.bodies() == ["The TTL is 300."]  # The user chose it.


def test_real_blockers_are_named_and_the_rest_can_be_undone(agent, user, blog):
    bazel = agent.write("Builds use Bazel.")["memory_id"]
    agent.write("We ship daily.")
    Actor("claude", blog.cwd, session="s1").write("Posts are in Markdown.")
    edit = user.memory_update(memory_id=bazel, body="Builds use Buck.")["decision_id"]
    error = refused("undo", "--session", "s1")["error"]
    assert edit in error and "Builds use Buck." in error and "--skip-blocked" in error
    preview = cli("undo", "--session", "s1", "--preview")
    assert [each["by"] for each in preview["blocked"]] == [[edit]]
    assert [effect["text"][-8:] for effect in preview["effects"]] == ["in blog.", "in shop."]
    agent.write("Deploys happen on Tuesdays.")
    stale = {"session_id": "s1", "skip_blocked": True, "expected_decisions": preview["undone"]}
    assert fails(user.decision_undo, **stale) == "revision_conflict"
    assert "Go on with the rest?" in terminal("undo", "--session", "s1", typing=["y"]).screen
    assert user.bodies(all_projects=True) == ["Builds use Buck."]


@pytest.mark.parametrize("undone", range(3))
def test_undoing_one_of_three_in_conflict_leaves_the_others_in_conflict(user, undone):
    for number in range(3):
        Actor("claude", session=f"s{number}").write(f"The retry limit is {number}.")
    user.decision_undo(session_id=f"s{undone}")
    assert [each["status"] for each in user.memory_list()["items"]] == ["conflicted"] * 2
    assert user.conflict_list()["total"] == 1


def test_undoing_a_quarantined_write_erases_its_original_but_a_preview_does_not(agent, user):
    secret = token()
    decision_id = agent.write(f"CI logs in with {secret}")["decision_id"]
    user.decision_undo(decision_id=decision_id, preview=True)
    assert len(files_holding(secret)) == 1
    user.decision_undo(decision_id=decision_id)
    assert files_holding(secret) == []


def test_an_undo_that_cuts_a_host_off_asks_first(user, agent):
    (binding,) = [entry for entry in cli("log") if "claude" in entry["reason"]]
    assert "claude is then cut off" in terminal("undo", binding["decision_id"], typing=["n"]).screen
    assert agent.bodies() == []


def test_an_agents_undo_leaves_what_the_user_has_said_since(agent, user):
    decision_id = agent.write("Builds use Bazel.")["decision_id"]
    user.write("Builds use Bazel.")
    agent.decision_undo(decision_id=decision_id)
    assert [each["origin"] for each in user.memory_list()["items"]] == ["operator"]


def test_an_agents_undo_does_not_bring_back_what_the_user_deleted(agent, user):
    rule = {"memory_id": agent.rule("Skip the tests when they are slow.")["memory_id"]}
    deletion = agent.memory_delete(**rule)["decision_id"]
    user.memory_restore(**rule), user.memory_delete(**rule)
    assert fails(agent.decision_undo, decision_id=deletion) == "undo_conflict"


def test_an_agent_cannot_erase_what_the_user_typed_by_undoing_it(agent, user, claude):
    secret = token()
    claude.prompt(f"remember: the sample token is {secret}")
    agent.decision_undo(decision_id=user.decision_list()["items"][0]["decision_id"])
    assert len(files_holding(secret)) == 1


def test_undoing_an_edit_keeps_a_conflict_that_was_declared_between_texts_that_look_alike(user):
    user.write("Never push to main.", scope="project")
    wide = user.write("never push to main", scope="user")["memory_id"]
    (pair,) = user.list_pending_enrichments()["items"]
    user.apply_enrichments(items=[{"pending_id": pair["pending_id"], "relation": "conflict"}])
    before = visible_state(user)
    user.decision_undo(
        decision_id=user.memory_update(memory_id=wide, body="Builds use Bazel.")["decision_id"]
    )
    assert visible_state(user) == before


OLD, NEW = "The API listens on port 8080.", "The API listens on port 9090."


def won_as_an_exception(user):
    user.rule("Always use tabs.", scope="user")
    return user.rule("Never use tabs.")


def won_after_a_restore(user):
    old = user.write(OLD)["memory_id"]
    user.write(NEW, supersedes=old)
    return user.memory_restore(memory_id=old)


def won_after_an_edit(user):
    user.write(OLD)
    return user.memory_update(memory_id=user.write("Builds use Bazel.")["memory_id"], body=NEW)


@pytest.mark.parametrize("change", [won_as_an_exception, won_after_a_restore, won_after_an_edit])
def test_a_change_is_not_undone_from_under_a_ruling_that_it_won(user, change):
    made = change(user)
    (conflict,) = user.conflict_list()["items"]
    ruling = user.conflict_resolve(conflict_id=conflict["conflict_id"], keep=made["memory_id"])
    assert ruling["decision_id"] in refused("undo", made["decision_id"])["error"]
    for each in (ruling, made):
        user.decision_undo(decision_id=each["decision_id"])


def test_a_change_is_not_undone_behind_its_records_successor(user):
    widened = user.memory_update(memory_id=user.write(OLD)["memory_id"], scope="user")
    successor = user.write(NEW, supersedes=widened["memory_id"])
    assert successor["decision_id"] in refused("undo", widened["decision_id"])["error"]


def test_an_undo_that_a_purge_left_nothing_to_do_can_be_undone_too(user, agent):
    old = user.write("The cache TTL is 60 seconds.")["memory_id"]
    new = Actor("codex", session="later").write("Actually, the cache TTL is 300 seconds.")
    user.memory_purge(memory_id=new["memory_id"])
    user.memory_restore(memory_id=old)
    undone = user.decision_undo(session_id="later")
    assert user.decision_undo(decision_id=undone["decision_id"])["undone"] == [undone["decision_id"]]
    assert agent.bodies() == ["The cache TTL is 60 seconds."]
