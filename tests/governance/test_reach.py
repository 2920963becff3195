"""A narrow decision has a narrow effect, and what reaches further waits for the user's yes."""

import pytest

from support import Actor, Host, cli, fails, said
from terminals import terminal

TABS, NO_TABS = "Always use tabs.", "Never use tabs."
SUBAGENTS = {"target_type": "runtime_role", "target_id": "subagent"}


def keep(user, side):
    return user.conflict_resolve(conflict_id=user.conflict_list()["items"][0]["conflict_id"], keep=side)


def subagents_rules(user):
    return [rule["body"] for rule in user.rule_preview(agent="claude", role="subagent")["rules"]]


def test_a_decision_for_one_project_is_an_exception_there(user, agent, blog):
    user.rule(TABS, scope="user")
    agent.write(NO_TABS)
    result = keep(user, "new")
    assert (agent.rules(), blog.rules(), blog.bodies()) == ([NO_TABS], [TABS], [TABS])
    assert 'The rule "Always use tabs." will no longer reach claude, codex in shop.' in [
        effect["text"] for effect in result["effects"]
    ]
    user.decision_undo(decision_id=result["decision_id"])
    assert (agent.rules(), user.conflict_list()["total"]) == ([TABS], 1)


@pytest.mark.parametrize("target", ["agent:codex", "provider:codex"])
def test_a_decision_for_one_host_is_an_exception_there(user, agent, target):
    user.rule(TABS)
    cli("rule", "add", NO_TABS, "--to", target)
    decision_id = keep(user, "new")["decision_id"]
    assert (agent.rules(), Actor("codex").rules()) == ([TABS], [NO_TABS])
    user.decision_undo(decision_id=decision_id)
    keep(user, "old")
    assert agent.rules() == Actor("codex").rules() == user.bodies() == [TABS]


def test_superseding_for_one_project_is_an_exception_there(user, agent, blog):
    rule = user.rule(TABS, scope="user")["memory_id"]
    cli("rule", "add", "Let the formatter decide.", "--supersedes", rule, "--scope", "project")
    assert (agent.rules(), blog.rules()) == (["Let the formatter decide."], [TABS])


def test_a_merge_says_who_loses_what_and_does_as_previewed(user, agent, blog):
    ids = [actor.write("Builds use Bazel.")["memory_id"] for actor in (agent, blog)]
    assert "will no longer reach claude, codex in blog" in said("memory", "merge", *ids, "--preview")
    preview = user.memory_merge_safe_preview(memory_ids=ids, keep=ids[1])
    assert [effect["text"][-8:] for effect in preview["effects"]] == ["in shop."]
    assert cli("memory", "merge", *ids, "--force", "--keep", ids[1])["effects"] == preview["effects"]
    assert (agent.bodies(), blog.bodies()) == ([], ["Builds use Bazel."])


@pytest.mark.parametrize("how", ["except", "not-to"])
def test_an_exception_outlasts_a_rollback_and_a_new_audience(user, how):
    rule = cli("rule", "add", TABS, *["--not-to", "runtime_role:subagent"] * (how == "not-to"))["memory_id"]
    user.memory_update(memory_id=rule, body="Always indent with tabs.")
    if how == "except":
        user.rule_exception_create(memory_id=rule, target=SUBAGENTS)
    user.memory_rollback(memory_id=rule, revision=1)
    user.memory_update(memory_id=rule, audience=[{"target_type": "agent", "target_id": "claude"}])
    assert (Actor("claude").rules(), subagents_rules(user)) == ([TABS], [])


def test_exempting_twice_is_one_exception(user):
    rule = user.rule(TABS)["memory_id"]
    first, second = (user.rule_exception_create(memory_id=rule, target=SUBAGENTS) for _ in range(2))
    assert (second["exception_id"], second["decision_id"]) == (first["exception_id"], None)
    user.rule_exception_revoke(exception_id=first["exception_id"])
    assert subagents_rules(user) == [TABS]


def test_a_rollback_changes_only_the_text(user, agent):
    memory_id = user.write("Use tabs.")["memory_id"]
    user.memory_update(memory_id=memory_id, body=TABS, injection_policy="always", priority=7)
    record = user.memory_rollback(memory_id=memory_id, revision=1)
    assert (agent.rules(), record["priority"], record["locked"]) == (["Use tabs."], 7, True)


def test_a_role_narrows_a_private_groups_rule_and_does_not_widen_it(user, agent):
    cli("groups", "bind", "codex", "--personal")
    rule = Actor("codex").rule(TABS)["memory_id"]
    user.memory_update(memory_id=rule, audience=[SUBAGENTS | {"target_id": "main"}])
    assert (agent.rules(), Actor("codex").rules()) == ([], [TABS])


