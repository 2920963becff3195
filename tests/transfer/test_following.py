"""A memory follows its instruction file."""

import random

import pytest

from memoryguard_hooks.transfer import following
from support import Host, cli, data, git, repository, seeds, token, write_files

NPM, PNPM = "Install dependencies with npm install.", "Install dependencies with pnpm install."
OTHER = "Releases need two approvals."


@pytest.fixture
def guide(user, project):
    """An imported AGENTS.md. Call it with the file's new statements."""

    def rewrite(*statements):
        write_files(project, {"AGENTS.md": "".join(f"- {each}\n" for each in statements)})

    rewrite(NPM, OTHER)
    rewrite.session = cli("import", "AGENTS.md")["session_id"]
    yield rewrite
    assert not (data() / "errors.log").exists()


def id_of(user, query):
    return user.memory_search(query=query)[0]["memory_id"]


def test_the_next_prompt_gets_the_new_words_and_the_user_is_told(user, guide, claude, project):
    write_files(project, {"CLAUDE.md": "With this here, Claude Code passes over AGENTS.md."})
    before = id_of(user, "npm")
    guide(PNPM, OTHER)
    answer = claude.prompt("how do I install dependencies?")
    assert f"[{before}, just now, from AGENTS.md] {PNPM}" in answer.context
    assert NPM not in answer.context
    assert "AGENTS.md has changed, and its memories with it (updated: 1)" in answer.notice
    assert cli("import", "AGENTS.md")["counts"] == {"deduplicated": 2}
    assert user.bodies() == [PNPM, OTHER]


def test_the_user_is_told_also_when_a_search_noticed_it(agent, guide, claude):
    guide(NPM)
    assert agent.memory_search(query="approvals") == []
    assert "(removed: 1)" in claude.prompt("hello").notice


def test_a_second_import_does_the_same_and_can_be_undone(user, guide):
    guide(PNPM, "We ship daily.")
    counts = {"updated": 1, "removed": 1, "created": 1}
    assert cli("import", "AGENTS.md", "--preview")["counts"] == counts
    result = cli("import", "AGENTS.md")
    assert (result["counts"], user.bodies()) == (counts, [PNPM, "We ship daily."])
    cli("undo", "--session", result["session_id"])
    assert user.bodies() == [NPM, OTHER]


def test_undoing_the_import_takes_later_changes_back_and_ends_the_following(user, guide):
    guide(PNPM, "We ship daily.")
    assert user.bodies() == [PNPM, "We ship daily."]
    cli("undo", "--session", guide.session)
    guide("Something new.")
    assert user.bodies() == []


def test_no_follow_ends_it_too(user, guide):
    assert cli("import", "AGENTS.md", "--no-follow")["followed"] == []
    guide(PNPM)
    assert user.bodies() == [NPM, OTHER]


@pytest.mark.parametrize("claim", ["lock", "edit", "repeat", "other file"])
def test_a_file_takes_away_only_what_stood_on_it_alone(user, guide, project, claim):
    memory_id = id_of(user, "approvals")
    write_files(project, {"CLAUDE.md": OTHER})
    {
        "lock": lambda: user.memory_lock(memory_id=memory_id),
        "edit": lambda: user.memory_update(memory_id=memory_id, body="Releases need three approvals."),
        "repeat": lambda: user.write(OTHER),
        "other file": lambda: cli("import", "CLAUDE.md"),
    }[claim]()
    guide(NPM)
    assert cli("import", "AGENTS.md")["counts"] == {"kept": 1, "deduplicated": 1}
    assert id_of(user, "approvals") == memory_id


def test_an_agents_echo_of_the_file_does_not_keep_the_old_words(user, agent, guide):
    agent.write(NPM)
    guide(PNPM, OTHER)
    assert [each["body"] for each in agent.memory_search(query="install dependencies")] == [PNPM]


@pytest.mark.parametrize("how", ["delete", "purge"])
def test_what_the_user_took_out_stays_out_when_the_file_changes(user, guide, how):
    cli("memory", how, id_of(user, "approvals"), *["--yes"] * (how == "purge"))
    guide(PNPM, OTHER)
    assert user.bodies() == [PNPM]


def test_a_deleted_or_broken_file_takes_nothing_away(user, guide, claude, project):
    (project / "AGENTS.md").unlink()
    assert user.bodies() == [NPM, OTHER]
    (project / "AGENTS.md").write_bytes("Crème".encode("utf-16"))
    assert "not UTF-8" in claude.prompt("hello").notice
    assert user.bodies() == [NPM, OTHER]
    guide(PNPM)
    assert user.bodies() == [PNPM]


def test_a_change_is_screened(user, guide):
    guide(f"{NPM} Use {token()}", OTHER)
    assert (user.bodies(), len(user.bodies(status="quarantined"))) == ([OTHER], 1)


