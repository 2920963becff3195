"""Leaving: `uninstall` gives each host its own memory back, and `export` writes plain notes."""

import random
import stat
import time

import pytest
from markdown_it import MarkdownIt
from native_support import (
    NEW_PORT,
    OLD_PORT,
    claude_memory,
    codex_memory,
    files_under,
    months_of_notes,
    put,
    text_under,
)

from memoryguard_hooks.storage.tables import timestamp
from support import Actor, cli, data, files_holding, refused, repository, run, said, seeds, token
from terminals import terminal


def take_over():
    """What `setup` does to hosts, without its check."""
    cli("provider", "repair", "all", "--take-over")


def id_of(words):
    (found,) = (each for each in cli("memory", "list", "--limit", 1000) if words in each["body"])
    return found["memory_id"]


def test_native_memory_comes_back_on_and_up_to_date(project, scratch_home):
    months_of_notes(project)
    put(project / "AGENTS.md", "- Install packages with pnpm.\n")
    memory, before = claude_memory(project), files_under(scratch_home)
    cli("setup", "--yes")
    Actor("codex").write(NEW_PORT, supersedes=id_of("5432"))
    cli("memory", "delete", id_of("Jenkins"))
    cli("rule", "add", "Never push to main.")
    clinic = repository(scratch_home / "clinic")
    cli("remember", "Visits take an hour.", cwd=clinic)
    installed = files_under(scratch_home, but=[data().name])

    assert "would be brought up to date" in said("uninstall", "--dry-run")
    assert terminal("uninstall", typing=["n"]).code == 130
    assert files_under(scratch_home, but=[data().name]) == installed
    session = terminal("uninstall", typing=["y"])
    assert session.code == 0 and "notes added: 5, taken out as out of date: 2" in session.screen

    assert not (scratch_home / ".claude" / "settings.json").exists()  # So its memory is on again.
    assert {each["state"] for each in cli("provider", "list")} == {"not_installed", "absent"}
    index = (memory / "MEMORY.md").read_text()
    assert index.startswith(
        "# Memory\n- [Tabs](tabs.md) — tabs\n\n## Build\n- Builds use Bazel.\n- [Never push"
    )
    assert NEW_PORT in index and "likes tea" in index
    assert {name for name in files_under(memory) if f"]({name})" not in index} == {"MEMORY.md"}
    assert (memory / "tabs.md").read_bytes() in before.values()
    assert not any(word in text_under(memory) for word in ("5432", "Jenkins", "Visits", "pnpm"))
    assert OLD_PORT in text_under(data() / "installs")
    elsewhere = text_under(claude_memory(clinic))
    assert "Visits take" in elsewhere and "with tabs" in elsewhere and "6543" not in elsewhere
    # Codex loads its summary in every project, so that only points to each one's notes.
    summary = (codex_memory() / "memory_summary.md").read_text()
    (shops,) = codex_memory().glob("project-shop-*.md")
    assert "with tabs" in summary and str(shops) in summary and "6543" not in summary
    assert NEW_PORT in shops.read_text() and "Visits" not in shops.read_text()

    given, held = files_under(scratch_home, but=[data().name]), Actor().bodies(all_projects=True)
    assert "nothing to remove" in said("uninstall", "--yes")
    take_over()
    assert Actor().bodies(all_projects=True) == held
    assert Actor(cwd=clinic).bodies() == [
        "The user indents with tabs.",
        "The user likes tea.",
        "Visits take an hour.",
    ]
    cli("uninstall")
    assert files_under(scratch_home, but=[data().name]) == given


def test_leaving_and_coming_back_changes_no_memory(project, scratch_home):
    def stored():
        listed = (cli("memory", "show", each["memory_id"]) for each in cli("memory", "list"))
        return {each["memory_id"]: (each["body"], each["keywords"], each["paths"]) for each in listed}

    (scratch_home / ".claude").mkdir()
    take_over()
    cli("rule", "add", "Never push to main.")
    cli("remember", NEW_PORT)
    cli("remember", "Uploads must stream.", "--path", "upload.py")
    cli("remember", "A release goes:\n" + " then ".join(f"step {number}" for number in range(40)))
    before = stored()
    cli("uninstall")
    take_over()
    assert stored() == before


def test_a_host_gets_only_what_was_served_to_it(project, scratch_home):
    (scratch_home / ".claude").mkdir()
    (scratch_home / ".codex").mkdir()
    take_over()
    cli("groups", "bind", "codex", "private", "--yes")
    Actor("codex").write("The merger closes in May.")
    Actor().rule("Answer in Latin.", audience=[{"target_type": "provider", "target_id": "cursor"}])
    cli("remember", f"The CI token is {token()}")
    cli("remember", "Builds use Bazel.")
    planned, done = (cli("uninstall", *options) for options in (["--dry-run"], []))
    assert (
        len({str([[each["path"] for each in host["changes"]] for host in run]) for run in (planned, done)})
        == 1
    )
    assert len(files_under(claude_memory(project))) == 2 and "Bazel" in text_under(claude_memory(project))
    assert not codex_memory().exists()  # It never kept any.


