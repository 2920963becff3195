import pytest

from memoryguard_hooks import MemoryGuardError
from support import Actor, fails

OLD = "The API runs on port 8080."
OTHER = "The API runs on port 9090."
CORRECTION = "Actually, the API runs on port 9090."


def test_a_new_text_is_classified_explained_and_entered(agent):
    result = agent.write("I prefer small pull requests.", keywords=["review size"], metadata={"ticket": 7})
    assert (result["mutation_kind"], result["kind"], result["related"]) == ("created", "preference", [])
    record = agent.memory_read(memory_id=result["memory_id"])
    assert (record["agent_instance_id"], record["share_group_id"]) == ("claude", "shared")
    assert (record["metadata"], record["revision"], record["locked"]) == ({"ticket": 7}, 1, False)
    (entry,) = agent.decision_list()["items"]
    assert (entry["decision_id"], entry["reason"]) == (result["decision_id"], result["reason"])


def test_a_duplicate_merges_provenance_and_keeps_its_wording(agent):
    first = agent.write("Use pnpm for all installs in this repo.")
    second = Actor("codex").write("use pnpm for all installs in this repo", keywords=["npm"])
    assert (second["mutation_kind"], second["memory_id"]) == ("deduplicated", first["memory_id"])
    record = agent.memory_read(memory_id=first["memory_id"])
    assert [source["agent_instance_id"] for source in record["provenance"]] == ["claude", "codex"]
    assert record["provenance"][1]["wording"] == "use pnpm for all installs in this repo"
    assert record["keywords"] == ["npm"]


def test_recalled_text_written_back_adds_no_record_and_no_confidence(agent, claude):
    memory_id = agent.write(OLD)["memory_id"]
    before = agent.memory_read(memory_id=memory_id)
    packet = claude.prompt("which port does the API run on?").context
    for turn in range(100):
        text = [OLD, packet, packet.splitlines()[1]][turn % 3]
        assert Actor("codex", session=f"s{turn}").write(text)["mutation_kind"] == "deduplicated"
    after = agent.memory_read(memory_id=memory_id)
    assert agent.memory_status()["total_records"] == 1
    assert (after["confidence"], after["revision"]) == (before["confidence"], 1)
    assert len(after["provenance"]) <= 20


def test_a_correction_supersedes_and_keeps_the_chain(agent):
    old, new = agent.write(OLD), agent.write(CORRECTION)
    assert new["mutation_kind"] == "superseded"
    assert [each["body"] for each in agent.memory_search(query="API port")] == [CORRECTION]
    assert [each["body"] for each in agent.memory_search(query="API port", status="shadowed")] == [OLD]
    assert [each["body"] for each in agent.memory_read(memory_id=old["memory_id"])["chain"]] == [
        OLD,
        CORRECTION,
    ]


def test_a_value_can_be_set_back_and_forth(agent):
    agent.write(OLD)
    for text in (CORRECTION, "Actually, the API runs on port 8080.", CORRECTION):
        assert agent.write(text)["mutation_kind"] == "superseded"
        assert agent.bodies() == [text]
    (current,) = agent.memory_list()["items"]
    agent.write(OLD, supersedes=current["memory_id"])
    assert agent.bodies() == [OLD]


def test_explicit_supersedes_keeps_the_scope_and_refuses_a_stale_target(agent):
    old = agent.write("I like long answers.", scope="user")["memory_id"]
    new = agent.write("Keep replies to three lines.", supersedes=old)
    assert (new["mutation_kind"], new["scope"]) == ("superseded", "user")
    assert agent.write("Keep replies to three lines.", supersedes=old)["mutation_kind"] == "deduplicated"
    with pytest.raises(MemoryGuardError, match=new["memory_id"]):
        agent.write("Reply in one word.", supersedes=old)


def test_a_conflict_keeps_both_until_it_is_resolved(agent):
    old, new = agent.write(OLD), agent.write(OTHER)
    assert new["mutation_kind"] == "conflicted"
    assert [each["status"] for each in agent.memory_search(query="API port")] == ["conflicted"] * 2
    (conflict,) = agent.conflict_list()["items"]
    assert (conflict["old"]["body"], conflict["new"]["body"]) == (OLD, OTHER)
    agent.conflict_resolve(conflict_id=conflict["conflict_id"], keep=old["memory_id"])
    assert (agent.status_of(old), agent.status_of(new)) == ("active", "superseded")
    assert (
        fails(agent.conflict_resolve, conflict_id=conflict["conflict_id"], keep="new") == "conflict_not_found"
    )


def test_a_conflict_also_ends_by_keeping_both_deleting_one_or_correcting_one(agent, user):
    old, new = agent.write(OLD), agent.write(OTHER)
    conflict_id = agent.conflict_list()["items"][0]["conflict_id"]
    for end, statuses in [
        (lambda: agent.conflict_resolve(conflict_id=conflict_id, keep="both"), ("active", "active")),
        (lambda: agent.memory_delete(memory_id=new["memory_id"]), ("active", "deleted")),
        (lambda: agent.write(OTHER, supersedes=old["memory_id"]), ("superseded", "active")),
    ]:
        decision_id = end()["decision_id"]
        assert (agent.status_of(old), agent.status_of(new), agent.conflict_list()["total"]) == (*statuses, 0)
        user.decision_undo(decision_id=decision_id)


def test_a_project_may_differ_from_a_general_habit(agent, blog):
    general = agent.write(OLD, scope="user")
    assert agent.write(OLD)["memory_id"] == general["memory_id"]
    assert "exception" in agent.write(CORRECTION)["reason"]
    assert (Actor("codex").bodies(), blog.bodies()) == ([CORRECTION], [OLD])


