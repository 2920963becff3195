import json
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from memoryguard_hooks.hook.answering import MAX_PAYLOAD
from support import cli, cli_process, data, refused, run


def corrupt(store):
    store.write_bytes(b"not a database" * 500)


def truncate(store):
    store.write_bytes(store.read_bytes()[:5000])


def empty(store):
    store.write_bytes(b"")


def from_the_future(store):
    with closing(sqlite3.connect(store)) as db:
        db.execute("PRAGMA user_version = 999")


def make_read_only(store):
    """SQLite treats a file with a higher write version as read-only, which holds for root too."""
    with store.open("r+b") as file:
        file.seek(18)
        file.write(b"\x03")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(corrupt, "corrupt"), (truncate, "corrupt"), (empty, "empty"), (from_the_future, "newer")],
)
def test_a_broken_store_denies_writes_and_lets_everything_else_go_on(host, project, damage, cause):
    store = data() / "memory.db"
    damage(store)
    before = store.read_bytes()
    denial = host.write(project / "a.txt", "hi").denial
    assert cause in denial
    assert "memoryguard doctor" in denial
    assert "memoryguard hooks mode observe" in denial
    for answer in (host.start(), host.prompt("From now on, use tabs")):
        assert "rules are missing" in answer.notice
        assert cause in answer.context
        assert "decision" not in answer.output
    assert host.stop().output == {}
    assert store.read_bytes() == before


def test_only_diagnosis_passes_a_failing_guard(claude):
    corrupt(data() / "memory.db")
    for command in ("memoryguard doctor 2>&1 | tail -n 30", "/opt/bin/memoryguard hooks status"):
        assert claude.shell(command).output == {}
    for command in (
        "ls",
        "memoryguard doctor; rm a",
        "memoryguard doctor > a",
        "memoryguard hooks mode observe",
        "memoryguard doctor --restore",
        "memoryguard provider repair all",
    ):
        assert claude.shell(command).denial


def test_the_way_out_works_without_a_store(claude):
    corrupt(data() / "memory.db")
    assert refused("memory", "list")["code"] == "store_corrupt"
    cli("hooks", "mode", "observe")
    assert claude.shell("ls").output == {}
    assert "rules are missing" in claude.prompt("hello").notice


def test_following_the_remedy_mends_a_corrupt_store(claude):
    corrupt(data() / "memory.db")
    cli("storage", "start-anew")
    cli("provider", "repair", "all")
    assert claude.shell("ls").output == {}


def test_rules_lost_at_compaction_come_with_the_next_prompt(user, claude):
    user.rule("Never push to main.")
    claude.start()
    store = data() / "memory.db"
    sound = store.read_bytes()
    corrupt(store)
    claude.start("compact")
    store.write_bytes(sound)
    assert "Never push" in claude.prompt("hello").context


