"""What a repair must leave alone, and must not leave behind."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import data, run

KILLED_AT_THE_RENAME = """
import os, sys
from memoryguard_hooks.__main__ import main
replace = os.replace
os.replace = lambda old, new: os._exit(9) if str(new).endswith("/.claude.json") else replace(old, new)
sys.argv[1:] = ["provider", "repair", "claude"]
main()
"""


def groups(user):
    return {each["agent_instance_id"]: each["share_group_id"] for each in user.binding_list()}


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_moved_or_cut_off_agent_stays_so_and_the_user_is_told(user, dry_run):
    user.binding_create(agent_instance_id="codex", share_group_id="personal-codex")
    (repaired,) = user.provider_install(providers=["codex"], dry_run=dry_run)
    assert repaired["notes"] == ["It stays in the group personal-codex."]
    user.binding_remove(agent_instance_id="codex")
    user.provider_remove(providers=["codex"])
    assert "It stays cut off" in run("provider", "repair", "codex", *["--dry-run"] * dry_run).stdout
    (taken,) = user.provider_install(providers=["codex"], dry_run=dry_run, take_over=True)
    assert taken["code"] == "agent_not_bound"
    assert "stays cut off" in run("mcp", "config", "codex").stderr
    assert groups(user) == {"claude": "shared", "codex": None}


def test_a_binding_that_the_user_undid_stays_undone(user):
    user.decision_undo(decision_id=user.binding_create(agent_instance_id="cursor")["decision_id"])
    assert "stays cut off" in user.provider_install(providers=["cursor"])[0]["notes"][0]
    assert not groups(user).get("cursor")


def test_only_a_host_with_no_binding_at_all_is_bound(user):
    (data() / "memory.db").unlink()
    user.storage_start_anew()
    assert "had no binding" in user.provider_install(providers=["claude"])[0]["notes"][0]
    assert groups(user) == {"claude": "shared"}


def test_a_killed_repair_leaves_no_copy_among_the_users_files(user):
    home = Path.home()
    (home / ".claude.json").write_text('{"account": "zanzibar"}')
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_RENAME]).returncode == 9
    copies = [path for path in home.rglob("*") if path.is_file() and b"zanzibar" in path.read_bytes()]
    assert [path.name for path in copies if not path.is_relative_to(data())] == [".claude.json"]
    assert list(home.rglob("*.tmp"))
    os.utime(home / ".claude.json.lock", (0, 0))  # Rather than wait until it counts as abandoned.
    user.provider_install(providers=["claude"])
    # With the data directory on another disk, the draft has to be beside its file.
    (home / "..claude.json.abcd1234.memoryguard.tmp").touch()
    user.provider_install(providers=["claude"])
    assert not list(home.rglob("*.tmp"))
