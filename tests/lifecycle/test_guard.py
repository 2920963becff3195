import json
import random

import pytest

from memoryguard_hooks.lifecycle import shell_writes
from memoryguard_hooks.lifecycle.patches import patch_writes
from memoryguard_hooks.text import shell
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
    assert whole_note(text) == whole_note(NOTE) == ("Use tabs.", False, ["Indentation habit"])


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
    ("command", "written"),
    [
        ("echo 'Use tabs.' > /m/a.md", [("/m/a.md", "Use tabs.")]),
        ('echo -e "a\\nb">/m/a.md', [("/m/a.md", "a\nb")]),
        ("printf '%s\\n' one two >> /m/new.md", [("/m/new.md", "one\ntwo\n")]),
        ("echo hi | tee -a /m/a.md >/dev/null", [("/m/a.md", "hi")]),
        ("cat <<-EOF | sudo tee /m/a.md\n\tdon't\n\tEOF\nls", [("/m/a.md", "don't")]),
        ("mkdir -p /m && cd /m && echo hi > a.md", [("/m/a.md", "hi")]),
        ("(cd /m; ls); echo hi > a.md", [("/w/a.md", "hi")]),
        ('D=/m; echo "$D" > "${D}/a b.md"', [("/m/a b.md", None)]),
        ('echo hi > "${NOT_SET:-/m}/a.md"', [("/m/a.md", "hi")]),
        ("cat > /m/a.md <<EOF\n$SECRET\nEOF", [("/m/a.md", None)]),
        ("bash -lc 'echo hi > /m/a.md'", [("/m/a.md", "hi")]),
        ("x=$(date > /m/a.md)", [("/m/a.md", None)]),
        ("echo `date > /m/a.md`", [("/m/a.md", None)]),
        ("if true; then cp a /m/; fi", [("/m/", None)]),
        ("for f in /m/*.md; do rm -f $f; done", [("/m/*.md", None)]),
        ("dd if=a of=/m/a.md", [("/m/a.md", None)]),
        ("find /m -delete", [("/m", None)]),
        ("sed -i.bak s/a/b/ /m/a.md", [("/w/s/a/b/", None), ("/m/a.md", None)]),
        ("python3 -c \"open('/m/a.md', 'w').write('x')\"", [("/m/a.md", None)]),
        (
            "apply_patch <<'P'\n*** Begin Patch\n*** Add File: /m/a.md\n+hi\n*** End Patch\nP",
            [("/m/a.md", "hi")],
        ),
        ("cat /m/a.md 2>&1 | grep '>' # > /m/b.md", []),
        ("sed -n 1,5p /m/a.md; find /m -name '*.md'; wc -l < /m/a.md", []),
        ("python3 -c \"print(open('/m/a.md').read())\"", []),
        ("python3 -c \"t = open('/m/a.md').read(); open('out.json', 'w').write(t)\"", []),
        ("python3 -c \"p = '/m/a.md'; open(p, 'w').write('x')\"", [("/m/a.md", None)]),
        ("echo $((1<<2))\necho hi > /m/a.md", [("/m/a.md", "hi")]),
        ("cp /m/a.md .", [("/w/.", None)]),
        ("git commit -m \"$(cat <<'EOF'\nDon't echo x > /m/a.md (ever)\nEOF\n)\"", []),
    ],
)
def test_what_a_command_line_writes(command, written):
    assert shell_writes.writes(shell.parse(command, "/w")) == written


def test_any_text_can_be_read_as_a_command_or_a_patch():
    pieces = [
        *"'\"\\$`()<>|&;#~\n ={}\0\t",
        "<<",
        "$(",
        "EOF",
        "cd",
        "echo",
        "bash",
        "-c",
        "tee",
        "*** Add File: ",
        "+",
    ]
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        writes = shell_writes.writes(shell.parse(text, "/w")) + patch_writes(text, "/w")
        assert all(write.path.startswith("/") for write in writes), text


@pytest.mark.parametrize(
    "command",
    [
        "memoryguard hooks mode paused",
        "pip uninstall -y memoryguard-hooks",
        "rm ~/.claude/memoryguard-hook.sh",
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
