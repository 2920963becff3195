"""Two rules with the same words: checks hold only where they were given, and none ends without a word."""

import pytest
from browser import client  # noqa: F401

from support import Actor, cli, fails, repository, said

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
