"""Two rules with the same words: checks hold only where they were given, and none ends without a word."""

import pytest
from browser import client  # noqa: F401

from support import Actor, cli, fails, refused, repository, said

# ruff: noqa: F811

PLAIN, VAGUE, SHIP = "Never run `make ship`.", "Deploy only through CI.", "make ship"
CHECKS = [{"command": SHIP}]


@pytest.fixture
def verdicts(user, scratch_home):
    """What becomes of the command in this project, and in another."""
    other = Actor(cwd=repository(scratch_home / "blog"))
    return lambda: tuple(each.rule_test(command=SHIP)["verdict"] for each in (user, other))


@pytest.mark.parametrize(
    ("body", "wide", "narrow", "expected"),
    [
        (PLAIN, [], ["--advice"], ("allow", "deny")),
        (PLAIN, [], ["--confirm"], ("confirm", "deny")),
        (PLAIN, ["--advice"], [], ("deny", "allow")),
        (VAGUE, [], ["--command", SHIP], ("deny", "allow")),
    ],
)
def test_a_repeat_for_one_project_changes_the_checks_only_there(verdicts, body, wide, narrow, expected):
    cli("rule", "add", body, "--scope", "user", *wide)
    before, repeat = verdicts(), cli("rule", "add", body, *narrow)
    assert (verdicts(), Actor("codex").rules(), cli("conflicts", "list")) == (expected, [body], [])
    again = cli("rule", "add", body, *narrow)
    assert (again["memory_id"], verdicts()) == (repeat["memory_id"], expected)
    cli("undo", repeat["decision_id"])
    assert verdicts() == before


@pytest.mark.parametrize("flags", [[], ["--command", SHIP]])
def test_a_repeat_that_adds_nothing_is_still_a_duplicate(user, flags):
    wide = user.rule(PLAIN, scope="user")
    assert cli("rule", "add", PLAIN, *flags)["memory_id"] == wide["memory_id"]


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("spared", ["agent:codex", "provider:codex"])
def test_a_repeat_for_all_but_one_agent_changes_the_checks_for_the_others(user, verdicts, scope, spared):
    user.rule(PLAIN, scope=scope)
    before, repeat = verdicts(), cli("rule", "add", PLAIN, "--advice", "--not-to", spared)
    user.binding_create(agent_instance_id="cursor")
    got = [user.rule_test(command=SHIP, agent=agent)["verdict"] for agent in ("claude", "cursor", "codex")]
    assert (got, verdicts()[1], cli("conflicts", "list")) == (["allow", "allow", "deny"], before[1], [])
    cli("undo", repeat["decision_id"])
    assert user.rule_test(command=SHIP, agent="claude")["verdict"] == "deny"


def test_a_repeat_that_no_exception_can_make_room_for_is_refused(user):
    user.rule(PLAIN)
    spared = ["--not-to", "agent:codex", "--not-to", "runtime_role:subagent"]
    assert "Name them with --to" in str(refused("rule", "add", PLAIN, "--advice", *spared))
    assert user.bodies() == [PLAIN]


def test_a_repeat_takes_the_place_of_every_wider_rule_and_of_one_that_it_only_overlaps(user, verdicts):
    cli("rule", "add", PLAIN, "--scope", "user", "--not-to", "runtime_role:subagent")
    cli("rule", "add", PLAIN, "--scope", "user", "--to", "agent:codex")
    cli("rule", "add", PLAIN, "--advice")
    assert verdicts() == ("allow", "deny")


@pytest.mark.parametrize("policy", ["relevant", "always"])
def test_a_narrower_repeat_keeps_its_priority_and_lock_to_itself(user, policy):
    wide = user.write(VAGUE, scope="user", injection_policy=policy, priority=1)["memory_id"]
    before = user.memory_unlock(memory_id=wide)
    for priority in (None, 7):
        narrow = user.write(VAGUE, injection_policy=policy, priority=priority)["memory_id"]
    got = [user.memory_read(memory_id=each) for each in (wide, narrow)]
    assert [(each["priority"], each["locked"]) for each in got] == [(1, False), (7, policy == "always")]
    assert got[0]["revision"] == before["revision"]


def test_a_narrower_repeat_does_not_put_a_wider_proposal_to_use(user, blog):
    blog.write(VAGUE, scope="user", write_policy="propose_only")
    user.write(VAGUE)
    assert (Actor("codex").bodies(status="active"), blog.bodies(status="active")) == ([VAGUE], [])


def test_a_repeat_for_one_project_supersedes_only_there(user, blog):
    old = user.rule("Be kind.", scope="user")["memory_id"]
    user.rule(VAGUE, scope="user")
    user.rule(VAGUE, scope="project", supersedes=old)
    assert (Actor("codex").rules(), blog.rules()) == ([VAGUE], ["Be kind.", VAGUE])


