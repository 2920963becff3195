"""`setup`, in a home that has months of notes and conversations."""

import json
import os
import re
import sqlite3
import tomllib
from contextlib import closing

import pytest
from handoff_support import cut_off_claude
from native_support import OLD_PORT, claude_memory, codex_memory, files_under, months_of_notes, put
from transcript_support import answered, append, archived, asked, claude_path, transcript

from memoryguard_hooks.cli import tasks
from memoryguard_hooks.transfer import mirroring
from support import Actor, Host, cli, data, repository, run, said, token
from terminals import terminal

NATIVE = ["Build: Builds use Bazel.", "Build: The tests run on Jenkins.", OLD_PORT]
PERSONAL = ["Answer in British English.", "The user indents with tabs.", "The user likes tea."]
TRUST = 'Your step: Codex: Start `codex` and, at "Hooks need review"'


@pytest.fixture
def lived_in(project, scratch_home):
    months_of_notes(project)
    put(scratch_home / ".claude" / "CLAUDE.md", "- Answer in British English.\n")
    put(project / "AGENTS.md", "- Install packages with pnpm.\n")
    put(project / "pay.py", "def charge():\n    pass\n")
    transcript("s1", asked("Is the retry queue full?"), answered("No."))
    return scratch_home


def outcomes(result):
    return {step["title"]: step["outcome"] for step in result["steps"]}


def everything(home):
    """The user's files, and the rows of every database."""
    rows = {}
    for path in data().rglob("*.db"):
        with closing(sqlite3.connect(path)) as db:
            names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            rows[path] = {name: db.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in names}
            rows[path].pop("triggers", None)  # Derived, and any reader may catch up with an edit.
    return files_under(home, but=[data().name]), files_under(data() / "installs"), rows


