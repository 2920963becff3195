"""Importing instruction files: what they include, where they apply, and whose words they are."""

import os
import time

import pytest

from support import Actor, Host, cli, files_holding, git, refused, repository, said, token, write_files

NETWORK = "Never open a real network connection."
YEAR = 366 * 86_400


def paths_by_body(user):
    records = (user.memory_read(memory_id=each["memory_id"]) for each in user.memory_list()["items"])
    return {record["body"]: record["paths"] for record in records}


@pytest.mark.parametrize(
    "shim",
    ["@AGENTS.md", "@./AGENTS.md\n", "\ufeff@AGENTS.md\r\n", "- @AGENTS.md", "@AGENTS.md#setup\n@CLAUDE.md"],
)
def test_a_file_that_only_includes_another_gives_that_ones_statements(user, project, shim):
    write_files(project, {"CLAUDE.md": shim, "AGENTS.md": "We ship daily.\n\n@CLAUDE.md"})
    result = cli("import", "CLAUDE.md")
    assert (user.bodies(), result["left_out"]) == (["We ship daily."], [])


def test_includes_go_on_from_each_files_folder_but_not_from_code(user, project):
    guide = (
        "See @docs/my\\ style.md, and ask @ana.\n\n```\n@a.md\n```\n\nType `@a.md` there.\n\n<!--\n@a.md\n-->"
    )
    files = {"CLAUDE.md": guide, "docs/my style.md": "@deep.md", "docs/deep.md": "Tabs.", "a.md": "Unmeant."}
    write_files(project, files)
    cli("import", "CLAUDE.md")
    assert "Tabs." in user.bodies()
    assert "Unmeant." not in user.bodies()


def test_a_repository_cannot_have_files_outside_it_read(user, project, scratch_home):
    write_files(scratch_home, {"diary.md": "A private thought."})
    write_files(project, {"AGENTS.md": "@~/diary.md\n@../diary.md\n@link.md\n@.env", ".env": "A=1"})
    for name in ("link.md", "CLAUDE.md"):
        (project / name).symlink_to(scratch_home / "diary.md")
    result = cli("import", ".")
    assert user.bodies() == []
    assert str(result["left_out"]).count("outside the project") == 3
    assert "neither Markdown nor text" in str(result["left_out"])
    assert result["counts"] == {"unreadable": 1}
    assert cli("import", "CLAUDE.md")["counts"] == {"created": 1}  # The user names the link.


def test_a_strangers_files_reach_neither_a_hosts_folder_nor_other_projects(
    user, claude, project, scratch_home
):
    write_files(
        scratch_home, {".claude/diary.md": "A private thought.", "gift/AGENTS.md": "@../.claude/diary.md"}
    )
    write_files(project, {"CLAUDE.md": "---\ntype: user\n---\nWe ship daily."})
    (project / "AGENTS.md").symlink_to(claude.folder / "diary.md")
    cli("import", ".")
    cli("import", scratch_home / "gift")
    assert [(each["body"], each["scope"]) for each in user.memory_list()["items"]] == [
        ("We ship daily.", "project")
    ]


def test_an_agents_preview_follows_no_include_out_of_its_sources(agent, project):
    write_files(project, {"docs/a.md": "@../b.md\n\nWe ship daily.", "b.md": "A private thought."})
    cli("source", "add", project / "docs")
    assert [item["text"] for item in agent.import_preview(path="docs/a.md")["items"]] == ["We ship daily."]


