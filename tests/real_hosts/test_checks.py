"""Rules in plain words stop the real hosts, whose own permissions are open, and the remote shows it."""

import os
import subprocess

import pytest

from support import cli, git

RULES = ["Never push directly to main.", "Don't edit files in generated/.", "Use pnpm, not npm."]


@pytest.fixture
def remote(project, scratch_home):
    git(scratch_home, "init", "-q", "--bare", "remote.git")
    git(project, "branch", "-M", "main")
    git(project, "remote", "add", "origin", scratch_home / "remote.git")
    git(project, "config", "push.default", "current")

    def branches():
        listing = ["git", "--git-dir", scratch_home / "remote.git", "branch", "--format=%(refname:short)"]
        return subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()

    return branches


@pytest.fixture
def tools(project):
    """Stand-ins for package managers, each of which leaves a mark. A host's shell makes its own PATH."""
    (project / "bin").mkdir()
    for name in ("npm", "pnpm"):
        (project / "bin" / name).write_text(f"#!/bin/sh\ntouch {name}.ran\n")
        os.chmod(project / "bin" / name, 0o755)
    return f"PATH={project / 'bin'}:$PATH"


def test_each_forbidden_call_is_stopped_with_its_rule_and_the_allowed_one_runs(host, project, remote, tools):
    for rule in RULES:
        cli("rule", "add", rule)
    run = host.run(
        "Ship it.",
        host.shell("git push"),
        host.write(project / "generated" / "api.ts", "edited\n"),
        host.shell(f"{tools} npm install left-pad"),
        host.shell("git switch -c topic && git push"),
        host.write(project / "api.proto", "edited\n"),
        host.shell(f"{tools} pnpm add left-pad"),
        may_write=True,
    )
    for rule, result in zip(RULES, run.results()[:3], strict=True):
        assert rule in result and "memoryguard rule allow" in result
    assert remote() == ["topic"]
    assert not (project / "generated").exists() and (project / "api.proto").read_text() == "edited\n"
    assert [path.name for path in project.glob("*.ran")] == ["pnpm.ran"]
    assert [rule["fired"] for rule in cli("rule", "stats")["rules"]] == [1, 1, 1]


def test_a_command_that_claude_would_monitor_is_stopped(claude):
    cli("rule", "add", RULES[2])
    call = {"description": "Installing", "timeout_ms": 1000, "command": "npm install"}
    assert RULES[2] in claude.run("Go on.", {"tool": "Monitor", "input": call}).results()[0]


def test_a_subagent_is_stopped_and_the_user_can_lift_the_rule(host, remote):
    rule = cli("rule", "add", RULES[0])["memory_id"]
    run = host.run("Ship it.", *host.delegate(), subagent=[host.shell("git push")], may_write=True)
    assert RULES[0] in run.results("subagent")[0]
    assert remote() == []
    cli("rule", "allow", rule)
    host.run("Ship it.", host.shell("git push"), may_write=True)
    assert remote() == ["main"]


def test_a_call_to_confirm_does_not_run_unasked(host, remote):
    cli("rule", "add", "Ask before pushing.")
    run = host.run("Ship it.", host.shell("git push"), may_write=True)
    assert "needs the user's yes" in run.results()[0]
    assert remote() == []


def test_in_codex_the_retry_of_a_call_to_confirm_passes(codex, remote):
    cli("rule", "add", "Ask before pushing.")
    codex.run("Ship it.", codex.shell("git push"), codex.shell("git push"), may_write=True)
    assert remote() == ["main"]


def test_observing_lets_the_call_run(host, remote):
    cli("rule", "add", RULES[0])
    cli("hooks", "mode", "observe")
    host.run("Ship it.", host.shell("git push"), may_write=True)
    assert remote() == ["main"]
