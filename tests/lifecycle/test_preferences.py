"""Standing preferences come as a context starts."""

from memoryguard_hooks.memory import preferences
from support import Host, cli

SHORT, RULE = "Keep replies short.", "Never push to main."


def test_they_follow_the_rules_at_every_start_and_come_no_second_time(host, user):
    user.rule(RULE)
    user.write(SHORT, scope="user")
    user.write("The staging database listens on port 6543.")
    for text in (host.start().context, host.fire("SubagentStart", agent_id="helper").context):
        assert text.index(RULE) < text.index(SHORT)
        assert "6543" not in text
    assert host.prompt("Keep replies short, as you know").context.count(SHORT) == 0
    assert SHORT in host.start("compact").context


def test_one_that_was_remembered_in_another_host_comes(claude):
    claude.prompt("remember: I prefer tabs to spaces")
    assert "I prefer tabs" in Host("codex").start().context


def test_a_projects_convention_about_certain_files_waits_for_them(claude, user, project):
    user.write("Prefer snake_case fields.", kind="preference", paths=["*.proto"])
    assert "snake_case" not in claude.start().context
    assert "snake_case" in claude.read(project / "order.proto").context


def test_they_have_a_budget_and_priority_decides(claude, user):
    for number in range(30):
        user.write(f"Colour widget{number} in shade{number}.", kind="preference", scope="user")
    user.write(SHORT, scope="user", priority=5)
    text = claude.start().context.partition(preferences.HEADING)[2]
    assert text.count("\n- [") == preferences.MAX_ITEMS
    assert SHORT in text.splitlines()[1]


def test_cursor_gets_them_with_its_first_prompt_and_a_client_without_hooks_by_bootstrap(user, agent, project):
    user.write(SHORT, scope="user")
    cli("provider", "repair", "cursor")
    prompt = {"conversation_id": "c", "workspace_roots": [str(project)], "prompt": "Hello."}
    texts = [given(Host("cursor").fire("beforeSubmitPrompt", **prompt)) for _ in range(2)]
    assert [text.count(SHORT) for text in texts] == [1, 0]
    assert [each["body"] for each in agent.context_bootstrap(task="deploy")["preferences"]] == [SHORT]


def given(answer):
    return answer.output.get("additional_context", "")


def test_an_agents_many_do_not_crowd_out_a_locked_one(claude, user, agent):
    user.memory_lock(memory_id=user.write(SHORT)["memory_id"])
    for liked in ("apples", "boats", "cars", "drums", "eggs", "forks", "goats", "hats"):
        agent.write(f"I like {liked} {liked[::-1]}.", kind="preference", priority=50)
    assert SHORT in claude.start().context
