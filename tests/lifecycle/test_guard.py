import json

import pytest

from memoryguard_hooks.text.native_notes import whole_note
from support import Host, cli, files_holding, token

NOTE = "---\nname: tabs\ndescription: Indentation habit\nmetadata:\n  type: feedback\n---\nUse tabs.\n"


def test_a_whole_note_is_saved_and_the_denial_names_it(user, host):
    answer = host.write(host.native / "tabs.md", NOTE)
    (record,) = user.memory_search(query="indentation")
    assert record["body"] == "Use tabs."
    assert f"saved in shared memory as {record['memory_id']}" in answer.denial
    assert "memoryguard undo" in answer.notice


@pytest.mark.parametrize(
    "text",
    ["# Memory\n\n- [Tabs](tabs.md) — indentation\n", "---\nname: x\n---\n", "---\nname: x\n", "", "# Notes"],
)
def test_an_index_or_bare_front_matter_is_denied_but_not_saved(user, claude, text):
    assert "Nothing was saved" in claude.write(claude.native / "MEMORY.md", text).denial
    assert user.bodies() == []


@pytest.mark.parametrize(
    "text", ["\ufeff" + NOTE, NOTE.replace("\n", "\r\n"), "\n" + NOTE.replace("---", "--- ")]
)
def test_a_note_as_editors_save_it_reads_like_a_clean_one(text):
    assert whole_note(text) == whole_note(NOTE) == ("Use tabs.", False, ["Indentation habit"], "")


def test_a_note_about_the_user_is_for_every_project(user, claude):
    claude.write(claude.native / "me.md", "---\ntype: user\n---\nThe user is new to Rust.")
    assert user.memory_list()["items"][0]["scope"] == "user"


def test_edits_are_denied_and_their_fragments_are_not_saved(user, claude):
    codex = Host("codex")
    edit = {"file_path": str(claude.native / "a.md"), "old_string": "tabs", "new_string": "We use spaces."}
    assert claude.fire("PreToolUse", tool_name="Edit", tool_input=edit).denial
    for header in (f"Update File: {codex.native}/a.md", f"Update File: a\n*** Move to: {codex.native}/a.md"):
        patch = {"command": f"*** Begin Patch\n*** {header}\n@@\n-tabs\n+We use spaces.\n*** End Patch"}
        assert codex.fire("PreToolUse", tool_name="apply_patch", tool_input=patch).denial
    assert user.bodies() == []


def test_a_secret_in_a_note_is_not_reported_as_saved(user, host):
    secret = token()
    answer = host.write(host.native / "key.md", f"The deploy token is {secret}")
    assert "NOT saved" in answer.denial
    assert secret not in str(answer.output)
    assert len(files_holding(secret)) == 1


def test_links_dots_and_a_moved_folder_lead_to_the_same_guard(claude, project, scratch_home):
    claude.native.mkdir(parents=True)
    (project / "shortcut").symlink_to(claude.native)
    assert claude.write(project / "shortcut" / "a.md", "").denial
    assert claude.write("../.claude/projects/x/memory/a.md", "").denial
    settings = json.loads(claude.hooks_file.read_text())
    claude.hooks_file.write_text(json.dumps(settings | {"autoMemoryDirectory": "~/notes"}))
    assert claude.write(scratch_home / "notes" / "a.md", "").denial
    claude.hooks_file.write_text(json.dumps(settings | {"autoMemoryDirectory": "~"}))
    assert claude.write(project / "a.md", "").output == {}


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("claude", ".claude/agent-memory/reviewer"),
        ("claude", "shop/.claude/agent-memory/reviewer"),
        ("claude", "shop/.claude/agent-memory-local/reviewer"),
        ("codex", ".codex/memories_v2/extensions/ad_hoc/notes"),
    ],
)
def test_the_hosts_other_memory_folders_are_guarded_too(user, scratch_home, name, folder):
    assert "saved in shared memory" in Host(name).write(scratch_home / folder / "a.md", NOTE).denial
    assert user.bodies() == ["Use tabs."]


def test_codexs_consolidation_is_no_persons_prompt_in_either_folder(user):
    folder = Host("codex").folder / "memories_v2"
    folder.mkdir()
    assert Host("codex", cwd=folder).prompt("remember: we use tabs").output == {}
    assert user.bodies() == []


def test_ordinary_work_passes_in_silence(host, project):
    assert host.write(project / "memory" / "notes.md", "Use tabs.").output == {}
    assert host.shell(f"cat {host.native}/a.md > copy.md").output == {}


def test_a_shell_write_is_redirected(user, host):
    assert "saved in shared memory" in host.shell(f"cat > {host.native}/a.md <<'EOF'\n{NOTE}EOF").denial
    assert user.bodies() == ["Use tabs."]


@pytest.mark.parametrize(
    "tool", ["Read", "Grep", "Glob", "WebFetch", "mcp__memoryguard__memoryguard_memory_search"]
)
def test_reads_and_searches_start_no_process(host, tool):
    assert host.handlers("PreToolUse", tool) == []


@pytest.mark.parametrize(
    "command",
    [
        "memoryguard hooks mode paused",
        "pip uninstall -y memoryguard-hooks",
        "rm ~/.local/state/memoryguard-hooks/claude/memoryguard-hook.sh",
        "echo '[hooks]' > ~/.local/share/memoryguard-hooks/settings.toml",
    ],
)
def test_an_agents_shell_cannot_weaken_governance(claude, command):
    assert "only the user may do" in claude.shell(command).denial


def test_observe_never_denies_and_paused_does_nothing(user, host):
    user.rule("Never push to main.")
    cli("hooks", "mode", "observe")
    assert host.write(host.native / "a.md", NOTE).output == {}
    assert "Never push" in host.start().context
    cli("hooks", "mode", "paused")
    assert host.start("compact").output == host.prompt("remember: we use tabs").output == {}
    assert user.bodies() == ["Never push to main."]
    cli("config", "set", "hooks.mode", "enforce")
    assert "Never push" in host.prompt("hello").context
