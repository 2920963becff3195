"""A model can use our tools at once: the hosts run here with no flag that approves or loads a tool."""

from importlib.resources import files

import pytest

from memoryguard_hooks.codegraph.plugin import MENTION
from support import Actor, Host


@pytest.mark.parametrize("host", ["claude", "codex", "direct_codex"], indirect=True)
def test_our_tools_need_no_search_and_no_approval(host, user, project):
    (project / "pay.py").write_text("def charge(): ...\ndef checkout(): charge()\n")
    user.source_add(path=str(project))
    user.codegraph_build()
    user.codegraph_auto(on=False)  # No build outlives the test.
    agent = Actor(host.name)
    stale, wrong = (agent.write(body)["memory_id"] for body in ("Builds use Make.", "The logo is green."))
    undone = agent.write("Invoices go out on Fridays.")["decision_id"]
    undo = {"operation": "decision_undo", "arguments": {"decision_id": undone}}
    run = host.run(
        "Look around.",
        host.call("memory_write", body="The staging database listens on port 5433."),
        host.call("memory_update", memory_id=stale, body="Builds use Bazel."),
        host.call("memory_delete", memory_id=wrong),
        host.call("invoke", **undo, confirmed=True, idempotency_key="undo-1"),
        host.call("codegraph_lookup", symbol="charge"),
    )
    *changes, lookup = run.results()
    assert all("decision_id" in result for result in changes), changes
    assert "2 def checkout(): charge()" in lookup
    assert MENTION in run.sent()[0]
    assert agent.bodies() == ["Builds use Bazel.", "The staging database listens on port 5433."]

    with Host(host.name).server() as server:
        tools = server.request("tools/list")["result"]["tools"]
    offered = run.offered_tools()
    assert len(tools) > 4
    for tool in tools:
        assert " ".join(tool["description"].split()) in " ".join(offered[tool["name"]].split())
        assert all(name in offered[tool["name"]] for name in tool["inputSchema"].get("properties", {}))

    assert files("memoryguard_hooks.templates").joinpath("redirect.md").read_text().strip() in run.sent()[0]


def test_a_host_that_was_started_outside_any_project_can_give_its_roots(claude, scratch_home):
    Actor().write("The user prefers tabs.", scope="user")
    run = claude.run("Look around.", claude.call("memory_search", query="tabs"), cwd=scratch_home)
    assert "prefers tabs" in run.results()[0]
