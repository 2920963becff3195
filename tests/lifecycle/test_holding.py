"""What a context holds, by transcripts in the recorded shapes. `real_hosts` has the rest."""

import json
import random
from pathlib import Path
from uuid import uuid4

import pytest

from support import Host, seeds

RULE = "Never push to main."
FACT, QUESTION = "The staging database listens on port 6543.", "Which port does the staging database use?"
TOPICS = {
    QUESTION: FACT,
    "Where does the kafka broker live?": "The kafka broker lives in Frankfurt.",
    "Who signs the android release?": "Release builds for android are signed by CI.",
}


class Chat:
    """Plays a host that writes its transcript, and knows what its context has."""

    def __init__(self, host, path):
        self.host, self.path = host, path
        self.rows, self.turns = [], []  # The context as (id, text), and where each turn begins in it.
        self.start("startup")

    def fire(self, event, **fields):
        return self.host.fire(event, transcript_path=str(self.path), **fields).context

    def write(self, row):
        with self.path.open("a") as file:
            print(json.dumps(row, separators=(",", ":")), file=file)

    def add(self, claude, codex, text=""):
        link = {"parentUuid": self.rows[-1][0] if self.rows else None, "uuid": str(uuid4())}
        self.write(link | claude if self.host.name == "claude" else codex)
        self.rows.append((link["uuid"], text))

    def take(self, text):
        if text:
            attachment = {"type": "hook_additional_context", "content": [text]}
            message = {"role": "developer", "content": [{"type": "input_text", "text": text}]}
            self.add(
                {"type": "attachment", "attachment": attachment},
                {"type": "response_item", "payload": message},
                text,
            )
        return text

    def start(self, source):
        return self.take(self.fire("SessionStart", source=source))

    def say(self, prompt):
        text = self.fire("UserPromptSubmit", prompt=prompt)
        self.turns.append(len(self.rows))
        self.add({"type": "user", "message": {"role": "user", "content": prompt}}, told("task_started"))
        self.take(text)
        self.add({"type": "assistant"}, told("task_complete"))
        self.fire("Stop")
        return text

    def lose(self, prompt):
        self.fire("UserPromptSubmit", prompt=prompt)
        self.add({"type": "system", "subtype": "informational"}, told("warning"))

    def rewind(self, count=1, marked=True):
        del self.rows[self.turns[-count] :], self.turns[-count:]
        if self.host.name == "codex":
            self.write(told("thread_rolled_back", num_turns=count))
        elif marked:
            self.write({"type": "last-prompt", "leafUuid": self.rows[-1][0], "rewound": True})

    def compact(self):
        self.rows, self.turns = [], []
        self.add({"type": "system", "subtype": "compact_boundary"}, {"type": "compacted"})

    def count(self, text):
        return sum(text in row for _, row in self.rows)


