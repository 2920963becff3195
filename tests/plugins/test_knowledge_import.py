"""Importing from other MCP servers: the real reference server (`make hosts`), and one made here."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support import Actor, cli, fails, files_holding, run, token

SERVER = Path(__file__).parents[2] / ".hosts/node_modules/@modelcontextprotocol/server-memory/dist/index.js"
# Read now: every test starts with an empty environment.
NODE, IN_CI = shutil.which("node"), bool(os.environ.get("CI"))
OVER_HTTP = """
import sys
from mcp.server.mcpserver import Context, MCPServer
server = MCPServer("notes")
@server.tool()
def dump(owner: str, context: Context) -> dict:
    assert context.request_context.request.headers["x-key"] == "sesame"
    return {"results": [{"id": "1", "memory": f"{owner} prefers tabs."}, {"content": "CI runs nightly."}]}
server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
"""


def configure(path, **servers):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"mcpServers": servers}))


def test_the_reference_server_is_previewed_imported_and_undone(project, scratch_home):
    if not (NODE and SERVER.exists()):
        (pytest.fail if IN_CI else pytest.skip)("No real server-memory: run `make hosts` (needs npm).")
    observations = ["Runs on port 8080", f"Its key is {(secret := token())}"]
    rows = [
        {"type": "entity", "name": "Billing", "entityType": "service", "observations": observations},
        {"type": "entity", "name": "Café", "entityType": "team", "observations": []},
        {"type": "relation", "from": "Café", "to": "Billing", "relationType": "is_owner_of"},
    ]
    (graph := scratch_home / "graph.jsonl").write_text(stored := "\n".join(map(json.dumps, rows)))
    entry = {"command": NODE, "args": [str(SERVER)], "env": {"MEMORY_FILE_PATH": "${HOME}/graph.jsonl"}}
    configure(scratch_home / ".claude.json", memory=entry)
    user, expected = (
        Actor(),
        ["Billing (service): Runs on port 8080", "Café (team)", "Café is owner of Billing"],
    )
    preview = user.external_mcp_import(server="memory")
    assert [each["body"] for each in preview["candidates"]] == expected
    assert (preview["left_out"]["flagged"], user.bodies()) == (1, [])
    imported = cli("knowledge", "import", "memory", "--apply")
    assert (user.bodies(), files_holding(secret), graph.read_text()) == (expected, [], stored)
    user.decision_undo(session_id=imported["session_id"])
    assert user.bodies() == []
    assert fails(user.external_mcp_import, candidate_ids=["c_never_previewed"]) == "candidate_not_found"


def test_another_kind_of_server_over_http(project, scratch_home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    entry = {"type": "http", "url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Key": "${UNSET:-sesame}"}}
    configure(scratch_home / ".cursor/mcp.json", notes=entry)
    user = Actor()
    assert fails(user.external_mcp_import, server="notes") == "server_failed"
    with subprocess.Popen([sys.executable, "-c", OVER_HTTP, str(port)], stderr=subprocess.PIPE) as process:
        try:
            assert any(b"running on" in line for line in process.stderr)
            assert fails(user.external_mcp_import, server="notes") == "invalid_argument"
            assert fails(user.external_mcp_import, server="notes", tool="dump") == "server_failed"
            preview = user.external_mcp_import(server="notes", tool="dump", arguments={"owner": "Ops"})
        finally:
            process.terminate()
    assert [each["body"] for each in preview["candidates"]] == ["Ops prefers tabs.", "CI runs nightly."]


def test_listing_and_failing_reveal_nothing_of_an_entry(agent, user, project, scratch_home):
    local = {"command": "/no/such/notes", "args": ["--key", "sesame"], "env": {"KEY": "sesame"}}
    remote = {"url": "http://sesame@127.0.0.1/sesame?key=sesame", "headers": {"Key": "sesame"}}
    configure(scratch_home / ".claude.json", notes=local, web=remote, line={"command": "run --key a/sesame"})
    configure(project / ".mcp.json", notes={"command": "other"})
    (scratch_home / ".codex/config.toml").write_text(
        '[mcp_servers.db]\ncommand = "db"\n[mcp_servers.memoryguard]\n'
    )
    (scratch_home / ".cursor").mkdir()
    (scratch_home / ".cursor/mcp.json").write_text('{"key": sesame')
    listed = agent.external_mcp_list()
    assert [
        (each["name"], each["provider"], each["transport"], each["program"]) for each in listed["items"]
    ] == [
        ("notes", "claude", "stdio", "notes"),
        ("web", "claude", "http", None),
        ("line", "claude", "stdio", None),
        ("db", "codex", "stdio", "db"),
    ]
    assert [each["file"] for each in listed["problems"]] == [str(scratch_home / ".cursor/mcp.json")]
    assert fails(user.external_mcp_import, server="notes") == "invalid_argument"
    assert fails(user.external_mcp_import, server="none") == "server_not_found"
    failed = run("knowledge", "import", "notes", "--file", scratch_home / ".claude.json")
    assert (failed.returncode, "No such file" in failed.stderr) == (1, True)
    assert "sesame" not in json.dumps(listed) + failed.stderr


PAGED = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    given = request.get("params") or {}
    def tools(name):
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}}]}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "paged", "version": "1"}},
        "tools/list": tools("list_memories") if given.get("cursor") else tools("add") | {"nextCursor": "2"},
        "tools/call": {"content": [{"type": "text", "text": "Found 2 memories"}],
                       "structuredContent": {"memories": [{"text": "We use tabs."}, "CI runs nightly."]}},
    }.get(request["method"])
    if "id" in request:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


def test_a_server_that_pages_its_tools_and_answers_in_structured_content(project, scratch_home):
    configure(scratch_home / ".claude.json", paged={"command": sys.executable, "args": ["-c", PAGED]})
    preview = Actor().external_mcp_import(server="paged")
    assert [each["body"] for each in preview["candidates"]] == ["We use tabs.", "CI runs nightly."]
