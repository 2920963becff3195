"""Which project a checkout is: as its remotes change, on another machine, and in a store of 0.1.0."""

import os
import random
import shutil
import subprocess

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.memory import identities
from support import Actor, Host, cli, git, repository, said

NEVER, TABS, FACT = "Never push directly to main.", "Always use tabs.", "Builds use Bazel."
STARTER, SHOP = "git@example.com:kits/starter.git", "git@example.com:acme/shop.git"


@pytest.fixture
def clone(scratch_home):
    source = repository(scratch_home / "source")
    git(source, "commit", "-q", "--allow-empty", "-m", "More")

    def make(name, origin, *options, upstream=None):
        git(scratch_home, "clone", "-q", *options, source.as_uri(), name)
        git(scratch_home / name, "remote", *(("set-url", "origin", origin) if origin else ("rm", "origin")))
        if upstream:
            git(scratch_home / name, "remote", "add", "upstream", upstream)
        return Actor(cwd=scratch_home / name)

    return make


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return lambda name: monkeypatch.setenv("MEMORYGUARD_HOME", str(tmp_path / name))


def point(actor, repository):
    git(actor.cwd, "remote", "set-url", "origin", f"git@example.com:{repository}.git")


def project_of(actor):
    with actor.context() as context:
        return context.require_project()


def names_of(actor):
    with actor.context() as context:
        return identities.portable(context.db, context.require_project())


def adopt(names, name="shop"):
    with Actor().context() as context:
        return identities.adopt(context.db, names, name)


def mix_ups():
    return [each["message"] for each in cli("doctor")["findings"] if each["check"] == "projects"]


def as_0_1_0_left_it(*statements):
    with Actor().context() as context:
        for statement in ("DELETE FROM checkouts", "DELETE FROM saved_in", *statements):
            context.db.run(statement)


@pytest.mark.parametrize("new", [("acme/clinic", "acme/bakery"), ("teeth/site", "bread/site")])
@pytest.mark.parametrize("used_between", [False, True])
def test_children_of_one_starter_part_with_what_was_said_in_each(clone, new, used_between):
    clinic, bakery = clone("clinic", STARTER), clone("bakery", STARTER)
    clinic.rule(NEVER), bakery.rule(TABS), clinic.write(FACT), bakery.write(FACT)
    ports = [f"The API listens on port {port}." for port in (3000, 4000)]
    bakery.write(ports[1], supersedes=clinic.write(ports[0])["memory_id"])
    for actor, remote in zip((clinic, bakery), new, strict=True):
        point(actor, remote)
        if used_between:
            actor.bodies()
    assert set(clinic.bodies()) == {NEVER, FACT, ports[0]}
    assert set(bakery.bodies()) == {TABS, FACT, ports[1]}
    assert sorted(each["name"] for each in clinic.project_list()) == ["bakery", "clinic"]
    assert clone("third", STARTER).bodies() == []
    assert clone("again", f"https://example.com/{new[0]}").bodies() == clinic.bodies()
    assert (mix_ups(), clinic.storage_audit()["healthy"]) == ([], True)


def test_a_hook_parts_them_says_so_and_keeps_a_private_project_private(user, clone):
    clinic, bakery = clone("clinic", STARTER), clone("bakery", STARTER)
    clinic.rule(NEVER), bakery.rule(TABS)
    clinic.history_switch(on=False, project=str(clinic.cwd))
    point(clinic, "acme/clinic")
    answer = Host("claude", cwd=clinic.cwd).start()
    assert (NEVER in answer.context, TABS in answer.context) == (True, False)
    assert not clinic.history_status()["on_here"]
    cli("undo", answer.notice.partition("memoryguard undo ")[2].split()[0])
    assert set(clinic.bodies()) == set(bakery.bodies()) == {NEVER, TABS}


