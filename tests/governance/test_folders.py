"""A folder that changes projects gains and loses what an agent that changes groups does, and is told so."""

import pytest

from memoryguard_hooks import MemoryGuardError
from support import Actor, cli, fails, git, repository, said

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


def test_an_undo_that_puts_a_rule_back_in_a_merged_project_follows_the_link(user, blog):
    blog.write(PORT)
    edit = user.memory_update(memory_id=user.rule(NEVER)["memory_id"], scope="user")
    user.project_link(project="blog")
    undone = user.decision_undo(decision_id=edit["decision_id"])
    assert (Actor("codex").rules(), blog.rules()) == ([NEVER], [NEVER])
    assert undone["effects"][0]["text"].endswith("in every project but blog.")


@pytest.fixture
def other_store(user, scratch_home, monkeypatch):
    """Run `change` in a copy of the store, and give the export that results."""

    def exported(change):
        user.memory_export(path=(file := str(scratch_home / "export.jsonl")))
        with monkeypatch.context() as patch:
            patch.setenv("MEMORYGUARD_HOME", str(scratch_home / "other"))
            user.memory_import(path=file, accept_rules=True)
            change()
            user.memory_export(path=file)
        return file

    return exported


def test_an_import_into_a_merged_project_follows_the_link(user, blog, other_store):
    old = user.write(PORT)["memory_id"]
    blog.write("Builds use Bazel.")
    file = other_store(lambda: user.write("The API listens on port 9090.", supersedes=old))
    user.project_link(project="blog")
    user.memory_import(path=file)
    assert user.bodies() == ["Builds use Bazel.", "The API listens on port 9090."]


def test_an_import_says_which_project_loses_what_was_moved_there(user, blog, other_store):
    user.write(PORT), blog.write("Builds use Bazel.")
    file = other_store(lambda: user.project_link(project="blog"))
    (moved,) = user.memory_import(path=file, preview=True)["items"]
    assert "no longer reaches the project shop" in moved["reason"]


def test_a_purge_leaves_the_keywords_of_what_merely_came_in_the_same_import(user, other_store):
    doomed = user.write(PORT, keywords=["gateway"])["memory_id"]

    def change():
        user.memory_update(memory_id=doomed, body="The API listens on port 9090.")
        user.rule("Rotate the certificates each March.", keywords=["gateway"])

    user.memory_import(path=other_store(change))
    user.memory_purge(memory_id=doomed)
    assert len(user.memory_search(query="gateway")) == 1


def test_undoing_a_link_takes_back_a_clone_that_was_made_since(user, blog, project, scratch_home):
    git(project, "remote", "add", "origin", "https://example.com/shop.git")
    user.rule(NEVER), Actor(cwd=blog.cwd).rule(TABS)
    link = user.project_link(project="blog")
    clone = Actor("codex", repository(scratch_home / "clone", "https://example.com/shop.git"))
    assert sorted(clone.rules()) == [TABS, NEVER]
    undone = user.decision_undo(decision_id=link["decision_id"])
    assert (clone.rules(), changes(undone, clone.cwd)) == ([NEVER], {("lost", TABS)})


def test_a_remote_that_was_added_after_a_split_is_no_folder_and_goes_back_with_it(
    user, project, scratch_home
):
    user.rule(TABS)
    split = user.project_split()
    git(project, "remote", "add", "origin", "https://example.com/shop.git")
    rule = user.rule(NEVER)
    assert fails(user.decision_undo, decision_id=split["decision_id"]) == "undo_conflict"
    for each in (rule, split):
        user.decision_undo(decision_id=each["decision_id"])
    assert Actor("codex", repository(scratch_home / "clone", "https://example.com/shop.git")).rules() == [
        TABS
    ]


def test_a_split_names_the_worktrees_that_go_with_it(user, project):
    user.rule(NEVER)
    git(project, "worktree", "add", "-q", "../tree")
    assert "and its worktrees" in user.project_split(preview=True)["effects"][0]["text"]
