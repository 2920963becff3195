"""No note is recalled to a host that loads its file itself."""

import pytest

from support import Actor, Host, cli, repository, write_files

NOTE = "Never open a real network connection."
RULE = f"---\n{{}}\n---\n{NOTE}"


@pytest.mark.parametrize(
    ("files", "loaders"),
    [
        ({"AGENTS.md": NOTE}, "claude codex cursor"),
        ({"AGENTS.md": NOTE, "CLAUDE.md": "Hello."}, "codex cursor"),
        ({"AGENTS.md": NOTE, "CLAUDE.md": "See @AGENTS.md"}, "claude codex cursor"),
        ({"AGENTS.md": NOTE, "AGENTS.override.md": ""}, "claude cursor"),
        ({"AGENTS.md": "<!--" + "x" * 33_000 + f"-->\n\n{NOTE}"}, "claude cursor"),
        ({"CLAUDE.md": NOTE}, "claude"),
        ({"docs/a.md": NOTE, "AGENTS.md": "@docs/a.md"}, "claude"),
        ({"docs/a.md": NOTE}, ""),
        ({"api/AGENTS.md": NOTE}, "cursor"),
        ({"api/AGENTS.md": NOTE, "api/CLAUDE.md": "@AGENTS.md"}, "claude cursor"),
        ({".claude/rules/a.md": RULE.format("paths: tests/**")}, "claude"),
        ({".cursor/rules/a.mdc": RULE.format("globs: tests/**")}, "cursor"),
        ({".cursor/rules/a.mdc": RULE.format("description: Tests\nalwaysApply: false")}, ""),
        ({".trae/rules/a.md": RULE.format("alwaysApply: true")}, "trae"),
    ],
)
def test_only_the_other_hosts_get_it(user, project, files, loaders):
    write_files(project, files)
    cli("import", next(iter(files)))
    for name in ("claude", "codex", "cursor", "trae"):
        if name in ("cursor", "trae"):
            user.binding_create(agent_instance_id=name, provider=name)
        given = Actor(name).context_bootstrap(task="open a real network connection")
        assert (NOTE in str(given)) == (name not in loaders), name
        assert Actor(name).memory_search(query="network")  # Whoever asks is answered.


def test_no_hook_gives_it_until_its_words_differ_from_the_files(user, host, project):
    write_files(project, {"AGENTS.md": "- I prefer short answers.\n- Regenerate `schema.sql` with care."})
    cli("import", "AGENTS.md")
    told = [host.start(), host.prompt("regenerate schema.sql"), host.read(project / "schema.sql")]
    assert "[m_" not in "".join(each.context for each in told)
    user.memory_update(
        memory_id=user.memory_search(query="schema")[0]["memory_id"], body="Keep `schema.sql`."
    )
    assert "from the user] Keep" in host.read(project / "schema.sql").context


def test_codex_loads_a_folders_file_when_it_starts_there(user, project):
    write_files(project, {"api/AGENTS.md": NOTE})
    cli("import", ".")
    assert NOTE not in Host("codex", cwd=project / "api").prompt(NOTE).context
    assert NOTE in Host("codex", "s2").prompt(NOTE).context


def test_another_projects_file_of_that_name_hides_nothing(user, project, scratch_home):
    blog = repository(scratch_home / "blog")
    write_files(scratch_home, {"shop/AGENTS.md": NOTE, "blog/AGENTS.md": "Hello."})
    cli("import", "AGENTS.md", "--scope", "user")
    assert NOTE in str(Actor("codex", blog).context_bootstrap(task=NOTE))
    assert NOTE not in str(Actor("codex").context_bootstrap(task=NOTE))
