"""A project's memories follow it between machines when its remote changes."""

from machines import sync

from support import Actor, git

FACT, TABS = "Builds use Bazel.", "Always use tabs."


def point(machine, name, folder=None):
    git(folder or machine.project, "remote", "set-url", "origin", f"git@example.com:acme/{name}.git")


def test_a_clone_at_the_new_address_gets_what_was_saved_under_the_old(laptop, desktop, machine, remote):
    laptop.write(FACT)
    sync(laptop, desktop)
    point(laptop, "store")
    sync(laptop, desktop)
    point(third := machine("third"), "store")
    third.sync_setup(url=str(remote))
    sync(third)
    assert laptop.bodies() == desktop.bodies() == third.bodies() == [FACT]
    sync(laptop, desktop, third)
    tip = [each.read_text() for each in (remote / "refs/heads").iterdir()]
    sync(laptop, desktop, third)
    assert [each.read_text() for each in (remote / "refs/heads").iterdir()] == tip != []


def test_what_leaves_a_local_project_stays_local_until_it_is_let_in(laptop, desktop):
    git(laptop.project.parent, "clone", "-q", "shop", "clinic")
    point(laptop, "shop", folder := laptop.project.parent / "clinic")
    laptop.write(FACT), laptop.sync_keep_local(project="shop")
    with laptop:
        Actor(cwd=folder).rule(TABS)
        point(laptop, "clinic", folder)
        assert Actor(cwd=folder).bodies() == [TABS]
    point(desktop, "clinic")
    sync(laptop, desktop)
    assert desktop.bodies() == []
    laptop.sync_keep_local(project="clinic", local=False)
    sync(laptop, desktop)
    assert desktop.bodies() == [TABS]
