"""The README's first screen, and the way out, in the real hosts."""

from native_support import NEW_PORT, OLD_PORT, claude_memory, codex_memory, months_of_notes, put
from real_hosts.rig import flatten

from support import cli

QUESTION = "Which port does the staging database listen on?"


def test_after_setup_a_correction_holds_in_the_other_host_and_after_uninstall_in_both(claude, codex, project):
    months_of_notes(project)
    put(codex_memory() / "memory_summary.md", "- The user's editor is Helix.\n")
    config = codex.folder / "config.toml"
    config.write_text(config.read_text() + "\n[features]\nmemories = true\n")
    assert str(claude_memory(project)) in claude.run("Hello.").sent()[0]

    cli("setup", "--yes")
    ((_, request),) = codex.run(QUESTION).requests  # No thread of its own is told to write its notes.
    before = flatten(request)
    assert OLD_PORT in before and "Helix" not in before
    (told,) = claude.run("remember: the staging database has moved from port 5432 to 6543").sent()
    assert str(claude_memory(project)) not in told and "Do not write your own" in told
    (after,) = codex.run(QUESTION).sent()
    assert "to 6543" in after and OLD_PORT not in after

    cli("memory", "edit", cli("search", "staging", "port")[0]["memory_id"], NEW_PORT)
    cli("uninstall", "--yes")
    (own,) = claude.run("Hello.").sent()
    assert NEW_PORT in own and "5432" not in own and "MemoryGuard" not in own
    # Without this it would also start a thread that rewrites its notes.
    config.write_text(config.read_text() + "\n[memories]\ngenerate_memories = false\n")
    own = codex.run("Hello.").sent()[0]
    assert "Helix" in own and "indents with tabs" in own and f"when working in {project}" in own


def test_codex_loads_what_was_given_back_to_the_second_version_of_its_memory(codex):
    config = codex.folder / "config.toml"
    own = '[features]\nmemories = true\n[memories]\nversion = "v2"\ngenerate_memories = false'
    config.write_text(f"{config.read_text()}\n{own}\n")
    cli("provider", "repair", "codex", "--take-over")
    cli("remember", "The user works from Lisbon.", "--scope", "user")
    cli("uninstall", "--yes")
    assert "Lisbon" in codex.run("Hello.").sent()[0]
