"""Our plugin, installed from this repository by the real hosts' own commands."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support import Actor, cli, data

ROOT = Path(__file__).parents[2]
PLUGIN = "memoryguard@memoryguard"
RULE = "Don't edit files in generated/."


def command(host, *arguments):
    done = subprocess.run([host.binary, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(params=["claude", "codex"])
def host(request, hosts, project, monkeypatch):
    """A host that has the plugin and nothing else of ours."""
    host = next(each for each in hosts if each.name == request.param)
    host.folder.mkdir()
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{dead_end.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        if host.name == "claude":
            command(host, "plugin", "install", "memoryguard", "--marketplace", ROOT)
        else:
            command(host, "plugin", "marketplace", "add", ROOT)
            command(host, "plugin", "add", PLUGIN)
            host.trust_all()
        yield host


def install_package():
    """As pipx does, in a folder that is not on the host's PATH."""
    (folder := Path.home() / ".local" / "bin").mkdir(parents=True)
    (folder / "memoryguard-hooks").symlink_to(Path(sys.executable).with_name("memoryguard-hooks"))
    Actor().setting_set(name="backups.keep", value=0)


def state(host):
    return next(each for each in cli("provider", "list") if each["provider"] == host.name)


def forbidden(host):
    return host.write(Path.cwd() / "generated" / "api.ts", "edited\n")


def offered(run):
    """The full names under which the model is offered the tool that writes. A server can join late."""
    return set(re.findall(r"mcp__\w+__memoryguard_memory_write", run.sent()[-1]))


def test_the_plugin_alone_waits_for_the_package_then_enforces_rules_and_serves_its_skills(host, project):
    run = host.run("Hello.", host.shell("touch ran"), may_write=True)
    assert "pipx install" in run.sent()[0] and (project / "ran").exists()
    assert not data().exists() and state(host)["state"] == "not_installed"

    install_package()
    cli("rule", "add", RULE)
    save = host.call("memory_write", body="Invoices are numbered by the ledger service.")
    if host.name == "claude":
        save["tool"] = "mcp__plugin_memoryguard_memoryguard__memoryguard_memory_write"
    skill = {"claude": "/memoryguard:remember", "codex": "$memoryguard:remember"}[host.name]
    run = host.run(f"{skill} how invoices are numbered", forbidden(host), save, may_write=True)
    first = run.sent()[0]
    assert RULE in first and "Do not write your own" in first and "Save what the user gave" in first
    assert "pipx install" not in first and "was upgraded" not in run.stdout
    assert RULE in run.results()[0] and not (project / "generated").exists()
    assert '"ok":true' in run.results()[1].replace("\\", ""), run.results()[1]
    written = Actor().decision_list()["items"][0]
    assert (written["agent_instance_id"], written["session_id"]) == (host.name, run.session)
    assert state(host)["state"] == "operational"
    passed = {each["check"] for each in cli("doctor")["findings"] if each["level"] == "ok"}
    assert {f"{host.name} hooks", f"{host.name} MCP"} <= passed

    next(Path.home().glob(".local/state/memoryguard-hooks/*/memoryguard-hook.sh")).write_text("exit 1\n")
    host.run("Hello.", host.shell("touch unchecked"), may_write=True)
    assert not (project / "unchecked").exists() and state(host)["state"] == "broken"

    command(host, "plugin", "uninstall" if host.name == "claude" else "remove", PLUGIN)
    assert state(host)["state"] == "not_installed"


def test_with_setup_too_each_event_is_handled_once_and_the_tools_are_offered_once(host, project):
    install_package()
    cli("rule", "add", RULE)
    before = {path: path.read_bytes() for path in host.folder.glob("settings.json")}
    cli("provider", "repair", host.name)
    stopped = 0
    # Codex does not run the new hooks until they are trusted too, and the plugin's must go on till then.
    for step in [str, *([host.trust_all] if host.name == "codex" else [])]:
        step()
        run = host.run("Hello.", forbidden(host), may_write=True)
        assert run.sent()[0].count(RULE) == 1 and RULE in run.results()[0]
        assert offered(run) == {"mcp__memoryguard__memoryguard_memory_write"}
        assert cli("rule", "stats")["rules"][0]["fired"] == (stopped := stopped + 1)
    assert state(host)["state"] == "operational"

    (removal,) = cli("provider", "remove", host.name)
    assert PLUGIN in " ".join(removal["notes"])
    assert before == {path: path.read_bytes() for path in before}


def test_an_agent_that_was_cut_off_stays_so(host, project):
    install_package()
    cli("provider", "repair", host.name)
    cli("groups", "unbind", host.name)
    cli("provider", "remove", host.name)
    cli("rule", "add", RULE)
    assert RULE not in host.run("Hello.").sent()[0]
    assert state(host)["state"] == "paused" and state(host)["last_event"]
