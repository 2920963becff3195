import json
from pathlib import Path

import pytest

from memoryguard_hooks.hosts.wants import Block, ConfigFile, Default, Entry, Hooks, Item, Member, Override
from memoryguard_hooks.install import editing

PATH = Path("config.json")
VERSION = Default(("version",), 1)
SWITCH = Override(("memory", "auto"), False)
ALLOW = Member(("allow",), "mg")
ITEM = Item(("servers",), {"name": "mg", "command": "new"})


def config(*wants):
    return ConfigFile(str(PATH), "json", wants)


def repair(*wants):
    editing.apply([config(*wants)], "state")
    return editing.read_config(config())


def remove(*wants):
    editing.apply([config(*wants)], "state", remove=True)
    return editing.read_config(config())


def edit(**changes):
    PATH.write_text(json.dumps(editing.read_config(config()) | changes))


def test_a_default_is_never_changed_and_settings_are_no_installation():
    edit(version=None, memory={"auto": False})
    assert repair(VERSION, SWITCH) == {"version": None, "memory": {"auto": False}}
    edit(version=1)
    assert not editing.installed(config(VERSION, SWITCH))


def test_a_default_goes_with_a_file_that_only_we_made():
    assert repair(VERSION, ALLOW) == {"version": 1, "allow": ["mg"]}
    edit()
    repair(VERSION, ALLOW, ITEM)
    edit()
    remove(VERSION, ALLOW, ITEM)
    assert not PATH.exists()


def test_a_default_stays_once_others_use_the_file():
    repair(VERSION, ALLOW)
    edit(model="x")
    assert remove(VERSION, ALLOW) == {"version": 1, "model": "x"}


def test_settings_that_we_did_not_make_stay():
    for theirs in {"version": 1}, {"version": 1, "memory": {"auto": False}}:
        edit(**theirs)
        repair(VERSION, ALLOW)
        edit()
        assert remove(VERSION, SWITCH, ALLOW) == theirs


@pytest.mark.parametrize(
    "theirs", [{}, {"memory": {}}, {"memory": {"auto": True}}, {"memory": {"auto": None}}]
)
def test_an_override_is_remembered_through_edits_and_plain_repairs(theirs):
    edit(**theirs)
    repair(ALLOW, SWITCH)
    edit(model="x")
    assert repair(ALLOW, ITEM)["memory"] == {"auto": False}
    edit(model="y")
    assert remove(ALLOW, ITEM, SWITCH) == {**theirs, "model": "y"}


def test_an_override_that_the_user_changed_is_theirs_again():
    edit(memory={"auto": True})
    repair(SWITCH)
    edit(memory={"auto": "ask"})
    assert remove(SWITCH) == {"memory": {"auto": "ask"}}


def test_an_item_keeps_additions_and_loses_duplicates():
    edit(servers=[{"name": "mg", "command": "old", "cwd": "/"}, "odd", {"name": "other"}, {"name": "mg"}])
    assert editing.installed(config(ITEM))
    assert repair(ITEM) == {"servers": [{**ITEM.value, "cwd": "/"}, "odd", {"name": "other"}]}
    assert remove(ITEM) == {"servers": ["odd", {"name": "other"}]}


def test_removal_gives_back_a_replaced_entry_and_claimed_hooks_but_not_our_old_ones():
    def hooks(*commands):
        return Hooks(("hooks",), {"Stop": [{"command": "mg"}]}, lambda each: each["command"] in commands)

    entry = Entry(("mg",), {"command": "mg"})
    theirs = {"mg": {"command": "rival", "cwd": "/"}, "hooks": {"Stop": [{"command": "rival"}]}}
    edit(mg=theirs["mg"], hooks={**theirs["hooks"], "Old": [{"command": "mg"}]})
    taken = repair(entry._replace(replace=True), hooks("mg", "rival"))
    assert taken == {"mg": {"command": "mg"}, "hooks": {"Stop": [{"command": "mg"}]}}
    repair(entry, hooks("mg"), ALLOW)
    assert remove(entry, hooks("mg"), ALLOW) == theirs


@pytest.mark.parametrize("original", [None, b"", b"\xef\xbb\xbf# Mine\r\nno final newline"])
@pytest.mark.parametrize("last", [0, 1])
def test_either_provider_of_a_linked_file_can_give_it_back(original, last):
    shared = Path("AGENTS.md")
    if original is not None:
        shared.write_bytes(original)
    Path("CLAUDE.md").symlink_to(shared)
    files = [ConfigFile(name, "markdown", (Block(f"For {name}"),)) for name in ("CLAUDE.md", "AGENTS.md")]
    for file in files:
        editing.apply([file], "state")
    editing.apply([files[last]], "state", remove=True)
    assert (shared.read_bytes() if shared.exists() else None) == original
    assert Path("CLAUDE.md").is_symlink()
