"""What was sent and did not stay in the context comes again, and what stayed does not."""

import json
import sys

import pytest
from real_hosts.rig import filling_the_context

from support import Actor

RULE, NEW_RULE = "Never push to main.", "Answer in British English."
FACT, QUESTION = "The staging database listens on port 6543.", "Which port does the staging database use?"
OTHER, OTHER_QUESTION = "The kafka broker lives in Frankfurt.", "Where does the kafka broker live?"
BLOCKER = "import sys; sys.exit(2 * ('BLOCK' in sys.stdin.read() and not print('No.', file=sys.stderr)))"


@pytest.fixture(autouse=True)
def memories(rig):
    Actor().rule(RULE)
    Actor().write(FACT)
    Actor().write(OTHER)


def change_hooks(host, change):
    config = json.loads(host.hooks_file.read_bytes())
    change(config["hooks"])
    host.hooks_file.write_text(json.dumps(config))


def counts(request, *texts):
    return [request.count(text) for text in texts]


def test_what_went_with_a_blocked_prompt_is_there_once_at_the_next(host):
    blocker = {"hooks": [{"type": "command", "command": f'{sys.executable} -c "{BLOCKER}"'}]}
    change_hooks(host, lambda hooks: hooks["UserPromptSubmit"].append(blocker))
    if host.name == "codex":
        host.trust_all()
    with host.chat() as chat:
        chat.say("Hello.")
        Actor().rule(NEW_RULE)
        assert chat.say(f"BLOCK {QUESTION}") == ""
        assert counts(chat.say(QUESTION), FACT, NEW_RULE) == [1, 1]
        assert counts(chat.say(QUESTION), FACT, NEW_RULE) == [1, 1]


def test_what_was_rewound_comes_again_and_what_was_kept_does_not(host):
    with host.chat() as chat:
        chat.say(OTHER_QUESTION)
        Actor().rule(NEW_RULE)
        chat.say(QUESTION)
        chat.rewind()
        assert counts(chat.say(QUESTION), QUESTION, FACT, NEW_RULE) == [1, 1, 1]
        assert counts(chat.say(OTHER_QUESTION), OTHER, FACT, NEW_RULE) == [1, 1, 1]


def test_resumes_repeat_nothing_and_bring_a_new_rule(host):
    session = host.run(QUESTION).session
    for _ in range(3):
        assert counts(host.resume(session, QUESTION).sent()[0], RULE, FACT) == [1, 1]
    Actor().rule(NEW_RULE)
    assert counts(host.resume(session, QUESTION).sent()[0], NEW_RULE, FACT) == [1, 1]


def test_a_fork_holds_what_its_parent_did(host):
    fork = host.resume(host.run(QUESTION).session, "Hello.", fork=True).session
    assert counts(host.resume(fork, QUESTION).sent()[0], RULE, FACT) == [1, 1]


@pytest.mark.parametrize("command", ["/clear", "/compact"])
def test_an_emptied_claude_context_gets_everything_again_once(claude, command):
    with claude.chat() as chat:
        for prompt in (QUESTION, "Hello.", command):
            chat.say(prompt)
        assert counts(chat.say(QUESTION), RULE, FACT) == [1, 1]
        assert counts(chat.say(QUESTION), RULE, FACT) == [1, 1]


@pytest.mark.parametrize("told", [True, False])
def test_a_compacted_codex_subagent_gets_the_rules_with_its_next_call(codex, told):
    if not told:  # As 0.1.0 installed them.
        change_hooks(codex, lambda hooks: hooks.pop("PostCompact"))
    step = codex.shell("true")
    run = codex.run("Look.", *codex.delegate(), subagent=[step, filling_the_context(step), step, step])
    assert [request.count(RULE) for request in run.sent("subagent")] == [1, 1, 0, 1, 1]


def test_a_claude_subagents_compaction_is_not_taken_for_its_parents(claude):
    Actor().rule(NEW_RULE, audience=[{"target_type": "runtime_role", "target_id": "subagent"}])
    step = claude.shell("true")
    errand = [step, step, filling_the_context(step), step, step]
    run = claude.run(QUESTION, *claude.delegate(), subagent=errand, may_write=True)
    assert run.bodies("compaction")
    assert run.sent("subagent")[-1].count(NEW_RULE) == 1
    assert counts(claude.resume(run.session, QUESTION).sent()[0], RULE, FACT, NEW_RULE) == [1, 1, 0]