def test_new_checks_reach_the_projects_rule_though_a_wider_one_has_them(user):
    wide = user.rule(VAGUE, scope="user", checks=CHECKS)["memory_id"]
    narrow = user.rule(VAGUE, checks=[{"command": "ssh"}])["memory_id"]
    (exception,) = user.memory_read(memory_id=wide)["audience"]
    user.rule_exception_revoke(exception_id=exception["exception_id"])
    assert user.rule(VAGUE, checks=CHECKS)["memory_id"] == narrow
    assert user.memory_read(memory_id=narrow)["checks"] == user.memory_read(memory_id=wide)["checks"]


def test_new_checks_take_the_place_of_both_where_two_projects_rules_have_met(user, blog):
    user.rule(VAGUE, checks=[{"command": "ssh"}])
    Actor("operator", blog.cwd).rule(VAGUE, checks=[{"command": "scp"}], priority=9)
    user.project_link(project=str(blog.cwd))
    assert user.memory_read(memory_id=user.rule(VAGUE, checks=CHECKS)["memory_id"])["priority"] == 9
    for command in ("ssh", "scp"):
        assert user.rule_test(command=f"{command} box")["verdict"] == "allow"


def test_accepted_checks_stay_in_their_project(user, verdicts):
    narrow = Actor("codex").rule(VAGUE, checks=CHECKS)["memory_id"]
    user.memory_lock(memory_id=narrow)
    user.rule(VAGUE, scope="user")
    user.memory_accept(memory_id=narrow)
    assert verdicts() == ("deny", "allow")


def test_imported_checks_stay_in_their_project(user, verdicts, tmp_path, monkeypatch):
    user.rule(VAGUE, checks=CHECKS)
    cli("export", file := tmp_path / "shop.jsonl", "--project")
    monkeypatch.setenv("MEMORYGUARD_HOME", str(tmp_path / "other"))
    user.rule(VAGUE, scope="user")
    cli("import", file, "--yes")
    assert verdicts() == ("deny", "allow")


def test_neither_a_wider_repeat_nor_a_safe_merge_drops_or_spreads_checks(user, verdicts):
    narrow = user.rule(VAGUE, checks=CHECKS)["memory_id"]
    user.memory_unlock(memory_id=narrow)
    ids = [narrow, user.rule(VAGUE, scope="user")["memory_id"]]
    assert {fails(each.rule_merge_safe, memory_ids=ids) for each in (user, Actor("codex"))} == {
        "merge_unsafe"
    }
    assert verdicts() == ("deny", "allow")


def test_a_rule_is_not_retired_for_one_with_its_words_but_not_its_checks(user, verdicts):
    user.memory_unlock(memory_id=user.rule(VAGUE, checks=CHECKS)["memory_id"])
    user.memory_update(memory_id=user.rule("Be kind.")["memory_id"], body=VAGUE)
    assert (verdicts(), Actor("codex").rules()) == (("deny", "allow"), [VAGUE])


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_successor_says_what_it_no_longer_stops(user, scope):
    old = user.rule(VAGUE, checks=CHECKS, scope=scope)["memory_id"]
    printed = said("rule", "add", "Releases go through review.", "--supersedes", old, "--scope", "project")
    assert "no longer stops running `make ship`" in printed
    user.memory_purge(memory_id=old)
    assert SHIP not in said("log")


def test_a_purge_names_the_rule_that_it_takes_checks_from(user):
    ids = [user.rule("Be kind.")["memory_id"], user.rule(VAGUE, checks=CHECKS)["memory_id"]]
    user.memory_merge(memory_ids=ids, keep=ids[0])
    warning = f"The rule {ids[0]} no longer stops"
    assert warning in said("memory", "purge", ids[1]) and warning in said("log")


def test_the_console_says_what_a_reworded_rule_no_longer_stops(user, client):
    rule = {"id": user.rule(PLAIN)["memory_id"]}
    fields = {"body": "Never run `make clean`.", "kind": "fact", "injection_policy": "always", "priority": 0}
    assert (
        "no longer stops running"
        in client.post("memory/item", "edit", rule, **rule, revision=1, **fields).text
    )


def test_purging_a_stand_in_says_how_the_wider_rule_comes_back(user, verdicts):
    user.rule(PLAIN, scope="user")
    (warning,) = user.memory_purge(memory_id=user.rule(PLAIN, checks=[])["memory_id"])["warnings"]
    cli(*warning.split("`")[1].split()[1:])
    assert verdicts() == ("deny", "deny")
