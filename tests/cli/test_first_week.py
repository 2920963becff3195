"""What a newcomer reads and trips over. The commands run in this process."""

import re
import shutil

import click
from click.testing import CliRunner

from memoryguard_hooks import MemoryGuardError, __version__
from memoryguard_hooks.cli.main import build
from memoryguard_hooks.system.errors import log_error
from support import Actor, data, git, refused, repository, said, token


def test_help_lists_every_command_under_a_heading_and_cuts_no_summary():
    root, page = build(), said("-h")
    assert sorted(re.findall(r"^  ([a-z][a-z-]+)  ", page, re.MULTILINE)) == sorted(
        root.commands.keys() - {"init"}
    )
    daily, setting_up, *_ = page.partition("Show this message and exit.\n\n")[2].split("\n\n")
    assert daily.startswith("Every day:\n  status") and setting_up.startswith("Set up:\n  setup")
    leading = re.findall(r"^  ([a-z]+)  ", daily, re.MULTILINE)
    assert {"remember", "search", "rule", "why", "undo", "review"} < {*leading} and len(leading) <= 9
    assert "From other plugins" not in page
    groups = [name for name, each in root.commands.items() if isinstance(each, click.Group)]
    for text in (page, *(said(name, "-h").partition("Commands:")[2] for name in groups)):
        assert "...\n" not in text.partition("\n")[2]
    assert "default: 50" in said("memory", "list", "-h")
    assert "memory edit" in " ".join(said("rule", "-h").split())

    root.add_command(click.Command("weather", help="Forecast."))
    assert "From other plugins:\n  weather" in CliRunner().invoke(root, ["-h"]).output


def test_text_that_starts_with_a_dash_is_no_call_for_help(project, user):
    said("memory", "add", "-h prints the usage of the build script.")
    assert user.bodies() == ["-h prints the usage of the build script."]


def test_setting_up_and_removing_say_what_happened(scratch_home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (scratch_home / ".codex").mkdir()
    assert "Codex: would be set up\n" in said("provider", "repair", "all", "--dry-run")
    first = said("provider", "repair", "all")
    assert "Codex: set up\n" in first
    assert "Cursor: not found on this machine\n" in first
    assert "Codex: nothing to change\n" in said("provider", "repair", "all")
    assert "Codex: would be removed\n" in said("provider", "remove", "all", "--dry-run")
    removed = said("provider", "remove", "all")
    assert f"deleted {scratch_home / '.codex' / 'hooks.json'}" in removed
    assert f"Your memories stay in {data()}" in removed
    assert "Codex: nothing to remove\n" in said("provider", "remove", "all")
    assert "codex exec" not in said("hooks", "status")
    report = said("doctor")
    assert f"MemoryGuard {__version__}" in report
    assert f"The data directory is {data()}" in report


def test_doctor_does_not_repeat_one_cause_for_every_probe_and_hook(user):
    for where in ("the prompt hook", "the stop hook"):
        log_error(str(data()), where, MemoryGuardError("store_corrupt", "It is corrupt."))
    (data() / "memory.db").write_text("Not a database, and long enough for a header.")
    problems = [each for each in user.diagnostics_snapshot()["findings"] if each["level"] != "ok"]
    assert [each["check"] for each in problems] == ["store", "claude", "codex", "log"]
    assert "the prompt hook, the stop hook: It is corrupt." in problems[-1]["message"]


def test_a_write_says_what_it_became_and_what_comes_next(project):
    assert "(rule, this project)" in said("rule", "add", "Never push to main.")
    assert said("memory", "add", f"The CI token is {token()}").startswith("Held back: ")
    assert "conflicts list" not in said("memory", "add", "The API listens on port 8080.")
    assert "conflicts list" in said("memory", "add", "The API listens on port 9090.")
    assert "codegraph build" in said("source", "add")
    assert "already authorized" in said("source", "add")


def test_purging_the_quarantine_erases_nothing_else(project, user):
    memory_id = user.write("Builds use Bazel.")["memory_id"]
    assert "not quarantined" in refused("quarantine", "purge", memory_id)["error"]
    assert user.bodies() == ["Builds use Bazel."]


def test_a_moved_checkout_and_its_worktree_stay_one_source(scratch_home):
    old = repository(scratch_home / "old")
    source_id = Actor(cwd=old).source_add(path=str(old))["source_id"]
    new, worktree = old.rename(scratch_home / "new"), scratch_home / "fix"
    git(new, "worktree", "add", "-q", worktree)
    user = Actor(cwd=new)
    assert {user.source_add(path=str(each))["source_id"] for each in (new, worktree)} == {source_id}
    assert [each["path"] for each in user.list_sources()] == [str(new)]
    assert user.source_remove(source=str(new))["path"] == str(new)
    assert user.list_sources() == []


def test_a_deleted_clones_source_does_not_keep_a_withdrawn_folder_readable(scratch_home):
    clones = [repository(scratch_home / name, "https://example.com/shop.git") for name in "ab"]
    user = Actor(cwd=clones[1])
    assert len({user.source_add(path=str(each))["source_id"] for each in clones}) == 2
    shutil.rmtree(clones[0])
    user.source_remove(source=str(clones[1]))
    with user.context() as context:
        assert context.sources == []