def test_new_includes_and_new_globs_are_followed(user, guide, project):
    write_files(project, {"docs/a.md": "We ship daily."})
    guide(NPM, "@docs/a.md")
    assert user.bodies() == [NPM, "We ship daily."]
    write_files(project, {"docs/a.md": "---\npaths: ops/**\n---\nWe ship daily."})
    assert user.memory_search(query="ship")[0]["only_for"] == ["ops/**"]


def test_another_worktrees_file_changes_nothing_but_a_moved_checkouts_does(user, guide, project, monkeypatch):
    git(project, "worktree", "add", "-q", other := project.with_name("other"))
    write_files(other, {"AGENTS.md": PNPM})
    Host("codex", cwd=other).prompt("hello")
    assert user.bodies() == [NPM, OTHER]
    monkeypatch.chdir(moved := project.rename(project.with_name("moved")))
    write_files(moved, {"AGENTS.md": PNPM})
    assert user.bodies() == [PNPM]


def test_a_file_is_still_followed_once_its_project_is_linked_to_another(user, guide, scratch_home):
    blog = repository(scratch_home / "blog")
    cli("memory", "add", "We ship daily.", cwd=blog)
    cli("project", "link", blog, "--yes")
    guide(PNPM)
    assert user.bodies() == [PNPM, "We ship daily."]
    guide(OTHER)
    assert user.bodies() == [OTHER, "We ship daily."]


def test_work_that_outlasts_a_prompt_goes_on_at_the_next(user, guide, monkeypatch):
    clock = iter(range(1000))
    monkeypatch.setattr(following, "monotonic", lambda: next(clock) * following.SECONDS * 0.7)
    guide(PNPM, "We ship daily.")
    seen = [user.bodies() for _ in range(3)]
    assert seen == [[PNPM, OTHER], [PNPM], [PNPM, "We ship daily."]]
    guide(NPM, OTHER)
    assert user.bodies() == [NPM, "We ship daily."]
    guide(PNPM, "We ship daily.")  # Back again, half way.
    assert [user.bodies() for _ in range(3)][-1] == [PNPM, "We ship daily."]


@pytest.mark.parametrize("news", [["word " * 30_000], [f"Fact {number}." for number in range(301)]])
def test_a_change_too_large_for_a_prompt_is_left_to_an_import(user, guide, claude, news):
    guide(NPM, *news)
    assert "run `memoryguard import` on it" in claude.prompt("hello").notice
    assert user.bodies() == [NPM, OTHER]


def test_other_notes_are_copies_in_which_only_an_edit_replaces_anything(user, project):
    write_files(project, {"notes.md": f"- {NPM}\n- {OTHER}"})
    cli("import", "notes.md")
    write_files(project, {"notes.md": PNPM})
    assert user.bodies() == [NPM, OTHER]
    cli("import", "notes.md")
    assert user.bodies() == [PNPM, OTHER]


@pytest.mark.parametrize("seed", seeds(4))
def test_after_any_edits_memory_says_what_the_files_say(user, project, seed):
    rng = random.Random(seed)
    subjects = [NPM, OTHER, "We ship daily.", "Fixtures live in the seeds folder.", "Logs are JSON lines."]
    files = {"AGENTS.md": [], "CLAUDE.md": []}
    for step in range(12):
        for name in files if step == 0 else rng.sample(list(files), rng.randint(1, 2)):
            files[name] = rng.sample(subjects, rng.randint(0, 4))
            write_files(project, {name: "\n\n".join(files[name]) + " " * step})
        if step == 0 or rng.random() < 0.3:
            cli("import", ".")
        assert user.bodies() == sorted({*files["AGENTS.md"], *files["CLAUDE.md"]})


def test_a_file_that_is_added_to_a_rules_folder_comes_and_goes(user, project):
    write_files(project, {".claude/rules/npm.md": NPM})
    session = cli("import", ".")["session_id"]
    added = {".claude/rules/ship.md": OTHER, ".claude/rules/api/a.md": "---\npaths: api/**\n---\nUse REST."}
    write_files(project, added)
    assert "Use REST." in Host("codex").prompt("do we use REST?").context
    assert user.bodies() == [NPM, OTHER, "Use REST."]
    for name in (".claude/rules/ship.md", ".claude/rules/npm.md"):
        (project / name).unlink()
    user.memory_search(query="approvals")
    assert user.bodies() == [NPM, "Use REST."]
    write_files(project, added)
    assert user.memory_search(query="approvals")[0]["body"] == OTHER
    cli("undo", "--session", session)
    write_files(project, {".claude/rules/more.md": "We ship daily."})
    assert (user.memory_search(query="ship daily"), user.bodies()) == ([], [])
    assert not (data() / "errors.log").exists()


@pytest.mark.parametrize("imports", [[[".claude/rules/npm.md"]], [["."], [".", "--no-follow"]]])
def test_a_rules_folder_is_followed_only_if_it_was_asked_for(user, project, imports):
    write_files(project, {".claude/rules/npm.md": NPM})
    for arguments in imports:
        cli("import", *arguments)
    write_files(project, {".claude/rules/ship.md": OTHER})
    assert user.memory_search(query="approvals") == []