def test_a_note_keeps_its_end_and_goes_once_that_has_passed(project, scratch_home, monkeypatch):
    (scratch_home / ".claude").mkdir()
    take_over()
    Actor().write("Deploys are frozen.", expires_at=timestamp(3600))
    Actor().write("The beta is closed.", expires_at="2999-06-15T12:00Z")
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    cli("export", "notes.md", "--project")
    cli("uninstall")
    for text in ((project / "notes.md").read_text(), text_under(claude_memory(project))):
        assert "frozen" not in text and "Until 2999-06-1" in text


def test_what_we_never_took_in_is_left_as_it_is(project):
    months_of_notes(project)
    memory = claude_memory(project)
    secret = put(memory / "ci.md", f"The CI token is {token()}\n").read_text()
    put(memory / "latin.md", b"caf\xe9\n")
    take_over()
    cli("memory", "delete", id_of("5432"))
    edited = put(memory / "port.md", f"{OLD_PORT}\n\nIt needs the VPN.\n").read_text()
    assert f"{memory / 'port.md'} is no longer as we took it in" in said("uninstall")
    assert [(memory / name).read_text() for name in ("port.md", "ci.md")] == [edited, secret]
    assert (memory / "latin.md").read_bytes() == b"caf\xe9\n"


def test_a_new_store_takes_no_native_note_away(project):
    months_of_notes(project)
    before = files_under(claude_memory(project))
    take_over()
    (data() / "memory.db").unlink()
    assert "not up to date" in said("uninstall")
    assert {each["state"] for each in cli("provider", "list")} == {"not_installed", "absent"}
    cli("storage", "start-anew")
    cli("provider", "repair", "all")
    cli("uninstall")
    assert files_under(claude_memory(project)) == before


def test_a_moved_claude_folder_and_traes_files_come_back_too(project, scratch_home):
    put(scratch_home / ".claude" / "settings.json", '{"autoMemoryDirectory": "~/notes"}')
    profile = put(scratch_home / ".trae" / "memory" / "user_profile.md", "- The user likes tea.")
    take_over()
    cli("remember", "The user works from Lisbon.", "--scope", "user")
    cli("remember", NEW_PORT)
    cli("uninstall")
    assert profile.read_text() == "- The user likes tea.\n- The user works from Lisbon.\n"
    index = (scratch_home / "notes" / "MEMORY.md").read_text()
    assert "Lisbon" in index and NEW_PORT not in index and NEW_PORT in text_under(scratch_home / "notes")


@pytest.mark.parametrize("seed", seeds(8))
def test_a_file_loses_its_outdated_statements_and_nothing_else(seed, project):
    chance = random.Random(seed)
    names = ["ledger", "kiosk", "parser", "invoice", "gateway", "mailer", "thumbnail", "scheduler"]
    shapes = [
        "- {}\n",
        "* [x] {}\n",
        "\n## Part\n\n- {}\n",
        "- {}\n  It goes on.\n",
        "\n{}\n\n<!-- end -->\n\n",
    ]
    text = "".join(chance.choice(shapes).format(f"{name} {name}s {name}ing.") for name in names)
    mark, ending = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n"])
    put(claude_memory(project) / "MEMORY.md", mark + text.replace("\n", ending))
    take_over()
    for record in chance.sample(cli("memory", "list"), 2):
        cli("memory", "delete", record["memory_id"])
    cli("uninstall")
    live, left = " ".join(Actor().bodies()), text_under(claude_memory(project))
    assert [name for name in names if name in left] == [name for name in names if name in live]


def test_a_pruned_index_keeps_its_other_bytes(project):
    start, rest = "\ufeff# Notes\r\n<!-- mine -->\r\n", "* Builds use Bazel."
    index = put(claude_memory(project) / "MEMORY.md", f"{start}- {OLD_PORT}\r\n{rest}")
    take_over()
    cli("remember", NEW_PORT, "--supersedes", id_of("5432"))
    cli("uninstall")
    text = index.read_bytes().decode()
    assert text.startswith(f"{start}{rest}\r\n- [The staging") and text.endswith(f"{NEW_PORT}\r\n")


