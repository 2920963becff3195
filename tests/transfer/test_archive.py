import json
import os
import re

import pytest

from memoryguard_hooks.storage import tables
from support import Actor, cli, files_holding, refused, repository, token

REMOTE = "git@example.com:team/shop.git"


@pytest.fixture
def machine(scratch_home, monkeypatch):
    """Move to a machine with its own store and its own clone of one repository."""

    def move_to(name):
        folder = scratch_home / name / "shop"
        monkeypatch.setenv("MEMORYGUARD_HOME", str(scratch_home / name / "data"))
        monkeypatch.chdir(folder if folder.exists() else repository(folder, REMOTE))
        return Actor()

    return move_to


def rows(user, table):
    with user.context() as context:
        return sorted(tables.select(context.db, table), key=lambda row: json.dumps(row, sort_keys=True))


@pytest.fixture
def export(machine, scratch_home):
    user = machine("laptop")
    user.binding_create(agent_instance_id="claude")
    agent = Actor("claude", session="s1")
    for port in (8080, 9090):
        agent.write(f"The API runs on port {port}.")
    bazel = agent.write("Builds use Bazel.\u2028日本語も。", keywords=["ci"], metadata={"n": [1, None]})
    agent.write("We moved the builds to Buck.", supersedes=bazel["memory_id"])
    agent.write(f"CI logs in with {token()}")
    rule = user.rule("Never push to main.", audience=[{"target_type": "project"}])["memory_id"]
    user.rule_exception_create(
        memory_id=rule, target={"target_type": "runtime_role", "target_id": "subagent"}
    )
    agent.rule_feedback(memory_id=rule, outcome="followed")
    agent.decision_undo(decision_id=agent.write("We ship daily.")["decision_id"])
    cli("export", scratch_home / "export.jsonl")
    return scratch_home / "export.jsonl"


def test_everything_round_trips_and_a_second_import_changes_nothing(machine, export):
    names = ("memories", "links", "feedback", "projects", "decisions", "changes")
    before = {table: rows(machine("laptop"), table) for table in names}
    bound = {row["decision_id"] for row in before["changes"] if row["table_name"] == "bindings"}
    before = {table: [row for row in before[table] if row.get("decision_id") not in bound] for table in names}
    user = machine("desktop")
    assert cli("import", export, "--preview")["counts"] == {"added": 7}
    assert rows(user, "memories") == rows(user, "projects") == []
    assert cli("import", export, "--yes")["new_rules"] == ["Never push to main."]
    after = {table: rows(user, table) for table in names}
    for table in names:
        assert [row for row in after[table] if row in before[table]] == before[table], table
    assert len(after["memories"]) == len(before["memories"])
    assert user.rules() == ["Never push to main."]
    assert cli("import", export)["counts"] == {"unchanged": 7}
    assert {table: rows(user, table) for table in names} == after
    assert os.stat(export).st_mode & 0o077 == 0


def test_two_machines_merge_their_projects_duplicates_and_disagreements(machine, export):
    user = machine("desktop")
    for body in ("We moved the builds to Buck.", "Deploys happen on Tuesdays.", "The API runs on port 7070."):
        user.write(body)
    before = user.bodies()
    result = cli("import", export)
    assert len(cli("project", "list")) == 1
    assert user.bodies().count("We moved the builds to Buck.") == 1
    assert len(user.bodies()) == 6
    assert user.conflict_list()["total"] == 3
    assert cli("import", export)["session_id"] is None
    cli("undo", "--session", result["session_id"])
    assert user.bodies() == before
    cli("import", export)
    assert (len(user.bodies()), user.conflict_list()["total"]) == (6, 3)


def test_an_edit_travels_and_what_was_purged_or_settled_stays_so(machine, export):
    user = machine("desktop")
    cli("import", export)
    (buck,) = user.memory_search(query="buck")
    user.memory_update(memory_id=buck["memory_id"], body="We moved the builds to Pants.")
    user.conflict_resolve(conflict_id=user.conflict_list()["items"][0]["conflict_id"], keep="both")
    user.memory_purge(memory_id=user.memory_search(query="bazel", status="superseded")[0]["memory_id"])
    cli("import", export)
    assert files_holding("Bazel") == []
    assert user.conflict_list()["total"] == 0
    expected = user.bodies()
    cli("export", export)
    user = machine("laptop")
    cli("import", export)
    assert user.bodies() == expected
    assert user.conflict_list()["total"] == 0
    assert "We moved the builds to Buck." in [
        v["body"] for v in user.memory_versions(memory_id=buck["memory_id"])
    ]


def test_an_edited_export_is_screened(machine, export):
    secret = token()
    export.write_text(export.read_text().replace("to Buck", f"to {secret}"))
    machine("desktop")
    assert cli("import", export)["counts"]["quarantined"] == 1
    assert len(files_holding(secret)) == 1


def test_an_export_as_windows_saves_it_imports_the_same(machine, export):
    export.write_bytes(b"\xef\xbb\xbf" + export.read_bytes().replace(b"\n", b"\r\n\r\n"))
    machine("desktop")
    assert cli("import", export)["counts"] == {"added": 7}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-20], "line "),
        (lambda text: text[: text.rindex("\n", 0, -1) + 1], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: text.partition("\n")[2], "line 1"),
        (lambda text: text.replace('"memoryguard_export": 1', '"memoryguard_export": 2'), "newer"),
        (lambda text: text.replace('"priority": 0', '"priority": "high"'), "priority"),
        (lambda text: text.replace('"memory_id": "m_', '"memory_id": "../'), "memory_id"),
        (lambda text: re.sub(r"-\d\d-\d\dT", "-02-30T", text), "day"),
        (lambda text: text.replace('"created_at": "2', '"created_at": "x2'), "created_at"),
    ],
)
def test_a_spoilt_export_is_refused_whole(machine, export, spoil, cause):
    export.write_text(spoil(export.read_text()))
    user = machine("desktop")
    assert cause in refused("import", export)["error"]
    assert rows(user, "memories") == []


def test_rules_that_would_not_fit_refuse_the_import(machine, export):
    user = machine("desktop")
    for letter, size in zip("abc", (2000, 2000, 1810), strict=True):
        user.rule(letter * size)
    assert refused("import", export, "--yes")["code"] == "mandatory_budget_exceeded"
    assert len(rows(user, "memories")) == 3
