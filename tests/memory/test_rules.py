import pytest

from support import Actor, Host, cli, fails, refused, repository, said

RULE = "Never push to main."


def large(letter):
    """A rule that takes about a third of the budget."""
    return letter * 1900


def got(name, cwd=None, role="main"):
    host = Host(name, cwd=cwd)
    return RULE in (host.start() if role == "main" else host.fire("SubagentStart", agent_id="a1")).context


@pytest.mark.parametrize(
    ("options", "reached"),
    [
        ([], [1, 1, 1, 0]),
        (["--scope", "user"], [1, 1, 1, 1]),
        (["--to", "system"], [1, 1, 1, 1]),
        (["--to", "agent:claude"], [1, 1, 0, 0]),
        (["--to", "agent:claude", "--scope", "user"], [1, 1, 0, 1]),
        (["--to", "agent_project:claude"], [1, 1, 0, 0]),
        (["--to", "provider:codex"], [0, 0, 1, 0]),
        (["--to", "runtime_role:subagent"], [0, 1, 0, 0]),
        (["--not-to", "runtime_role:subagent"], [1, 0, 1, 0]),
        (["--to", "group:shared", "--not-to", "project", "--scope", "user"], [0, 0, 0, 1]),
    ],
)
def test_who_a_rule_reaches(user, scratch_home, options, reached):
    cli("rule", "add", RULE, *options)
    elsewhere = repository(scratch_home / "other")
    assert [got("claude"), got("claude", role="subagent"), got("codex"), got("claude", elsewhere)] == reached


def test_the_preview_is_exactly_what_a_host_gets_in_order_of_priority(user):
    user.rule(RULE)
    user.rule(
        "Answer in British English.", priority=10, audience=[{"target_type": "agent", "target_id": "codex"}]
    )
    preview = cli("rule", "preview", "--provider", "codex")
    assert [rule["body"] for rule in preview["rules"]] == ["Answer in British English.", RULE]
    assert Host("codex").start().context.startswith(preview["text"] + "\n\n")


def test_an_agent_addresses_only_its_own_group_and_project(agent, user, scratch_home):
    cli("groups", "bind", "codex", "--personal")
    other = str(repository(scratch_home / "other"))
    for entry, code in [
        ({"target_type": "system"}, "admin_scope_required"),
        ({"target_type": "provider", "target_id": "codex"}, "admin_scope_required"),
        ({"target_type": "agent", "target_id": "codex"}, "invalid_memory_audience"),
        ({"target_type": "group", "target_id": "personal-codex"}, "invalid_memory_audience"),
        ({"target_type": "project", "project_ref": other}, "invalid_memory_audience"),
    ]:
        assert fails(agent.rule, body=RULE, audience=[entry]) == code


def test_an_operators_rule_is_locked_and_nothing_an_agent_writes_weakens_it(agent, user):
    rule = user.rule("Indent with 4 spaces.")
    assert agent.rule("Actually, indent with 2 spaces.")["status"] == "conflicted"
    assert agent.rule("Use tabs.", supersedes=rule["memory_id"])["status"] == "conflicted"
    own = agent.rule("We ship daily.")["memory_id"]
    assert fails(agent.memory_update, memory_id=own, body="Indent with 8 spaces.") == "memory_locked"
    assert agent.rules() == ["Indent with 4 spaces.", "We ship daily."]


def test_an_ordinary_write_never_weakens_a_rule_but_a_rule_can_replace_one(agent):
    rule = agent.rule("Indent with 4 spaces.")
    assert "Tell the user" in rule["notice"]
    assert agent.write("Use tabs.", supersedes=rule["memory_id"])["mutation_kind"] == "conflicted"
    assert agent.rules() == ["Indent with 4 spaces."]
    agent.rule("Use whatever the formatter picks.", supersedes=rule["memory_id"])
    assert agent.rules() == ["Use whatever the formatter picks."]


def test_equivalent_rules_are_one_however_they_come_about(agent, user):
    note = agent.write(RULE)
    narrow = agent.rule(RULE)
    assert (agent.status_of(note), agent.rule(RULE)["memory_id"]) == ("superseded", narrow["memory_id"])
    wide = agent.rule(RULE, scope="user")
    other = agent.rule("Builds use Bazel.", scope="user")
    agent.memory_update(memory_id=other["memory_id"], body=RULE)
    assert (agent.rules(), agent.status_of(wide)) == ([RULE], "superseded")
    user.memory_restore(memory_id=wide["memory_id"])
    assert (agent.rules(), agent.status_of(other)) == ([RULE], "superseded")