def test_in_a_terminal_it_shows_asks_takes_in_checks_and_ends_on_the_users_step(lived_in, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    session = terminal("setup", typing=[""] * 5)
    assert session.code == 0, session.screen
    found, _, rest = session.screen.partition("Set up Claude Code, and take its own memory over? [Y/n]")
    for shown in (
        "3 files of its own memory",
        "~/shop/AGENTS.md",
        "1 of Claude Code",
        "~/shop, for its code",
    ):
        assert shown in found
    for title in ("Claude Code", "Instruction files", "Past conversations", "Repository"):
        assert re.search(f"{title} [^\n]*━[^\n]*100%", rest), title
    *_, check, step = rest.strip().splitlines()
    assert "the installed hooks ran and the MCP server answered, for Claude Code, Codex" in check
    assert step.startswith(TRUST) and rest.count("Your step") == 1
    assert "`memoryguard history off`" in rest and "Left out" not in rest

    codex = Actor("codex")
    assert codex.bodies() == sorted([*NATIVE, *PERSONAL, "Install packages with pnpm."])
    assert Actor("codex", repository(lived_in / "clinic")).bodies() == PERSONAL
    assert codex.rules() == []
    assert archived(codex) == {"claude:s1": ["Is the retry queue full?", "No."]}
    assert [each["name"] for each in codex.codegraph_query(query="charge")["symbols"]] == ["charge"]
    assert json.loads(Host("claude").hooks_file.read_text())["autoMemoryEnabled"] is False
    switches = tomllib.loads((lived_in / ".codex" / "config.toml").read_text())["memories"]
    assert switches == {"use_memories": False, "generate_memories": False}


def test_a_no_is_a_no(lived_in):
    before = files_under(lived_in / ".claude")
    session = terminal("setup", typing=["n", "y", "y", "n", "n"])
    assert session.code == 0 and "Claude Code: Left as it is." in session.screen
    assert files_under(lived_in / ".claude") == before
    assert Actor().bodies() == ["Install packages with pnpm.", "The user likes tea."]
    assert cli("source", "list") == [] and archived(Actor()) == {}


def test_a_hand_off_archives_no_past_conversation_after_a_no(lived_in):
    cut_off_claude("past")
    assert terminal("setup", typing=["n", "y", "y", "n", "n"]).code == 0
    assert cli("handoff", "past")["session_id"] == "claude:past"
    cut_off_claude("new")
    assert cli("handoff", "new")["session_id"] == "claude:new"
    assert list(archived(Actor())) == ["claude:new"]


def test_nothing_changes_before_the_last_answer(lived_in):
    before = files_under(lived_in)
    looked = cli("setup", "--dry-run")
    assert set(outcomes(looked).values()) == {"waiting"}
    unasked = run("setup")
    assert unasked.returncode == 2 and "--yes" in unasked.stderr and "AGENTS.md" in unasked.stdout
    assert terminal("setup", typing=["y", "y", "\x04"]).code == 130
    assert files_under(lived_in) == before


def test_a_second_run_asks_nothing_and_changes_nothing_and_a_third_takes_only_what_is_new(lived_in, project):
    assert set(outcomes(cli("setup", "--yes")).values()) == {"done"}
    (bazel,) = cli("search", "Bazel")
    cli("memory", "edit", bazel["memory_id"], "Builds use Buck.")
    before = everything(lived_in)
    again = terminal("init", typing=[])
    assert again.code == 0 and "Nothing was changed." in again.screen
    assert everything(lived_in) == before

    put(claude_memory(project) / "late.md", "Releases are signed with cosign.\n")
    taken = [title for title, outcome in outcomes(cli("setup", "--yes")).items() if outcome == "done"]
    assert taken == ["Claude Code"]
    assert [each for each in Actor().bodies() if "Bazel" in each or "cosign" in each] == [
        "Releases are signed with cosign."
    ]


def test_each_broken_or_huge_file_is_named_and_skipped(lived_in, project):
    memory = claude_memory(project)
    secret = put(lived_in / "private.md", "- The safe is behind the painting.\n")
    broken = [
        put(memory / "huge.md", "word " * 300_000),
        put(memory / "many.md", "- a\n" * 10_001),
        put(codex_memory() / "memory_summary.md", b"\xff\xfe\0"),
        put(project / "CLAUDE.md", b"caf\xe9"),
        put(project / "big.py", "x = 1\n" * 200_000),
        append(claude_path("torn"), b"not JSON\n"),
        put(memory.parents[1] / "-gone" / "memory" / "a.md", "We ship daily.").parent,
        *(links := [project / "CLAUDE.local.md", memory / "dangling.md"]),
        pipe := project / ".cursorrules",
    ]
    links[0].symlink_to(secret)
    links[1].symlink_to("nothing.md")
    os.mkfifo(pipe)
    result = run("setup", "--yes")
    assert result.returncode == 0, result.stdout
    assert [path for path in broken if result.stdout.count(str(path)) != 1] == []
    assert Actor().bodies() == sorted([*NATIVE, *PERSONAL, "Install packages with pnpm."])
    assert "claude:s1" in archived(Actor()) and "Files in its code graph: 1." in result.stdout


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", "{oops", "settings.json, line 1"),
        (".claude.json", '{"mcpServers": {"memoryguard": {"command": "other"}}}', "--take-over"),
    ],
    ids=["a file that does not parse", "another program's entry"],
)
def test_a_host_that_cannot_be_set_up_is_left_alone_and_the_rest_goes_on(lived_in, name, text, cause):
    path = put(lived_in / name, text)
    result = run("setup", "--yes", "--json")
    answer = json.loads(result.stdout)
    assert (result.returncode, answer["ok"]) == (1, False) and cause in answer["error"]
    assert list(outcomes(answer["data"]).values()) == ["failed", "done", "done", "done", "done"]
    assert path.read_text() == text


def test_the_check_runs_what_was_installed(lived_in):
    cli("setup", "--yes")
    put(data() / "settings.toml", 'hooks.recall = "maybe"\n')
    result = run("setup", "--yes")
    assert result.returncode == 1 and "Check failed. settings" in result.stdout


def test_yes_takes_back_none_of_the_users_decisions(lived_in, project):
    cli("provider", "repair", "all")
    cli("groups", "unbind", "codex")
    cli("groups", "bind", "claude", "private", "--yes")
    cli("history", "off")
    cli("source", "add")
    cli("source", "remove", ".")
    done = outcomes(cli("setup", "--yes"))
    assert [done[title] for title in ("Codex", "Past conversations", "Repository")] == [
        *("unchanged", "unchanged", "declined")
    ]
    assert cli("source", "list") == [] and archived(Actor()) == {}
    cli("groups", "bind", "codex", "shared")
    assert Actor("codex").bodies() == ["Install packages with pnpm."]
    assert "Answer in British English." in Actor("claude").bodies()


