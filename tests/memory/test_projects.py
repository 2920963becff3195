import shutil

import pytest

from support import Actor, cli, git, refused, repository

FACT = "Builds use Bazel."


def known_in(folder):
    return Actor(cwd=folder).bodies()


def test_subfolders_worktrees_and_links_share_a_project(project, scratch_home):
    (project / "src").mkdir()
    git(project, "worktree", "add", "-q", scratch_home / "hotfix")
    (scratch_home / "link").symlink_to(project)
    Actor(cwd=scratch_home / "hotfix").write(FACT)
    assert known_in(project / "src") == known_in(scratch_home / "link") == [FACT]
    assert [each["name"] for each in cli("project", "list")] == ["shop"]


@pytest.mark.parametrize("make", [repository, lambda path: path.mkdir(parents=True)])
def test_unrelated_folders_of_one_name_do_not(scratch_home, make):
    first, second = scratch_home / "a" / "api", scratch_home / "b" / "api"
    make(first), make(second)
    Actor(cwd=first).write(FACT)
    assert (known_in(first), known_in(second)) == ([FACT], [])


def test_clones_of_one_remote_share_it_and_credentials_are_not_stored(scratch_home):
    Actor(cwd=repository(scratch_home / "a", "https://me:hunter2@example.com/Team/app.git")).write(FACT)
    assert known_in(repository(scratch_home / "b", "git@example.com:team/app")) == [FACT]
    assert "hunter2" not in str(cli("project", "list"))


def test_a_moved_checkout_keeps_its_project_and_frees_its_old_path(scratch_home):
    old = repository(scratch_home / "old")
    Actor(cwd=old).write(FACT)
    copy = shutil.copytree(old, scratch_home / "copy")
    assert known_in(copy) == []
    assert known_in(old.rename(scratch_home / "new")) == [FACT]
    old.mkdir()
    git(old, "init", "-q")
    assert known_in(old) == []


def test_a_project_follows_git_init_a_first_commit_and_a_new_remote(scratch_home):
    folder = scratch_home / "draft"
    folder.mkdir()
    Actor(cwd=folder).write(FACT)
    git(folder, "init", "-q")
    assert known_in(folder) == [FACT]
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    assert known_in(folder) == [FACT]
    folder = folder.rename(scratch_home / "moved")
    assert known_in(folder) == [FACT]
    git(folder, "remote", "add", "origin", "git@example.com:team/app")
    assert (
        known_in(folder) == known_in(repository(scratch_home / "clone", "git@example.com:team/app")) == [FACT]
    )


def test_home_is_no_project_even_as_a_dotfiles_repository(scratch_home):
    git(scratch_home, "init", "-q")
    assert refused("memory", "add", FACT)["code"] == "project_required"
    for name in "ab":
        (scratch_home / name).mkdir()
    Actor(cwd=scratch_home / "a").write(FACT)
    cli("memory", "add", "I like short answers.", "--scope", "user")
    assert known_in(scratch_home / "b") == ["I like short answers."]


def test_link_and_split_mend_a_wrong_guess_and_can_be_undone(project, scratch_home):
    other = repository(scratch_home / "other")
    Actor().write(FACT)
    Actor(cwd=other).write("Deploys happen on Tuesdays.", audience=[{"target_type": "project"}])
    linked = cli("project", "link", "shop", cwd=other)
    assert known_in(project) == known_in(other) == [FACT, "Deploys happen on Tuesdays."]
    split = cli("project", "split", cwd=other)
    assert (known_in(other), len(known_in(project))) == ([], 2)
    for decision in (split, linked):
        cli("undo", decision["decision_id"])
    assert (known_in(project), known_in(other)) == ([FACT], ["Deploys happen on Tuesdays."])
    assert refused("project", "link", "nowhere")["code"] == "project_not_found"


def test_another_repository_at_the_same_path_starts_afresh_but_a_renamed_remote_does_not(scratch_home):
    folder = repository(scratch_home / "app", "git@example.com:team/app")
    Actor(cwd=folder).write(FACT)
    git(folder, "remote", "set-url", "origin", "git@example.com:team/renamed")
    assert known_in(folder) == [FACT]
    shutil.rmtree(folder)
    repository(scratch_home / "stranger", "git@example.com:else/where").rename(folder)
    assert known_in(folder) == []
    assert known_in(repository(scratch_home / "clone", "git@example.com:team/app")) == [FACT]
