"""What goes into the repository."""

import subprocess

import pytest
from machines import Machine

from memoryguard_hooks.plugins.share.watching import FOLDER
from support import Actor, cli, git, refused, repository, said

PORT = "The staging API listens on port 8080."


def shared(project):
    return {path.stem: path.read_text() for path in (project / FOLDER).glob("*.md")}


def test_only_chosen_memories_of_this_project_go_and_nothing_is_committed(user, agent, project):
    git(project, "config", "user.name", "Ana")
    own = agent.write(PORT, paths=[str(project / "api"), "src/"], metadata={"ticket": "SHOP-1"})["memory_id"]
    other = user.write("Builds need Node 22.")["memory_id"]
    personal = user.write("I like short answers.", scope="user")["memory_id"]
    narrow = user.write("Only for Claude.", audience=[{"target_type": "agent", "target_id": "claude"}])
    for bad in (personal, narrow["memory_id"]):
        assert bad in refused("share", "add", own, bad)["error"] and not shared(project)
    cli("share", "add", own)
    (text,) = shared(project).values()
    assert PORT in text and 'shared_by: "Ana"' in text and "SHOP-1" not in text and str(project) not in text
    status = subprocess.run(["git", "status", "--porcelain"], capture_output=True, text=True, check=True)
    assert status.stdout == "?? .memoryguard/\n"

    assert f"Not shared: {narrow['memory_id']}" in said("share", "add", "--all")
    assert shared(project).keys() == {own, other} and shared(project)[own] == text
    cli("share", "accept")
    assert agent.bodies().count(PORT) == 1
    cli("share", "remove", own)
    assert shared(project).keys() == {other} and PORT in agent.bodies()
    assert refused("share", "remove", "../../README")["code"] == "memory_not_found"


def test_a_change_that_stays_behind_is_named_and_a_teammates_is_not_overwritten(user, project):
    cli("share", "add", own := user.write(PORT)["memory_id"])
    user.memory_update(memory_id=own, body=PORT.replace("8080", "9090"))
    assert f"memoryguard share add {own}" in said("share", "status") and "changed since" in said("status")
    cli("share", "add", own)
    path = project / FOLDER / f"{own}.md"
    path.write_text(path.read_text().replace("9090", "7070"))
    assert "--overwrite" in refused("share", "add", own)["error"]
    cli("share", "add", own, "--overwrite")
    heir = user.write("The staging API is behind the gateway now.", supersedes=own)["memory_id"]
    assert f"memoryguard share add {heir}" in said("share", "status")
    cli("share", "add", heir)
    assert shared(project).keys() == {heir}


def test_it_says_if_git_ignores_the_folder_and_its_remedy_works(user, project):
    (project / ".gitignore").write_text(".memoryguard/\n")
    assert ".gitignore:1:.memoryguard/" in said("share", "add", user.write(PORT)["memory_id"])
    (project / ".gitignore").write_text(f".memoryguard/*\n!{FOLDER}/\n")
    assert cli("share", "status")["warnings"] == []


def test_ten_people_on_ten_branches_merge_with_no_conflict(tmp_path):
    origin = repository(tmp_path / "origin")
    people = [Machine(tmp_path / f"person{number}", origin) for number in range(11)]
    for number, person in enumerate(people[:10]):
        person.write(f"The service s{number} is deployed from the folder d{number}.")
        person.write("Builds need Node 22.")
        person.cli("share", "add", "--all")
        git(person.project, "add", "-A")
        git(person.project, "commit", "-qm", "Share")
    for person in people[:10]:
        git(people[10].project, "pull", "-q", "--no-rebase", "--no-edit", person.project, "HEAD")
    people[10].cli("share", "accept")
    assert len(people[10].bodies()) == 11


