"""A folder that changes projects gains and loses what an agent that changes groups does, and is told so."""

import pytest

from memoryguard_hooks import MemoryGuardError
from support import Actor, cli, git, said

NEVER, TABS, PORT = "Never push directly to main.", "Always use tabs.", "The API listens on port 8080."


def changes(result, folder):
    return {(each["effect"], each["body"]) for each in result["effects"] if str(folder) in each["folders"]}


def test_a_link_and_its_undo_name_what_the_folder_gains_and_loses(user, blog, project):
    there = Actor(cwd=blog.cwd)
    there.rule(NEVER)
    there.write(PORT)
    user.write("Builds use Bazel.")
    tabs = user.rule(TABS, scope="user")["memory_id"]
    there.rule_exception_create(memory_id=tabs, target={"target_type": "project"})
    preview = user.project_link(project="blog", preview=True)
    assert changes(preview, project) == {("gained", NEVER), ("gained", "1 memory"), ("lost", TABS)}
    linked = user.project_link(project="blog")
    assert linked["effects"] == preview["effects"]
    undoing = user.decision_undo(decision_id=linked["decision_id"], preview=True)
    assert changes(undoing, project) == {("lost", NEVER), ("lost", "1 memory"), ("gained", TABS)}


def test_a_split_is_previewed_for_its_own_clone_alone(user, project, scratch_home):
    git(project, "remote", "add", "origin", "https://example.com/shop.git")
    user.rule(NEVER)
    git(scratch_home, "clone", "-q", project, "clone")
    git(clone := scratch_home / "clone", "remote", "set-url", "origin", "https://example.com/shop.git")
    printed = said("project", "split", "--preview", cwd=clone)
    assert f'The rule "{NEVER}" will no longer reach claude, codex in the folder {clone}.' in printed
    assert Actor("codex", clone).rules() == [NEVER]
    (lost,) = cli("project", "split", cwd=clone)["effects"]
    assert (lost["projects"], Actor("codex", clone).rules(), Actor("codex").rules()) == ([], [], [NEVER])


def test_undoing_a_split_does_not_strand_what_was_saved_since(user):
    user.write(PORT)
    old, split = user.project_list()[0]["project_ref"], user.project_split()
    rule = user.rule(NEVER)
    with pytest.raises(MemoryGuardError, match=f"{rule['decision_id']}.*{NEVER}.*project link"):
        user.decision_undo(decision_id=split["decision_id"])
    assert Actor("codex").rules() == [NEVER]
    user.project_link(project=old)
    assert user.bodies() == [NEVER, PORT]


def test_undoing_a_split_passes_once_the_later_write_is_undone(user):
    user.write(PORT)
    split = user.project_split()
    user.decision_undo(decision_id=user.rule(NEVER)["decision_id"])
    assert "earlier project" in user.decision_undo(decision_id=split["decision_id"])["reason"]
    assert user.bodies() == [PORT]


def test_redoing_a_link_does_not_strand_what_was_saved_between(user, blog):
    blog.write(PORT)
    undone = user.decision_undo(decision_id=user.project_link(project="blog")["decision_id"])
    user.rule(NEVER)
    with pytest.raises(MemoryGuardError, match="reach nobody"):
        user.decision_undo(decision_id=undone["decision_id"])
