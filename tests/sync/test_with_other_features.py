"""Where sync meets backups, followed files, local projects and a machine's own paths."""

import pytest
from machines import Clone, sync

from support import Actor, Host, repository, write_files

PORT, BROKER = "The staging database listens on port 6543.", "The kafka broker lives in Frankfurt."
MOVED = PORT.replace("6543", "7000")


@pytest.mark.parametrize(("save", "load"), [("backup", ["restore"]), ("export", ["import", "--yes"])])
def test_an_older_backup_takes_nothing_back_on_a_machine_that_joined_later(
    laptop, machine, remote, tmp_path, save, load
):
    note, gone, rule = laptop.write(PORT), laptop.write(BROKER), laptop.rule("Never push to main.")
    laptop.cli(save, file := tmp_path / "old.jsonl")
    sync(laptop)
    laptop.memory_update(memory_id=note["memory_id"], body=MOVED, priority=5)
    laptop.memory_delete(memory_id=rule["memory_id"])
    laptop.memory_purge(memory_id=gone["memory_id"])
    sync(laptop)
    (new := machine("new")).sync_setup(url=str(remote))
    new.cli(*load, file)
    assert sync(new)["counts"]["sent"] == 0 and new.bodies() == [MOVED]


def test_a_correction_whose_old_text_never_left_is_no_damage(laptop, desktop, machine, tmp_path):
    laptop.write(MOVED, supersedes=laptop.write(PORT)["memory_id"])
    sync(laptop, desktop)
    desktop.cli("export", file := tmp_path / "all.jsonl")
    (third := machine("third")).cli("import", "--yes", file)
    for each in (desktop, third):
        assert each.bodies() == [MOVED] and each.storage_audit()["problems"] == []


def test_a_backup_still_brings_what_a_lost_machine_had_not_sent(laptop, desktop, tmp_path):
    note, gone = laptop.write(PORT), laptop.write(BROKER)
    sync(laptop, desktop)
    laptop.memory_update(memory_id=note["memory_id"], body=MOVED)
    laptop.memory_delete(memory_id=gone["memory_id"])
    laptop.cli("backup", file := tmp_path / "last.zip")
    desktop.cli("restore", file)
    assert desktop.bodies() == [MOVED]


@pytest.mark.parametrize("first", [0, 1])
def test_a_file_that_both_machines_imported_is_followed_on_both(laptop, desktop, first):
    def pull(machine, *lines):
        write_files(machine.project, {"AGENTS.md": "".join(f"- {line}\n" for line in lines)})

    for each in (laptop, desktop):
        pull(each, PORT, BROKER)
        each.cli("import", ".")
    sync(laptop, desktop, laptop)
    one, other = (laptop, desktop)[:: 1 - 2 * first]
    for each, rest in ((one, other), (other, one)):
        pull(each, MOVED)
        assert each.bodies() == [MOVED]
        sync(each, rest)
        assert rest.bodies() == [MOVED] and not rest.conflict_list()["total"]
    for lines in ([], [MOVED], [], [MOVED]):  # As between two branches.
        pull(one, *lines)
        assert one.bodies() == lines
    pull(one, MOVED, BROKER)
    assert sorted(one.bodies()) == [BROKER, MOVED]


def test_a_statement_that_has_arrived_is_not_stored_again_as_an_edit(laptop, desktop):
    write_files(laptop.project, {"AGENTS.md": PORT})
    laptop.cli("import", ".")
    desktop.write(MOVED)
    sync(desktop, laptop)
    write_files(laptop.project, {"AGENTS.md": f"- {MOVED}"})
    assert laptop.bodies() == [MOVED]


def test_a_statement_for_one_folder_stays_limited_to_it(laptop, desktop):
    write_files(laptop.project, {"api/AGENTS.md": "Every handler returns a typed response."})
    laptop.cli("import", ".")
    assert sync(laptop, desktop, desktop)["counts"]["sent"] == 0
    assert [each["only_for"] for each in desktop.memory_search(query="handler")] == [["api/**"]]


