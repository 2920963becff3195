"""A correction in a real host: the line reaches the model with the prompt, and adds no request."""

import time

import pytest
from lesson_support import FAINT, counts
from real_hosts.rig import PATIENCE

from memoryguard_hooks.plugins.lessons.hearing import LINE
from support import Actor

CORRECTION = "no, use pnpm. this repo doesn't use npm"
SAVED = "Install packages with pnpm, never with npm."


def waiting():
    return [each["text"] for each in Actor().lesson_list()["items"]]


def attended(host, *script):
    return host.attended(host.new_run(script, ()))


def test_the_line_reaches_the_model_and_costs_no_turn(host):
    with attended(host) as chat:
        assert LINE not in chat.say("Install the dependencies.")
        assert chat.say(CORRECTION).count(LINE) == 1
        assert len(chat.run.sent()) == 2
    assert waiting() == ["use pnpm. this repo doesn't use npm"]
    assert Actor().bodies() == []


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_a_correction_made_in_one_host_holds_in_the_other(request, first, second):
    corrected, other = request.getfixturevalue(first), request.getfixturevalue(second)
    with attended(corrected, corrected.call("memory_write", body=SAVED)) as chat:
        chat.say(CORRECTION)
        assert LINE in chat.run.sent()[0]
    assert counts(Actor()) == (0, 1)
    given = other.run("Install the packages for the date picker.").sent()[0]
    assert SAVED in given
    assert CORRECTION not in given
    with attended(other) as chat:  # A person's next conversation has it, whatever its words.
        assert chat.say("Add a date picker.").count(SAVED) == 1
        assert chat.say("Make it wider.").count(SAVED) == 1


def test_a_script_teaches_nothing_now_or_from_the_archive(host):
    assert LINE not in host.run(CORRECTION).sent()[0]
    assert Actor().history_import()["problems"] == []
    assert Actor().history_search(query="pnpm")["total"] == 1
    assert Actor().lesson_find() == {"prompts": 0, "found": 0}


def test_a_faint_order_counts_after_claude_was_refused_a_call(claude):
    with attended(claude, claude.shell("touch deployed")) as chat:
        asked = chat._ask("control_request", type="user", message={"role": "user", "content": "Deploy it."})
        refusal = {"behavior": "deny", "message": "", "interrupt": True}
        answer = {"subtype": "success", "request_id": asked["request_id"], "response": refusal}
        chat._ask("result", type="control_response", response=answer)
        chat._written("[Request interrupted by user")
        assert chat.say(FAINT).count(LINE) == 1
        assert chat.say("use the blue theme").count(LINE) == 1  # Only the earlier one.
    assert waiting() == [FAINT]


def test_a_faint_order_counts_after_codex_was_interrupted(codex):
    with attended(codex, codex.shell("sleep 60")) as chat:
        server = chat.server
        turn = server.ask("turn/start", threadId=chat.thread, input=[{"type": "text", "text": "Deploy it."}])
        deadline = time.monotonic() + PATIENCE
        while not chat.run.sent() and time.monotonic() < deadline:
            time.sleep(0.05)
        server.send(
            id="stop", method="turn/interrupt", params={"threadId": chat.thread, "turnId": turn["turn"]["id"]}
        )
        server.until("method", "turn/completed")
        assert chat.say(FAINT).count(LINE) == 1
        assert chat.say("use the blue theme").count(LINE) == 1  # Only the earlier one.
    assert waiting() == [FAINT]
