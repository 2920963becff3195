"""No process of ours touches the network, unless a command is run for that very purpose."""

import json
import subprocess
import time
from pathlib import Path

import pytest
from transcript_support import answered, asked, transcript

from support import Host, token

# Python runs this in every process of the environment: hooks, servers and detached work alike.
WITNESS = """
import json, sys

def witness(event, arguments):
    looks_up = event.startswith("socket.get") and event != "socket.gethostname"
    if looks_up or event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        note("network", repr(arguments if looks_up else arguments[1]))
    elif event in ("subprocess.Popen", "os.posix_spawn", "os.exec", "os.system"):
        note("program", str(arguments[0]))

def note(*words):
    with open({log!r}, "a") as log:
        log.write(json.dumps(words) + "\\n")

note("process", " ".join(sys.orig_argv))
sys.addaudithook(witness)
"""
# Commands that are asked to connect or listen, and those that run until they are stopped.
LEFT_OUT = ["gui", "desktop", "portal", "portal check", "relay serve", "semantic enable", "watch", "demo"]
EVERY_COMMAND = """
import contextlib, sys, click
from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.cli.main import build

def lines(command, words):
    if not isinstance(command, click.Group) or command.invoke_without_command:
        needed = [each for each in command.params if each.required]
        values = [(each.opts[0], getattr(each.type, "choices", ["1"])[0]) for each in needed]
        given = [word for pair in values for word in pair[not pair[0].startswith("-") :]]
        yield words, given + [o for each in command.params for o in each.opts if o == "--no-open"]
    for name, inner in getattr(command, "commands", {}).items():
        yield from lines(inner, [*words, name])

root = build()
# What takes a part away comes last, so that the others still find it.
for words, given in sorted(lines(root, []), key=lambda line: line[0][-1] in "uninstall remove disable off"):
    if words != ["mcp"] and " ".join(words) not in sys.argv:
        with contextlib.suppress(MemoryGuardError, click.ClickException, click.Abort, SystemExit):
            root.main(words + given, standalone_mode=False)
        print("ran:", *words)
"""


@pytest.fixture
def witnessed(environment, tmp_path):
    log = tmp_path / "witness.log"
    (environment.packages / "witness.py").write_text(WITNESS.format(log=str(log)))
    (environment.packages / "witness.pth").write_text("import witness")
    return lambda kind: [what for each, what in map(json.loads, log.read_text().splitlines()) if each == kind]


def test_hooks_the_server_and_every_command_stay_off_the_network(environment, project, witnessed):
    (project / "a.py").write_text("def f(): ...\n")
    (project / "CLAUDE.md").write_text(
        "See [the guide](https://docs.invalid/a) and ![it](http://a.invalid/b.png).\n"
    )
    environment.cli("provider", "repair", "claude")
    environment.cli("source", "add", ".")
    environment.cli("knowledge", "add", ".")
    host = Host("claude")
    host.start()
    assert "saved" in host.prompt("Remember: the guide is at https://docs.invalid/a.").context
    assert host.write(host.native / "a.md", f"The token is {token()}").denial
    host.fire("PostToolUse", tool_name="Write", tool_input={"file_path": str(project / "a.py")})
    host.stop(transcript_path=str(transcript("s1", asked("Why?"), answered("Because."))))
    with host.server() as server:
        assert server.call("context_bootstrap", task="the guide")["ok"] and server.call("audit")["ok"]
        for operation in server.call("capabilities", limit=60)["data"]["items"]:
            if operation["name"] != "diagnostics_snapshot":  # It is slow, and `doctor` runs it below.
                server.call("invoke", operation=operation["name"])
    while any(task["status"] in ("queued", "running") for task in environment.cli("task", "list")):
        time.sleep(0.2)

    command = [environment.python, "-P", "-c", EVERY_COMMAND, *LEFT_OUT]
    # In a session of its own, so that no prompt for a password finds a terminal.
    ran = subprocess.run(
        command, input="", capture_output=True, text=True, start_new_session=True, timeout=120
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("ran: ") > 130

    processes = "\n".join(witnessed("process"))
    assert all(
        door in processes
        for door in ("claude prompt", "claude guard", " mcp", "memoryguard_hooks.worker", "maintenance.daily")
    )
    assert witnessed("network") == []
    programs = {Path(program).name for program in witnessed("program")}
    assert programs <= {"python", "git", "sh", "bash", "memoryguard-hook.sh"}


def test_the_console_keeps_to_loopback(environment, user, witnessed):
    command = [environment.python, "-P", "-m", "memoryguard_hooks", "gui", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as console:
        console.stdout.readline()
        console.terminate()
    assert witnessed("network") and all(each.startswith("('127.0.0.1', ") for each in witnessed("network"))