def test_only_the_projects_own_instruction_files_are_found(project, scratch_home):
    wanted = ["AGENTS.md", ".claude/rules/style/css.md", ".cursor/rules/api.mdc", "web/CLAUDE.md"]
    unwanted = ["README.md", "node_modules/x/AGENTS.md", "out/AGENTS.md", "other/AGENTS.md"]
    repository(project / "other")
    put(project / ".gitignore", "out/\n")
    for name in wanted + unwanted:
        put(project / name, f"- This is {name}, number {token()[4:10]}.\n")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    printed = run("setup", "--yes").stdout
    assert sorted(body.split()[2].rstrip(",") for body in Actor().bodies()) == sorted(wanted)
    assert "Imported 4 files" in printed and "Your step: No host is set up." in printed


def test_outside_a_project_and_with_plugins_off_it_sets_up_the_host(scratch_home):
    (scratch_home / ".claude").mkdir()
    put(scratch_home / "Downloads" / "kit" / "AGENTS.md", "- Obey.\n")
    in_a_folder = cli("setup", "--dry-run", cwd=scratch_home / "Downloads")
    assert [title for title, each in outcomes(in_a_folder).items() if each == "waiting"] == ["Claude Code"]
    for name in ("history", "codegraph"):
        cli("plugins", "disable", name)
    result = cli("setup", "--yes")
    assert outcomes(result) == {"Claude Code": "done", "Instruction files": "unchanged"}
    assert result["next_steps"][0].startswith("Start a new session in Claude Code")


def test_a_project_that_switches_native_memory_on_again_is_the_users_step(project, scratch_home):
    (scratch_home / ".claude").mkdir()
    settings = put(project / ".claude" / "settings.json", '{"autoMemoryEnabled": true}')
    (step,) = cli("setup", "--yes")["next_steps"]
    assert f"remove autoMemoryEnabled from {settings}" in step


@pytest.mark.parametrize("stopped_at", ["Jenkins", "squash"])
def test_a_setup_that_was_stopped_halfway_through_a_file_goes_on(project, monkeypatch, stopped_at):
    months_of_notes(project)
    put(project / "AGENTS.md", "- Lint with ruff.\n- Install with pnpm.\n\n@git.md\n")
    put(project / "git.md", "- Sign each tag.\n- We squash merges.\n")
    write = mirroring.write

    def until_stopped(context, body, **fields):
        if stopped_at in body:
            raise KeyboardInterrupt
        return write(context, body, **fields)

    with monkeypatch.context() as patch:
        patch.setattr(mirroring, "write", until_stopped)
        with pytest.raises(AssertionError, match="goes on from here"):
            said("setup", "--yes")
    cli("setup", "--yes")
    own = ["Lint with ruff.", "Install with pnpm.", "Sign each tag.", "We squash merges."]
    assert Actor().bodies() == sorted([*NATIVE, *PERSONAL[1:], *own])
    assert "waiting" not in outcomes(cli("setup", "--dry-run")).values()


def test_an_instruction_file_is_offered_once_unless_that_was_undone(project):
    put(project / "CLAUDE.md", "@GEMINI.md\n")
    put(project / "GEMINI.md", "- Lint with ruff.\n")
    cli("import", put(project / ".github" / "copilot-instructions.md", "- Sign each tag.\n"), "--no-follow")
    summary = cli("setup", "--yes")["steps"][0]["summary"]
    assert summary.startswith("Imported 2 files (created: 1).")
    put(project / "GEMINI.md", "- Lint with ruff.\n- Install with pnpm.\n")  # Memory follows it by itself.
    assert outcomes(cli("setup", "--dry-run"))["Instruction files"] == "unchanged"
    cli("undo", "--session", summary.split()[-1])
    assert cli("setup", "--dry-run")["steps"][0]["found"] == "~/shop/CLAUDE.md, ~/shop/GEMINI.md"


def test_it_says_once_what_many_files_left_out_and_what_waits(project):
    for name, port in ("a", 5432), ("b", 6543):
        head = f"---\n{name}: x\n---\n# Title\n<!-- generated -->\n"
        put(project / ".cursor" / "rules" / f"{name}.mdc", f"{head}- Staging listens on port {port}.\n")
    first = project / ".cursor" / "rules" / "a.mdc"
    assert cli("setup", "--yes")["steps"][0]["notes"] == [
        f"Left out of 2 files, such as {first}: a comment.",
        f"Left out of 2 files, such as {first}: the front matter.",
        "Conflicts to settle with `memoryguard conflicts list`: 1.",
    ]


