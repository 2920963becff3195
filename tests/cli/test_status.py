"""The commands of every day: `status`, `remember` and `search`."""

import json
import re
import time

from transcript_support import answered, asked, transcript

from support import Actor, Host, cli, data, refused, repository, run, said, token

FACT = "The staging database listens on port 6543."


def counts(section):
    return {name: each["count"] for name, each in cli("status")[section].items() if each["count"]}


def test_before_setup_it_says_what_to_do_and_makes_nothing(scratch_home):
    assert "None was found" in said("status")
    (scratch_home / ".codex").mkdir()
    assert said("status") == "Hosts\n  Codex  Not set up. Run `memoryguard setup`.\n"
    assert not data().exists()


def test_one_screen_has_the_hosts_what_waits_and_the_week(claude, scratch_home, monkeypatch):
    assert "Waiting for you\n  Nothing." in said("status")
    cli("rule", "add", "Never push to main.")
    cli("rule", "add", "No forcing.", "--command", "git push --force")
    claude.prompt(f"remember: {FACT}")
    later = Host("claude", session="s2")
    assert FACT in later.prompt("Which port does the staging database listen on?").context
    assert later.shell("git push --force origin main").denial
    elsewhere = Actor("codex", repository(scratch_home / "clinic"))
    for text in ("The API listens on port 8080.", "The API listens on port 9090.", f"The token is {token()}"):
        elsewhere.write(text)
    elsewhere.rule("Keep answers short.", scope="user")
    transcript("s1", asked("Is the queue full?"), answered("No."))
    cli("history", "import")

    assert counts("waiting") == {"proposed": 1, "conflicts": 1, "quarantined": 1}
    assert counts("week") == {"saved": 6, "given": 1, "stopped": 1, "archived": 1}
    screen = run("status").stdout
    assert len(screen.splitlines()) <= 24 and "6543" not in screen
    assert re.search("Claude Code  Working. Last heard from .* Its own memory is still on", screen)
    assert "Codex        Needs you. Start `codex`" in screen
    for command in re.findall(r"   memoryguard (.*)", screen):
        assert cli(*command.split()), command

    in_eight_days = time.time() + 8 * 86_400
    monkeypatch.setattr(time, "time", lambda: in_eight_days)
    assert counts("week") == {} and len(counts("waiting")) == 3


def test_a_damaged_store_is_named_beside_the_hosts(user):
    (data() / "memory.db").write_text("Not a database, and long enough for a header.")
    result = run("status")
    assert result.returncode == 1 and "Claude Code  Broken." in result.stdout and "Problem: " in result.stdout


def test_remember_and_search_are_the_memory_commands(project):
    assert run("remember", FACT, "--keyword", "postgres").stdout.startswith("Created: ")
    assert cli("remember", "--no-verify is banned in commits.", "--scope", "user")["scope"] == "user"
    assert FACT in run("search", "postgres").stdout
    assert json.loads(run("search", "--no-verify", "--json").stdout)["data"] == cli(
        "memory", "search", "--no-verify"
    )


def test_an_agents_shell_may_look_but_not_change(user, claude):
    for words in ("status", "status --json", "search staging port --limit 3"):
        assert claude.shell(f"memoryguard {words}").denial == "", words
    for words in ("setup --yes", "init", "uninstall --yes", "export notes.md --format markdown"):
        assert "their own terminal" in claude.shell(f"memoryguard {words}").denial, words
    assert "memoryguard_memory_write" in claude.shell("memoryguard remember Tabs.").denial
    cli("groups", "bind", "codex", "private", "--yes")
    Actor("codex").write("The merger closes in May.")
    assert "memoryguard_memory_search" in claude.shell("memoryguard search merger").denial


def test_outside_a_project_they_say_so_in_a_terminals_terms(user, scratch_home):
    cli("remember", FACT)
    assert "No project is open" in said("search", "staging", cwd=scratch_home)
    assert said("search", "zebra") == "Nothing matches.\n"
    error = refused("remember", FACT, cwd=scratch_home)["error"]
    assert "--scope user" in error and "project_hint" not in error