def test_a_renamed_origin_keeps_its_clones_together_and_a_shared_upstream_joins_none(clone):
    first, second = clone("shop", SHOP), clone("second", SHOP)
    first.write(FACT), second.rule(TABS)
    for each in (second, first):
        point(each, "acme/store")
        assert set(first.bodies()) == set(second.bodies()) == {FACT, TABS}
    assert clone("late", SHOP).bodies() == first.bodies()
    clone("a", "git@example.com:acme/clinic", upstream=STARTER).rule(NEVER)
    assert clone("b", "git@example.com:acme/bakery", upstream=STARTER).bodies() == []
    assert clone("c", STARTER).bodies() == []


def test_a_slip_in_the_address_is_mended_by_correcting_it(clone):
    clinic, bakery = (
        clone("clinic", "git@example.com:acme/clinic"),
        clone("bakery", "example.com:acme/bakery"),
    )
    clinic.rule(NEVER), bakery.rule(TABS)
    point(clinic, "acme/bakery"), clinic.bodies(), point(clinic, "acme/clinic")
    assert (clinic.bodies(), bakery.bodies()) == ([NEVER], [TABS])


@pytest.mark.parametrize("commits", [False, True])
def test_a_new_repository_at_a_deleted_ones_path_starts_afresh(user, project, commits):
    user.rule(NEVER)
    shutil.rmtree(project / ".git")
    git(project, "init", "-q")
    if commits:
        git(project, "commit", "-q", "--allow-empty", "-m", "Another")
    answer = Host("claude").start()
    assert NEVER not in answer.context
    cli("project", "link", answer.notice.partition("project link ")[2].split()[0], "--yes")
    assert user.bodies() == [NEVER]


def test_a_rewritten_history_or_a_restored_copy_is_the_same_project(user, project):
    user.write(FACT)
    os.utime(project / ".git" / "description")
    assert user.bodies() == [FACT]
    git(project, "commit", "-q", "--amend", "--allow-empty", "-m", "Reworded")
    git(project, "remote", "add", "origin", SHOP)
    assert user.bodies() == [FACT]


def test_a_submodule_gets_the_enclosing_projects_memories_too(user, project, scratch_home):
    library = repository(scratch_home / "library")
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/lib")
    user.rule("Never edit the generated code.", checks=[{"path": "vendor/lib/gen/**", "action": "deny"}])
    user.write(FACT)
    user.write("The parser is patched here.", paths=["vendor/lib/parser.c"])
    inner, host = Actor(cwd=project / "vendor/lib"), Host("claude", cwd=project / "vendor/lib")
    inner.rule(TABS)
    assert all(text in host.start().context for text in (TABS, "generated code"))
    assert FACT in host.prompt("Do builds use Bazel?").context
    assert "patched here" in host.read(inner.cwd / "parser.c").context
    assert host.write(inner.cwd / "gen/a.c", "x").denial
    assert not host.write(inner.cwd / "vendor/lib/gen/a.c", "x").denial
    assert TABS not in user.bodies()
    assert Actor(cwd=repository(project / "stranger")).bodies() == []


def test_so_does_a_subfolder_of_a_project_without_git(user, scratch_home):
    (inner := scratch_home / "thesis/chapters/one").mkdir(parents=True)
    Actor(cwd=scratch_home / "thesis").rule(TABS)
    assert TABS in Host("codex", cwd=inner).start().context
    assert Actor(cwd=inner).bodies() == [TABS]


def test_what_is_saved_in_a_subfolder_takes_nothing_from_the_project_around_it(scratch_home):
    (inner := scratch_home / "thesis/one").mkdir(parents=True)
    outer = Actor(cwd=inner.parent)
    outer.write(port := "The API listens on port 3000.")
    Actor(cwd=inner).write("The API now listens on port 4000, not 3000.")
    assert [(each["body"], each["status"]) for each in outer.memory_list()["items"]] == [(port, "active")]


def test_a_host_that_enters_a_worktree_is_followed(user, project, monkeypatch):
    user.write("The parser is patched here.", paths=["src/parser.c"])
    git(project, "worktree", "add", "-q", tree := project / ".claude/worktrees/fix")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert "patched here" in Host("claude", cwd=tree).read(tree / "src/parser.c").context


