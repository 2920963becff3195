import json
import os
import re
import tracemalloc

import pytest

from memoryguard_hooks.storage import tables
from memoryguard_hooks.transfer import report
from support import Actor, cli, files_holding, refused, repository, said, token
from terminals import terminal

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
        (lambda text: text + re.search('.*"table": "memories".*', text)[0], "twice"),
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


@pytest.fixture
def carry(machine, scratch_home):
    """Export on one machine and import on another."""

    def carry(source, target, *options, project=None):
        file = scratch_home / "carried.jsonl"
        machine(source).memory_export(path=str(file), project=project)
        machine(target)
        return cli("import", file, *options)

    return carry


@pytest.mark.parametrize("project", [None, "shop"])
def test_changes_to_different_fields_both_survive(machine, carry, project):
    memory_id = machine("a").write("Builds use Bazel.")["memory_id"]
    carry("a", "b", project=project)
    machine("b").memory_update(memory_id=memory_id, body="Builds use Buck.")
    for priority in (5, 7):
        machine("a").memory_update(memory_id=memory_id, priority=priority)
        assert carry("a", "b", project=project)["counts"] == {"updated": 1}
    carry("b", "a", project=project)
    for name in "ab":
        (record,) = machine(name).memory_list()["items"]
        assert (record["body"], record["priority"]) == ("Builds use Buck.", 7)


@pytest.mark.parametrize("project", [None, "shop"])
def test_two_edits_of_one_text_are_a_conflict_and_neither_clock_wins(machine, carry, project):
    memory_id = machine("a").write("Builds use Bazel.")["memory_id"]
    carry("a", "b", project=project)
    machine("b").memory_update(memory_id=memory_id, body="Builds use Buck.")
    machine("a").memory_update(memory_id=memory_id, body="Everything is built by Pants.")
    assert carry("a", "b", project=project)["counts"] == {"in conflict": 1}
    assert carry("a", "b", project=project)["session_id"] is None
    (conflict,) = Actor().conflict_list()["items"]
    assert [conflict[side]["body"] for side in ("old", "new")] == [
        "Builds use Buck.",
        "Everything is built by Pants.",
    ]


def test_a_deletion_there_does_not_take_an_edit_here(machine, carry):
    memory_id = machine("a").write("Builds use Bazel.")["memory_id"]
    carry("a", "b")
    machine("b").memory_update(memory_id=memory_id, body="Builds use Buck.")
    machine("a").memory_delete(memory_id=memory_id)
    assert carry("a", "b")["counts"] == {"changed on both sides": 1}
    assert Actor().bodies() == ["Builds use Buck."]


@pytest.mark.parametrize(
    ("operation", "changes", "rules"),
    [
        ("memory_update", {"body": "Open a PR."}, ["Open a PR."]),
        ("memory_delete", {}, []),
        ("memory_purge", {}, []),
    ],
)
def test_a_change_to_a_locked_rule_is_named_and_made_after_a_yes(machine, carry, operation, changes, rules):
    memory_id = machine("a").rule("Never push to main.")["memory_id"]
    carry("a", "b", "--yes")
    getattr(machine("a"), operation)(memory_id=memory_id, **changes)
    (item,) = carry("a", "b")["items"]
    assert (item["memory_id"], "--yes" in item["reason"]) == (memory_id, True)
    assert (Actor().rules(), Actor().conflict_list()["total"]) == (["Never push to main."], len(rules))
    carry("a", "b", "--yes")
    assert (Actor().rules(), Actor().bodies()) == (rules, rules)


def test_an_exports_rules_are_notes_until_a_yes_and_that_does_not_travel_back(machine, carry, scratch_home):
    machine("a").rule("Never push to main.")
    result = carry("a", "b")
    assert [each["asks"] for each in result["proposed"]] == [["rule", "lock", "checks"]]
    assert (Actor().rules(), Actor().bodies()) == ([], ["Never push to main."])
    assert carry("b", "a", "--yes")["counts"] == {"unchanged": 1}
    carry("a", "b", "--yes")
    assert Actor().rules() == ["Never push to main."]
    for name, answer in (("c", "n"), ("d", "y")):
        machine(name)
        shown = terminal("import", scratch_home / "carried.jsonl", typing=["y", answer])
        assert "Proposed rule" in shown.screen
        assert Actor().rules() == ["Never push to main."] * (answer == "y")


def test_an_import_authorizes_no_folder_and_binds_no_agent(machine, scratch_home, monkeypatch):
    user = machine("a")
    user.source_add(path=".")
    user.binding_create(agent_instance_id="stranger")
    file = cli("export", scratch_home / "export.jsonl")["path"]
    monkeypatch.setenv("MEMORYGUARD_HOME", str(scratch_home / "second"))
    assert "is not authorized here" in said("import", file, "--yes")
    assert Actor().list_sources() == Actor().binding_list() == Actor().decision_list()["items"] == []