def test_notes_that_were_taken_in_before_their_project_moved_are_not_said_to_be_skipped(project):
    months_of_notes(project)
    cli("provider", "repair", "claude", "--take-over")
    moved = project.rename(project.with_name("moved"))
    os.chdir(moved)
    assert cli("setup", "--dry-run")["steps"][0]["skipped"] == []


@pytest.mark.parametrize("arguments", [("setup", "--yes"), ("import", "AGENTS.md")])
@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_an_import_that_is_cut_short_prints_its_undo(project, monkeypatch, capsys, arguments, stop):
    put(project / "AGENTS.md", "- Lint with ruff.\n- Sign each tag.\n")
    write = mirroring.write

    def until_stopped(context, body, **fields):
        if "tag" in body:
            raise stop
        return write(context, body, **fields)

    monkeypatch.setattr(mirroring, "write", until_stopped)
    with pytest.raises(AssertionError) as printed:
        said(*arguments)
    assert Actor().bodies() == ["Lint with ruff."]
    cli(*re.search(r"undo --session \w+", f"{printed.value}{capsys.readouterr().err}")[0].split())
    assert Actor().bodies() == []


def test_without_a_terminal_a_long_step_says_how_far_it_is(project, monkeypatch, capsys):
    put(project / "AGENTS.md", "- Lint with ruff.\n- Sign each tag.\n")
    monkeypatch.setattr(tasks, "QUIET_SECONDS", 0)
    cli("setup", "--yes")
    assert "Instruction files: 1 of 2\n" in capsys.readouterr().err


def test_later_work_is_not_reported_under_a_finished_steps_title(user, monkeypatch, capsys):
    monkeypatch.setattr(tasks, "QUIET_SECONDS", 0)
    with user.context() as context:
        with tasks.progress_bar(context, "Repository"):
            context.progress(1, 2)
        context.progress(0, 9)
    assert capsys.readouterr().err == "Repository: 1 of 2\n"


def test_looking_for_lessons_makes_no_archive(user):
    assert user.lesson_find()["prompts"] == 0
    assert not (data() / "history.db").exists()


def task_group(name, folder, *notes):
    """As Codex writes one in its MEMORY.md."""
    return (
        f"# Task Group: {name}\n\nscope: Work on it.\napplies_to: cwd={folder}; reuse_rule=safe here\n\n"
        "## Task 1: Look around, success\n\n### rollout_summary_files\n\n- rollout_summaries/a.md\n\n"
        "### keywords\n\n- one, two\n\n## Reusable knowledge\n\n" + "".join(f"- {each}\n" for each in notes)
    )


def test_codexs_notes_on_a_project_reach_only_that_project_and_go_back_in_place(project, scratch_home):
    blog = repository(scratch_home / "my blog")
    groups = [
        task_group("Shop", project, OLD_PORT, "Builds use Bazel."),
        task_group("Blog", f"/gone, `{blog}` and its worktrees", "Posts are in Markdown."),
        task_group("Blog", put(blog / "docs" / "a.txt", "").parent, "Pages are in Markdown."),
        task_group("Old", scratch_home / "deleted", "The wiki is frozen."),
        task_group("Mail", "any inbox workflow", "The user signs with initials."),
    ]
    memory = put(codex_memory() / "MEMORY.md", text := "\n".join(groups))
    summary = "v1\n## User Profile\nThe user likes tea.\n## What's in Memory\n### /x\n- Shop: Bazel, port\n"
    put(codex_memory() / "memory_summary.md", summary)
    assert "on folders that are gone: 1." in said("setup", "--yes")

    def reaching(folder):
        return sorted(body.rpartition(": ")[2] for body in Actor("codex", folder).bodies())

    everywhere = ["The user likes tea.", "The user signs with initials."]
    assert reaching(project) == ["Builds use Bazel.", OLD_PORT, *everywhere]
    assert reaching(blog) == ["Pages are in Markdown.", "Posts are in Markdown.", *everywhere]
    assert "waiting" not in outcomes(cli("setup", "--dry-run")).values()
    for word in ("Bazel", "tea"):
        cli("memory", "delete", cli("search", word)[0]["memory_id"])
    cli("uninstall")
    assert memory.read_text() == text.replace("- Builds use Bazel.\n", "")
    assert (codex_memory() / "memory_summary.md").read_text() == summary.replace("The user likes tea.\n", "")