WAYS = {
    "ssh": [SHOP],
    "https": ["https://me:secret@example.com/Acme/shop"],
    "shallow": [SHOP, "--depth=1"],
    "fork": ["git@example.com:me/shop.git"],
}


@pytest.mark.parametrize("seed", range(6))
def test_machines_agree_however_each_came_by_the_project(clone, machine, scratch_home, seed):
    rng, sent = random.Random(seed), []
    for number, way in enumerate(rng.sample(sorted(WAYS), 3)):
        machine(way)
        actor = clone(f"copy{number}", *WAYS[way], upstream=SHOP if way == "fork" else None)
        steps = [lambda: project_of(actor), *(lambda each=each: adopt(each) for each in sent)]  # noqa: B023
        rng.shuffle(steps)
        assert len({step() for step in steps}) == 1
        sent.append(names := names_of(actor))
        assert names == sorted(names)
        assert not any(text in str(names) for text in ("secret", str(scratch_home)))
        assert project_of(clone(f"other{number}", "git@example.com:acme/blog")) != adopt(names)


def test_a_server_with_its_own_ssh_port_is_known_by_its_history_but_two_ports_are_two(clone, machine):
    names = names_of(clone("a", "ssh://git@example.com:2222/acme/shop"))
    assert names_of(clone("b", "ssh://git@example.com:2223/acme/shop"))[0] != names[0]
    machine("other")
    assert adopt(names) == project_of(clone("c", "https://example.com/acme/shop"))


def test_without_a_remote_history_names_a_project_unless_it_could_be_another(clone, machine, scratch_home):
    (scratch_home / "plain").mkdir()
    assert names_of(Actor(cwd=scratch_home / "plain")) == []
    clinic, bakery = clone("clinic", None), clone("bakery", None)
    alone = names_of(clinic)
    both = [names_of(bakery), names_of(clinic)]
    assert names_of(clone("twin/clinic", None)) == []
    machine("second")
    assert adopt(alone) == adopt(alone) == project_of(clone("elsewhere", None))
    machine("third")
    assert project_of(clone("there/clinic", None)) == adopt(both[1], "clinic") != adopt(both[0], "bakery")


def test_an_amended_first_commit_adds_a_name(project, machine, scratch_home):
    before = names_of(user := Actor())
    git(project, "commit", "-q", "--amend", "--allow-empty", "-m", "Reworded")
    after = names_of(user)
    assert adopt(before) == project_of(user)
    machine("other")
    git(scratch_home, "clone", "-q", project, "there/shop")
    assert adopt(after) == project_of(Actor(cwd=scratch_home / "there/shop"))


def test_a_rename_reaches_a_machine_that_is_behind_but_a_sibling_does_not_join(clone, machine):
    first = clone("one", SHOP)
    before = names_of(first)
    point(first, "acme/store")
    after = names_of(first)
    assert adopt(before) == project_of(first)
    machine("behind")
    second = clone("two", SHOP)
    assert project_of(second) == adopt(after)
    assert second.write(FACT)
    point(second, "acme/blog")
    assert (project_of(second) != adopt(after), second.bodies()) == (True, [FACT])


@pytest.mark.parametrize("late", ["origin", "upstream"])
def test_a_remote_that_is_added_later_joins_the_project_that_waited(clone, late):
    waiting = adopt(["remote:example.com/acme/shop"])
    actor = clone("mine", None if late == "origin" else "git@example.com:me/shop")
    actor.write(FACT)
    git(actor.cwd, "remote", "add", late, SHOP)
    assert (project_of(actor), actor.bodies()) == (waiting, [FACT])


def test_names_from_elsewhere_cannot_claim_a_folder(project):
    with pytest.raises(MemoryGuardError, match="no name"):
        adopt([f"git:{project}/.git", f"remote:{project}"])
    assert adopt([f"git:{project}/.git", "remote:example.com/a/b"]) != project_of(Actor())