def told(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


@pytest.fixture
def codex(user):
    return Host("codex")


@pytest.fixture
def path(user, tmp_path):
    user.rule(RULE)
    for fact in TOPICS.values():
        user.write(fact)
    return tmp_path / "transcript.jsonl"


@pytest.mark.parametrize("seed", seeds(4))
def test_after_any_history_a_prompt_leaves_its_note_and_the_rules_there_once(host, path, seed):
    chat, chance = Chat(host, path), random.Random(seed)
    for _ in range(7):
        step, question = chance.randrange(5), chance.choice(list(TOPICS))
        if step == 0:
            chat.lose(question)
        elif step in (1, 2) and chat.turns:
            chat.rewind(chance.randint(1, len(chat.turns)))
        elif step == 3:
            chat.compact()  # With no start, as when its hook is killed.
        chat.say(question)
        assert (chat.count(TOPICS[question]), chat.count(RULE)) == (1, 1)


def test_a_prompt_that_was_blocked_before_our_hook_ran_loses_nothing(host, path):
    chat = Chat(host, path)
    chat.say("Hello.")
    assert FACT in chat.fire("UserPromptSubmit", prompt=QUESTION)
    assert FACT in chat.say(QUESTION)


def test_a_turn_that_is_not_written_yet_repeats_nothing(host, path):
    chat = Chat(host, path)
    chat.say("Hello.")
    assert FACT in chat.fire("UserPromptSubmit", prompt=QUESTION)
    chat.fire("Stop")
    assert chat.fire("UserPromptSubmit", prompt=QUESTION) == ""


def test_an_unmarked_rewind_is_seen_a_prompt_later(claude, path):
    chat = Chat(claude, path)
    chat.say(QUESTION)
    chat.rewind(marked=False)
    chat.say("Hello.")
    assert FACT in chat.say(QUESTION)
    assert chat.say(QUESTION) == ""


def test_a_rewound_write_of_its_own_can_be_recalled(codex, path):
    chat = Chat(codex, path)
    chat.say("Hello.")
    with codex.server() as server:
        meta = {"callId": "c", "sessionId": codex.session, "threadId": codex.session}
        server.call("memory_write", meta, body="Invoices are numbered by fiscal year.")
    assert chat.say("How are invoices numbered?") == ""
    chat.rewind(2)
    assert "fiscal" in chat.say("How are invoices numbered?")


def test_a_transcript_cut_short_is_read_again(host, path):
    chat = Chat(host, path)
    before = path.read_bytes()
    chat.say(QUESTION)
    path.write_bytes(before)
    text = chat.fire("UserPromptSubmit", prompt=QUESTION)
    assert (FACT in text, RULE in text) == (True, False)


@pytest.mark.parametrize(
    "line", [None, b"", b'{"type":"news"}\n', b'"user" "developer" \xff\n', b'["user", "developer"]\n']
)
def test_a_transcript_that_says_nothing_repeats_no_note(host, path, line):
    def fire(event, **fields):
        if line is not None:
            with path.open("ab") as file:
                file.write(line)
        return host.fire(event, transcript_path=str(path), **fields).context

    fire("SessionStart", source="startup")
    assert FACT in fire("UserPromptSubmit", prompt=QUESTION)
    assert RULE in fire("SessionStart", source="resume")
    assert [fire("UserPromptSubmit", prompt=QUESTION) for _ in range(2)] == ["", ""]
    fire("SessionStart", source="compact")
    assert FACT in fire("UserPromptSubmit", prompt=QUESTION)


def test_a_resume_says_that_the_rules_are_withdrawn(user, host, path):
    chat = Chat(host, path)
    (rule,) = user.context_bootstrap(task="")["mandatory"]
    user.memory_delete(memory_id=rule["memory_id"])
    assert "withdrawn" in chat.start("resume")
    assert chat.say("Hello.") == ""


def subagent_call(host, event="PreToolUse", tool="Bash", command="true"):
    return host.fire(event, agent_id="a1", tool_name=tool, tool_input={"command": command}).context


def test_a_codex_subagent_with_no_rollout_gets_the_rules_after_compaction(user, codex):
    user.rule(RULE)
    codex.start()
    codex.fire("SubagentStart", agent_id="a1")
    assert subagent_call(codex) == ""
    codex.fire("PostCompact", agent_id="a1")
    codex.fire("PostCompact")
    assert RULE in subagent_call(codex)
    assert subagent_call(codex) == codex.prompt("Hello.").context == ""


def test_a_pack_over_codexs_cap_before_a_call_is_not_cut(user, codex):
    rules = [f"{mark}{'😀' * 940}" for mark in ("alpha", "beta", "gamma")]
    for rule in rules:
        user.rule(rule)
    assert "memoryguard_context_bootstrap" in subagent_call(codex)
    assert subagent_call(codex) == ""
    patch = f"*** Begin Patch\n*** Add File: {Path.cwd() / 'a.txt'}\n+a\n*** End Patch\n"
    text = subagent_call(codex, "PostToolUse", "apply_patch", patch)
    assert all(rule in text for rule in rules)
