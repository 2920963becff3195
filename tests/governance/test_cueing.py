"""Notes that came without keywords get them from an agent."""

from memoryguard_hooks.memory import uncued
from support import Host, cli, fails, files_holding, token

FACT, LOOSELY = "Invoices are rounded half to even.", "why is the billing total off by a cent"


def test_an_agent_is_asked_at_a_start_and_its_keywords_bring_the_note(claude, user):
    assert uncued.ASK not in claude.start().context
    note = user.write(FACT)["memory_id"]
    assert FACT not in claude.prompt(LOOSELY).context
    assert uncued.ASK in Host("claude", "s2").start().context
    with claude.server() as server:
        listed = server.call("invoke", operation="list_pending_enrichments")["data"]
        assert listed["needs_keywords"] == [{"memory_id": note, "body": FACT}]
        assert "apply_enrichments" in listed["how"]
        item = {"memory_id": note, "keywords": ["billing", "total", "cent"], "paths": ["billing/"]}
        change = {"arguments": {"items": [item]}, "confirmed": True, "idempotency_key": "k"}
        assert server.call("invoke", operation="apply_enrichments", **change)["ok"]
    assert user.memory_read(memory_id=note)["body"] == FACT
    assert uncued.ASK not in Host("claude", "s3").start().context
    assert FACT in Host("codex").prompt(LOOSELY).context
    assert FACT in Host("codex", "s2").read("billing/sums.py").context


def test_no_script_or_subagent_is_asked(claude, user, monkeypatch):
    user.write(FACT)
    assert uncued.ASK not in claude.fire("SubagentStart", agent_id="helper").context
    assert uncued.HOW in claude.prompt("remember: staging listens on port 6543").context
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert uncued.ASK not in claude.start().context
    assert uncued.HOW not in claude.prompt("remember: the broker lives in Frankfurt").context


def test_a_few_are_listed_at_a_time_and_only_the_agents_own(user, agent):
    for number in range(8):
        user.write(f"Widget{number} has shade{number}.")
    user.write(FACT, audience=[{"target_type": "provider", "target_id": "codex"}])
    listed = agent.list_pending_enrichments()["needs_keywords"]
    assert len(listed) == uncued.AT_ONCE
    assert FACT not in str(listed)


def test_cues_pass_screening_spare_a_locked_note_and_can_be_undone(user, agent):
    note, secret = user.write(FACT)["memory_id"], token()
    assert (
        fails(agent.apply_enrichments, items=[{"memory_id": note, "keywords": [secret]}])
        == "invalid_argument"
    )
    assert files_holding(secret) == []
    done = agent.apply_enrichments(items=[{"memory_id": note, "keywords": ["billing"]}])
    cli("undo", done["decision_id"], "--yes")
    assert user.memory_read(memory_id=note)["keywords"] == []
    cli("memory", "lock", note)
    assert fails(agent.apply_enrichments, items=[{"memory_id": note, "keywords": ["billing"]}])
    assert agent.list_pending_enrichments()["needs_keywords"] == []


def test_an_agents_triggers_do_not_keep_a_preference_from_the_start(claude, user, agent):
    note = user.write("Keep replies short.", kind="preference")["memory_id"]
    agent.apply_enrichments(items=[{"memory_id": note, "keywords": ["brief"], "paths": ["docs/"]}])
    agent.write("Keep replies short.", commands=["make docs"])
    assert "Keep replies short." in claude.start().context
    assert user.memory_read(memory_id=note)["keywords"] == ["brief"]


def test_a_narrower_repeat_keeps_its_triggers_to_itself(claude, user, agent, blog):
    user.write(FACT, scope="user")
    agent.write(FACT, commands=["make bills"])
    assert FACT in claude.shell("make bills").context
    assert not Host("codex", cwd=blog.cwd).shell("make bills").context


def test_a_preview_names_whom_a_change_of_cues_concerns(user, agent):
    note = user.write(FACT, commands=["make bills"])["memory_id"]
    assert user.memory_update(memory_id=note, commands=[], preview=True)["effects"]
    assert user.memory_wrong(memory_id=note, cue="command", preview=True)["effects"]
