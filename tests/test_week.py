"""A week with MemoryGuard: one person's laptop and desktop, a teammate, and at last a new machine.

Everything is a real process: the commands, and the hooks and servers that `setup` installed.
"""

import re
from pathlib import Path

import pytest
from handoff_support import REQUEST, cut_off_claude
from transcript_support import asked, transcript

from support import Host, data, git, repository, run, write_files

pytestmark = pytest.mark.slow

FILES = {
    "AGENTS.md": "- Invoices are numbered per customer.\n",
    "upload.py": "def upload(invoice):\n    return invoice\n",
}
NO_PUSH, PNPM = "Never push directly to main.", "we use pnpm, not npm"
REDIS = "If the tests fail with 'ECONNREFUSED 6379', start Redis first."
UPLOADS = "upload.py must stream, since invoices can be huge."
FIRST_PORT = "remember: the staging database listens on port 5432"
QUESTION = "Which port does the staging database listen on?"


def memoryguard(*arguments):
    """What a command that must succeed prints."""
    result = run(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def found(prefix, text):
    """The first id of a kind, as a person would copy it from the screen."""
    return re.search(rf"\b{prefix}_[0-9a-f]{{16}}\b", text)[0]


def keep_quiet():
    """Detached work would outlive the test, and make the order of events a matter of chance."""
    write_files(data(), {"settings.toml": "[backups]\nkeep = 0\n[sync]\nautomatic = false\n"})


def commit_and_push():
    git(Path.cwd(), "add", "-A")
    git(Path.cwd(), "commit", "-m", "Work")
    git(Path.cwd(), "push", "origin", "HEAD:main")


class World:
    """The homes, each with its clone of one project, and the two remotes."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.origin, self.memories, self.backup = (
            folder / each for each in ("shop.git", "sync.git", "m.zip")
        )
        for remote in (self.origin, self.memories):
            git(folder, "init", "--bare", "--initial-branch=main", remote)
        monkeypatch.chdir(repository(folder / "first", self.origin))
        write_files(Path.cwd(), FILES)
        commit_and_push()

    def unpack(self, name, *hosts):
        for host in hosts:
            (self.folder / name / f".{host}").mkdir(parents=True)
        git(self.folder / name, "clone", self.origin, "shop")
        write_files(self.folder / name, {".gitconfig": f"[user]\nname = {name}\n"})
        self.sit_at(name)

    def sit_at(self, name, checkout="shop"):
        self.monkeypatch.setenv("HOME", str(self.folder / name))
        self.monkeypatch.chdir(self.folder / name / checkout)

    def set_up(self):
        printed = memoryguard("setup", "--yes")
        assert "the installed hooks ran and the MCP server answered" in printed
        keep_quiet()
        memoryguard("codegraph", "auto", "off")
        return printed


def test_a_week(tmp_path, monkeypatch):
    world = World(tmp_path, monkeypatch)
    for day in (monday, tuesday, wednesday, thursday, friday, saturday, sunday):
        day(world)
    assert not list(tmp_path.glob("*/.local/share/memoryguard-hooks/errors.log"))


def monday(world):
    """Setting up takes in what is there. What one agent is told, the other knows."""
    world.unpack("laptop", "claude", "codex")
    transcript("last-week", asked(f"no, {PNPM}", days_ago=7))
    assert "review --from-history" in world.set_up()
    assert "numbered per customer" in memoryguard("search", "invoices")

    claude = Host("claude", "monday")
    assert "saved" in claude.prompt(FIRST_PORT).context
    transcript("monday", asked(FIRST_PORT, days_ago=0.01))
    memoryguard("history", "import")
    claude.prompt("remember: the staging database has moved from port 5432 to 6543")
    given = Host("codex", "monday").prompt(QUESTION).context
    assert "to 6543" in given and "listens on port 5432" not in given


def tuesday(world):
    """Corrections wait for review, and rules stop calls."""
    claude, codex = Host("claude", "tuesday"), Host("codex", "tuesday")
    assert "may hold a correction" in claude.prompt("stop adding emoji to commit messages").context
    waiting = memoryguard("review", "--from-history")
    assert PNPM in waiting and "emoji" in waiting and "5432" not in waiting

    assert "It stops any push" in memoryguard("rule", "add", NO_PUSH)
    mistake = memoryguard("rule", "add", "Never run `make`.")
    assert NO_PUSH in codex.start().context
    assert NO_PUSH in codex.shell("git push").denial
    assert codex.shell("make test").denial
    memoryguard("undo", found("d", mistake))
    assert not codex.shell("make test").denial
    assert re.search(f"stopped .*{NO_PUSH}", memoryguard("why"))

    with claude.server() as server:
        for note in (REDIS, UPLOADS):
            assert server.call("memory_write", body=note)["ok"]


def wednesday(world):
    """In a worktree, notes come at their file and error, and Codex finishes what Claude Code began."""
    git(Path.cwd(), "worktree", "add", "../retries")
    world.sit_at("laptop", "retries")
    claude = Host("claude", "wednesday")
    assert UPLOADS in claude.read(Path.cwd() / "upload.py").context
    assert REDIS in claude.fail("pytest -q", "Error: connect ECONNREFUSED 6379").context
    assert not claude.shell("git push origin retries").denial
    assert claude.shell("git push origin HEAD:main").denial

    cut_off_claude("wednesday")
    given = Host("codex", "wednesday").prompt("pick up where claude left off").context
    assert REQUEST in given and "pytest -q" in given
    world.sit_at("laptop")
    git(Path.cwd(), "worktree", "remove", "../retries")


def thursday(world):
    """The desktop joins. Both machines correct one note, and the conflict is settled once."""
    memoryguard("sync", "setup", world.memories, "--yes")
    memoryguard("remember", "The staging database has moved from port 6543 to 7001.")
    world.unpack("desktop", "claude")
    world.set_up()
    memoryguard("sync", "setup", world.memories, "--yes")
    assert Host("claude", "thursday").shell("git push").denial
    assert memoryguard("search", "invoices").count("numbered per customer") == 1
    memoryguard("remember", "The staging database has moved from port 6543 to 7002.")
    memoryguard("sync", "now")

    world.sit_at("laptop")
    assert "was corrected on both sides" in memoryguard("sync", "now")
    conflict = memoryguard("conflicts", "list")
    side = re.search(r"(old|new) m_\w+: .* to 7002", conflict)[1]
    memoryguard("conflicts", "resolve", found("l", conflict), side)
    memoryguard("sync", "now")

    world.sit_at("desktop")
    memoryguard("sync", "now")
    given = Host("claude", "thursday").prompt(QUESTION).context
    assert "to 7002" in given and "to 7001" not in given and "CONFLICTS" not in given


def friday(world):
    """A teammate gets what was shared, after saying yes, and nothing personal."""
    memoryguard("remember", "I take my coffee black.", "--scope", "user")
    memoryguard("share", "add", "--all")
    commit_and_push()
    memoryguard("sync", "now")

    world.unpack("teammate", "claude")
    memoryguard("provider", "repair", "claude")
    keep_quiet()
    claude = Host("claude", "friday")
    assert "share accept" in claude.start().notice
    assert not claude.shell("git push").denial
    memoryguard("share", "accept", "--yes")
    assert NO_PUSH in claude.shell("git push").denial
    assert re.search("from the team.* to 7002", claude.prompt(QUESTION).context)
    listed = memoryguard("memory", "list", "--all")
    assert f"{NO_PUSH} [from the team]" in listed and "coffee" not in listed


def saturday(world):
    """The laptop is replaced. Its backup brings everything, and sync what came since."""
    world.sit_at("laptop")
    memoryguard("backup", world.backup)
    world.unpack("new-laptop", "claude")
    assert f"sync setup {world.memories}" in memoryguard("restore", world.backup)
    world.set_up()
    memoryguard("sync", "setup", world.memories, "--yes")

    claude = Host("claude", "saturday")
    assert claude.start().context.count(NO_PUSH) == 1
    assert claude.prompt(QUESTION).context.count("to 7002") == 1
    assert "coffee" in memoryguard("search", "coffee")
    assert "retries" in memoryguard("history", "search", "uploader")
    status = memoryguard("status")
    assert re.search(r"Lessons to review +2 ", status) and "Conflicts" not in status


def sunday(world):
    """Leaving the old laptop gives its hosts their own memory back, up to date."""
    world.sit_at("laptop")
    memoryguard("uninstall", "--yes")
    claude, codex = Host("claude"), Host("codex")
    assert not claude.hooks_file.exists() and not codex.hooks_file.exists()
    (index,) = claude.folder.glob("projects/*-shop/memory/MEMORY.md")
    notes = index.read_text()
    assert NO_PUSH in notes and "to 7002" in notes and "to 7001" not in notes
