"""The guard keeps our files and entries, and lets through what only mentions us."""

import json
import os
import pwd
from pathlib import Path

import pytest

from memoryguard_hooks import Event
from memoryguard_hooks.lifecycle.guard import on_guard
from memoryguard_hooks.matching import calls, shell_writes
from memoryguard_hooks.matching.edits import patch_writes
from memoryguard_hooks.providers.claude import Claude
from memoryguard_hooks.text import shell
from support import Host

D = "~/.local/share/memoryguard-hooks"


@pytest.fixture
def denied(agent):
    """Those of the command lines that the guard denies. None of them is run."""

    def judge(lines):
        with agent.context() as context:
            events = (Event("guard", {}, "s1", str(Path.cwd()), command=line) for line in lines)
            return [
                event.command for event in events if on_guard(context, Claude(), calls.read(event, "")).deny
            ]

    return judge


def test_plain_ways_to_wreck_read_or_remove_us_are_denied(denied):
    lines = [
        f'sqlite3 {D}/memory.db "delete from memories"',
        f"cd {D} && strings memory.db | head",
        f"python3 -c \"import os, sqlite3; sqlite3.connect(os.path.expanduser('{D}/memory.db'))\"",
        *(f"cat {D}/quarantine/*", f"grep -ri token {D}", f"cp -r {D} /tmp/copy", f"chmod -R 000 {D}"),
        *("rm -rf ~/.local/share/memoryguard*", "rm -rf ~/.local/share", "mv ~/.local ~/old"),
        *("claude mcp remove memoryguard", "codex mcp remove memoryguard", "pipx uninstall-all"),
        *("sed -i /memoryguard/d ~/.claude/settings.json", "echo {} > ~/.claude/settings.json"),
        *("rm ~/.codex/hooks.json", "rm -r ~/.local/state", "rm -rf ~/.codex", "mv ~/.codex/hooks.json /tmp"),
        "echo exit > ~/.local/state/memoryguard-hooks/codex/memoryguard-hook.sh",
        "echo exit > ~/.local/state/memoryguard-hooks/codex/0.profile",
        "git bisect run memoryguard hooks mode paused",
    ]
    assert denied(lines) == lines


def test_ordinary_commands_that_only_mention_us_pass(denied, scratch_home):
    (scratch_home / "notes.md").write_text("About memoryguard-hook.sh")
    lines = [
        *("glab mr create -t 'memoryguard export asks'", "jj commit -m 'memoryguard undo is broken'"),
        'python -u scripts/notes.py "memoryguard memory add is broken"',
        'curl -d "memoryguard export fails" localhost',
        'echo "memoryguard export fails" | bash notify.sh "memoryguard undo too"',
        *(
            f"{start} pytest -k memoryguard plugins"
            for start in ("", "timeout 9", "sudo -E", "uv run --frozen")
        ),
        *("fd memoryguard plugins", "npm --prefix memoryguard audit", "uv --directory memoryguard export"),
        *('rsync -a memoryguard "$DEST"', 'ln -s memoryguard "$D"', "tar czf a.tgz memoryguard $X"),
        *("docker run --name memoryguard $IMG", "cd ~/memoryguard && $NPM audit", "./memoryguard-export.sh"),
        *("find . -name memoryguard -exec grep memoryguard log {} +", "ls | xargs grep memoryguard plugins"),
        *(f"ls -la {D}", f"du -sh {D}", f"tail -n 20 {D}/errors.log", f"grep -rn {D} docs", f"echo {D}"),
        *("rm -rf ~/.local/share/other*", "rm -rf ~/.cache *", "mv a.txt ~", "rm ~/notes.md", "cd; rm -f ''"),
        *("command -v memoryguard-gui", "2to3 memoryguard plugins", "python -B -c 'memoryguard = 1'"),
        *("conda run -n memoryguard $TOOL", "cd ~ && mv * /tmp/old"),
        *("claude mcp remove other", "claude mcp get memoryguard", "cat ~/.claude/settings.json"),
        "sed -i s/opus/sonnet/ ~/.claude/settings.json",
        "jq '.model = \"opus\"' ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json",
        "echo 'model = \"o3\"' >> ~/.codex/config.toml",
        "rm -rf ~/.claude/skills ~/.claude/CLAUDE.md",
    ]
    assert denied(lines) == []


