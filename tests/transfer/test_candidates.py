import json

import pytest

from memoryguard_hooks.transfer.candidates import lasting_statements, propose
from support import Actor, fails, files_holding, repository, token

GUIDE = """\
# Shop

The shop sells shoes.

## Habits

- Never edit generated files.
- Run `make test` before each commit.

Should we always squash?
"""


@pytest.fixture
def guide(user, project):
    user.source_add(path=str(project))
    (project / "guide.md").write_text(GUIDE)
    return project / "guide.md"


def test_only_accepted_candidates_become_memories(agent, guide):
    first, second = agent.extract_memories(path="guide.md")["candidates"]
    assert [first["body"], second["body"]] == [
        "Habits: Never edit generated files.",
        "Habits: Run `make test` before each commit.",
    ]
    assert agent.import_preview(path="guide.md")["counts"] == {"created": 4}
    assert agent.bodies() == []

    (written,) = agent.accept_candidates(candidate_ids=[first["candidate_id"]])
    record = agent.memory_read(memory_id=written["memory_id"])
    assert (record["injection_policy"], record["metadata"]) == (
        "relevant",
        {"evidence": {"file": str(guide)}},
    )
    assert agent.bodies() == [first["body"]]


def test_a_candidate_belongs_to_its_caller_and_project(agent, guide, scratch_home):
    ids = [each["candidate_id"] for each in agent.extract_memories(path="guide.md")["candidates"]]
    for stranger in (Actor("codex"), Actor("claude", repository(scratch_home / "other"))):
        assert fails(stranger.accept_candidates, candidate_ids=ids) == "candidate_not_found"
    assert fails(agent.accept_candidates, candidate_ids=[*ids, "c_0"]) == "candidate_not_found"
    assert agent.bodies() == []


def test_a_preview_neither_shows_nor_keeps_a_secret(agent, guide):
    secret = token()
    guide.write_text(f"- Always deploy with {secret}\n- Never edit generated files.\n")
    found = agent.extract_memories(path="guide.md")
    assert len(found["candidates"]) == 1
    assert secret not in json.dumps([found, agent.import_preview(path="guide.md")])
    assert files_holding(secret) == []


def test_an_agent_reads_only_authorized_sources(agent, user, guide, scratch_home):
    outside = scratch_home / "diary.md"
    outside.write_text("Never skip breakfast.")
    guide.with_name("link.md").symlink_to(outside)
    for path in (str(outside), "../diary.md", "link.md"):
        assert fails(agent.extract_memories, path=path) == "source_not_found"
        assert fails(agent.import_preview, path=path) == "source_not_found"
    assert len(user.extract_memories(path=str(outside))["candidates"]) == 1


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("Fix the login bug. From now on, use pnpm. Then run the tests.", ["From now on, use pnpm."]),
        ("remember: staging is on port 6543", ["staging is on port 6543"]),
        ("We decided to keep Redis. Do we always need it?", ["We decided to keep Redis."]),
        ("Add a test for the cart and run `make test`.", []),
    ],
)
def test_a_spoken_order_counts_only_if_it_says_that_it_lasts(turn, expected):
    assert lasting_statements(turn, spoken=True) == expected


def test_a_file_of_another_project_gives_memories_to_that_project(user, scratch_home):
    other = repository(scratch_home / "other")
    Actor(cwd=other).write("Builds use Bazel.")
    (other / "guide.md").write_text("Never edit generated files.")
    (found,) = user.extract_memories(path=str(other / "guide.md"))["candidates"]
    user.accept_candidates(candidate_ids=[found["candidate_id"]])
    assert (user.bodies(), Actor("claude", other).bodies()) == ([], ["Builds use Bazel.", found["body"]])


def test_the_same_words_from_two_places_are_saved_in_each(user, project, scratch_home):
    other, body = repository(scratch_home / "other"), "Never edit generated files."
    user.binding_create(agent_instance_id="codex", share_group_id="work")
    shop, bank = (Actor(cwd=each).write("We ship daily.") for each in (project, other))
    shop, bank = (user.memory_read(memory_id=each["memory_id"])["project_ref"] for each in (shop, bank))
    outside = Actor(cwd=scratch_home)
    with outside.context() as context:
        found = propose(context, [(body, {})], project=shop)
        found += propose(context, [(body, {})], group="work", project=bank)
    outside.accept_candidates(candidate_ids=[each["candidate_id"] for each in found])
    readers = [Actor(name, folder) for name in ("claude", "codex") for folder in (project, other)]
    assert [body in reader.bodies() for reader in readers] == [True, False, False, True]
