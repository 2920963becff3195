"""A disk that is really read-only or full. Each command gets a namespace, which binds root too."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from memoryguard_hooks.storage.schema import MIGRATIONS
from support import cli_process, data, refused_process, run

# Shell lines that run "$@" under each fault.
FAULTS = {
    "permissions": """chmod -R a-w "$DATA"; unshare --map-user=1 --map-group=1 "$@"; code=$?
        chmod -R u+w "$DATA"; exit $code""",
    "sandbox": 'mount --bind -o ro "$DATA" "$DATA" && exec "$@"',
    "full": """mount --bind "$HOME" "$STAGE" && mount -t tmpfs -o size=8m full "$HOME" || exit 99
        cp -a "$STAGE/." "$HOME"; cd "$PWD"; cat /dev/zero > "$HOME/filler" 2> /dev/null; "$@"; code=$?
        rm "$HOME/filler"; find "$STAGE" -type f -delete; cp -a "$HOME/." "$STAGE"; exit $code""",
}
PROBE = ["unshare", "-rm", "sh", "-c", "mount -t tmpfs probe /mnt && unshare --map-user=1 true"]
needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run(PROBE, capture_output=True).returncode != 0,
    reason="It needs user namespaces.",
)
pytestmark = [needs_namespaces, pytest.mark.slow]


@contextmanager
def failing(fault):
    really, stage = subprocess.run, Path.home().with_name("stage")
    stage.mkdir(exist_ok=True)
    prefix = ["env", f"DATA={data()}", f"STAGE={stage}", "unshare", "-rm", "sh", "-c", FAULTS[fault], "sh"]

    def confined(command, *, shell=False, **options):
        return really([*prefix, *(["sh", "-c", command] if shell else command)], **options)

    with patch("subprocess.run", confined):
        yield


@pytest.mark.parametrize("fault", FAULTS)
def test_rules_arrive_and_reads_work_and_a_write_says_why_not(user, claude, fault):
    user.rule("Never push to main.")
    user.write("Builds use Bazel.")
    with failing(fault):
        assert "Never push" in claude.start().context
        assert not claude.shell("ls").denial
        assert "Builds use Bazel." in run("memory", "search", "bazel").stdout
        answer = claude.prompt("remember: we use tabs")
        assert "did not save" in answer.notice
        assert ("sandbox" if fault == "sandbox" else "read-only or its disk is full") in answer.notice
    assert len(user.bodies()) == 2


def test_a_sandbox_takes_no_running_task_for_lost(user):
    seen = set()

    def look(done, total):
        if done == 0 < total:
            with failing("sandbox"):
                seen.update(task["status"] for task in cli_process("task", "list"))

    with user.context() as context:
        context.tasks.run(context, context.tasks.queue(context, "storage_audit", {}, "")["task_id"], look)
    assert seen == {"running"}


@pytest.mark.parametrize("fault", FAULTS)
def test_what_a_crash_left_in_the_log_is_read_too(user, claude, fault):
    with closing(sqlite3.connect(data() / "memory.db")) as other:
        other.execute("SELECT 1 FROM memories")
        user.rule("Never push to main.")
        crashed = shutil.copytree(data(), data().with_name("crashed"))
    shutil.rmtree(data())
    crashed.rename(data())
    assert (data() / "memory.db-wal").stat().st_size
    with failing(fault):
        assert "Never push" in claude.start().context


@pytest.mark.parametrize("fault", FAULTS)
def test_rules_arrive_from_a_store_that_cannot_be_migrated_yet(user, claude, fault):
    user.rule("Never push to main.")
    with closing(sqlite3.connect(data() / "memory.db")) as db:
        for kind, name in re.findall(r"CREATE (?:UNIQUE )?(\w+) (\w+)", "\n".join(MIGRATIONS[-1])):
            db.execute(f"DROP {kind} IF EXISTS {name}")
        for column in ("checks", "checks_approved", "commands", "errors", "expires_at"):
            db.execute(f"ALTER TABLE memories DROP {column}")
        db.execute("PRAGMA user_version = 1")
    with failing(fault):
        assert "Never push" in claude.start().context


@pytest.mark.parametrize("fault", FAULTS)
def test_pausing_works_even_with_broken_settings(user, claude, fault):
    (data() / "settings.toml").write_text("[hooks")
    with failing(fault):
        assert cli_process("hooks", "mode", "paused") == {"mode": "paused"}
        assert claude.shell("ls").output == claude.start().output == {}
    assert cli_process("hooks", "mode", "enforce") == {"mode": "enforce"}
    assert claude.start().context
    assert not list(Path.home().rglob("*.paused"))


def test_a_mark_outside_the_data_directory_pauses_nothing_once_that_is_writable(user, claude):
    with failing("sandbox"):
        assert "while hooks find the data directory read-only" in run("hooks", "mode", "paused").stdout
    assert claude.start().context
    assert not list(Path.home().rglob("*.paused"))


@pytest.mark.parametrize("fault", FAULTS)
def test_removal_works_and_keeps_the_users_own_settings(user, claude, fault):
    settings = json.loads(claude.hooks_file.read_bytes()) | {"model": "mine"}
    claude.hooks_file.write_text(json.dumps(settings))
    with failing(fault):
        assert {each["state"] for each in cli_process("provider", "remove", "claude", "codex")} <= {
            "not_installed",
            "absent",
        }
    assert json.loads(claude.hooks_file.read_bytes()) == {"model": "mine"}
    assert all(each["healthy"] for each in user.provider_install(providers=["claude", "codex"]))
    assert claude.start().context


def test_doctor_names_a_sandbox_but_fails_a_disk(user):
    with failing("sandbox"):
        warnings = [each for each in cli_process("doctor")["findings"] if each["check"] == "sandbox"]
        assert "Codex" in warnings[0]["message"]
        assert "sandbox" in refused_process("memory", "add", "We use tabs.")["error"]
    user.provider_remove(providers=["claude", "codex"])  # Or each doctor would start their hooks too.
    for fault in ("permissions", "full"):
        with failing(fault):
            result = run("doctor")
        assert (result.returncode, "read-only or its disk is full" in result.stdout) == (1, True)
