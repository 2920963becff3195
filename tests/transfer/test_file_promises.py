"""An agent can edit an instruction file, and a file can be out of date. The store's promises hold anyway."""

from pathlib import Path

import pytest

from support import Actor, Host, cli, files_holding, git, write_files

PORT, OTHER_PORT = "The API runs on port 8080.", "The API runs on port 9090."
POSTGRES, MYSQL = "The database is Postgres.", "Actually, the database is MySQL."
DEPLOY, QUESTION = "Deploy only through CI.", "which port does the API run on?"


def say(*statements, name="AGENTS.md", front=""):
    """Rewrite a file, and have the change noticed if the file is followed."""
    write_files(Path.cwd(), {name: front + "".join(f"- {each}\n" for each in statements)})
    Actor().memory_follow()


def imported(*statements, name="AGENTS.md", front=""):
    """The id of the first statement."""
    say(*statements, name=name, front=front)
    return cli("import", name)["items"][0]["memory_id"]


def conflicts():
    return [{each[side]["body"] for side in ("old", "new")} for each in cli("conflicts", "list")]


def test_a_files_repeat_changes_no_locked_note(user):
    note = user.write(PORT)["memory_id"]
    user.memory_lock(memory_id=note)
    before = user.memory_read(memory_id=note)["revision"]
    imported(DEPLOY, name="api/AGENTS.md")
    say(DEPLOY, PORT, name="api/AGENTS.md")
    assert user.memory_read(memory_id=note)["revision"] == before


def test_a_files_repeat_keeps_no_preference_from_the_start(user, claude):
    user.write("Keep replies short.")
    imported("Keep replies short.", name="api/AGENTS.md")
    assert "Keep replies short." in claude.start().context


def test_a_locked_note_keeps_its_paths_when_the_file_drops_it(user, agent):
    note = imported(PORT, name="api/AGENTS.md")
    agent.write(PORT)
    user.memory_lock(memory_id=note)
    say(DEPLOY, name="api/AGENTS.md")
    assert user.memory_read(memory_id=note)["paths"] == ["api/**"]


def test_a_statement_that_is_edited_here_is_judged_beside_its_siblings(agent):
    agent.memory_update(memory_id=imported(DEPLOY, POSTGRES), body=MYSQL)
    assert conflicts() == [{POSTGRES, MYSQL}]


@pytest.mark.parametrize("stands_as", ["locked", "the user's word", "kept after the file dropped it"])
def test_what_is_more_than_a_files_statement_is_judged_in_full(user, stands_as):
    if stands_as == "the user's word":
        user.write(POSTGRES)
    note = imported(POSTGRES, MYSQL)
    if stands_as == "locked":
        user.memory_lock(memory_id=note)
    elif stands_as != "the user's word":
        user.write(POSTGRES)
        say(MYSQL)
    assert conflicts() == [{POSTGRES, MYSQL}]


@pytest.mark.parametrize("by_file", [True, False])
def test_statements_are_judged_when_their_paths_come_to_meet(user, by_file):
    imported(PORT, name=".cursor/rules/a.mdc", front="---\nglobs: a/**\n---\n")
    note = imported(OTHER_PORT, name=".cursor/rules/b.mdc", front="---\nglobs: b/**\n---\n")
    assert conflicts() == []
    if by_file:
        say(OTHER_PORT, name=".cursor/rules/b.mdc", front="---\nglobs: a/**\n---\n")
    else:
        user.memory_update(memory_id=note, paths=[])
    assert conflicts() == [{PORT, OTHER_PORT}]


def test_a_note_is_left_out_only_while_the_loaded_file_says_it(user):
    say(DEPLOY, PORT, front="## Backend\n\nKeep in mind:\n\n")
    cli("import", "AGENTS.md", "--no-follow")
    assert "8080" not in Host("codex").prompt(QUESTION).context
    say(DEPLOY, front=f"<!--\n- {PORT}\n-->\n")
    assert "8080" in Host("codex").prompt(QUESTION).context


def test_a_worktree_whose_file_lacks_it_is_given_the_note(user, project, tmp_path):
    say(DEPLOY)
    git(project, "add", ".")
    git(project, "commit", "-m", "Add a guide")
    git(project, "worktree", "add", tmp_path / "older")
    imported(DEPLOY, PORT)
    assert "8080" in Host("codex", cwd=tmp_path / "older").prompt(QUESTION).context


def test_a_purged_statement_does_not_come_back_with_a_switch_of_branches(user):
    secret = "Host Zanzibar needs the VPN."
    left = user.memory_purge(memory_id=imported(secret, DEPLOY))["may_remain_in"]
    assert "AGENTS.md, from which it was imported." in left
    say(DEPLOY)
    say(secret, DEPLOY)
    assert files_holding("Zanzibar") == []