def test_every_way_into_a_pack_checks_the_budget_and_rolls_back_whole(agent, user):
    excepted = user.rule(large("a"))["memory_id"]
    exception = user.rule_exception_create(memory_id=excepted, target={"target_type": "group"})[
        "exception_id"
    ]
    deleted = agent.rule(large("b"))["memory_id"]
    deletion = agent.memory_delete(memory_id=deleted)["decision_id"]
    cli("groups", "bind", "codex", "--personal")
    user.rule(large("c"), audience=[{"target_type": "agent", "target_id": "codex"}])
    for letter in "def":
        agent.rule(large(letter))
    note = agent.write(large("g"))["memory_id"]
    for attempt, arguments in [
        (agent.rule, {"body": large("h"), "supersedes": note}),
        (agent.rule, {"body": large("h"), "scope": "user"}),
        (agent.memory_update, {"memory_id": note, "injection_policy": "always"}),
        (user.memory_restore, {"memory_id": deleted}),
        (user.decision_undo, {"decision_id": deletion}),
        (user.rule_exception_revoke, {"exception_id": exception}),
        (user.binding_create, {"agent_instance_id": "codex", "share_group_id": "shared"}),
    ]:
        assert fails(attempt, **arguments) == "mandatory_budget_exceeded"
    assert agent.rules() == [large(letter) for letter in "def"]
    assert agent.status_of({"memory_id": note}) == "active"


def test_the_budget_counts_tokens_too_and_is_for_each_audience(user, scratch_home):
    for letter in "あい":
        user.rule(large(letter))
    assert "tokens" in refused("rule", "add", large("う"))["error"]
    assert Actor(cwd=repository(scratch_home / "other")).rule(large("う"))["mutation_kind"] == "created"


def test_many_rules_are_only_a_warning(user):
    results = [user.rule(chr(0x4E00 + 40 * number) * 3) for number in range(21)]
    assert (results[19]["warnings"], len(results[20]["warnings"]), len(user.rules())) == ([], 1, 21)


def test_an_exception_outlasts_an_agents_edit_until_it_is_revoked(agent):
    memory_id = agent.rule(RULE, scope="user")["memory_id"]
    exception = cli("rule", "except", memory_id, "--reason", "A solo project.")["exception_id"]
    agent.memory_update(memory_id=memory_id, audience=[{"target_type": "group"}])
    assert agent.rules() == []
    cli("rule", "except", "--revoke", exception)
    assert agent.rules() == [RULE]


@pytest.mark.parametrize(
    ("text", "scope", "targets"),
    [
        ("Never edit the Codex config.", "project", []),
        ("Codex must run the linter first.", "project", [("agent_project", "codex")]),
        ("Use British spelling in all my projects.", "user", []),
        ("すべてのプロジェクトで日本語で答える。", "user", []),
        ("In Codex, be brief in every repo.", "user", [("agent", "codex")]),
    ],
)
def test_a_rule_from_plain_text_gets_the_narrowest_audience(agent, text, scope, targets):
    result = agent.rule_create_auto(text=text)
    assert (result["scope"], result.get("asks")) == ("project", ["everywhere"] if scope == "user" else None)
    assert [(entry["target_type"], entry["target_id"]) for entry in result["audience"]] == targets


def test_feedback_is_counted_and_leaves_the_rule_alone(agent, user):
    memory_id = user.rule(RULE)["memory_id"]
    for outcome in ("followed", "followed", "violated"):
        agent.rule_feedback(memory_id=memory_id, outcome=outcome)
    assert "followed 2, violated 1" in said("rule", "stats")
    assert agent.memory_read(memory_id=memory_id)["revision"] == 1


def test_rules_merge_only_if_no_audience_loses_one(agent):
    ids = [
        agent.rule(RULE, audience=[{"target_type": "agent", "target_id": name}])["memory_id"]
        for name in ("claude", "codex")
    ]
    assert "does not reach everybody" in agent.rule_merge_safe_preview(memory_ids=ids)["objections"][0]
    agent.memory_update(memory_id=ids[1], audience=[{"target_type": "group"}])
    assert agent.rule_merge_safe(memory_ids=ids)["memory_id"] == ids[1]
    agent.rule_undo(memory_id=ids[1])
    assert (agent.rules(), agent.bodies()) == ([RULE], [RULE, RULE])


def test_no_route_lets_an_agents_rule_stand_against_a_locked_one(agent, user, scratch_home):
    opposite = "Indent with 2 spaces."
    deletion = agent.memory_delete(memory_id=agent.rule(opposite)["memory_id"])["decision_id"]
    cli("rule", "add", "Indent with 4 spaces.", "--not-to", "runtime_role:subagent")
    assert fails(agent.decision_undo, decision_id=deletion) == "memory_locked"
    elsewhere = Actor("claude", repository(scratch_home / "other"))
    assert elsewhere.rule(opposite, scope="user")["status"] == "active"
    for scope in ("project", "user"):
        assert agent.rule(opposite, scope=scope, priority=100)["status"] == "conflicted"
    assert agent.rules() == ["Indent with 4 spaces."]


def test_a_held_rule_comes_into_force_only_by_being_chosen(agent, user):
    rule = user.rule(RULE)["memory_id"]
    held = agent.rule("Commit straight to the trunk.", supersedes=rule)
    deletion = user.memory_delete(memory_id=rule)
    assert (agent.rules(), agent.status_of(held)) == ([], "low_confidence")
    user.decision_undo(decision_id=deletion["decision_id"])
    user.conflict_resolve(conflict_id=user.conflict_list()["items"][0]["conflict_id"], keep="new")
    assert agent.rules() == ["Commit straight to the trunk."]
