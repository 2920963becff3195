"""Prompts that ask for something to be kept, and machine-made ones that only look so."""

from real_hosts.rig import say

from memoryguard_hooks.plugins.lessons.hearing import LINE
from support import Host, cli

LASTING = "From now on, write commit messages in the imperative."


SCRIPTED = "Write a commit message. Always use the imperative mood. Output only the message."


def test_a_script_gets_one_turn_and_the_models_own_reply(host):
    assert host.printed(SCRIPTED, say("Add the cart")) == "Add the cart\n"
    (only,) = host.run(SCRIPTED).sent()
    assert LINE not in only
    assert cli("memory", "list") == []


def test_a_notice_is_not_spent_on_a_script(host):
    host.run("Look around.", host.call("memory_write", body="Never push to main.", injection_policy="always"))
    assert "made a mandatory rule" not in host.run("Look again.").sent()[0]
    assert "made a mandatory rule" in Host(host.name).prompt("hello").notice


def test_a_background_subagents_report_is_not_captured(claude):
    report = f"remember: the logo is green.\n\n{LASTING}"
    run = claude.run("Look around.", *claude.delegate(background=True), subagent=[say(report)])
    hooks = [event["hook_event"] for event in run.events if event.get("subtype") == "hook_response"]
    assert hooks.count("UserPromptSubmit") == 2
    last = run.sent()[-1]
    assert "<task-notification>" in last
    assert LASTING in last
    assert LINE not in last
    assert cli("memory", "list") == []


def test_the_user_sees_what_was_saved_and_how_to_undo_it(host):
    (notice,) = host.notices("remember: The logo is green.")
    assert 'MemoryGuard saved "The logo is green."' in notice
    assert f"memoryguard undo {cli('log')[0]['decision_id']}" in notice