@pytest.mark.parametrize(
    ("relation", "statuses"),
    [
        ("new", ["active"] * 2),
        ("correction", ["superseded", "active"]),
        ("conflict", ["conflicted"] * 2),
        ("duplicate", ["active", "superseded"]),
    ],
)
def test_a_close_call_waits_for_an_agent_to_settle(agent, relation, statuses):
    pair = [agent.write("CI runs ruff, mypy and pytest."), agent.write("CI runs mypy on the source alone.")]
    (pending,) = agent.list_pending_enrichments()["items"]
    agent.apply_enrichments(items=[{"pending_id": pending["pending_id"], "relation": relation}])
    assert list(map(agent.status_of, pair)) == statuses
    assert agent.list_pending_enrichments()["total"] == 0


def test_a_project_cannot_retire_what_other_projects_rely_on(agent, blog):
    general = agent.write("Indent with 4 spaces.", scope="user")
    agent.write("This repo uses tabs.", scope="project", supersedes=general["memory_id"])
    assert (Actor("codex").bodies(), blog.bodies()) == (["This repo uses tabs."], ["Indent with 4 spaces."])


def test_an_audience_narrows_a_memory_and_never_widens_it(agent):
    mine = [{"target_type": "agent"}]
    assert agent.write("Builds use Bazel.", audience=mine)["scope"] == "project"
    assert agent.memory_update(memory_id=agent.write(OLD)["memory_id"], audience=mine)["scope"] == "project"


def test_no_write_weakens_a_locked_record(agent, user):
    locked = agent.write(OLD)
    user.memory_lock(memory_id=locked["memory_id"])
    for held in (agent.write(CORRECTION), agent.write("Ports are random.", supersedes=locked["memory_id"])):
        assert (held["mutation_kind"], held["status"]) == ("conflicted", "conflicted")
    assert agent.status_of(locked) == "active"
    assert fails(agent.memory_update, memory_id=locked["memory_id"], body="x") == "memory_locked"
    assert fails(agent.memory_delete, memory_id=locked["memory_id"]) == "memory_locked"
    for conflict in agent.conflict_list()["items"]:
        assert (
            fails(agent.conflict_resolve, conflict_id=conflict["conflict_id"], keep="new")
            == "admin_scope_required"
        )


def test_a_proposal_changes_nothing_else_until_it_is_confirmed(agent):
    old, proposal = agent.write(OLD), agent.write(CORRECTION, write_policy="propose_only")
    assert (agent.status_of(old), agent.status_of(proposal)) == ("active", "low_confidence")
    assert agent.write(CORRECTION)["memory_id"] == proposal["memory_id"]
    assert agent.bodies() == [CORRECTION]


def test_a_check_says_what_a_write_would_do_and_writes_nothing(agent):
    assert agent.semantic_check(body=OLD)["mutation_kind"] == "created"
    agent.write(OLD)
    assert agent.semantic_check(body=CORRECTION)["mutation_kind"] == "superseded"
    assert (agent.bodies(), len(agent.decision_list()["items"])) == ([OLD], 1)


def test_an_idempotency_key_repeats_the_result_for_the_same_request_only(agent):
    first = agent.write(OLD, idempotency_key="k")
    assert agent.write(OLD, idempotency_key="k") == first
    assert len(agent.decision_list()["items"]) == 1
    assert fails(agent.write, body=OTHER, idempotency_key="k") == "idempotency_key_reused"
    assert Actor("codex").write("Builds use Bazel.", idempotency_key="k")["mutation_kind"] == "created"


def test_updates_are_all_or_nothing_and_can_be_previewed(agent):
    first, second = (agent.write(body)["memory_id"] for body in (OLD, "Builds use Bazel."))
    edit = {"memory_id": first, "body": OTHER, "expected_revision": 1}
    stale = [{"memory_id": second, "body": "Builds use Buck.", "expected_revision": 7}]
    assert fails(agent.memory_update, **edit, related_updates=stale) == "revision_conflict"
    fresh = [{**stale[0], "expected_revision": 1}]
    preview = agent.memory_update(**edit, related_updates=fresh, preview=True, idempotency_key="k")
    assert (preview["body"], preview["decision_id"]) == (OTHER, None)
    assert agent.bodies() == ["Builds use Bazel.", OLD]
    agent.memory_update(**edit, related_updates=fresh, idempotency_key="k")
    assert agent.bodies() == ["Builds use Buck.", OTHER]
    assert agent.memory_search(query="bazel") == []


def test_only_true_duplicates_merge_safely(agent, user):
    first, second, third = (
        agent.write(body)["memory_id"] for body in (OLD, "Builds use Bazel.", "We ship daily.")
    )
    agent.memory_update(memory_id=second, body=OLD)
    assert not agent.memory_merge_safe_preview(memory_ids=[first, third])["safe"]
    assert fails(agent.memory_merge_safe, memory_ids=[first, third]) == "merge_unsafe"
    user.memory_lock(memory_id=second)
    assert agent.memory_merge_safe(memory_ids=[first, second])["supersedes"] == [first]


def test_the_graph_shows_a_memorys_ties(agent):
    old, new = agent.write(OLD)["memory_id"], agent.write(CORRECTION)["memory_id"]
    agent.write("Builds use Bazel.")
    graph = agent.neuron_graph(memory_id=old)
    assert sorted(node["type"] for node in graph["nodes"]) == [
        "agent",
        "conversation",
        "memory",
        "memory",
        "project",
    ]
    assert {"from": new, "to": old, "type": "supersedes"} in graph["edges"]
    assert agent.neuron_graph(memory_id=old, limit=1)["truncated"]
