import json
import subprocess
import sys

from support import data


def test_the_hook_script_of_the_first_release_still_starts_a_hook(user, project):
    user.rule("Never push to main.")
    script = "from memoryguard_hooks.lifecycle.process import main; main()"
    payload = {
        "hook_event_name": "SessionStart",
        "session_id": "s1",
        "cwd": str(project),
        "source": "startup",
    }
    command = [sys.executable, "-c", script, data(), "claude", "session"]
    assert "Never push to main." in subprocess.check_output(command, input=json.dumps(payload), text=True)
