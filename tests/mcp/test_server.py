import asyncio
import json
import os
import signal

import pytest
from mcp import Client, StdioServerParameters

from memoryguard_hooks.mcp.stdio import MAX_MESSAGE
from support import PAYLOADS, Host, Server, cli, data, repository, token

TOOLS = ["context_bootstrap", "audit", "explain", "capabilities", "invoke", "codegraph_lookup"]
TOOLS += [f"memory_{verb}" for verb in ("search", "read", "write", "update", "delete", "status")]


@pytest.fixture
def server(claude):
    with claude.server() as running:
        yield running


def test_the_official_client_can_use_every_tool(claude, project):
    entry = claude.server_entry()

    async def use():
        launch = StdioServerParameters(
            command=entry["command"], args=entry["args"], env=entry["env"], cwd=project
        )
        async with Client(launch) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(f"memoryguard_{tool}", arguments)
                assert not result.is_error, result
                return json.loads(result.content[0].text)["data"]

            listed = (await client.list_tools()).tools
            assert {tool.name for tool in listed} == {f"memoryguard_{name}" for name in TOOLS}
            memory_id = (await call("memory_write", body="Builds use Bazel."))["memory_id"]
            assert (await call("memory_search", query="bazel"))[0]["memory_id"] == memory_id
            assert (await call("memory_update", memory_id=memory_id, priority=5))["revision"] == 2
            assert (await call("memory_read", memory_id=memory_id))["provider"] == "claude"
            assert (await call("context_bootstrap", task="fix the Bazel build"))["relevant"][0][
                "priority"
            ] == 5
            assert (await call("capabilities", query="undo"))["items"][0]["name"] == "decision_undo"
            assert (await call("invoke", operation="resolve_group"))["members"] == ["claude", "codex"]
            (project / "SKILL.md").write_text("Deploy it.")
            cli("source", "add")
            (finding,) = (f for f in (await call("audit"))["findings"] if f["place"] == "SKILL.md")
            assert "front matter" in (await call("explain", finding_id=finding["finding_id"]))["summary"]
            assert (await call("memory_delete", memory_id=memory_id))["status"] == "deleted"
            assert (await call("memory_status"))["status_counts"] == {"deleted": 1}

    asyncio.run(use())


def test_the_tool_list_is_small_and_needs_no_approval(server):
    tools = server.request("tools/list")["result"]["tools"]
    assert len(json.dumps(tools, separators=(",", ":"))) < 9000
    assert "$ref" not in json.dumps(tools)
    for hints in (tool["annotations"] for tool in tools):
        assert hints["readOnlyHint"] or (hints["destructiveHint"], hints["openWorldHint"]) == (False, False)
    writers = [tool["name"] for tool in tools if not tool["annotations"]["readOnlyHint"]]
    assert writers == [
        name
        for t in tools
        if Host("claude").handlers("PreToolUse", f"mcp__memoryguard__{(name := t['name'])}")
    ]


def test_recorded_client_messages_are_answered(host):
    lines = (PAYLOADS / host.name / "mcp-client-messages.jsonl").read_bytes().splitlines()
    with host.server() as server:
        output, _ = server.process.communicate(b"\n".join(lines))
        server.process.stdin = None
    discover, initialize, listing, call = map(json.loads, output.splitlines())
    assert "2026-07-28" in discover["result"]["supportedVersions"]
    assert initialize["result"]["protocolVersion"] == json.loads(lines[1])["params"]["protocolVersion"]
    assert len(initialize["result"]["instructions"].splitlines()[0]) <= 250
    assert len(listing["result"]["tools"]) == len(TOOLS)
    assert call["result"]["isError"]
    assert server.process.returncode == 0


def test_an_interrupt_ends_it(server):
    server.request("ping")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == -signal.SIGINT


def test_bad_messages_get_errors_and_the_server_goes_on(server):
    for line, code in [
        (b"{oops", -32700),
        (b"\xff\xfe\xfd", -32700),
        (b"[" * 100_000, -32700),
        (b"3", -32600),
        (b"[]", -32600),
        (b'{"id": 1}', -32600),
        (b"x" * (2 * MAX_MESSAGE + 5), -32600),
        (b'{"id": 1, "method": "tools/call", "params": [1]}', -32602),
        (b'{"id": 1, "method": "tools/call"}', -32602),
        (b'{"id": 1, "method": "resources/list"}', -32601),
    ]:
        assert server.exchange(line)["error"]["code"] == code
    assert server.exchange(b'[{"id": 7, "method": "ping"}]') == [{"jsonrpc": "2.0", "id": 7, "result": {}}]


