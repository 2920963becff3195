"""Each checkout is served its own files, and moving between them leaves no trace."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from machines import desktop, laptop, machine, remote, sync  # noqa: F401

from support import Actor, cli, data, git, repository, said, seeds

OLD, NEW, OWN = (f"The staging API listens on port {port}." for port in (8080, 9090, 7070))


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Share")


@pytest.fixture
def branches(user, project, put):
    """`main` has the old port and `topic` the new one, with a rule. Both are accepted."""
    git(project, "branch", "-M", "main")
    put("port", OLD)
    commit(project)
    git(project, "switch", "-qc", "topic")
    put("port", NEW)
    put("make", "Never run make.", rule="true", checks='[{"command": "make"}]')
    commit(project)
    cli("share", "accept")
    git(project, "switch", "-q", "main")


def test_switching_branches_makes_no_conflict_and_no_entry(branches, user, agent, project):
    log = user.decision_list()
    for branch, bodies in [("main", [OLD]), ("topic", ["Never run make.", NEW])] * 2:
        git(project, "switch", "-q", branch)
        assert agent.bodies(status="all") == user.bodies(status="all", all_projects=True) == bodies
    assert user.decision_list() == log and not user.conflict_list()["total"]


def test_two_worktrees_are_each_served_their_own(branches, user, claude, project):
    git(project, "worktree", "add", "-q", other := project.with_name("topic"), "topic")
    assert claude.shell(f"cd {other} && make").denial and not claude.shell("make").denial
    for root, body in [(project, OLD), (other, NEW)] * 2:
        for actor in (Actor("claude", root), Actor(cwd=root)):
            assert [each["body"] for each in actor.memory_search(query="staging port")] == [body]
            assert actor.rules() == ["Never run make."] * (root == other)
    assert not user.conflict_list()["total"]
    git(project, "worktree", "remove", other)
    cli("share", "status")
    assert user.bodies(status="all", all_projects=True) == [OLD]


def test_a_personal_note_that_disagrees_is_marked_only_where_it_does(branches, user, claude, project):
    own = user.write(OLD)["memory_id"]
    ask = "Which port does the staging API listen on?"
    assert (given := claude.prompt(ask).context).count(OLD) == 1 and "CONFLICTS" not in given
    git(project, "switch", "-q", "topic")
    claude.session = "s2"
    assert (given := claude.prompt(ask).context).count("CONFLICTS") == 2 and OLD in given and NEW in given
    assert f"It disagrees with {own}" in said("share", "status")
    git(project, "switch", "-q", "main")
    assert not user.conflict_list()["total"] and user.memory_read(memory_id=own)["revision"] == 1


@pytest.mark.parametrize(("keep", "left"), [("both", [OWN, OLD]), ("older", [OLD]), ("newer", [OWN])])
def test_a_settled_conflict_stays_settled_across_branches(branches, user, project, tmp_path, keep, left):
    own = user.write(OWN)["memory_id"]
    (teams,) = user.memory_read(memory_id=own)["conflicts_with"]
    (conflict,) = user.conflict_list()["items"]
    user.conflict_resolve(
        conflict_id=conflict["conflict_id"], keep={"older": teams, "newer": own}.get(keep, keep)
    )
    for branch in ("topic", "main"):
        git(project, "switch", "-q", branch)
        user.bodies()
        cli("storage", "audit")
    assert user.bodies() == left and not user.conflict_list()["total"]
    cli("export", tmp_path / "all.jsonl")
    cli("import", tmp_path / "all.jsonl")
    assert user.bodies() == left


def test_two_files_of_one_checkout_that_disagree_are_marked(user, put):
    put("one", OLD)
    path = put("two", NEW)
    cli("share", "accept")
    assert user.conflict_list()["total"] == 1
    path.unlink()
    assert not user.conflict_list()["total"]


@pytest.mark.parametrize("seed", seeds(4))
def test_whatever_happens_to_the_files_a_checkout_is_served_just_them(user, project, put, seed):
    chance, roots = random.Random(seed), [project, project.with_name("second")]
    git(project, "worktree", "add", "-q", roots[1])
    put("a", OLD)
    cli("share", "accept")
    files, log = {(project, "a"): OLD}, user.decision_list()
    for _ in range(25):
        root, name = key = chance.choice(roots), chance.choice("abc")
        files[key] = chance.choice([OLD, NEW, "Builds need Node 22.", ""])
        path = put(name, files[key], root=root)
        if not files[key]:
            path.unlink()
        wanted = sorted({body for (where, _), body in files.items() if where == root and body})
        served = Actor(cwd=root).memory_list()["items"]
        assert sorted(each["body"] for each in served) == wanted
        ids = {each["memory_id"] for each in served}
        assert any(ids & {*each.get("conflicts_with", ())} for each in served) == ({OLD, NEW} <= {*wanted})
    assert user.decision_list() == log
    cli("storage", "audit")


def test_a_shared_memory_still_syncs_and_the_teams_do_not(laptop, desktop, put):  # noqa: F811
    laptop.cli("share", "add", laptop.write(OWN)["memory_id"])
    put("port", OLD, root=laptop.project)
    laptop.cli("share", "accept")
    sync(laptop, desktop, laptop)
    assert desktop.bodies(all_projects=True) == [OWN] and laptop.bodies() == [OWN, OLD]


def test_while_nothing_changes_a_hook_opens_no_file_and_loads_no_more(user, project, put):
    put("port", OLD)
    cli("share", "accept")
    user.write("Builds need Node 22.")
    code = f"""import sys
