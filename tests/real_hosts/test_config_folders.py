"""CLAUDE_CONFIG_DIR and CODEX_HOME move everything, to a path with a space in it too."""

import pytest

from support import cli

RULE = "Run the migration check before each commit."


@pytest.fixture
def config_folders(scratch_home, monkeypatch):
    folders = {"CLAUDE_CONFIG_DIR": scratch_home / "my claude", "CODEX_HOME": scratch_home / "my codex"}
    for variable, folder in folders.items():
        monkeypatch.setenv(variable, str(folder))
    return folders.values()


def test_hooks_tools_and_instructions_work_from_a_moved_folder(host, scratch_home):
    cli("rule", "add", RULE)
    native = host.native_memory / "logo.md"
    run = host.run(
        "Look around.",
        host.call("memory_write", body="Builds use Bazel."),
        host.write(native, "The logo is green.\n"),
        may_write=True,
    )
    assert RULE in run.sent()[0]
    assert "Your long-term memory is MemoryGuard" in run.sent()[0]
    assert {record["body"] for record in cli("memory", "list")} >= {"Builds use Bazel.", "The logo is green."}
    assert not native.exists()
    assert cli("hooks", "status", "--provider", host.name)[0]["state"] == "operational"
    assert [name for name in (".claude", ".claude.json", ".codex") if (scratch_home / name).exists()] == []