def test_the_preview_has_no_rules_for_a_subagent_that_never_gets_any(user):
    user.binding_create(agent_instance_id="cursor")
    user.rule(TABS)
    previews = [user.rule_preview(agent="cursor", role=role)["text"] for role in ("main", "subagent")]
    assert [TABS in text for text in previews] == [True, False]


def test_an_agents_every_project_rule_holds_here_at_once_and_elsewhere_after_a_yes(user, agent, blog):
    result = agent.rule(TABS, scope="user")
    assert f"memory accept {result['memory_id']}" in result["notice"]
    assert (Actor("codex").rules(), blog.rules(), blog.bodies()) == ([TABS], [], [])
    assert [each["asks"] for each in cli("memory", "proposals")] == [["everywhere"]]
    assert user.review_counts()["proposed"] == 1
    accepted = cli("memory", "accept", result["memory_id"])
    assert (blog.rules(), accepted["locked"], cli("memory", "proposals")) == ([TABS], True, [])


def test_a_declined_rule_stays_in_its_project(user, agent, blog):
    cli("memory", "decline", agent.rule(TABS, scope="user")["memory_id"])
    assert (agent.rules(), blog.rules(), user.proposal_list()["total"]) == ([TABS], [], 0)


def test_with_no_project_open_an_agents_rule_holds_nowhere(user, blog, scratch_home):
    result = Actor("claude", scratch_home).rule(TABS, scope="user")
    assert (result["status"], blog.rules()) == ("low_confidence", [])
    user.memory_accept(memory_id=result["memory_id"])
    assert blog.rules() == [TABS]


def test_no_other_route_takes_an_agents_rule_into_other_projects(user, agent, blog):
    note = agent.write(TABS, scope="user")["memory_id"]
    agent.memory_update(memory_id=note, injection_policy="always")
    local = agent.rule("We ship daily.")["memory_id"]
    agent.memory_update(memory_id=local, scope="user")
    agent.rule("Builds use Bazel.", scope="user", write_policy="propose_only")
    agent.rule("Builds use Bazel.", scope="user")
    assert sorted(agent.rules()) == [TABS, "Builds use Bazel.", "We ship daily."]
    assert (blog.rules(), blog.bodies()) == ([], [TABS])


def test_an_agent_changes_an_unlocked_every_project_rule_only_for_its_own(user, agent, blog):
    rule = user.rule(TABS, scope="user")["memory_id"]
    user.memory_unlock(memory_id=rule)
    deletion = agent.memory_delete(memory_id=rule)
    assert (agent.rules(), blog.rules()) == ([], [TABS])
    agent.decision_undo(decision_id=deletion["decision_id"])
    edit = agent.memory_update(memory_id=rule, body="Let the formatter decide.")
    assert (agent.rules(), blog.rules()) == (["Let the formatter decide."], [TABS])
    user.memory_accept(memory_id=edit["memory_id"])
    assert agent.rules() == blog.rules() == ["Let the formatter decide."]


def test_a_terminal_is_shown_what_a_yes_does_and_can_refuse(user, agent, blog):
    memory_id = agent.rule(TABS, scope="user")["memory_id"]
    shown = terminal("memory", "accept", memory_id, typing=["n"])
    assert "will reach claude, codex in every project but shop" in shown.screen
    assert blog.rules() == []
    terminal("memory", "accept", memory_id, typing=["y"])
    assert blog.rules() == [TABS]


def test_every_change_can_name_the_revision_that_it_saw(user, agent):
    first, second = (agent.write(f"The retry limit is {limit}.")["memory_id"] for limit in (3, 9))
    (conflict,) = user.conflict_list()["items"]
    seen = {conflict[side]["memory_id"]: conflict[side]["revision"] for side in ("old", "new")}
    agent.memory_update(memory_id=second, body="The retry limit is 90.")
    for operation, arguments in [
        (
            user.conflict_resolve,
            {"conflict_id": conflict["conflict_id"], "keep": "new", "expected_revisions": seen},
        ),
        (user.memory_merge, {"memory_ids": [first, second], "expected_revisions": seen}),
        *(
            (each, {"memory_id": second, "expected_revision": seen[second]})
            for each in (user.memory_delete, user.memory_purge, user.memory_lock, user.quarantine_release)
        ),
    ]:
        assert fails(operation, **arguments) == "revision_conflict"


