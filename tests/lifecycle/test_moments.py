"""Notes that come at a file, a command or an error."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Actor, Host, cli, data, files_holding, repository

PROTO = "Run `make proto` after changing a .proto file."
HELM = "Staging needs its own values file."
REDIS = "Start the cache container first."
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:6379"


@pytest.fixture
def notes(user):
    return {
        PROTO: user.write(PROTO)["memory_id"],
        HELM: user.write(HELM, commands=["helm upgrade"])["memory_id"],
        REDIS: user.write(REDIS, errors=["ECONNREFUSED 127.0.0.1:6379"])["memory_id"],
    }


def test_each_comes_at_its_moment_and_once(host, notes, project):
    moments = {
        PROTO: lambda: host.read(project / "api/order.proto"),
        HELM: lambda: host.shell("cd deploy && sudo helm upgrade shop ."),
        REDIS: lambda: host.fail("npm test", f"1 failed\n{REFUSED}\n"),
    }
    for body, moment in moments.items():
        answer = moment()
        assert [each for each in notes if each in answer.context] == [body]
        assert body[:20] in answer.notice
        assert "\n" not in answer.notice
        assert "permissionDecision" not in answer.output["hookSpecificOutput"]
        assert moment().output == {}


def test_near_misses_bring_nothing(host, notes, project):
    assert host.read(project / "docs/protocol.md").output == {}
    assert host.shell("helm list && git commit -m 'helm upgrade'").output == {}
    assert host.fail("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432").output == {}


def test_an_edit_brings_its_files_notes(host, notes, project):
    assert PROTO in host.write(project / "api/order.proto", "message Order {}").context


def test_a_note_from_a_prompt_is_not_repeated_at_a_call_until_compaction_or_a_change(claude, user, notes):
    assert HELM in claude.prompt("Which values file does staging need?").context
    assert claude.shell("helm upgrade shop .").output == {}
    claude.start("compact")
    assert HELM in claude.shell("helm upgrade shop .").context
    user.memory_update(memory_id=notes[HELM], body="Staging needs values-stage.yaml.")
    assert "values-stage.yaml" in claude.shell("helm upgrade shop .").context


def test_a_subagent_gets_what_its_parent_holds(claude, notes):
    claude.shell("helm upgrade shop .")
    assert HELM in claude.shell("helm upgrade shop .", agent_id="helper").context


def test_one_call_brings_three_at_most_before_and_after_together(host, user):
    for topic in ("Quotas reset hourly", "Ingress lacks TLS", "Secrets come from sops", "Pods need arm64"):
        user.write(f"{topic}.", commands=["helm upgrade"], errors=["UPGRADE FAILED: timed out"])
    assert host.shell("helm upgrade shop .", tool_use_id="a").context.count("\n- [") == 3
    assert host.fail("helm upgrade shop .", "UPGRADE FAILED: timed out", tool_use_id="a").output == {}
    assert host.shell("helm upgrade shop .", tool_use_id="b").context.count("\n- [") == 1


def test_guesses_about_a_command_leave_room_for_the_fix_of_its_error(host, user):
    for topic in ("quotas", "ingress", "secrets", "pods"):
        user.write(f"`helm upgrade` is slow with {topic}.")
    user.write(REDIS, errors=["ECONNREFUSED 127.0.0.1:6379"])
    assert host.shell("helm upgrade shop .", tool_use_id="a").context.count("\n- [") == 2
    after = host.fail("helm upgrade shop .", REFUSED, tool_use_id="a").context
    assert REDIS in after and after.count("\n- [") == 1


@pytest.mark.parametrize("order", [1, -1])
def test_that_room_is_not_taken_from_notes_that_name_the_command(claude, user, agent, order):
    for body in ("Charts live apart.", "The helm timeout is 300 seconds.")[::order]:
        user.write(body, commands=["helm upgrade"])
    assert agent.write("The helm timeout is 600 seconds.")["status"] == "conflicted"
    assert claude.shell("helm upgrade shop .").context.count("\n- [") == 3


def test_many_notes_that_mention_one_folder_do_not_come_for_ever(claude, user, project):
    for number in range(12):
        user.write(f"In `src/billing/`, widget{number} has shade{number}.")
    texts = [claude.read(project / f"src/billing/{name}.py").context for name in "abcd"]
    assert [text.count("\n- [") for text in texts] == [3, 3, 0, 0]


def test_parallel_reads_bring_a_note_once(claude, notes, project):
    claude.start()
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(claude.read, [project / f"{name}.proto" for name in "abcd"]))
    assert sum(PROTO in answer.context for answer in answers) == 1


def test_a_denied_call_spends_no_note(claude, user, notes):
    rule = user.rule("Never run `helm upgrade --force`.")
    assert claude.shell("helm upgrade --force shop .").denial
    assert HELM in claude.shell("helm upgrade shop .").context
    user.memory_update(memory_id=rule["memory_id"], checks=[{"command": "helm upgrade", "action": "confirm"}])
    asked = Host("claude", "s2").shell("helm upgrade shop .")
    assert asked.question
    assert HELM in asked.context


@pytest.mark.parametrize(("exit_code", "comes"), [(0, False), (1, True)])
def test_codex_brings_a_fix_only_if_the_command_failed(notes, tmp_path, exit_code, comes):
    item = {"type": "CommandExecution", "id": "call_1", "exit_code": exit_code}
    row = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    (rollout := tmp_path / "rollout.jsonl").write_text(json.dumps(row, separators=(",", ":")) + "\n")
    answer = Host("codex").fail("cat old.log", REFUSED, tool_use_id="call_1", transcript_path=str(rollout))
    assert (REDIS in answer.context) == comes


@pytest.mark.parametrize(
    ("event", "result"),
    [
        ("postToolUse", {"tool_output": json.dumps({"exitCode": 1, "stderr": REFUSED})}),
        ("postToolUseFailure", {"error_message": REFUSED, "failure_type": "error"}),
    ],
)
def test_cursor_gets_a_calls_notes_after_it_whichever_event_it_fires(notes, project, event, result):
    cli("provider", "repair", "cursor")
    cursor = Host("cursor")
    call = {"conversation_id": "c", "workspace_roots": [str(project)], "tool_name": "Shell"}
    call["tool_input"] = {"command": "helm upgrade shop ."}
    assert cursor.fire("preToolUse", **call).output == {"permission": "allow"}
    text = cursor.fire(event, **call, **result).output["additional_context"]
    assert HELM in text
    assert REDIS in text


def test_only_what_the_agent_is_served_comes(claude, user, notes, scratch_home):
    other = repository(scratch_home / "other")
    assert Host("claude", cwd=other).shell("helm upgrade shop .").output == {}
    user.memory_update(memory_id=notes[HELM], audience=[{"target_type": "provider", "target_id": "codex"}])
    user.memory_delete(memory_id=notes[REDIS])
    assert claude.shell("helm upgrade shop .").output == claude.fail("npm test", REFUSED).output == {}
    assert HELM in Host("codex").shell("helm upgrade shop .").context


def test_a_cut_off_agent_gets_none(claude, notes):
    cli("groups", "unbind", "claude")
    assert claude.shell("helm upgrade shop .").output == claude.fail("npm test", REFUSED).output == {}


def test_the_line_and_recall_can_each_be_turned_off(claude, notes):
    cli("config", "set", "hooks.show_notes", "false")
    answer = claude.shell("helm upgrade shop .")
    assert HELM in answer.context
    assert not answer.notice
    cli("config", "set", "hooks.recall", "false")
    assert claude.fail("npm test", REFUSED).output == {}


def test_a_failing_trigger_is_logged_and_blocks_nothing(claude, user, notes):
    user.rule("Never push to main.")
    with sqlite3.connect(data() / "memory.db") as db:
        db.execute("ALTER TABLE triggers RENAME COLUMN needle TO broken")
    assert claude.shell("helm upgrade shop .").output == {}
    assert claude.shell("git push origin main").denial
    assert "triggers" in "".join(path.read_text() for path in data().rglob("*.log"))


def test_a_purge_leaves_no_trigger_or_record_of_one(claude, user):
    note = user.write("Deploys go through the bastion.", commands=["zorblax deploy"], errors=["E_QUUX_77"])
    assert claude.shell("zorblax deploy").context
    Actor().memory_purge(memory_id=note["memory_id"])
    assert files_holding("zorblax") == files_holding("QUUX") == files_holding("quux") == []


def test_an_agents_notes_do_not_take_a_locked_ones_room(claude, user, agent, notes):
    user.memory_lock(memory_id=notes[HELM])
    for thing in ("apples", "boats", "cars"):
        agent.write(f"Mind {thing} {thing[::-1]}.", commands=["helm upgrade"], priority=50)
    assert HELM in claude.shell("helm upgrade shop .").context