def test_a_fork_imports_into_its_own_project_and_a_renamed_one_is_told_how(clone, machine, tmp_path):
    ours = clone("ours", SHOP)
    ours.write(FACT), ours.memory_export(path=(file := str(tmp_path / "export.jsonl")))
    shutil.rmtree(ours.cwd)
    machine("fork")
    fork = clone("fork", "git@example.com:me/shop", upstream=SHOP)
    fork.rule(TABS), fork.memory_import(path=file)
    assert set(fork.bodies()) == {TABS, FACT}
    machine("renamed")
    renamed = clone("renamed", "git@example.com:me/my-shop", upstream=SHOP)
    hint = said("import", file, cwd=renamed.cwd).partition("project link ")[2]
    renamed.project_link(project=hint.split()[0])
    assert renamed.bodies() == [FACT]


def test_what_0_1_0_merged_stays_until_the_user_parts_it(clone):
    clinic, bakery = clone("clinic", STARTER), clone("bakery", STARTER)
    never, _ = clinic.rule(NEVER), bakery.rule(TABS)
    added = "INSERT INTO aliases SELECT 'remote:example.com/acme/{}', project_ref, NULL FROM projects"
    as_0_1_0_left_it(added.format("clinic"), added.format("bakery"))
    point(clinic, "acme/clinic"), point(bakery, "acme/bakery")
    clinic.write(FACT)
    assert set(bakery.bodies()) == {NEVER, TABS, FACT}
    (warning,) = mix_ups()
    assert all(text in warning for text in (str(clinic.cwd), str(bakery.cwd), "split --with-memories"))
    split = cli("project", "split", "--with-memories", "--take", never["memory_id"], cwd=clinic.cwd)
    assert (set(clinic.bodies()), bakery.bodies(), mix_ups()) == ({NEVER, FACT}, [TABS], [])
    assert (adopt(names_of(clinic)), adopt(names_of(bakery))) == (project_of(clinic), project_of(bakery))
    cli("undo", split["decision_id"])
    assert set(clinic.bodies()) == set(bakery.bodies()) == {NEVER, TABS, FACT}


def test_what_0_1_0_kept_apart_stays_until_the_user_links_it(clone):
    first, second = clone("a", "git@github.com:acme/shop"), clone("b", "git@old.example.com:acme/shop")
    first.rule(NEVER), second.rule(TABS)
    as_0_1_0_left_it("UPDATE aliases SET alias = replace(alias, 'old.example', 'ssh.github')")
    git(second.cwd, "remote", "set-url", "origin", "ssh://git@ssh.github.com:443/acme/shop")
    assert (first.bodies(), second.bodies()) == ([NEVER], [TABS])
    (warning,) = mix_ups()
    second.project_link(project=warning.partition("project link ")[2].partition("`")[0])
    assert (set(first.bodies()), mix_ups()) == ({NEVER, TABS}, [])


def test_a_repository_to_which_0_1_0_gave_a_deleted_ones_project_can_leave_with_its_own(project):
    user = Actor()
    never, _ = user.rule(NEVER), user.rule(TABS)
    old = f"UPDATE memories SET created_at = '2020-01-01T00:00:00.000Z' WHERE body = '{NEVER}'"
    as_0_1_0_left_it(old, f"UPDATE aliases SET root_commit = '{'1' * 40}'")
    assert set(user.bodies()) == {NEVER, TABS}
    assert "earlier repository" in mix_ups()[0]
    user.project_split(with_memories=True)
    assert (user.bodies(), mix_ups()) == ([TABS], [])
    cli("memory", "edit", never["memory_id"], "--scope", "project")
    assert set(user.bodies()) == {NEVER, TABS}


def test_a_known_checkout_starts_no_git_even_after_its_config_changed(user, project, monkeypatch):
    git(project, "remote", "add", "origin", SHOP)
    user.write(FACT)
    git(project, "config", "branch.topic.remote", "origin")
    monkeypatch.setattr(subprocess, "Popen", None)
    assert user.bodies() == user.bodies() == [FACT]