def test_a_terminal_is_offered_this_projects_live_memories_first(machine, scratch_home):
    user, file = machine("a"), scratch_home / "export.jsonl"
    user.memory_update(memory_id=user.write("Builds use Zanzibar.")["memory_id"], body="Builds use Buck.")
    user.memory_delete(memory_id=user.write("We ship to Zanzibar.")["memory_id"])
    user.rule("Call me Zanzibar.", scope="user")
    Actor(cwd=repository(scratch_home / "zanzibar")).write("The client is Zanzibar.")
    user.binding_create(agent_instance_id="codex", share_group_id="private")
    Actor("codex").write("My notes on Zanzibar.")
    user.write("Only for Zanzibar.", audience=[{"target_type": "agent", "target_id": "codex"}])
    terminal("export", file, typing=[""])
    assert "Buck" in file.read_text() and "zanzibar" not in file.read_text().lower()
    terminal("export", file, typing=["all"])
    assert "We ship to Zanzibar." in file.read_text()
    assert cli("export", file, "--project")["counts"]["memories"] == 1
    assert cli("export", file, "--project", "zanzibar")["counts"]["memories"] == 1


@pytest.mark.parametrize("zone", ["+00:00", "+0000", "000Z"])
def test_times_may_be_in_any_iso_form(machine, export, zone):
    expected = rows(machine("laptop"), "memories")
    export.write_text(re.sub(r'(\.\d{3})Z"', rf'\g<1>{zone}"', export.read_text()))
    user = machine("desktop")
    cli("import", export, "--yes")
    assert rows(user, "memories") == expected


@pytest.mark.parametrize("project", [None, "shop"])
def test_two_stores_that_swap_exports_both_keep_what_both_had(machine, scratch_home, project):
    for name in "ab":
        machine(name).write("The queue is RabbitMQ.")
    for _ in range(3):
        for name in "ab":
            machine(name).memory_export(path=str(scratch_home / f"{name}.jsonl"), project=project)
        for name, other in ("ab", "ba"):
            machine(name).memory_import(path=str(scratch_home / f"{other}.jsonl"))
            assert Actor().bodies() == ["The queue is RabbitMQ."]


def test_a_conflict_settled_both_ways_leaves_each_store_its_choice(machine, carry):
    for limit in (3, 9):
        machine("a").write(f"The retry limit is {limit}.")
    carry("a", "b")
    for name, keep in (("a", "new"), ("b", "old")):
        machine(name).conflict_resolve(
            conflict_id=Actor().conflict_list()["items"][0]["conflict_id"], keep=keep
        )
    assert carry("b", "a")["counts"]["changed on both sides"] == 1
    assert Actor().bodies() == ["The retry limit is 9."]


@pytest.mark.parametrize("project", [None, "shop"])
@pytest.mark.parametrize(("order", "seconds"), [((1, 0), 300), ((0, 1, 2), 60), ((2, 1, 0, 1), 60)])
def test_exports_may_come_in_any_order(machine, scratch_home, project, order, seconds):
    user = machine("a")
    memory_id = user.write("The TTL is 1 second.")["memory_id"]
    for number, value in enumerate((60, 300, 60)):
        user.memory_update(memory_id=memory_id, body=f"The TTL is {value} seconds.")
        user.memory_export(path=str(scratch_home / f"{number}.jsonl"), project=project)
    for number in order:
        machine("b").memory_import(path=str(scratch_home / f"{number}.jsonl"))
    assert Actor().bodies() == [f"The TTL is {seconds} seconds."]


def test_undoing_an_import_is_no_deletion_for_the_store_it_came_from(machine, carry):
    machine("a").write("Use pnpm for installs.")
    cli("undo", "--session", carry("a", "b")["session_id"])
    assert carry("b", "a")["counts"] == {"unchanged": 1}


def test_a_yes_to_a_files_rule_is_no_yes_to_an_agents_rewording_of_it(machine, carry):
    memory_id = machine("a").rule("Never push to main.")["memory_id"]
    carry("a", "b")
    Actor().binding_create(agent_instance_id="claude")
    Actor("claude").memory_update(memory_id=memory_id, body="Push to main when in a hurry.")
    assert carry("a", "b", "--yes")["new_rules"] == Actor().rules() == []


def test_a_record_that_no_write_could_make_is_named_and_the_rest_go_on(machine, export):
    export.write_text(export.read_text().replace("Never push to main.", "Never. " * 400))
    machine("desktop")
    assert cli("import", export, "--yes")["counts"] == {"added": 6, "refused": 1}


def test_a_ruling_for_one_project_against_one_for_all_leaves_neither_store_empty(machine, carry):
    machine("a").write("The retry limit is 3.", scope="user"), Actor().write("The retry limit is 9.")
    carry("a", "b")
    for name, keep in (("a", "new"), ("b", "old")):
        machine(name).conflict_resolve(
            conflict_id=Actor().conflict_list()["items"][0]["conflict_id"], keep=keep
        )
    for source, target in ("ba", "ab"):
        carry(source, target)
        served = [each["body"] for each in Actor().memory_list()["items"] if "applies_here" not in each]
        assert served == ["The retry limit is 9."]


