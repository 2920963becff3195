"""One set of config files serves three homes: set up, set up with another install, and without us."""

import shutil
import subprocess
import tomllib

import pytest

from imitation import as_git_bash
from support import Actor, cli, run

DOTFILES = {
    ".claude/settings.json": b'{\r\n\t"permissions": {"allow": ["Read"]}\r\n}',
    ".claude/CLAUDE.md": b"Be brief.",
    ".codex/config.toml": b'model_verbosity = "low"  # mine\n',
    ".codex/hooks.json": b'{"description": "mine"}\n',
    ".codex/AGENTS.md": b"Be brief.\n",
}
NOT_HERE = "MemoryGuard is not set up here"


@pytest.fixture
def dotfiles(tmp_path):
    for name, text in DOTFILES.items():
        (tmp_path / "dotfiles" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "dotfiles" / name).write_bytes(text)
    return tmp_path / "dotfiles"


@pytest.fixture
def homes(tmp_path, dotfiles):
    homes = [tmp_path / name for name in ("laptop", "O'Neil at $work", "container")]
    for link, name in ((home / name, name) for home in homes for name in DOTFILES):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(dotfiles / name)
    return homes


def contents(dotfiles):
    return {name: (dotfiles / name).read_bytes() for name in DOTFILES}


def is_served(host, rule):
    """Its rules arrive, its guard stops a write, and its tools reach this home's store."""
    native, fact = host.native_memory / "a.md", f"The {host.name} runner is in Oslo."
    done = host.run(
        "Look around.", host.write(native, ""), host.call("memory_write", body=fact), may_write=True
    )
    assert rule in done.sent()[0]
    assert not native.exists()
    assert fact in [record["body"] for record in cli("memory", "list")]


def test_each_home_behaves_rightly_and_removal_gives_back_every_byte(
    hosts, homes, dotfiles, project, environment, monkeypatch
):
    (laptop, work, container), (claude, codex) = homes, hosts

    def set_up(home, repair, rule):
        monkeypatch.setenv("HOME", str(home))
        repair("provider", "repair", "claude", "codex")
        Actor().setting_set(name="backups.keep", value=0)
        cli("rule", "add", rule)

    set_up(laptop, cli, "Indent with tabs.")
    shared = contents(dotfiles)
    assert [name for name, text in shared.items() if bytes(laptop.parent) in text] == []
    for home in (work, container):
        shutil.copy(laptop / ".claude.json", home)
    set_up(work, environment.cli, "Sign each commit.")
    assert contents(dotfiles) == shared

    for home, rule in [(work, "Sign each commit."), (laptop, "Indent with tabs.")]:
        monkeypatch.setenv("HOME", str(home))
        codex.trust_all()
        for host in hosts:
            is_served(host, rule)
    assert [each["state"] for each in cli("provider", "list")][:2] == ["operational"] * 2

    monkeypatch.setenv("HOME", str(container))
    codex.trust_all()
    for host in hosts:
        made = project / f"{host.name}.txt"
        steps = host.write(made, "a\n"), host.shell(f"echo b >> {made}")
        done = host.run("Look around.", *steps, may_write=True)
        assert made.read_text() == "a\nb\n"
        assert "Indent with tabs." not in done.sent()[0]
        assert done.offered_tools() == {}
        if host is claude:
            started = next(event for event in done.events if event.get("subtype") == "init")
            assert [server["status"] for server in started["mcp_servers"]] == ["connected"]
            said = [event["output"] for event in done.events if event.get("subtype") == "hook_response"]
            assert [NOT_HERE in text for text in said] == [True] + [False] * (len(said) - 1)
    assert [NOT_HERE in text for text in codex.notices("Look around.")] == [True]
    assert not (container / ".local/state/memoryguard-hooks").exists()

    # Installed and broken: the package is there, and cannot be imported.
    monkeypatch.setenv("HOME", str(work))
    (environment.packages / "base.pth").rename(aside := environment.folder / "base.pth")
    for host in hosts:
        done = host.run("Look around.", host.write(project / "denied.txt", "a\n"), may_write=True)
        assert "Look around." in done.sent()[0]
        assert not (project / "denied.txt").exists()
    aside.rename(environment.packages / "base.pth")

    # Leaving on the second machine takes nothing from the first.
    shared = contents(dotfiles)
    assert "may serve another machine" in " ".join(run("provider", "remove", "all").stdout.split())
    assert contents(dotfiles) == shared
    monkeypatch.setenv("HOME", str(laptop))
    cli("provider", "remove", "all")
    left = contents(dotfiles)
    # Codex's own records of trust stay.
    added = left[".codex/config.toml"].removeprefix(DOTFILES[".codex/config.toml"])
    assert tomllib.loads(added.decode()).keys() <= {"hooks", "projects"}
    assert left | {".codex/config.toml": b""} == DOTFILES | {".codex/config.toml": b""}
    assert [home for home in homes if (home / ".local/state/memoryguard-hooks").exists()] == []


def test_claude_gets_our_server_from_a_legacy_state_file(claude):
    (claude.folder / ".config.json").write_text("{}")
    assert cli("provider", "list")[0]["state"] == "broken"
    assert claude.run("Look around.").offered_tools() == {}
    cli("provider", "repair", "claude")
    assert "memoryguard_memory_write" in claude.run("Look around.").offered_tools()


def test_the_launcher_for_windows_works_and_passes_once_the_environment_is_gone(
    hosts, project, environment, monkeypatch
):
    """It needs nothing of Windows, so the real hosts can reach it here, as through Git Bash."""
    as_on_windows = "import memoryguard_hooks.hosts.setup as s; s.is_windows = lambda: True"
    program = f"{as_on_windows}; from memoryguard_hooks.__main__ import main; main()"
    subprocess.run([environment.python, "-c", program, "provider", "repair", "claude", "codex"], check=True)
    as_git_bash(monkeypatch)
    Actor().setting_set(name="backups.keep", value=0)
    cli("rule", "add", "Indent with tabs.")
    hosts[1].trust_all()
    (project / "shlex.py").write_text("raise SystemExit(3)")
    monkeypatch.setenv("PYTHONPATH", str(project))
    for host in hosts:
        assert "memoryguard-hook.py" in host.hooks_file.read_text()
        is_served(host, "Indent with tabs.")
    shutil.rmtree(environment.folder)
    for host in hosts:
        host.run("Look around.", host.write(project / host.name, "a\n"), may_write=True)
        assert (project / host.name).exists()
