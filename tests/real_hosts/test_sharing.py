"""What one host is told, the other recalls."""

import pytest

from support import cli, git

FACT = "The staging database listens on port 5433."
ON_TOPIC = "Which port does the staging database listen on?"


@pytest.fixture
def other(host, claude, codex):
    return codex if host is claude else claude


@pytest.fixture
def worktree(project):
    git(project, "worktree", "add", "-q", "../shop-fix")
    return project.with_name("shop-fix")


def origin(decision):
    return [decision[key] for key in ("provider", "door", "session_id", "subagent_id", "tool_use_id")]


def test_a_remember_prompt_is_recalled_in_the_other_host_only_on_topic(host, other, worktree):
    told = host.run(f"remember: {FACT}")
    decision = cli("log")[0]
    assert origin(decision) == [host.name, "prompt", told.session, "", ""]
    assert f"saved in shared memory as {decision['memory_id']}" in told.sent()[0]

    (asked,) = other.run(ON_TOPIC, cwd=worktree).sent()
    assert f"- [{decision['memory_id']}, " in asked
    assert f"from the user] {FACT}" in asked

    (off_topic,) = other.run("Make the logo a little bigger.", cwd=worktree).sent()
    assert FACT not in off_topic
    assert "Notes from shared memory" not in off_topic


def test_a_models_write_is_traced_and_recalled_in_the_other_host(host, other, worktree):
    told = host.run("Look around.", host.call("memory_write", body=FACT))
    decision = cli("log")[0]
    assert origin(decision) == [host.name, "mcp", told.session, "", host.tool_use_id(told)]
    assert decision["memory_id"] in told.results()[0]
    assert f"from {host.name}] {FACT}" in other.run(ON_TOPIC, cwd=worktree).sent()[0]


def test_a_subagents_write_is_traced_to_it(host):
    run = host.run("Look around.", *host.delegate(), subagent=[host.call("memory_write", body=FACT)])
    call = host.tool_use_id(run, "subagent")
    assert origin(cli("log")[0]) == [host.name, "mcp", run.session, run.subagent, call]
