"""Prompts that ask for something to be kept, and machine-made ones that only look so."""

from real_hosts.rig import say

from memoryguard_hooks.lifecycle.turns import REMINDER, UNSAVED
from support import cli

LASTING = "From now on, write commit messages in the imperative."


def test_an_unsaved_request_continues_the_turn_once(host):
    first, continued = host.run(LASTING).sent()
    assert REMINDER in first
    assert UNSAVED not in first
    assert UNSAVED in continued
    # Our own words drew no second reminder and no memory.
    assert continued.count(REMINDER) == 1
    assert cli("memory", "list") == []


def test_a_saved_request_ends_the_turn(host):
    body = "Write commit messages in the imperative."
    first, last = host.run(LASTING, host.call("memory_write", body=body)).sent()
    assert REMINDER in first
    assert UNSAVED not in last
    assert [record["body"] for record in cli("memory", "list")] == [body]


def test_a_background_subagents_report_is_not_captured(claude):
    report = f"remember: the logo is green.\n\n{LASTING}"
    run = claude.run("Look around.", *claude.delegate(background=True), subagent=[say(report)])
    hooks = [event["hook_event"] for event in run.events if event.get("subtype") == "hook_response"]
    assert hooks.count("UserPromptSubmit") == 2
    last = run.sent()[-1]
    assert "<task-notification>" in last
    assert LASTING in last
    assert REMINDER not in last
    assert UNSAVED not in last
    assert cli("memory", "list") == []


def test_the_user_sees_what_was_saved_and_how_to_undo_it(host):
    (notice,) = host.notices("remember: The logo is green.")
    assert 'MemoryGuard saved "The logo is green."' in notice
    assert f"memoryguard undo {cli('log')[0]['decision_id']}" in notice
