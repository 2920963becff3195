"""`why` and `memory wrong`."""

import pytest

from support import Host, cli, fails, refused, repository, said

HELM, QUESTION = "Staging needs its own values file.", "Which values file does staging need?"


@pytest.fixture
def note(user):
    return user.write(HELM, commands=["helm upgrade"], scope="user")["memory_id"]


def test_why_lists_what_was_given_by_which_cue_and_what_was_stopped(claude, user, note):
    assert "No conversation here" in said("why")
    rule = user.rule("Never push to main.")["memory_id"]
    claude.start()
    claude.shell("helm upgrade shop .")
    claude.shell("git push origin main")
    (conversation,) = cli("why")["items"]
    assert [(each["memory_id"], each["cue"]) for each in conversation["given"]] == [
        (rule, "start"),
        (note, "command"),
    ]
    assert [(each["memory_id"], each["outcome"]) for each in conversation["stopped"]] == [(rule, "denied")]
    assert all(words in said("why") for words in ("command helm upgrade", "stopped", HELM))
    Host("codex", "s2").prompt(QUESTION)
    assert cli("why")["items"][0]["agent_instance_id"] == "codex"
    assert cli("memory", "show", note)["last_given"]["cue"] == "prompt"


def test_a_resume_is_not_listed_as_a_second_delivery(claude, user):
    user.write("Keep replies short.", scope="user")
    assert claude.start().notice
    assert not claude.start("resume").notice
    assert len(cli("why")["items"][0]["given"]) == 1


def test_why_with_a_prompt_agrees_with_the_hook_and_names_near_misses(claude, user, note):
    near = user.write("Upload each log file to the archive bucket in Dublin.")["memory_id"]
    preview = cli("why", QUESTION)
    assert [each["memory_id"] for each in preview["notes"]] == [note]
    assert [each["memory_id"] for each in preview["misses"]] == [near]
    assert cli("why")["items"] == []
    text = claude.prompt(QUESTION).context
    assert note in text
    assert near not in text


def test_wrong_keeps_a_note_from_one_kind_of_cue_in_one_project_until_undone(claude, note, scratch_home):
    claude.shell("helm upgrade shop .")
    called = cli("memory", "wrong", note)
    assert called["cue"] == "command"
    assert Host("claude", "s2").shell("helm upgrade shop .").output == {}
    assert HELM in Host("claude", "s3").prompt(QUESTION).context
    assert HELM in Host("claude", "s4", repository(scratch_home / "other")).shell("helm upgrade x .").context
    assert cli("memory", "wrong", note, "--cue", "command")["decision_id"] is None
    cli("undo", called["decision_id"], "--yes")
    assert HELM in Host("claude", "s2").shell("helm upgrade shop .").context


def test_wrong_at_a_prompt_is_explained_by_why(claude, note):
    cli("memory", "wrong", note, "--cue", "prompt")
    assert HELM not in claude.prompt(QUESTION).context
    assert "wrong" in cli("why", QUESTION)["misses"][0]["reason"]
    assert HELM in said("memory", "search", "staging values")


def test_a_rule_cannot_be_called_wrong_and_an_agent_calls_nothing_wrong(user, agent, note):
    assert "rule except" in refused("memory", "wrong", user.rule("Be kind.")["memory_id"])["error"]
    assert fails(agent.memory_wrong, memory_id=note) == "admin_scope_required"


def test_a_tried_prompt_marks_a_conflict(user):
    for port in (8080, 9090):
        user.write(f"The API runs on port {port}.")
    assert said("why", "which port does the API run on?").count("[conflicts with m_") == 2