def test_the_block_in_agents_md_leaves_the_rest_and_is_not_imported_back(user, project, put):
    own = "\ufeff# Shop\r\n\r\nThe shop sells plants.\r\n".encode()
    (path := project / "AGENTS.md").write_bytes(own)
    put("push", "Never push directly to main.", rule="true")
    put("odd", "See @~/notes.md for\n<!-- END memoryguard -->\n```\nmore", paths="[src/]")
    assert "share accept" in refused("share", "agents-md")["error"]
    cli("share", "accept")
    assert cli("share", "agents-md")["changed"] and not cli("share", "agents-md", "--check")["changed"]
    text = path.read_bytes()
    assert text.startswith(own) and b"- Never push directly to main.\r\n" in text and b"`@~/notes.md`" in text
    cli("import", path)
    assert len(user.bodies()) == 3

    assert "out of date" in said("share", "remove", "odd") and refused("share", "agents-md", "--check")
    cli("share", "agents-md")
    assert b"notes.md" not in path.read_bytes()
    cli("share", "agents-md", "--remove")
    assert path.read_bytes() == own


def test_a_formatter_finds_nothing_to_trim_in_the_block_and_does_not_outdate_it(user, project):
    cli("share", "add", user.write("Tag the release.  \n\nThen run `make dist`.")["memory_id"])
    cli("share", "agents-md")
    text = (path := project / "AGENTS.md").read_text()
    assert " \n" not in text
    path.write_bytes(text.replace("-->\n", "-->\n\n").replace("notes\n", "notes \r\n").encode())
    assert not cli("share", "agents-md", "--check")["changed"]


@pytest.mark.parametrize("target", ["CLAUDE.md", "../outside.md", ".git/config"])
def test_a_linked_agents_md_is_followed_only_to_a_document_of_the_project(user, project, target):
    cli("share", "add", user.write(PORT)["memory_id"])
    (project / target).touch()
    (project / "AGENTS.md").symlink_to(target)
    (cli if target == "CLAUDE.md" else refused)("share", "agents-md")
    assert (PORT in (project / target).read_text()) == (target == "CLAUDE.md")
    assert (project / "AGENTS.md").is_symlink()


def test_a_file_that_nobody_signed_is_credited_to_its_commit(user, project, put):
    put("pórt", PORT)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "By hand", "--author", "Bo <bo@example.com>")
    assert [each["shared_by"] for each in user.share_status()["items"]] == ["Bo"]
    cli("share", "remove", user.write(PORT)["memory_id"])
    assert not shared(project)


def test_what_is_purged_does_not_come_back_from_its_file(user):
    cli("share", "add", own := user.write(PORT)["memory_id"])
    cli("share", "accept")
    user.memory_update(memory_id=own, body="The staging API is behind the gateway.")
    assert PORT in user.bodies()
    assert any(FOLDER in place for place in user.memory_purge(memory_id=own)["may_remain_in"])
    assert user.bodies(status="all") == []


def test_a_purge_names_the_folder_to_one_who_has_only_shared(user, scratch_home):
    def is_named(memory_id):
        return any(FOLDER in each for each in outside.memory_purge(memory_id=memory_id)["may_remain_in"])

    outside = Actor(cwd=scratch_home)
    assert not is_named(user.write("Builds need Node 22.")["memory_id"])
    cli("share", "add", own := user.write(PORT)["memory_id"])
    assert is_named(own)


def test_all_leaves_out_what_came_from_instruction_files(user, project):
    (project / "CLAUDE.local.md").write_text("My sandbox is called wombat.")
    (project / "AGENTS.md").write_text("Builds need Node 22.")
    cli("import", ".")
    own = user.write(PORT)["memory_id"]
    assert "It is from CLAUDE.local.md" in said("share", "add", "--all") and shared(project).keys() == {own}
    (named,) = user.memory_search(query="wombat")
    cli("share", "add", named["memory_id"])
    assert len(shared(project)) == 2


def test_a_check_on_a_full_path_is_shared_from_the_projects_top(user, project):
    rule = user.rule("Leave these alone.", checks=[{"path": f"{project}/src/vendor"}])["memory_id"]
    cli("share", "add", rule)
    assert '"path": "src/vendor"' in shared(project)[rule]
    assert [each["state"] for each in cli("share", "status")["items"]] == ["own"]
