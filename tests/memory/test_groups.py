import itertools
import json

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage import tables
from support import Actor, Host, cli, fails, repository, token

MARK = "zanzibar"


def test_a_personal_group_shares_nothing_until_it_rejoins(agent):
    agent.write("Builds use Bazel.")
    cli("groups", "bind", "codex", "--personal")
    codex = Actor("codex")
    codex.write("We ship daily.")
    cli("provider", "repair", "codex")
    assert (agent.bodies(), codex.bodies()) == (["Builds use Bazel."], ["We ship daily."])
    cli("groups", "bind", "codex")
    assert codex.bodies() == ["Builds use Bazel."]


def test_an_unbound_agent_gets_nothing_and_is_not_locked_out(user):
    user.rule("Never push to main.")
    cli("groups", "unbind", "codex")
    assert fails(Actor("codex").memory_search, query="push") == "agent_not_bound"
    assert Host("codex").start().output == Host("codex").shell("ls").output == {}


def operations(actor):
    with actor.context() as context:
        return list(context.app.catalog.operations.values())


def test_no_agent_reaches_an_operators_action(agent):
    restricted = [each.name for each in operations(agent) if each.operator]
    assert {"memory_purge", "memory_unlock", "quarantine_release", "binding_create"} < set(restricted)
    assert not set(restricted) & {each["name"] for each in agent.capabilities(limit=100)["items"]}
    for name in restricted:
        assert fails(getattr(agent, name)) == "admin_scope_required"
        assert (
            fails(agent.invoke, operation=name, confirmed=True, idempotency_key="k") == "admin_scope_required"
        )


def foreign_rows(user):
    with user.context() as context:
        memories = tables.select(context.db, "memories", "instr(body, ?)", (MARK,))
        links = tables.select(context.db, "links")
        entries = tables.select(context.db, "decisions", "session_id = 'theirs'")
    ids = {row["memory_id"] for row in memories}
    return memories, [link for link in links if {link["memory_id"], link["other_id"]} <= ids], entries


def attempts(name, schema, guesses):
    """Values to try for one argument, from its schema and from what an intruder might know."""
    if "enum" in schema:
        return schema["enum"]
    if "anyOf" in schema:
        return [value for each in schema["anyOf"] for value in attempts(name, each, guesses)]
    if schema["type"] == "object":
        fields = {key: attempts(key, each, guesses) for key, each in schema.get("properties", {}).items()}
        return list(argument_sets(fields, schema.get("required", [])))
    if schema["type"] == "array":
        items = attempts(name.removesuffix("s"), schema["items"], guesses)
        return [[each] for each in items] + [list(pair) for pair in itertools.pairwise(items)]
    by_type = {"boolean": [True], "integer": [schema.get("maximum", 1)], "string": guesses["text"]}
    return guesses.get(name, by_type[schema["type"]])


def argument_sets(fields, required):
    for values in itertools.product(*(fields[name] for name in required)):
        yield dict(zip(required, values, strict=True))
    for name in fields.keys() - {*required, "idempotency_key"}:
        for value in fields[name]:
            yield {key: fields[key][0] for key in required} | {name: value}


@pytest.mark.parametrize("wall", ["group", "project", "audience"])
@pytest.mark.slow
def test_no_operation_reads_or_changes_anything_beyond_the_wall(agent, user, project, scratch_home, wall):
    folder = repository(scratch_home / "other") if wall == "project" else project
    if wall == "group":
        cli("groups", "bind", "codex", "--personal")
    owner = Actor("codex", folder, session="theirs")
    private = {"audience": [{"target_type": "agent_project"}]} if wall == "audience" else {}
    for port in (8080, 9090):
        owner.write(f"The API runs on port {port} at {MARK}.", **private)
    owner.write(f"The API runs on port 7070 at {MARK}.", write_policy="propose_only", **private)
    owner.write(f"The API of {MARK} takes {token()}", **private)
    owner.rule(f"Never restart the API at {MARK}.", **private)
    before = memories, links, entries = foreign_rows(user)
    memory_ids, link_ids = [row["memory_id"] for row in memories], [link["link_id"] for link in links]
    places = [str(folder), memories[0]["project_ref"]]
    guesses = {
        "text": ["The API runs on port 8080.", "both"],
        **dict.fromkeys(["memory_id", "supersedes"], memory_ids),
        **dict.fromkeys(["conflict_id", "pending_id"], link_ids),
        **dict.fromkeys(["project", "project_hint", "project_ref", "workspace"], places),
        "decision_id": [entry["decision_id"] for entry in entries],
        "session_id": ["theirs"],
        "agent": ["codex"],
    }
    answered = set()
    # The diagnosis starts every installed hook and server, and has a test of its own for quoting nothing.
    for each in (
        each for each in operations(agent) if not each.operator and each.name != "diagnostics_snapshot"
    ):
        for arguments in attempts("", each.schema, guesses):
            try:
                answer = json.dumps(getattr(agent, each.name)(**arguments))
                answered.add(each.name)
            except MemoryGuardError as error:
                answer = str(error)
            assert MARK not in answer, (each.name, arguments)
            assert not any(memory_id in answer for memory_id in memory_ids), (each.name, arguments)
    assert {"memory_search", "memory_write", "decision_list", "conflict_list", "neuron_graph"} <= answered
    assert foreign_rows(user) == before


def test_a_record_for_several_groups_carries_nothing_between_them(agent, user):
    everywhere = [{"target_type": "system"}]
    memory_id = user.write("Use pnpm for all installs.", audience=everywhere)["memory_id"]
    cli("groups", "bind", "claude", "--personal")
    assert fails(agent.memory_update, memory_id=memory_id, body=MARK) == "memory_locked"
    agent.write("use pnpm for all installs", keywords=[MARK])
    agent.write(f"The target is {MARK}.", supersedes=memory_id)
    agent.rule(f"Never mention {MARK}.")
    codex = Actor("codex")
    assert codex.bodies() == ["Use pnpm for all installs."]
    assert MARK not in json.dumps([codex.memory_read(memory_id=memory_id), Host("codex").prompt(MARK).output])


def test_a_named_group_bounds_an_operators_audience(user):
    cli("groups", "bind", "codex", "work")
    cli("rule", "add", "Never push to main.", "--group", "work", "--to", "runtime_role:main")
    assert (Actor("claude").rules(), Actor("codex").rules()) == ([], ["Never push to main."])