def test_full_paths_travel_from_the_projects_top_or_from_home(laptop, desktop, remote, tmp_path):
    home, top = Host("claude").folder.parent, laptop.project
    checks = [{"path": f"{top}/vendor"}, {"path": f"{home}/keys"}, {"command": f"{top}/bin/wipe all"}]
    rule = laptop.rule("Leave these alone.", checks=checks)["memory_id"]
    cues = {"paths": [f"{top}/db/a.sql"], "commands": [f"{home}/bin/pg up"], "errors": [f"no file {top}/.pg"]}
    note = laptop.write(PORT, **cues)["memory_id"]
    desktop.provider_install(providers=["claude"])
    sync(laptop, desktop)
    assert str(tmp_path) not in Clone(remote).text()
    assert desktop.memory_read(memory_id=note)["paths"] == ["db/a.sql"]
    host = Host("claude", cwd=desktop.project)
    for command in ("rm -r vendor", f"rm {home}/keys/a", f"{desktop.project}/bin/wipe all"):
        assert host.shell(command).denial
    assert not host.shell("rm -r docs/vendor").denial
    before = laptop.memory_read(memory_id=rule)["checks"]
    desktop.memory_update(memory_id=note, keywords=["postgres"])
    desktop.memory_update(memory_id=rule, priority=3)
    assert sync(desktop, laptop)["counts"]["sent"] == 0
    assert laptop.memory_read(memory_id=rule)["checks"] == before
    assert {name: laptop.memory_read(memory_id=note)[name] for name in cues} == cues


def test_a_rule_that_moves_to_a_local_project_ends_on_the_other_machine(laptop, desktop):
    rule = laptop.rule("Never push to main.", scope="user")["memory_id"]
    sync(laptop, desktop)
    laptop.cli("sync", "keep-local")
    laptop.cli("memory", "edit", rule, "--scope", "project")
    assert "now only here" in sync(laptop)["notes"][0]
    sync(desktop, laptop)
    assert (laptop.rules(), desktop.rules()) == (["Never push to main."], [])
    laptop.cli("sync", "keep-local", "--no-longer")
    sync(laptop, desktop)
    assert laptop.rules() == desktop.rules() == ["Never push to main."]


def test_a_link_with_a_local_project_is_told_and_its_undo_lets_nothing_out(laptop, remote, tmp_path):
    client = Actor(cwd=repository(tmp_path / "client", "git@example.com:acme/client.git"))
    laptop.write(PORT)
    sync(laptop)
    with laptop:
        client.write(BROKER)
        client.sync_keep_local(project="client")
        link = client.project_link(project="shop")
    assert "shop does not sync" in sync(laptop)["notes"][0] and not sync(laptop)["notes"]
    laptop.cli("sync", "keep-local")
    laptop.cli("undo", link["decision_id"])
    sync(laptop)
    assert BROKER not in Clone(remote).text()


def test_an_older_backup_in_the_stores_place_lets_no_local_project_out(laptop, remote, tmp_path):
    laptop.write(PORT)
    laptop.cli("backup", file := tmp_path / "old.zip")
    laptop.cli("sync", "keep-local")
    laptop.cli("restore", file, "--replace", "memory")
    laptop.write(BROKER)
    assert sync(laptop)["counts"]["sent"] == 0


def test_what_split_off_a_local_project_stays_local_in_a_merged_backup(laptop, desktop, tmp_path):
    laptop.cli("sync", "keep-local")
    laptop.cli("project", "split")
    laptop.write(BROKER)
    laptop.cli("backup", file := tmp_path / "all.zip")
    desktop.write("Keep replies short.", scope="user")
    sync(desktop)
    desktop.cli("restore", file)
    assert BROKER in desktop.bodies(all_projects=True) and sync(desktop)["counts"]["sent"] == 0


@pytest.mark.parametrize("change", [("sync", "keep-local"), ("project", "link", "plans")])
def test_a_project_that_stops_travelling_deletes_nothing(laptop, desktop, tmp_path, change):
    laptop.write(PORT)
    sync(laptop, desktop)
    with laptop:
        Actor().sync_keep_local(project=str(repository(tmp_path / "plans")))
    laptop.cli(*change)
    sync(laptop, desktop)
    assert desktop.bodies() == [PORT]


def test_a_link_on_one_machine_takes_no_rule_from_a_project_on_the_other(laptop, desktop):
    for each in (laptop, desktop):
        with each:
            web = repository(each.project.with_name("web"), "git@example.com:acme/web.git")
            Actor(cwd=web).write(BROKER)
    rule = laptop.rule("Never push to main.")["memory_id"]
    sync(laptop, desktop)
    laptop.project_link(project="web")
    laptop.memory_update(memory_id=rule, priority=5)
    sync(laptop, desktop)
    assert desktop.rules() == ["Never push to main."] and desktop.memory_read(memory_id=rule)["priority"] == 5
    assert sync(laptop, desktop)["counts"]["sent"] == 0
