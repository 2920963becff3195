"""The Gemini example, installed by pip, in the real Gemini CLI."""

import json
import os

import pytest
from real_hosts.gemini_rig import QUIET_SETTINGS, Gemini

from environments import EXAMPLES
from memoryguard_hooks.plugins.lessons.hearing import LINE
from memoryguard_hooks.system.settings import BACKUPS
from support import Actor, cli

# Read now: every test starts with an empty environment.
IN_CI = bool(os.environ.get("CI"))
RULE = "Always run the migration check before each commit."
FACT = "The staging database listens on port 5433."


@pytest.fixture
def gemini(environment, project, scratch_home, tmp_path):
    if not Gemini.find():
        (pytest.fail if IN_CI else pytest.skip)("No real gemini: run `make hosts` (needs npm).")
    environment.pip_install(EXAMPLES / "memoryguard-gemini")
    (scratch_home / ".gemini").mkdir()
    (scratch_home / ".gemini" / "settings.json").write_text(json.dumps(QUIET_SETTINGS))
    assert environment.cli("provider", "repair", "gemini")[0]["state"] == "needs_action"
    # Otherwise each session start would leave a detached backup job behind.
    with Actor().context() as context:
        context.settings.set(BACKUPS, 0)
    return Gemini(Gemini.find(), tmp_path)


def test_rules_recall_tools_the_guard_and_capture_work(gemini, environment, project, scratch_home):
    operator = Actor()
    operator.rule(RULE)
    operator.write(FACT)
    native = scratch_home / ".gemini" / "tmp" / "shop" / "memory" / "logo.md"
    run = gemini.run(
        "Which port does the staging database listen on?",
        gemini.call("memory_write", body="Builds use Bazel."),
        gemini.write(native, "The logo is green.\n"),
        gemini.write(project / "GEMINI.md", "Invoices go out on Fridays.\n"),
        gemini.write(project / "a.txt", "hello\n"),
    )
    first = run.sent()[0]
    assert first.count(RULE) == 1
    assert FACT in first
    assert "Your long-term memory is MemoryGuard" in first
    written, redirected, denied, _ = run.results()
    assert "decision_id" in written
    assert "saved in shared memory" in redirected
    assert "native memory files are not written" in denied
    assert [path.exists() for path in (native, project / "GEMINI.md", project / "a.txt")] == [
        False,
        False,
        True,
    ]
    assert operator.bodies() == sorted([RULE, FACT, "Builds use Bazel.", "The logo is green."])
    by_guard, by_tool = cli("log")[:2]
    assert (by_tool["provider"], by_tool["door"]) == ("gemini", "mcp")
    assert by_tool["session_id"] == by_guard["session_id"] != ""
    # The rule came back in front of the prompt, and was not taken for a request of the user's.
    assert LINE not in run.sent()[-1]
    assert environment.cli("hooks", "status", "--provider", "gemini")[0]["state"] == "observed"

    assert len(gemini.run("From now on, write commit messages in the imperative.").sent()) == 1
