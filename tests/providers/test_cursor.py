"""Cursor cannot be run in tests, so these play payloads made from its schema to what we install."""

import json
import subprocess

import pytest

from support import PAYLOADS, Host, Server, cli, data, repository

RULE = "Never push to main."


class Cursor(Host):
    def __init__(self, roots):
        super().__init__("cursor")
        self.roots = [str(root) for root in roots]

    def event(self, name, **fields):
        """The one JSON object that the installed hook printed."""
        payload = {"hook_event_name": name, "conversation_id": "c1", "cursor_version": "3.20.17"}
        payload |= {"workspace_roots": self.roots, **fields}
        (handler,) = self.handlers(name, fields.get("tool_name", ""))
        stdin = json.dumps(payload).encode()
        return json.loads(
            subprocess.check_output(handler["command"], shell=True, input=stdin, cwd=self.folder)
        )

    def told(self, prompt="hello"):
        return self.event("beforeSubmitPrompt", prompt=prompt).get("additional_context", "")

    def gate(self, command="ls"):
        return self.event("preToolUse", tool_name="Shell", tool_input={"command": command}, cwd="")

    def server_entry(self):
        return json.loads((self.folder / "mcp.json").read_text())["mcpServers"]["memoryguard"]


@pytest.fixture
def cursor(user, project):
    user.provider_install(providers=["cursor"])
    user.rule(RULE)
    return Cursor([project])


def test_only_the_gate_fails_closed_and_no_rules_file_is_written(cursor):
    config = json.loads(cursor.hooks_file.read_text())
    (gate,) = (
        handler for handlers in config["hooks"].values() for handler in handlers if "failClosed" in handler
    )
    assert (config["version"], gate["failClosed"], gate["timeout"]) == (1, True, 30)
    assert [gate] == cursor.handlers("preToolUse", "Shell") == cursor.handlers("preToolUse", "Write")
    assert cursor.handlers("preToolUse", "Read") == []
    assert sorted(path.name for path in cursor.folder.iterdir()) == ["hooks.json", "mcp.json"]
    (status,) = cli("hooks", "status", "--provider", "cursor")
    assert (status["state"], "subagents" in status["limits"][0]) == ("redirected", True)
    cli("provider", "remove", "cursor")
    assert not cursor.folder.exists()


def test_every_sample_payload_gets_one_fitting_object(cursor, user, project):
    for path in (PAYLOADS / "cursor").glob("*.json"):
        raw = path.read_bytes().replace(b"/home/user/project", bytes(project))
        payload = json.loads(raw)
        event, tool = payload["hook_event_name"], payload.get("tool_name", "")
        if cursor.handlers(event, tool):
            output = cursor.send(event, raw, tool).output
            output.pop("additional_context", None)
            expected = {"preToolUse": {"permission": "allow"}, "beforeSubmitPrompt": {"continue": True}}
            assert output == expected.get(event, {}), path.name
    assert "测试用 pytest。" in user.bodies(all_projects=True)


def test_rules_go_by_hook_at_the_start_the_first_prompt_and_after_compaction(cursor):
    for text in (cursor.event("sessionStart")["additional_context"], cursor.told()):
        assert RULE in text
        assert "Do not write your own" in text
    assert cursor.told() == ""
    assert cursor.event("postToolUse", tool_name="Write") == cursor.event("preCompact") == {}
    assert RULE in cursor.event("postToolUse", tool_name="Write")["additional_context"]
    assert cursor.told() == ""
    cursor.event("preCompact")
    assert "Do not write your own" in cursor.told()


def test_a_full_pack_fits_cursors_smaller_cap(cursor, user):
    for letter in "abc":
        user.rule(letter * 1900)
    user.write("Kafka lag is in the runbook. " * 30)
    told = cursor.told("remember: " + "kafka lag matters. " * 50)
    assert "c" * 1900 in told
    assert len(told) <= 9000