from memoryguard_hooks.app import App
from memoryguard_hooks.memory import team
from memoryguard_hooks.memory.context import Caller, Context
team.keep_up(Context(App({str(data())!r}), Caller("claude", "hook"), {str(project)!r}))
print(*(name.rpartition(".")[2] for name in sys.modules if "plugins.share." in name))"""
    for _ in range(2):  # The first may have to scan the plugins.
        loaded = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
    assert loaded.split() == ["watching"]


def test_a_submodule_gets_what_the_enclosing_checkout_shares(user, project, put, tmp_path):
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", repository(tmp_path / "lib"), "lib")
    put("port", OLD)
    cli("share", "accept")
    put("port", NEW)
    assert Actor("claude", project / "lib").bodies() == [NEW]


def test_a_branch_that_is_older_than_a_rule_keeps_it_until_the_default_one_drops_it(
    branches, claude, project
):
    git(project, "branch", "old")
    git(project, "merge", "-q", "topic")
    assert claude.shell("make").denial
    git(project, "switch", "-q", "old")
    assert claude.shell("make").denial and Actor(cwd=project).bodies() == ["Never run make.", OLD]
    assert "from the default branch" in said("share", "status")
    git(project, "worktree", "add", "-q", "--detach", first := project.with_name("first"), "old~")
    assert not (first / ".memoryguard").exists() and claude.shell(f"cd {first} && make").denial

    git(project, "worktree", "add", "-q", main := project.with_name("main"), "main")
    git(main, "rm", "-q", ".memoryguard/memories/make.md")
    assert not claude.shell(f"cd {main} && make").denial and claude.shell("make").denial
    commit(main)
    assert not claude.shell("make").denial and not claude.shell(f"cd {first} && make").denial


def test_a_rule_from_the_default_branch_needs_its_yes_too(branches, claude, project, put):
    git(project, "branch", "old")
    put("ls", "Never list files.", rule="true", checks='[{"command": "ls"}]')
    commit(project)
    git(project, "switch", "-q", "old")
    assert not claude.shell("ls").denial
    cli("share", "accept")
    assert claude.shell("ls").denial


def test_a_new_worktree_has_the_rules_while_the_store_is_busy(branches, claude, project):
    git(project, "merge", "-q", "topic")
    assert claude.shell("make").denial
    git(project, "worktree", "add", "-q", other := project.with_name("topic"), "topic")
    with closing(sqlite3.connect(data() / "memory.db", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert claude.shell(f"cd {other} && make").denial


@pytest.mark.parametrize("change", [("split",), ("link", "other")])
def test_a_yes_follows_its_checkout_into_another_project(branches, project, change):
    Actor(cwd=repository(project.with_name("other"))).write(OWN)
    git(project, "switch", "-q", "topic")
    decision = cli("project", *change)["decision_id"]
    assert Actor(cwd=project).rules() == ["Never run make."]
    cli("undo", decision)
    assert Actor(cwd=project).rules() == ["Never run make."]
    cli("storage", "audit")
