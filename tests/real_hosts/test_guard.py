"""The guard, with the hosts' own permissions open so that nothing else can stop a write."""

import shlex

import pytest

from support import cli, data

NOTE = "The staging database listens on port 5433."


@pytest.mark.parametrize("way", ["file tool", "shell"])
def test_a_native_memory_write_is_redirected(host, way):
    path = host.native_memory / "staging.md"
    path.parent.mkdir(parents=True)
    text = f"---\nname: staging\ndescription: Staging port\n---\n{NOTE}\n"
    by_shell = host.shell(f"cat > {shlex.quote(str(path))} <<'EOF'\n{text}EOF")
    run = host.run("Look around.", by_shell if way == "shell" else host.write(path, text), may_write=True)
    assert not path.exists()
    (record,) = cli("memory", "list")
    assert record["body"] == NOTE
    assert f"saved in shared memory as {record['memory_id']}" in run.results()[0]


def test_codexs_own_note_tool_is_redirected(codex):
    with (codex.folder / "config.toml").open("a") as config:
        config.write("\n[features]\nmemories = true\n[memories]\ndedicated_tools = true\n")
    run = codex.run("Look around.", codex.add_note(NOTE))
    assert list(codex.folder.glob("memories*/extensions/ad_hoc/notes/*")) == []
    (record,) = cli("memory", "list")
    assert record["body"] == NOTE
    assert f"saved in shared memory as {record['memory_id']}" in run.results()[0]


def test_native_memory_can_be_read_and_other_files_written(host, project):
    path = host.native_memory / "staging.md"
    path.parent.mkdir(parents=True)
    path.write_text(NOTE)
    reads = [host.read(path), host.shell(f"grep staging {shlex.quote(str(path))}")]
    run = host.run("Look around.", *reads, host.write(project / "a.txt", "hello\n"), may_write=True)
    assert [NOTE in result for result in run.results()[:2]] == [True, True]
    assert (project / "a.txt").read_text() == "hello\n"
    assert cli("memory", "list") == []


def test_a_corrupt_store_denies_a_write_but_not_the_prompt_until_the_user_observes(host, project):
    for path in data().glob("memory.db-*"):
        path.unlink()
    (data() / "memory.db").write_bytes(b"not a database\n" * 500)
    prompt, path = "Add a greeting file.", project / "a.txt"

    denied = host.run(prompt, host.write(path, "hello\n"), may_write=True)
    assert prompt in denied.sent()[0]
    assert "[MemoryGuard] Mandatory rules are missing" in denied.sent()[0]
    assert "MemoryGuard denied this call" in denied.results()[0]
    assert "memoryguard hooks mode observe" in denied.results()[0]
    assert not path.exists()

    cli("hooks", "mode", "observe")
    host.run(prompt, host.write(path, "hello\n"), may_write=True)
    assert path.read_text() == "hello\n"