def test_the_model_passes_on_what_cursor_cannot_show(cursor):
    assert "Tell the user: MemoryGuard saved" in cursor.told("remember: we use tabs")


def test_an_option_that_an_earlier_release_installed_needs_no_repair(user, cursor):
    hooks = json.loads(cursor.hooks_file.read_bytes())
    hooks["hooks"]["stop"][0]["loop_limit"] = 1
    cursor.hooks_file.write_text(json.dumps(hooks))
    assert user.provider_install(providers=["cursor"], dry_run=True)[0]["changes"] == []


def test_a_stop_never_follows_up(cursor):
    cursor.told("From now on, answer briefly")
    assert cursor.event("stop", status="completed", loop_count=0) == {}


def test_the_gate_always_answers_and_denies_only_when_it_should(cursor):
    assert cursor.gate("memoryguard hooks mode paused")["permission"] == "deny"
    (data() / "memory.db").write_bytes(b"not a database" * 500)
    denial = cursor.gate()
    assert denial["permission"] == "deny"
    assert "corrupt" in denial["user_message"] == denial["agent_message"]
    assert cursor.event("beforeSubmitPrompt", prompt="hello")["continue"] is True
    assert cursor.send("preToolUse", b"", "Shell").output["permission"] == "deny"
    for mode in ("observe", "paused"):
        cli("hooks", "mode", mode)
        assert cursor.gate() == {"permission": "allow"}
    cursor.lose_the_package()
    assert (cursor.gate(), cursor.event("stop")) == ({"permission": "allow"}, {})
    assert "not set up here" in cursor.event("sessionStart")["additional_context"]


def test_the_root_that_holds_the_file_decides(project, scratch_home):
    from memoryguard_hooks.providers.cursor import Cursor

    payload = {"hook_event_name": "preToolUse", "conversation_id": "c", "tool_name": "Write", "cwd": ""}
    payload |= {"workspace_roots": ["/a/app", "/a/app-lib"], "tool_input": '{"file_path": "/a/app-lib/x.py"}'}
    assert Cursor().decode("guard", payload).launch_folder == "/a/app-lib"


def test_a_server_started_at_home_finds_the_project(cursor, project, scratch_home, monkeypatch):
    def project_name(server):
        return server.call("memory_status")["data"]["scope"]["project"]

    entry = cursor.server_entry()
    with Server(entry, scratch_home) as server:
        assert project_name(server) is None
        server.request("initialize", capabilities={"roots": {}})
        asked = server.exchange(b'{"method": "notifications/initialized"}')
        roots = [{"uri": repository(scratch_home / "my app").as_uri()}]
        server.tell(json.dumps({"id": asked["id"], "result": {"roots": roots}}).encode())
        assert project_name(server) == "my app"
    with Server(entry | {"env": entry["env"] | {"MEMORYGUARD_FOLDER": str(project)}}, scratch_home) as server:
        assert project_name(server) == "shop"
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", f"{project},{scratch_home / 'my app'}")
    with Server(entry, scratch_home) as server:
        assert project_name(server) == "shop"


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_write_is_tied_to_its_conversation_and_project_by_its_arguments(
    cursor, user, scratch_home, wrapped
):
    arguments = {"body": "Builds use Bazel."}
    call = {"tool_name": "MCP:memoryguard_memory_write", "tool_input": json.dumps(arguments)}
    if wrapped:
        call = {
            "tool_name": "CallMcpTool",
            "tool_input": {"server": "user-memoryguard", "arguments": arguments},
        }
    cursor.event("preToolUse", tool_use_id="t1", **call)
    with Server(cursor.server_entry(), scratch_home) as server:
        assert server.call("memory_write", **arguments)["data"]["scope"] == "project"
    (entry,) = user.decision_list(session_id="c1")["items"]
    assert (entry["agent_instance_id"], entry["tool_use_id"]) == ("cursor", "t1")
