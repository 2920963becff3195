"""What 0.1.0 put into the hosts' files works after an upgrade, with no repair.

The commands are spelt out, since today's installer would change along with what they start.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import Actor, Server, data

SCRIPT = Path(sys.executable).with_name("memoryguard-hook")
EVENTS = {
    "claude": "session subagent prompt guard call after stop",
    "codex": "session subagent prompt guard call after stop",
    "cursor": "session prompt guard call after compact stop",
}
RULE = "Never push to main."


@pytest.fixture
def bound(user):
    user.binding_create(agent_instance_id="cursor", provider="cursor")
    user.rule(RULE)


def fire(script, host, kind):
    """The command that 0.1.0's launcher runs."""
    payload = Actor().context().plugins.provider(host).sample_payload(kind, str(Path.cwd()))
    command = [sys.executable, "-E", "-P", script, data(), host, kind]
    result = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("host", EVENTS)
def test_its_hook_commands_still_work(bound, host):
    replies = {kind: fire(SCRIPT, host, kind) for kind in EVENTS[host].split()}
    assert RULE in replies["session"]
    assert "deny" not in replies["guard"]
    assert not [kind for kind, reply in replies.items() if "not working" in reply]


def test_its_hook_script_still_works(bound, tmp_path):
    """An editable install keeps its scripts when the code under it is replaced."""
    script = tmp_path / "memoryguard-hook"
    script.write_text("import sys\nfrom memoryguard_hooks.lifecycle.process import main\nsys.exit(main())\n")
    assert RULE in fire(script, "claude", "session")


def test_its_server_entry_still_works(bound):
    entry = {
        "command": sys.executable,
        "args": ["-E", "-P", "-m", "memoryguard_hooks", "mcp"],
        "env": {
            "MEMORYGUARD_HOME": str(data()),
            "MEMORYGUARD_AGENT_ID": "claude",
            "MEMORYGUARD_PROVIDER": "claude",
        },
    }
    with Server(entry) as server:
        assert [rule["body"] for rule in server.call("context_bootstrap", task="")["data"]["mandatory"]] == [
            RULE
        ]