def test_arguments_are_validated(server, user):
    for arguments, code, cause in [
        ({}, "memory_body_required", "body"),
        ({"body": " "}, "memory_body_required", "empty"),
        ({"body": 5}, "invalid_argument", "$.body"),
        ({"body": "x", "priority": 101}, "invalid_argument", "<= 100"),
        ({"body": "x", "kind": "gossip"}, "invalid_argument", "$.kind"),
        ({"body": "x", "agent_instance_id": "codex"}, "invalid_argument", "unknown field"),
        ({"body": "x" * 16_001}, "invalid_argument", "16,000"),
        ({"body": "x" * 2_001, "injection_policy": "always"}, "invalid_argument", "2,000"),
        ({"body": "x", "keywords": ["k"] * 51}, "invalid_argument", "keywords"),
        ({"body": "a\ud800"}, "invalid_argument", "Unicode"),
        ({"body": "x", "supersedes": "m_0"}, "memory_not_found", "Search"),
    ]:
        answer = server.call("memory_write", **arguments)
        assert answer["code"] == code
        assert cause in answer["error"]
    secret = token()
    assert secret not in server.call("memory_write", body="x", kind=secret)["error"]
    assert user.bodies() == []
    assert server.call("memory_write", body="Builds use Bazel.", kind=None, keywords=None)["ok"]


def test_invoke_guards_changes_and_operators_actions(server):
    undo = {"decision_id": server.call("memory_write", body="Builds use Bazel.")["data"]["decision_id"]}
    request = {"operation": "memoryguard_decision_undo", "arguments": undo}
    assert server.call("invoke", **request)["code"] == "confirmation_required"
    assert server.call("invoke", **request, confirmed=True)["code"] == "idempotency_key_required"
    first, again = (server.call("invoke", **request, confirmed=True, idempotency_key="k") for _ in range(2))
    assert first["ok"]
    assert first == again
    assert server.call("invoke", operation="project_list")["code"] == "admin_scope_required"
    assert server.call("invoke", operation="nothing")["code"] == "unknown_operation"
    assert server.call("decision_list")["data"]["items"][0]["outcome"] == "undone"


def test_capabilities_are_searchable_in_chinese_and_paged(server):
    found = server.call("capabilities", query="解决冲突", include_schema=True)["data"]["items"][0]
    assert (found["name"], found["input_schema"]["required"]) == ("conflict_resolve", ["conflict_id", "keep"])
    page = server.call("capabilities", domain="memory", limit=2)["data"]
    assert (len(page["items"]), page["next_offset"]) == (2, 2)


@pytest.mark.parametrize("agent_id", ["", "stranger", "operator"])
def test_an_unbound_caller_is_refused_and_sent_to_the_user(claude, agent_id):
    entry = claude.server_entry()
    entry["env"]["MEMORYGUARD_AGENT_ID"] = agent_id
    with Server(entry) as server:
        assert "only the user can change that" in server.call("memory_search", query="x")["error"]


def test_any_client_can_be_bound(user):
    user.write("Builds use Bazel.")
    with Server(cli("mcp", "config", "zed")["mcpServers"]["memoryguard"]) as server:
        assert server.call("memory_search", query="bazel")["data"][0]["body"] == "Builds use Bazel."


def test_a_write_is_tied_to_its_conversation_by_the_tool_use_id(user, host):
    tool = "mcp__memoryguard__memoryguard_memory_write"
    meta = {"claudecode/toolUseId": "t1"} if host.name == "claude" else {"callId": "t1"}
    with host.server() as server:
        assert host.fire("PreToolUse", tool_name=tool, tool_use_id="t1", agent_id="a1").output == {}
        server.call("memory_write", meta, body="Builds use Bazel.")
        host.fire("PreToolUse", tool_name=tool, tool_use_id="t1")
        server.call("memory_write", meta, body="Deploys happen on Tuesdays.")
    main, subagent = user.decision_list(session_id="s1")["items"]
    assert (main["subagent_id"], subagent["subagent_id"], subagent["tool_use_id"]) == ("", "a1", "t1")
    assert host.prompt("do deploys happen on Tuesdays?").output == {}
    assert "Bazel" in host.prompt("do builds use Bazel?").context


def test_a_hint_counts_only_when_the_host_names_no_project(user, project, scratch_home):
    other = repository(scratch_home / "other")
    with Host("claude", cwd=scratch_home).server() as server:
        assert server.call("memory_write", body="Builds use Bazel.")["code"] == "project_required"
        assert server.call("memory_write", body="Builds use Bazel.", project_hint=str(project))["ok"]
    with Host("claude").server() as server:
        server.call("memory_write", body="Deploys happen on Tuesdays.", project_hint=str(other))
    assert user.bodies() == ["Builds use Bazel.", "Deploys happen on Tuesdays."]


def test_the_workspace_variable_overrides_the_project(user, project, scratch_home, monkeypatch):
    user.write("Builds use Bazel.")
    monkeypatch.setenv("MEMORYGUARD_WORKSPACE", str(project))
    with Host("claude", cwd=repository(scratch_home / "other")).server() as server:
        assert server.call("memory_status")["data"]["active_count"] == 1


def test_a_running_server_survives_a_corrupt_store_and_its_repair(server):
    store = data() / "memory.db"
    sound = store.read_bytes()
    store.write_bytes(os.urandom(5000))
    assert server.call("memory_status")["code"] == "store_corrupt"
    store.write_bytes(sound)
    assert server.call("memory_status")["ok"]
