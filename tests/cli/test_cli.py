import json
import os
import pty
import subprocess

import click
import pytest
from click.shell_completion import ShellComplete

from memoryguard_hooks import __version__
from memoryguard_hooks.cli.main import build
from memoryguard_hooks.cli.output import table
from support import MEMORYGUARD, cli, cli_process, data, refused_process, run, said


def leaves(group, path=()):
    for name, command in group.commands.items():
        yield from (
            leaves(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]
        )


def test_every_command_has_help_and_json():
    for path, command in leaves(build()):
        assert command.help, path
        speaks_mcp = path == ("mcp", "serve-unattended")
        assert speaks_mcp or any("--json" in option.opts for option in command.params), path
    assert __version__ in run("--version").stdout


def test_yes_is_taken_by_a_command_with_no_question_and_is_no_word_of_its_text(project):
    assert cli("rule", "add", "Pass --yes to apt.", "--yes")["mutation_kind"] == "created"
    assert "Pass --yes to apt." in said("search", "--", "--yes")
    cli("rule", "add", "Never run `git push`.")
    assert cli("rule", "test", "git push", "--yes")["verdict"] == "deny"
    assert cli("rule", "test", "--path", "a.py", "--yes")["verdict"] == "allow"
    assert cli("why", "--yes") == cli("why")


@pytest.mark.slow
def test_a_days_commands_print_what_a_person_needs(project):
    def said(*arguments):
        result = run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "No memories" in said("memory", "list")
    assert "memoryguard undo d_" in said("memory", "add", "--dev serves the API on port 8080.")
    assert "Conflicted" in said("memory", "add", "--dev serves the API on port 9090.")
    assert said("memory", "search", "--dev").count("conflicts with m_") == 2
    assert "conflicts resolve" in said("conflicts", "list")
    assert "8080" in said("conflicts", "resolve", cli_process("conflicts", "list")[0]["conflict_id"], "old")
    (record,) = cli_process("memory", "list")
    assert "(superseded) --dev serves the API on port 9090." in said("memory", "show", record["memory_id"])
    said("rule", "add", "Never push to main.")
    assert "rule locked" in said("rule", "list")
    assert "Budget" in said("rule", "preview")
    assert "by operator (cli)" in said("log")
    assert "shop" in said("project", "list")
    assert "screening" in said("plugins", "list")
    assert "hooks.mode" in said("config", "get")
    assert json.loads(said("invoke", "memory_search", '{"query": "push"}'))["data"][0]["locked"]


def test_stored_text_stays_text_in_a_terminal(project):
    cli_process("memory", "add", "[bold]Markup[/bold] :smile: and \x1b[2J escapes")
    printed = run("memory", "list").stdout + run("log").stdout
    assert printed.count("[bold]Markup[/bold] :smile:") == 2
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    "arguments",
    [
        ["nothing"],
        ["hooks", "mode", "off"],
        ["invoke", "memory_list", "{"],
        ["config", "get", "x"],
        ["memory", "edit", "m_1", "--lock"],
        ["rule", "add", "x", "--to", "codex"],
        ["groups", "bind", "claud"],
        ["undo"],
    ],
)
def test_bad_usage_exits_2(arguments):
    assert run(*arguments).returncode == 2
    assert json.loads(run(*arguments, "--json").stdout)["code"] == "invalid_argument"


def test_a_failure_exits_1_with_its_cause_and_remedy(project):
    result = run("memory", "show", "m_0")
    assert (result.returncode, result.stdout) == (1, "")
    assert "Search for it" in result.stderr
    assert "enforce, observe, paused" in refused_process("config", "set", "hooks.mode", "off")["error"]
    assert "Unicode" in refused_process("memory", "add", os.fsdecode(b"caf\xe9"))["error"]
    assert refused_process("export", data() / "memory.db")["code"] == "invalid_argument"


def test_settings_keep_the_users_comments(project):
    data().mkdir(parents=True)
    (data() / "settings.toml").write_bytes(b"\xef\xbb\xbf# mine\r\n[backups]\r\nkeep = 7\r\n")
    cli_process("hooks", "mode", "observe")
    assert cli_process("config", "get", "backups.keep") == {"backups.keep": 7}
    with (data() / "settings.toml").open("a") as file:
        file.write('\n[hook]\nmode = "paused"\n')
    assert "Nothing uses hook.mode" in run("doctor").stdout
    assert "# mine" in (data() / "settings.toml").read_text()


@pytest.mark.parametrize(("reply", "left"), [(b"n\n", 1), (b"y\n", 0)])
def test_in_a_terminal_a_purge_asks_first(project, reply, left):
    memory_id = cli_process("memory", "add", "Builds use Bazel.")["memory_id"]
    ours, theirs = pty.openpty()
    os.write(ours, reply)
    subprocess.run(
        [MEMORYGUARD, "memory", "purge", memory_id], stdin=theirs, capture_output=True, check=False
    )
    os.close(ours), os.close(theirs)
    assert len(cli_process("memory", "list")) == left


@pytest.mark.slow
def test_the_demo_works_and_touches_nothing_of_the_users(scratch_home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "MEMORYGUARD_HOME"):
        monkeypatch.setenv(name, str(scratch_home / name))
    steps = cli_process("demo")
    saw = "\n".join(step["saw"].get("Codex saw", "") for step in steps)
    for text in ("port 6543", "with pnpm", "Hand-off from Claude Code", "FAILED test_upload.py"):
        assert text in saw
    assert list(scratch_home.iterdir()) == []


def test_bash_completes_commands():
    words = "COMP_WORDS=(memoryguard provider re); COMP_CWORD=2; _memoryguard_completion " + MEMORYGUARD
    script = f'{run("completion", "bash").stdout}\n{words}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == "remove repair\n"


def test_hosts_and_paths_are_completed():
    complete = ShellComplete(build(), {}, "memoryguard", "").get_completions
    assert [each.value for each in complete(["provider", "repair"], "c")] == ["claude", "codex", "cursor"]
    for words in (["import"], ["export"], ["source", "add"], ["knowledge", "add"]):
        assert [each.type for each in complete(words, "")] in (["file"], ["dir"]), words


def test_a_table_lines_up_wide_letters_and_wraps_only_its_last_column_in_a_terminal(monkeypatch):
    rows = [("日本語", "one two three four five"), ("a\nb", "[bold]x\x1b")]
    monkeypatch.setenv("COLUMNS", "22")
    with click.Context(click.Command("any")):
        piped = table(("Id", "Text"), rows, "None.")
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        wrapped = table(("Id", "Text"), rows, "None.")
        assert table(("Id", "Text"), [], "None.") == "None."
    assert piped == "Id      Text\n日本語  one two three four five\na       [bold]x\ufffd\nb"
    assert wrapped == piped.replace("three ", "three\n        ")
