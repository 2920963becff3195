"""A host that 0.1.0 set up goes on working, and its user is told what a repair would add."""

import json

from support import cli, data, said


def as_before(host):
    config = json.loads(host.hooks_file.read_bytes())
    for event in ("PostToolUseFailure", "PostCompact"):
        config["hooks"].pop(event, None)
    config["hooks"]["PostToolUse"][1:] = []
    config["hooks"]["PostToolUse"][0]["matcher"] = config["hooks"]["PostToolUse"][0]["matcher"].replace(
        "|Read", ""
    )
    host.hooks_file.write_text(json.dumps(config))
    (data() / f"{host.name}.layout-2").unlink()
    return config


def test_it_is_healthy_and_the_repair_is_suggested_until_it_is_made(claude):
    as_before(claude)
    assert "provider repair claude" in claude.start().notice
    assert not claude.start().notice
    state = next(each for each in cli("hooks", "status") if each["provider"] == "claude")
    assert (state["state"], state["healthy"], state["checks_work"]) == ("operational", True, True)
    assert "earlier release" in state["action"]
    cli("provider", "repair", "claude")
    assert "earlier release" not in said("hooks", "status")


def test_one_that_has_lost_its_guard_is_still_broken(host):
    config = as_before(host)
    del config["hooks"]["PreToolUse"]
    host.hooks_file.write_text(json.dumps(config))
    state = next(each for each in cli("provider", "list") if each["provider"] == host.name)
    assert state["state"] == "broken"