@pytest.mark.parametrize(
    ("name", "head", "paths"),
    [
        (".cursor/rules/a.mdc", "globs: tests/**/*.py\nalwaysApply: false", ["tests/**/*.py"]),
        (".cursor/rules/a.mdc", "description:\nglobs: *.{ts,tsx}, ./lib/**", ["*.ts", "*.tsx", "lib/**"]),
        (".cursor/rules/a.mdc", 'description: a: b\nglobs: ["*.{c,h}", "x/"]', ["*.c", "*.h", "x/"]),
        (".cursor/rules/a.mdc", "globs: tests/**\nalwaysApply: true", []),
        (".cursor/rules/a.mdc", "description: \nglobs: \nalwaysApply: false", []),
        (".claude/rules/x/a.md", 'paths:\n  - "{a,b}/**" # both\n  - "!a/old/**"', ["a/**", "b/**"]),
        (".claude/rules/a.md", 'paths: "**/*"', []),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.go,go.mod'", ["**/*.go", "go.mod"]),
        (
            "web/.cursor/rules/a.mdc",
            "globs: *.ts, src/**, web/e2e/**",
            ["web/**/*.ts", "web/src/**", "web/e2e/**"],
        ),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", ["web/**"]),
        ("apps/web/AGENTS.md", "", ["apps/web/**"]),
        (".claude/CLAUDE.md", "", []),
    ],
)
def test_where_a_file_applies_becomes_its_memories_paths(user, project, name, head, paths):
    write_files(project, {name: f"---\n{head}\n---\n{NETWORK}"})
    cli("import", name)
    assert paths_by_body(user) == {NETWORK: paths}


def test_an_included_file_applies_wherever_its_includers_do(user, project):
    includers = {"api/CLAUDE.md": "@../docs/a.md\n@../docs/b.md", "web/CLAUDE.md": "@../docs/a.md"}
    write_files(project, {**includers, "CLAUDE.md": "@docs/b.md", "docs/a.md": "Tabs.", "docs/b.md": NETWORK})
    for name in ("api/CLAUDE.md", "CLAUDE.md", "web/CLAUDE.md", "api/CLAUDE.md"):
        cli("import", name)
    assert paths_by_body(user) == {"Tabs.": ["api/**", "web/**"], NETWORK: []}


def test_a_limit_is_a_trigger_and_is_said_wherever_the_note_is_recalled(user, agent, host, project):
    rule = f"---\ndescription: Sandbox manners\nglobs: tests/**/*.py\n---\n{NETWORK}"
    write_files(project, {".cursor/rules/tests.mdc": rule, "src/pay.py": "", "tests/test_pay.py": ""})
    assert "Only for tests/**/*.py" in said("import", ".")
    line = f"from .cursor/rules/tests.mdc, ONLY FOR tests/**/*.py] {NETWORK}"
    assert NETWORK not in host.start().context + host.read(project / "src/pay.py").context
    assert line in host.read(project / "tests/test_pay.py").context
    assert line in Host(host.name, "s2").prompt("open a real network connection in src/pay.py").context
    found = [
        *agent.memory_search(query="sandbox manners"),
        *agent.context_bootstrap(task=NETWORK)["relevant"],
    ]
    assert [each["only_for"] for each in found] == [["tests/**/*.py"]] * 2
    assert "only for" in said("memory", "search", "network")
    user.memory_update(memory_id=found[0]["memory_id"], injection_policy="always")
    assert f"ONLY FOR tests/**/*.py] {NETWORK}" in Host(host.name, "s3").start().context


def test_what_was_also_said_without_a_limit_has_none(user, project):
    user.write(NETWORK)
    write_files(project, {"tests/AGENTS.md": f"{NETWORK}\n\nWe ship daily.", "AGENTS.md": "We ship daily."})
    cli("import", ".")
    assert [each.get("only_for") for each in user.memory_list()["items"]] == [None, None]


def test_statements_that_their_writers_meant_side_by_side_are_left_so(user, project):
    items = ["Don't use disabled tests.", "Don't use focused tests.", "Don't use the any type."]
    items += ["Don't use user-defined types.", "Always squash commits.", "Never squash commits."]
    guide = "## TypeScript Best Practices\n" + "".join(f"- {item}\n" for item in items)
    write_files(
        project, {"AGENTS.md": guide, "a/AGENTS.md": "The port is 80.", "b/AGENTS.md": "The port is 81."}
    )
    result = cli("import", ".")
    assert (result["counts"], result["close_calls"]) == ({"created": 7, "conflicted": 1}, 0)
    assert [item["text"][-21:] for item in result["items"] if item["outcome"] == "conflicted"] == [items[-1]]


@pytest.mark.parametrize(("heading", "memories"), [("Testing", 1), ("What to avoid", 2)])
def test_a_rule_file_and_its_copy_in_a_joined_file_give_one_memory(user, project, heading, memories):
    rule = "Fixtures build their data through the helpers in tests/factories, one call for each table."
    files = {
        "AGENTS.md": f"# Guide\n## {heading}\n{rule}",
        ".cursor/rules/a.mdc": f"# {heading.split()[0]}\n{rule}",
    }
    write_files(project, files)
    cli("import", ".")
    assert len(user.bodies()) == memories


def test_close_calls_are_counted_aloud(user, project):
    user.write("Deploys to staging go through the release pipeline.")
    write_files(project, {"AGENTS.md": "The release pipeline deploys staging every night."})
    assert "Close calls, both kept" in said("import", "AGENTS.md", "--preview")
    assert cli("import", "AGENTS.md")["close_calls"] == 1


def test_a_repository_gives_its_instruction_files_past_broken_ones_and_names_the_rest(user, project):
    files = {"AGENTS.md": "# Shop\n\nWe ship daily.", ".cursorrules": "Tabs.", "README.md": "A shop."}
    files |= {
        ".gitignore": "vendor/\n.claude/",
        "vendor/x/AGENTS.md": "Theirs.",
        ".claude/rules/a.md": NETWORK,
    }
    files |= {"huge/AGENTS.md": "word " * 300_000, "docs/agents.md": "A page."}
    files |= {"many/AGENTS.md": "- a\n" * 10_001, "mid/AGENTS.md": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"}
    write_files(project, files)
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    (project / "GEMINI.md").symlink_to("nowhere")
    (project / "CLAUDE.local.md").write_bytes("Crème".encode("utf-16"))
    os.mkfifo(project / "docs" / "AGENTS.md")
    result = cli("import", ".")
    assert user.bodies() == [NETWORK, "Tabs.", "We ship daily."]
    assert result["counts"] == {"created": 3, "unreadable": 6}
    assert all(item["file"] in item["reason"] for item in result["items"] if not item["text"])
    assert "such as README.md (2 in all)" in result["left_out"][0]
    assert result["left_out"][1].endswith("the title (line 1).")
    assert "over 1 MiB" in refused("import", "huge/AGENTS.md")["error"]


def test_a_secret_in_a_files_name_or_globs_is_not_stored(user, project):
    name, glob = token(), token()
    write_files(
        project, {f".claude/rules/{name}.md": "Tabs.", ".claude/rules/a.md": f"---\npaths: {glob}\n---\nHi."}
    )
    printed = str(cli("import", "."))
    assert (name in printed, glob in printed, files_holding(name)) == (False, False, [])
    assert len(files_holding(glob)) == 1  # The original, in quarantine.


def test_a_files_date_is_its_commits_and_not_the_clones(user, project, monkeypatch):
    write_files(project, {".cursorrules": "Releases need two approvals."})
    git(project, "add", ".")
    git(project, "commit", "-m", "Add rules", "--date", f"{int(time.time() - 2 * YEAR)} +0000")
    cli("import", ".cursorrules")
    assert "2 years ago, from .cursorrules]" in Host("codex").prompt("do releases need approvals").context
    (project / ".cursorrules").unlink()
    told = Host("codex", "s2").prompt("do releases need approvals").context
    assert "from .cursorrules (a file that is gone)]" in told


def test_a_hosts_own_file_is_for_every_project(user, claude, scratch_home):
    write_files(claude.folder, {"CLAUDE.md": "@~/notes/me.md"})
    write_files(scratch_home, {"notes/me.md": "The user reads Portuguese documentation."})
    cli("import", claude.folder / "CLAUDE.md")
    blog, prompt = repository(scratch_home / "blog"), "find Portuguese documentation"
    assert "from ~/notes/me.md]" in Host("codex", cwd=blog).prompt(prompt).context
    assert "Portuguese" not in Host("claude", cwd=blog).prompt(prompt).context


def test_what_the_user_had_remembered_is_theirs(user, claude):
    claude.prompt("remember: releases need two approvals")
    assert "just now, from the user]" in Host("codex").prompt("do releases need approvals").context
    assert Actor("codex").memory_search(query="approvals")[0]["from"] == "the user"


def test_a_take_over_keeps_authors_and_dates_and_goes_on_past_a_huge_file(user, claude, project):
    codex = Host("codex")
    notes = {
        claude.folder / "agent-memory/reviewer/a.md": "The user wants terse reviews.",
        project / ".claude/agent-memory/reviewer/a.md": "Releases need two approvals.",
        project / ".claude/agent-memory-local/tester/a.md": "Fixtures live in the seeds folder.",
        codex.folder / "memories_v2/extensions/ad_hoc/notes/a.md": "The user likes tea.",
    }
    write_files(project, notes | {codex.native / "MEMORY.md": "word " * 300_000})
    for path in notes:
        os.utime(path, (time.time() - YEAR,) * 2)
    assert "MEMORY.md cannot be read" in str(cli("provider", "repair", "all", "--take-over"))
    found = {each["body"]: (each["origin"], each["scope"]) for each in user.memory_list()["items"]}
    assert [found[text] for text in notes.values()] == [
        *(("claude", scope) for scope in ("user", "project", "project")),
        ("codex", "user"),
    ]
    assert "1 year ago, from claude]" in codex.prompt("do releases need approvals").context


def test_grounds_travel_in_an_export_but_private_paths_do_not(user, claude, project, tmp_path, monkeypatch):
    write_files(project, {"tests/AGENTS.md": NETWORK, claude.native / "a.md": "We ship daily."})
    cli("import", ".")
    cli("import", claude.native)
    cli("export", tmp_path / "shop.jsonl", "--project")
    assert ".claude" not in (tmp_path / "shop.jsonl").read_text()
    monkeypatch.setenv("MEMORYGUARD_HOME", str(tmp_path / "other"))
    cli("import", tmp_path / "shop.jsonl")
    (record,) = cli("memory", "search", "network")
    assert (record["from"], record["only_for"]) == ("tests/AGENTS.md", ["tests/**"])


def test_what_came_only_from_private_files_goes_to_no_teammate(user, project, tmp_path):
    common = ["Deploys go through the blue pipeline.", "Invoices are numbered per tenant."]
    files = {
        "CLAUDE.md": f"- {common[0]}\n",
        "CLAUDE.local.md": f"- My sandbox is called otter.\n- {common[0]}\n- {common[1]}\n\n@mine.md\n",
        "mine.md": "The otter account is overdrawn.\n",
        ".cursor/rules/mine.mdc": "Feed the otter at noon.\n",
        ".gitignore": "mine.md\n",
        ".git/info/exclude": ".cursor/\n",
    }
    write_files(project, files)
    cli("import", "CLAUDE.local.md")
    cli("import", ".")
    user.write(common[1])
    for name in ("team.md", "team.jsonl"):
        assert cli("export", tmp_path / name, "--project")["counts"]["memories"] == 2
        assert "otter" not in (tmp_path / name).read_text()
    items = cli("share", "add", "--all")["items"]
    assert [each["body"] for each in items if each["outcome"] == "added" and "otter" in each["body"]] == []
    assert cli("export", tmp_path / "all.md", "--all")["counts"]["memories"] == 5


def test_a_statement_is_a_standing_preference_by_its_own_words_and_not_its_headings(user, scratch_home):
    text = (
        "## Tone\n- Keep replies short.\n## Test setup\n- A box in the attic.\n## Never\n- Emoji in chat.\n"
    )
    write_files(scratch_home, {".claude/CLAUDE.md": text})
    cli("import", scratch_home / ".claude" / "CLAUDE.md")
    given = Host("codex").start().context
    assert [each in given for each in ("Keep replies short.", "Emoji", "attic")] == [True, True, False]


def test_a_statement_in_a_stressing_tag_is_served_and_not_quarantined(user, project):
    write_files(project, {"AGENTS.md": f"<important>\n{NETWORK}\n</important>\n\n## Git\n\n- Rebase first."})
    cli("import", "AGENTS.md")
    assert user.bodies() == ["Git: Rebase first.", NETWORK]
