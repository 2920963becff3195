"""TRAE cannot be run in tests, so these play its documented payloads to what we install."""

import json

import pytest

from support import Host, Server, cli, data


def tree(home):
    return sorted(
        str(p.relative_to(home))
        for p in home.rglob("*")
        if p.is_file() and ".local" not in p.parts and "trae" in str(p.relative_to(home)).lower()
    )


def state():
    (status,) = cli("provider", "list")[-1:]
    return status["state"]


@pytest.fixture
def trae(user, scratch_home):
    (scratch_home / ".config" / "Trae").mkdir(parents=True)
    cli("provider", "repair", "trae")
    return Host("trae")


def test_each_edition_that_exists_is_set_up_and_none_is_guessed(scratch_home):
    assert cli("provider", "repair", "trae")[0]["state"] == "absent"
    for folder in (".config/Trae CN", ".trae-cn-server", ".trae-cn", ".config/Trae"):
        (scratch_home / folder).mkdir(parents=True)
    (scratch_home / ".trae-cn" / "user_rules").write_text("Be brief.\n")
    cli("provider", "repair", "all")
    assert tree(scratch_home) == [
        ".config/Trae CN/User/mcp.json",
        ".config/Trae/User/mcp.json",
        ".trae-cn-server/data/Machine/mcp.json",
        *(f".trae-cn/{name}" for name in ("hooks.json", "user_rules")),
        *(f".trae/{name}" for name in ("hooks.json", "user_rules/memoryguard.md")),
    ]
    assert "trae/memoryguard-hook.sh" in (scratch_home / ".trae-cn" / "hooks.json").read_text()
    assert "memoryguard_memory_write" in (scratch_home / ".trae-cn" / "user_rules").read_text()
    cli("provider", "remove", "trae")
    assert tree(scratch_home) == [".trae-cn/user_rules"]
    assert (scratch_home / ".trae-cn" / "user_rules").read_text() == "Be brief.\n"


def test_it_needs_enabling_and_is_never_operational(trae):
    assert state() == "needs_action"
    assert cli("doctor")["healthy"]
    trae.start()
    (status,) = cli("hooks", "status", "--provider", "trae")
    assert (status["state"], status["fallback"]) == ("observed", True)
    assert "onFailure" not in trae.hooks_file.read_text()


def test_its_hooks_deliver_capture_and_guard(trae, user, scratch_home):
    user.rule("Never push to main.")
    assert "Never push" in trae.start().context
    saved = trae.prompt("remember: we use tabs")
    assert (list(saved.output), "Tell the user" in saved.context) == (["hookSpecificOutput"], True)
    assert "saved in shared memory" in trae.write(trae.native / "user_profile.md", "I like tea.").denial
    command = {"command": "echo x >> ~/.trae-cn/memory/projects/a/project_memory.md"}
    assert trae.fire("PreToolUse", tool_name="RunCommand", tool_input=command).denial
    assert trae.fire("PreToolUse", tool_name="Edit", tool_input={"unknown": "keys"}).output == {}
    (data() / "memory.db").write_bytes(b"not a database" * 500)
    assert "corrupt" in trae.write("a.txt", "hi").denial


def test_its_own_keys_in_our_entry_survive_repair(trae, scratch_home):
    path = scratch_home / ".config" / "Trae" / "User" / "mcp.json"
    config = json.loads(path.read_text())
    config["mcpServers"]["memoryguard"] |= {"fromGalleryId": "x", "command": "/old/python"}
    path.write_text(json.dumps(config))
    cli("provider", "repair", "trae")
    entry = json.loads(path.read_text())["mcpServers"]["memoryguard"]
    assert (entry["fromGalleryId"], "type" in entry) == ("x", False)
    with Server(entry) as server:
        assert server.call("memory_status")["data"]["scope"]["project"] == "shop"


def test_what_a_user_adds_to_our_rules_file_survives(trae, user):
    rules = trae.folder / "user_rules" / "memoryguard.md"
    assert rules.read_text().startswith("---\nalwaysApply: true\n---\n")
    rules.write_text(rules.read_text() + "Be brief.\n")
    assert user.provider_install(providers=["trae"])[0]["changes"] == []
    user.provider_remove(providers=["trae"])
    assert rules.read_text().split() == ["---", "alwaysApply:", "true", "---", "Be", "brief."]


def test_a_server_that_is_switched_off_is_reported(trae, user, scratch_home):
    path = scratch_home / ".config" / "Trae" / "User" / "mcp.json"
    path.write_text(path.read_text().replace('"command"', '"disabled": true, "command"'))
    (status,) = user.provider_list(providers=["trae"])
    assert (status["healthy"], "Settings > MCP" in status["action"]) == (False, True)
