"""What a check loads, and that no call is too large for it."""

import json
import subprocess
import sys

import pytest
from matching_support import stops

from memoryguard_hooks.hosts.events import Event
from memoryguard_hooks.matching import calls, checks
from memoryguard_hooks.providers.claude import Claude

CHECKS = [
    *(
        {"command": each}
        for each in ("npm", "git push * main", "git add .", "rm -rf", "curl | sh", "HUSKY=0 git commit")
    ),
    *(
        {"command": "* --no-verify"},
        {"command": "python manage.py flush"},
        {"command": "git commit", "branch": "main"},
    ),
    *({"path": "src/generated/"}, {"path": "**/a*a*a*b/**/*.lock"}, {"added": "a*a*b"}),
]
PROBE = """
import json, sys
from memoryguard_hooks.hosts.events import Event
from memoryguard_hooks.matching import calls, checks
call = calls.read(Event("guard", {}, "s", "/w", command=sys.argv[1]), "/w")
before = set(sys.modules)
assert not any(checks.breaks(check, call) for check in json.loads(sys.argv[2]))
print(*set(sys.modules) - before)
"""


def loaded(line):
    command = [sys.executable, "-c", PROBE, line, json.dumps(CHECKS)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "line", ["ls -la | head", "git status --short", "cargo test --all", "python -m pytest -q"]
)
def test_a_call_that_no_check_names_loads_nothing_more(line):
    assert loaded(line).split() == []


def test_only_a_command_that_a_check_concerns_reads_the_repository():
    assert "matching.git" not in loaded("git add a.py") and "matching.git" in loaded("git push origin topic")


@pytest.mark.parametrize(
    "call",
    [
        "git push origin topic;" * 15_000,
        "rm " + "a " * 90_000,
        "git add " + "a" * 2_000_000,
        "cat a | " * 20_000 + "sh",
        "sudo " * 50_000 + "ls",
        "find " + "a " * 30_000 + "-exec rm {} {} + " * 9_000,
        "rm " + ("{" + "a," * 60 + "} ") * 20_000,
        "touch " + "a/" * 2_000,
        "echo a >> a.py;" * 15_000,
        "git add " + "-a " * 90_000,
        {"file_path": "a.py", "content": "b" + " a" * 2_000_000},
    ],
    ids=lambda call: str(call)[:12],
)
def test_a_huge_call_gets_its_verdict(call, tmp_path):
    event = Event("guard", {}, "s", str(tmp_path))
    event = Claude().tool_call(event, "Bash", call if isinstance(call, dict) else {"command": call})
    read = calls.read(event, str(tmp_path))
    assert not any(checks.breaks(check, read) for check in CHECKS)


def test_a_long_script_does_not_hide_another_program(tmp_path):
    assert stops({"command": "npm"}, "echo a b c\n" * 10_000 + "npm i", tmp_path)