@pytest.mark.slow
def test_a_writer_holding_the_store_stops_only_other_writers(user, claude):
    user.rule("Never push to main.")
    with closing(sqlite3.connect(data() / "memory.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        assert claude.shell("ls").output == {}
        answer = claude.prompt("remember: we use tabs")
    assert "Never push" in answer.context
    assert "did not save" in answer.notice
    assert "locked" in answer.notice


@pytest.mark.slow
def test_a_remember_waits_for_another_writer(user, claude):
    with closing(sqlite3.connect(data() / "memory.db", check_same_thread=False)) as db:
        db.execute("BEGIN IMMEDIATE")
        writer = threading.Timer(3.5, db.rollback)
        writer.start()
        claude.prompt("remember: we use tabs")
        writer.join()
    assert user.bodies() == ["we use tabs"]


def test_a_store_locked_against_readers_denies(claude):
    with closing(sqlite3.connect(data() / "memory.db")) as db:
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert "locked by another program" in claude.shell("ls").denial


@pytest.mark.slow
def test_a_read_only_store_still_gives_rules_and_says_why_nothing_is_saved(user, claude):
    user.rule("Never push to main.")
    make_read_only(data() / "memory.db")
    assert "Never push" in claude.start().context
    assert "read-only" in claude.prompt("remember: we use tabs").notice
    assert "NOT saved" in claude.write(claude.native / "a.md", "We use tabs.").denial
    assert refused("memory", "add", "We use tabs.")["code"] == "store_unwritable"
    assert "read-only" in run("doctor").stdout


def test_a_pack_over_its_budget_is_never_cut_short(user, claude):
    user.rule("Never push to main.")
    with closing(sqlite3.connect(data() / "memory.db")) as db, db:
        db.execute("UPDATE memories SET body = ?", ("x" * 7000,))
    assert "xxx" not in claude.start().context
    assert "Shorten or delete a rule" in claude.shell("ls").denial
    cli("memory", "delete", cli("rule", "list")[0]["memory_id"])
    assert claude.shell("ls").output == {}


BAD_PAYLOADS = {
    "empty": lambda: b"",
    "truncated": lambda: b'{"hook_event_name": "PreToolUse", "tool_na',
    "a list": lambda: b"[1]",
    "no event": lambda: b"{}",
    "binary": lambda: bytes(range(256)),
    "deep": lambda: b"[" * 100_000,
    "huge": lambda: b" " * (MAX_PAYLOAD + 2**21),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BAD_PAYLOADS)
def test_a_bad_payload_fails_closed_at_the_gate_only(host, name):
    payload = BAD_PAYLOADS[name]()
    assert "cannot be read" in host.send("PreToolUse", payload, "Bash").denial
    assert "cannot be read" in host.send("UserPromptSubmit", payload).notice
    assert host.send("Stop", payload).output == {}
    assert host.send("PreToolUse", payload, "mcp__memoryguard__memoryguard_invoke").output == {}


def test_odd_but_usable_payloads_are_handled(user, host, project):
    assert host.fire("PreToolUse", tool_name="Bash", tool_input={"command": 5}).denial
    assert "nests" in host.shell("$(" * 1000).denial
    assert host.send("PreToolUse", b'{"hook_event_name": "SomethingNew"}', "Bash").output == {}
    assert host.write(project / "big.txt", "line\n" * 500_000).output == {}
    assert host.prompt("word " * 500_000).output == {}
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project / "gone")}
    text = "\ufeff" + json.dumps(payload | {"prompt": "remember: half an emoji \ud83d"}) + "\r\n"
    assert "saved" in host.send("UserPromptSubmit", text.encode()).notice


@pytest.mark.slow
def test_a_hook_that_runs_out_of_time_denies_before_the_host_gives_up(claude):
    (handler,) = claude.handlers("PreToolUse", "Bash")
    command, pipe = ["/bin/sh", "-c", handler["command"]], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as hook:  # Its input never closes.
        assert "took over" in json.load(hook.stdout)["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("text", "set_aside"),
    [
        ("[hooks", True),
        ('[hooks]\nmode = "pause"', False),
        ("hooks = 3", False),
        pytest.param("a=" + "[" * 5000, True, id="deep"),
    ],
)
def test_broken_settings_fail_closed_but_never_lock_the_user_out(claude, text, set_aside):
    settings = data() / "settings.toml"
    settings.write_text(text)
    assert str(settings) in claude.shell("ls").denial
    assert claude.shell("memoryguard doctor").output == {}
    assert refused("config", "set", "backups.keep", "0")["code"] == "settings_invalid"
    cli("hooks", "mode", "observe")
    assert claude.shell("ls").output == {}
    assert [path.read_text() for path in data().glob("*.broken")] == [text] * set_aside


def test_one_bad_setting_does_not_end_a_pause(claude):
    (data() / "settings.toml").write_text('[hooks]\nmode = "paused"\n[backups]\nkeep = "5"')
    assert claude.shell("ls").output == {}


def test_the_way_out_works_from_a_deleted_folder(project):
    shutil.rmtree(project)
    assert cli_process("hooks", "mode", "observe") == {"mode": "observe"}


def test_an_uninstalled_package_passes_with_a_notice(host, project):
    host.lose_the_package()
    assert "memoryguard setup" in host.start().notice
    assert host.prompt("hello").output == host.write(project / "a.txt", "x" * 200_000).output == {}


@pytest.mark.parametrize("damaged", ["*.sh", "*.profile"])
def test_a_damaged_launcher_fails_the_hook_but_never_with_the_code_that_blocks_prompts(host, damaged):
    next(host.launcher.parent.glob(damaged)).write_text("if then (")
    (handler,) = host.handlers("UserPromptSubmit")
    assert subprocess.run(handler["command"], shell=True, input=b"{}", capture_output=True).returncode == 1
