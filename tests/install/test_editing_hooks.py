import json
from pathlib import Path

from memoryguard_hooks.hosts.wants import ConfigFile, Hooks
from memoryguard_hooks.install import editing

OURS, OLD, SECOND, THEIRS = ({"command": name} for name in ("mg new", "mg old", "mg second", "lint"))


def group(*handlers, **keys):
    return {**keys, "hooks": list(handlers)}


def repair(present, wanted, remove=False):
    """Return the events afterwards, and the notes."""
    Path("hooks.json").write_text(json.dumps({"hooks": present}, indent=2))
    hooks = Hooks(("hooks",), wanted, lambda handler: handler.get("command", "").startswith("mg"))
    file = ConfigFile("hooks.json", "json", (hooks,))
    changes = editing.apply([file], "state", remove=remove)
    assert editing.plan([file], "state", remove=remove) == []
    return editing.read_config(file)["hooks"], [note for change in changes for note in change.notes]


def test_ours_is_updated_in_place_with_the_users_keys_and_new_groups_go_last():
    present = {"Pre": [group({**OLD, "statusMessage": "hi"}, matcher="A"), group(THEIRS)]}
    wanted = {"Pre": [group(SECOND, matcher="B"), group(OURS, matcher="A")]}
    expected = [group({**OURS, "statusMessage": "hi"}, matcher="A"), group(THEIRS), wanted["Pre"][0]]
    assert repair(present, wanted) == ({"Pre": expected}, [])


def test_a_matcher_changes_or_goes_in_place():
    present = {"Pre": [group(OLD, matcher="A"), group(THEIRS)]}
    for wanted in group(OURS, matcher="B"), group(OURS):
        assert repair(present, {"Pre": [wanted]}) == ({"Pre": [wanted, group(THEIRS)]}, [])


def test_two_groups_with_one_matcher_keep_their_places():
    present = {"Pre": [group(SECOND), group(OURS)]}
    assert repair(present, {"Pre": [group(OURS), group(SECOND)]}) == (present, [])


def test_duplicates_and_unwanted_events_go():
    present = {"Pre": [group(THEIRS), group(OURS), group(OURS)], "Old": [group(OLD)], "enabled": True}
    expected = {"Pre": [group(THEIRS), group(OURS)], "enabled": True}
    assert repair(present, {"Pre": [group(OURS)]}) == (expected, [])


def test_a_shared_group_keeps_its_matcher():
    present = {"Pre": [group(THEIRS, OLD, matcher="A")]}
    events, _ = repair(present, {"Pre": [group(OURS, matcher="A")]})
    assert events == {"Pre": [group(THEIRS, OURS, matcher="A")]}
    events, _ = repair(present, {"Pre": [group(OURS, matcher="B")]})
    assert events == {"Pre": [group(THEIRS, matcher="A"), group(OURS, matcher="B")]}


def test_a_removal_that_shifts_a_foreign_hook_says_so():
    for groups in [group(OURS), group(THEIRS)], [group(OURS, THEIRS)]:
        events, [note] = repair({"Pre": groups}, {"Pre": [group(OURS)]}, remove=True)
        assert events == {"Pre": [group(THEIRS)]}
        assert "hooks.Pre moved up" in note


def test_flat_handlers_and_odd_neighbours():
    odd = ["text", None, group("text")]
    assert repair({"stop": [OLD, *odd, OLD]}, {"stop": [OURS]}) == ({"stop": [OURS, *odd]}, [])