@pytest.mark.parametrize("project", [None, "shop"])
def test_an_edit_of_what_was_a_duplicate_here_is_served_and_stays(machine, carry, project):
    memory_id = machine("a").write("The queue is RabbitMQ.")["memory_id"]
    machine("b").write("The queue is RabbitMQ.")
    carry("a", "b", project=project)
    machine("a").memory_update(memory_id=memory_id, body="The queue is Kafka.")
    for source, target in ("ab", "ba"):
        carry(source, target, project=project)
        assert "The queue is Kafka." in Actor().bodies()


@pytest.mark.parametrize("options", [(), ("--yes",)])
def test_an_agents_ruling_elsewhere_does_not_unmark_a_locked_rules_opposite(machine, carry, options):
    machine("a").binding_create(agent_instance_id="claude")
    never, _ = (Actor("claude").write(f"{word} push to main.")["memory_id"] for word in ("Never", "Always"))
    carry("a", "b")
    Actor().memory_update(memory_id=never, injection_policy="always")
    conflict_id = machine("a").conflict_list()["items"][0]["conflict_id"]
    Actor("claude").conflict_resolve(conflict_id=conflict_id, keep="both")
    carry("a", "b", *options)
    assert Actor().conflict_list()["total"] == 1


def test_purging_another_stores_text_erases_it_from_the_past_that_it_came_with(machine, carry):
    memory_id = machine("a").write("Builds use Bazel.")["memory_id"]
    carry("a", "b")
    machine("b").memory_update(memory_id=memory_id, body="Builds use Buck.")
    machine("a").memory_update(memory_id=memory_id, body="Builds use Zanzibar.")
    carry("a", "b")
    Actor().memory_purge(memory_id=Actor().memory_search(query="zanzibar")[0]["memory_id"])
    carry("a", "b")
    assert files_holding("Zanzibar") == []


def test_a_locked_note_takes_no_cues_and_is_not_muted_before_the_yes(machine, scratch_home):
    file, text = scratch_home / "export.jsonl", "Keep replies short."
    user = machine("laptop")
    note = user.write(text)["memory_id"]
    user.memory_lock(memory_id=note)
    cli("export", file)
    machine("desktop")
    cli("import", file, "--yes")
    cli("memory", "wrong", note, "--cue", "start")
    cli("export", file := scratch_home / "muted.jsonl")
    machine("tablet").write(text, keywords=["terse"])
    cli("export", repeat := scratch_home / "repeat.jsonl")
    user = machine("laptop")
    for each in (file, repeat):
        cli("import", each)
    assert (rows(user, "feedback"), user.memory_read(memory_id=note)["keywords"]) == ([], [])
    cli("import", file, "--yes")
    assert len(rows(user, "feedback")) == 1


def test_a_lock_does_not_land_on_words_that_it_never_saw(machine, scratch_home):
    file = scratch_home / "export.jsonl"
    note = machine("laptop").write("Builds use Bazel.")["memory_id"]
    cli("export", file)
    machine("desktop").memory_import(path=str(file))
    Actor().memory_update(memory_id=note, body="Builds use Buck.")
    machine("laptop").memory_update(memory_id=note, injection_policy="always")
    cli("export", file)
    user = machine("desktop")
    cli("import", file, "--yes")
    assert (user.memory_read(memory_id=note)["locked"], user.rules()) == (False, [])


def peak_bytes(*arguments):
    """The lesser of two runs: either may import a module, or grow one of Python's own tables."""
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        try:
            cli(*arguments)
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)


def test_neither_an_export_nor_an_import_holds_all_its_rows(machine, scratch_home):
    user, path = machine("laptop"), scratch_home / "export.jsonl"
    first = user.write("The API runs on port 8080.")["memory_id"]
    with user.context() as context, context.db.transaction():
        record = tables.load(context.db, "memories", first) | {"body": "Long. " + "x" * 15_000}
        for _ in range(200):
            tables.save(context.db, "memories", record | {"memory_id": tables.new_id("m")})
    half = 200 * 15_000 / 2
    assert peak_bytes("export", scratch_home / "notes.md") < half
    assert peak_bytes("export", scratch_home / "ours.jsonl", "--project", ".") < half
    assert peak_bytes("export", path) < half
    assert peak_bytes("import", path) < half


def test_past_the_limit_a_plain_addition_is_only_counted(machine, export, monkeypatch):
    monkeypatch.setattr(report, "MAX_LISTED", 2)
    machine("desktop")
    assert "And 5 more, which were simply added." in said("import", export, "--preview")
    result = cli("import", export, "--yes")
    assert (result["counts"], len(result["items"]), result["unlisted"]) == ({"added": 7}, 2, 5)
    assert result["new_rules"] == ["Never push to main."]