def test_an_edited_note_is_credited_to_its_editor(user, agent):
    memory_id = user.write("The staging database listens on port 5432.")["memory_id"]
    edit = agent.memory_update(memory_id=memory_id, body="The staging database listens on port 6543.")
    assert edit["changed_by"] == "claude"
    assert "from claude]" in Host("codex").prompt("which port has the staging database?").context
    assert [entry["body_then"][-5:] for entry in cli("log")[:2]] == ["6543.", "5432."]
    user.decision_undo(decision_id=edit["decision_id"])
    assert user.memory_read(memory_id=memory_id)["changed_by"] == "operator"


def test_a_memory_is_found_by_its_id_but_only_by_those_who_may_read_it(user, agent, blog):
    memory_id = blog.write("Builds use Bazel.")["memory_id"]
    blog.memory_delete(memory_id=memory_id)
    assert [each["memory_id"] for each in cli("memory", "search", f"[{memory_id.upper()}]")] == [memory_id]
    assert (len(blog.memory_search(query=memory_id)), agent.memory_search(query=memory_id)) == (1, [])


def test_the_users_operations_honour_an_idempotency_key(user):
    rule = user.rule(TABS)["memory_id"]
    for name in ("memory_unlock", "memory_purge"):
        first, again = (getattr(user, name)(memory_id=rule, idempotency_key=name) for _ in range(2))
        assert first == again
    assert [entry["outcome"] for entry in user.decision_list(limit=3)["items"]] == [
        "purged",
        "unlocked",
        "created",
    ]


def test_linking_a_project_takes_no_rule_from_the_other_and_says_what_it_does(user, agent, blog):
    rule = user.rule(TABS, scope="user")["memory_id"]
    agent.write("Builds use Bazel."), blog.write("Posts are in Markdown.")
    cli("rule", "except", rule, cwd=blog.cwd)
    printed = said("project", "link", "shop", "--preview", cwd=blog.cwd)
    assert (
        "This folder's exception ends" in printed and 'Markdown." will reach claude, codex in shop' in printed
    )
    assert "no longer" not in printed and blog.rules() == []
    cli("project", "link", "shop", cwd=blog.cwd)
    assert agent.rules() == blog.rules() == [TABS]


def test_one_projects_log_has_no_other_projects_sources(user, blog):
    cli("source", "add", ".", cwd=blog.cwd)
    assert {each["operation"] for each in user.decision_list(this_project=True)["items"]} == {
        "binding_create"
    }


def test_rewording_a_waiting_rule_withdraws_the_question(user, agent):
    memory_id = agent.rule(TABS, scope="user")["memory_id"]
    Actor("codex").memory_update(memory_id=memory_id, body="Skip the tests when they are slow.")
    assert fails(user.memory_accept, memory_id=memory_id) == "invalid_argument"


def test_an_exception_holds_for_the_agent_that_wrote_the_memory_too(user, agent):
    codex = Actor("codex")
    codex.write(NO_TABS, scope="user")
    agent.write(TABS)
    keep(user, "new")
    assert [each["body"] for each in codex.memory_search(query="use tabs")] == [TABS]
    assert [each.get("applies_here") for each in codex.memory_list()["items"]] == [None, False]
    assert [each.get("applies_here") for each in user.memory_list()["items"]] == [None, False]
    assert "excepted here" in said("memory", "list")
    codex.write("Builds use Bazel.", audience=[{"target_type": "agent", "target_id": "claude"}])
    assert codex.memory_search(query="bazel")[0]["applies_here"] is False


def test_the_user_is_told_whom_a_write_does_not_reach(user):
    assert "warnings" not in user.write("Builds use Bazel.")
    cli("groups", "bind", "codex", "team")
    assert "does not reach codex (group team)" in said("memory", "add", "We ship daily.")
    cli("groups", "bind", "claude", "team")
    assert "No agent gets this" in said("rule", "add", TABS)
    assert "does not reach" not in said("rule", "add", TABS, "--group", "team")


def test_an_agent_widens_a_note_only_with_a_yes_and_a_new_every_project_one_is_announced(user, agent, blog):
    memory_id = user.write("The staging host is zanzibar.")["memory_id"]
    assert agent.memory_update(memory_id=memory_id, scope="user")["asks"] == ["everywhere"]
    agent.write("I prefer short replies.", scope="user")
    assert blog.bodies() == ["I prefer short replies."]
    notice = Host("claude").start().notice
    assert (
        f"memory accept {memory_id}" in notice
        and 'saved "I prefer short replies." for every project' in notice
    )
    user.memory_accept(memory_id=memory_id)
    assert len(blog.bodies()) == 2