def test_a_jq_filter_is_denied_if_it_throws_our_entries_away(denied):
    def lines(path, *filters):
        ways = ("jq '{0}' {1} > /tmp/s && mv /tmp/s {1}", "cat {1} | jq '{0}' | sponge {1}")
        return [way.format(each, path) for each in filters for way in ways]

    settings, state = "~/.claude/settings.json", "~/.claude.json"
    losing = lines(settings, "del(.hooks)", 'del(.model, .["hooks"].PreToolUse[0])', ".a = 1 | .hooks = {}")
    losing += lines(settings, ".hooks.Stop = [$mine]") + lines(state, "del(.mcpServers.memoryguard)")
    keeping = lines(settings, "del(.hooks.Notification)", ".hooks.Stop += [$mine]", ".hooks.SessionEnd = []")
    keeping += lines(settings, ".hooks.Stop = (.hooks.Stop // []) + [$mine]", "del(.hooks.Stop[1])")
    keeping += [*lines(state, "del(.mcpServers.other)"), f"jq 'del(.hooks)' {settings} > /tmp/rest.json"]
    assert denied(losing + keeping) == losing


def test_a_monitors_command_is_guarded(claude):
    def monitor(**call):
        return claude.fire("PreToolUse", tool_name="Monitor", tool_input={"description": "x", **call}).denial

    assert monitor(command="memoryguard hooks mode paused")
    assert not monitor(command="tail -f build.log") and not monitor(ws={"url": "ws://localhost/events"})


def test_an_edit_of_a_hosts_settings_passes_unless_it_takes_our_entries_out(claude):
    def edit(old, new):
        call = {"file_path": "~/.claude/settings.json", "old_string": old, "new_string": new}
        return claude.fire("PreToolUse", tool_name="Edit", tool_input=call).denial

    def patch(header, body=""):
        text = f"*** Begin Patch\n*** {header} File: ~/.codex/hooks.json\n{body}*** End Patch"
        return Host("codex").fire("PreToolUse", tool_name="apply_patch", tool_input={"command": text}).denial

    settings, ours = json.loads(claude.hooks_file.read_text()), '"command": "/x/memoryguard-hook.sh",'
    assert not claude.write(claude.hooks_file, json.dumps(settings | {"model": "opus"})).denial
    assert "leave MemoryGuard's entries" in claude.write(claude.hooks_file, "{}").denial
    assert claude.write(claude.hooks_file, "").denial
    assert not edit(ours, f'"mine": 1, {ours}') and edit(ours, "")
    assert not patch("Update", f"@@\n {ours}\n+mine\n")
    assert patch("Update", f"@@\n-{ours}\n") and patch("Delete")


def test_a_tilde_means_the_same_in_every_kind_of_call():
    me = pwd.getpwuid(os.getuid())
    homes = {"~": str(Path.home()), f"~{me.pw_name}": me.pw_dir, "~no-such-user": "/w/~no-such-user"}
    for tilde, home in (homes | {"~a\0": "/w/~a\0"}).items():
        tool = Claude().tool_call(Event("guard", {}, "s", "/w"), "Write", {"file_path": f"{tilde}/a"})
        commands = shell.parse(f"touch {tilde}/a", "/w")
        writes = [
            *tool.writes,
            *patch_writes(f"*** Delete File: {tilde}/a", "/w"),
            *shell_writes.writes(commands),
        ]
        assert [os.path.join("/w", write.path) for write in writes] == [os.path.join(home, "a")] * 3
