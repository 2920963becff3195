"""An agent cannot switch us off in a host's settings, and can make any other change to them."""

from support import write_files

PLUGIN = '"memoryguard@memoryguard": true'
CLAUDE = f'{{"disableAllHooks": false, "enabledPlugins": {{{PLUGIN}, "other@market": true}}}}'
SERVER = '[mcp_servers.memoryguard]\nargs = ["mcp"]\n'


def test_switching_us_off_is_denied_and_other_changes_pass(claude, project, scratch_home):
    write_files(project, {".claude/settings.json": CLAUDE})
    settings, local = (project / ".claude" / name for name in ("settings.json", "settings.local.json"))
    codex = project / ".codex" / "config.toml"

    def edit(old, new):
        change = {"file_path": str(settings), "old_string": old, "new_string": new}
        return claude.fire("PreToolUse", tool_name="Edit", tool_input=change)

    denied = [
        claude.write(local, '{\n  "disableAllHooks" : true\n}'),
        edit("false", "true"),
        edit(f"{PLUGIN}, ", ""),
        claude.shell(f"jq '.disableAllHooks = true' {claude.hooks_file} > t && mv t {claude.hooks_file}"),
        claude.shell("printf '[features]\\nhooks = false\\n' >> ~/.codex/config.toml"),
        claude.write(codex, f"{SERVER}enabled = false\n"),
        claude.shell("codex features disable hooks"),
    ]
    assert ["only the user" in each.denial for each in denied] == [True] * len(denied)
    passed = [
        edit('"other@market": true', '"other@market": false'),
        claude.write(local, '{"disableAllHooks": false}'),
        claude.write(project / "fixtures" / ".claude" / "settings.json", '{"disableAllHooks": true}'),
        claude.write(codex, f"{SERVER}[mcp_servers.other]\nenabled = false\n"),
    ]
    assert [each.denial for each in passed] == [""] * len(passed)
