"""One real host is cut off in mid-task, and the other is given what it needs to go on."""

from pathlib import Path

import pytest
from handoff_support import lines_of
from real_hosts.rig import cut_off, say

from support import cli, token

REQUEST = "Add retries to the invoice uploader. Do not touch the billing schema."


def digest_in(run):
    return run.sent()[0].partition("[MemoryGuard] Hand-off from ")[2][:2_500]


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_work_that_was_cut_off_reaches_the_other_host(request, first, second):
    leaving, arriving, secret = request.getfixturevalue(first), request.getfixturevalue(second), token()
    script = f"echo 'AssertionError: 3 attempts expected'; echo {secret}; exit 3\n"
    steps = [leaving.write(Path("check_upload.sh").resolve(), script), leaving.shell("sh check_upload.sh")]
    leaving.run(REQUEST, *steps, cut_off(), may_write=True)

    unasked = arriving.run("What time is it?", cut_off()).sent()[0]
    assert "has not ended" in unasked
    assert "invoice uploader" not in unasked

    run = arriving.run(f"Pick up where {first} left off")
    digest = digest_in(run)
    assert "stopped in mid-turn" in digest
    assert f"- [Request] {REQUEST}\n" in digest
    assert "- [Files changed: 1] check_upload.sh\n" in digest
    assert "- [Last failing command] sh check_upload.sh\n" in digest
    assert "- [Its output] Exit code 3 AssertionError: 3 attempts expected [masked: GitHub token]\n" in digest
    assert "1 uncommitted: ?? check_upload.sh" in digest
    assert secret not in run.sent()[0]


def test_a_slash_command_and_a_filtered_failure_are_handed_over(claude):
    (folder := claude.folder / "commands").mkdir()
    (folder / "fix.md").write_text("Find and fix $ARGUMENTS\n")
    check = claude.shell("python3 -c 'assert 0, 3' 2>&1 | tail -1")
    claude.run("/fix the uploader", check, cut_off(), may_write=True)
    parts = lines_of(cli("handoff")["text"])
    assert (parts["Request"], parts["Its output"]) == ("/fix the uploader", "AssertionError: 3")


def test_an_agent_that_asks_gets_the_last_work_and_not_its_own(host):
    host.run(REQUEST, say("I have read the uploader."))
    run = host.run("Catch up first.", host.call("invoke", operation="handoff_read"))
    (result,) = run.results()
    assert REQUEST in result
    assert "I have read the uploader." in result
    assert "Catch up first." not in result


def test_a_prompt_that_was_taken_back_is_not_handed_over(host):
    with host.chat() as chat:
        chat.say(REQUEST)
        chat.say("Drop the tables too.")
        chat.rewind()
        chat.say("Use exponential backoff.")
    digest = digest_in(host.run("continue"))
    assert f"- [Request] {REQUEST}\n- [Then the user said] Use exponential backoff.\n" in digest
    assert "Drop the tables" not in digest
