"""MCP 2026-07-28, which has no handshake, beside the versions that have one."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root

VERSION = "io.modelcontextprotocol/protocolVersion"


@pytest.mark.filterwarnings("ignore:.*roots")
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_names_the_project_by_its_roots(
    user, claude, project, scratch_home, mode, version
):
    async def roots(_):
        return ListRootsResult(roots=[Root(uri=project.as_uri())])

    async def use():
        entry = claude.server_entry()
        launch = StdioServerParameters(
            command=entry["command"], args=entry["args"], env=entry["env"], cwd=scratch_home
        )
        async with Client(launch, mode=mode, list_roots_callback=roots) as client:
            assert (client.protocol_version, client.server_info.name) == (version, "memoryguard")
            assert "memoryguard_memory_write" in client.instructions
            await client.list_tools()
            await client.list_tools()  # By now the older kind of client has answered for its roots.
            result = await client.call_tool("memoryguard_memory_write", {"body": "Builds use Bazel."})
        return json.loads(result.content[0].text)["data"]["memory_id"]

    assert user.memory_read(memory_id=asyncio.run(use()))["project_ref"]
    assert user.bodies() == ["Builds use Bazel."]


def test_an_unknown_version_is_told_the_known_ones(claude):
    with claude.server() as server:
        error = server.request("server/discover", _meta={VERSION: "2099-01-01"})["error"]
        assert (error["code"], error["data"]["supported"][0]) == (-32022, "2026-07-28")
        assert (
            server.request("tools/list", _meta={VERSION: "2026-07-28"})["result"]["resultType"] == "complete"
        )
        assert "resultType" not in server.request("tools/list")["result"]