def test_markdown_export_is_the_live_notes_and_imports_again(project, user, scratch_home):
    notes = [NEW_PORT, "Release steps:\n\n1. bump the version\n2. uv lock", "ビルドには Bazel を使う。"]
    old = user.write(OLD_PORT)["memory_id"]
    user.write(notes[0], supersedes=old)
    for note in notes[1:]:
        user.write(note)
    user.write(f"The CI token is {token()}")
    user.write("The user likes tea.", scope="user")
    clinic = repository(scratch_home / "clinic")
    Actor(cwd=clinic).rule("Never open a connection.", paths=["tests/**"])
    mine, whole = scratch_home / "mine.txt", scratch_home / "all.md"

    assert cli("export", mine, "--project", "--format", "markdown")["counts"] == {"memories": 3}
    assert (
        cli("export", mine, "--project", "shop", "--format", "markdown", cwd=clinic)["counts"]["memories"]
        == 3
    )
    assert stat.S_IMODE(mine.stat().st_mode) == 0o600
    fresh = repository(scratch_home / "fresh")
    imported = [
        " ".join(each["text"].split()) for each in cli("import", mine, "--preview", cwd=fresh)["items"]
    ]
    assert imported == [" ".join(note.split()) for note in notes]

    assert run("export", whole).returncode == 0
    text = whole.read_text()
    assert "# Every project\n\n- The user likes tea.\n" in text and f"# shop\n\n- {NEW_PORT}\n" in text
    assert "# clinic\n\n## Rules\n\n- Never open a connection.\n  (About tests/" in text
    assert "5432" not in text and "token" not in text
    asked = terminal("export", whole, "--format", "markdown", typing=[""])
    assert "live memories of every project" in asked.screen and "tea" not in whole.read_text()


def test_markdown_export_keeps_text_as_text_and_overwrites_nothing_else(project, user):
    for text in (
        "Wrap it in <script>x()</script>",
        "Build so:\n# all\n```sh\nmake",
        "![x](http://x.test) \x1b[2J",
    ):
        user.write(text)
    cli("export", "notes.md")
    page = MarkdownIt().render(text := (project / "notes.md").read_text())
    assert (page.count("<li>"), page.count("<h1>")) == (3, 1)
    assert "<script" not in page and "<img" not in page and "\x1b" not in text
    put(project / "README.md", "# Shop\n")
    cli("export", "all.jsonl")
    for name in ("README.md", "all.jsonl"):
        assert "Name a new file" in refused("export", name, "--format", "markdown")["error"]


@pytest.mark.parametrize("summary", ["", "v1\n\n## User Profile\nThe user likes tea.\n"])
def test_codex_gets_its_notes_in_the_version_that_it_uses_and_with_its_first_line(scratch_home, summary):
    put(scratch_home / ".codex" / "config.toml", '[features]\nmemories = true\n[memories]\nversion = "v2"\n')
    path = put(scratch_home / ".codex" / "memories_v2" / "memory_summary.md", summary)
    take_over()
    assert Actor().bodies() == ["User Profile: The user likes tea."] * bool(summary)
    cli("remember", "The user works from Lisbon.", "--scope", "user")
    if summary:
        cli("memory", "delete", id_of("tea"))
    cli("uninstall")
    first, second = path.read_text().splitlines()
    assert first == "v1" and "Lisbon" in second and not codex_memory().exists()


def test_what_a_deleted_instruction_file_said_comes_back_as_a_note(project, scratch_home):
    (scratch_home / ".claude").mkdir()
    take_over()
    put(project / "AGENTS.md", "@style.md\n")
    put(project / "style.md", "- Lint with ruff.\n")
    put(project / "CLAUDE.md", "- Install with pnpm.\n")
    cli("import", ".")
    (project / "CLAUDE.md").unlink()
    cli("uninstall")
    assert "pnpm" in (text := text_under(claude_memory(project))) and "ruff" not in text


def test_a_file_that_was_reworded_between_two_setups_is_pruned_by_the_line(project):
    index = put(
        claude_memory(project) / "MEMORY.md", f"* Builds use Bazel.\n* We ship daily.\n* {OLD_PORT}\n"
    )
    take_over()
    put(index, index.read_text().replace("5432", "6543"))
    take_over()
    cli("memory", "delete", id_of("Bazel"))
    cli("uninstall")
    assert index.read_text() == f"* We ship daily.\n* {NEW_PORT}\n"


def test_the_copies_of_the_files_as_they_were_hold_nothing_that_was_purged(project):
    months_of_notes(project)
    take_over()
    for words in ("Jenkins", "listens on port"):
        cli("memory", "purge", id_of(words), "--yes")
    cli("uninstall")
    assert (files_holding("Jenkins"), files_holding("listens on port")) == ([], [])
    assert "Builds use Bazel." in text_under(data() / "installs")
