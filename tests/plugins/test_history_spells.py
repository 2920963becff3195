"""A turn is archived by the state in which it was said: its agent's group, the switches, and the clock."""

import json
import random
import re
import time
from pathlib import Path

import pytest
from transcript_support import append, archived, asked, lines, transcript

from support import Actor, Host, cli, data, fails, files_holding, seeds

DAY = 86_400


def say(host, text, chat="s1"):
    """Times are kept in milliseconds, and a file's are coarser still."""
    time.sleep(0.01)
    if host == "claude":
        path = transcript(chat, asked(text))
    else:
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(Path.cwd())).lstrip("-")
        path = Path.home() / ".cursor" / "projects" / slug / "agent-transcripts" / f"{chat}.jsonl"
        append(path, lines({"role": "user", "message": {"content": f"<user_query>{text}</user_query>"}}))
    time.sleep(0.01)
    return path


def by_group(user):
    groups = {each["session_id"]: each["share_group_id"] for each in user.history_list_sessions()["items"]}
    return {text: groups[session] for session, texts in archived(user).items() for text in texts}


@pytest.fixture(params=["claude", "cursor"])
def speaker(request, user):
    user.binding_create(agent_instance_id=request.param)
    return request.param


WAYS_OFF = {
    "history off": lambda user, host, on: user.history_switch(on=on),
    "one project": lambda user, host, on: user.history_switch(on=on, project="."),
    "the setting": lambda user, host, on: user.setting_set(name="history.archive", value=on),
    "a pause": lambda user, host, on: user.setting_set(name="hooks.mode", value=("paused", "enforce")[on]),
    "cutting off": lambda user, host, on: (user.binding_remove, user.binding_create)[on](
        agent_instance_id=host
    ),
}


@pytest.mark.parametrize("switch", WAYS_OFF.values(), ids=WAYS_OFF)
def test_what_is_said_while_off_is_never_archived(user, speaker, switch):
    say(speaker, "Before.")
    switch(user, speaker, False)
    say(speaker, "Zanzibar, meanwhile.")
    say(speaker, "Zanzibar, in a new chat.", "s2")
    switch(user, speaker, True)
    say(speaker, "After.")
    say(speaker, "Later.", "s2")
    say(speaker, "Fresh.", "s3")
    for again in (False, True):
        user.history_import(again=again)
        assert sorted(by_group(user)) == ["After.", "Before.", "Fresh.", "Later."]
    assert files_holding("anzibar") == []


def test_cursors_stop_hook_leaves_out_what_it_missed_while_off(user, project):
    def turn(text):
        event = {"hook_event_name": "stop", "conversation_id": "s1", "workspace_roots": [str(project)]}
        Host("cursor").send(
            "stop", json.dumps(event | {"transcript_path": str(say("cursor", text))}).encode()
        )

    user.provider_install(providers=["cursor"])
    turn("Before.")
    cli("history", "off")
    turn("Meanwhile.")
    cli("history", "on")
    turn("After.")
    assert archived(user) == {"cursor:s1": ["Before.", "After."]}


def test_a_disabled_plugin_archives_nothing_of_that_time(user):
    say("claude", "Before.")
    user.history_import()
    cli("plugins", "disable", "history")
    say("claude", "Meanwhile.")
    cli("memory", "purge", user.write("We ship daily.")["memory_id"], "--yes")
    cli("plugins", "enable", "history")
    say("claude", "After.")
    user.history_import()
    assert list(by_group(user)) == ["Before.", "After."]


def test_a_settings_file_edited_directly_counts_from_its_time(user, claude):
    settings = data() / "settings.toml"
    before = settings.read_text()
    say("claude", "Before.")
    settings.write_text(f"{before}\n[history]\narchive = false\n")
    claude.stop(transcript_path=str(say("claude", "Meanwhile.")))
    settings.write_text(before)
    claude.stop(transcript_path=str(say("claude", "After.")))
    assert list(by_group(user)) == ["Before.", "After."]


@pytest.mark.parametrize("seed", seeds(3))
def test_each_turn_ends_in_the_group_that_it_was_said_in(user, speaker, seed):
    rng, expected = random.Random(seed), {}
    group, bound, on = "shared", True, True
    for step in range(25):
        match rng.choice(["move", "cut", "undo", "switch", "import", "none"]):
            case "move":
                group, bound = rng.choice(["shared", "work", "home"]), True
                user.binding_create(agent_instance_id=speaker, share_group_id=group)
            case "cut":
                (user.binding_remove if bound else user.binding_create)(agent_instance_id=speaker)
                bound = not bound
            case "undo" if bound:
                cut = user.binding_remove(agent_instance_id=speaker)
                say(speaker, f"Aside {step}.")
                user.decision_undo(decision_id=cut["decision_id"])
            case "switch":
                user.history_switch(on=(on := not on))
            case "import":
                user.history_import(again=rng.random() < 0.5)
        say(speaker, f"Step {step}.", rng.choice(["s1", "s2"]))
        expected |= {f"Step {step}.": group} if bound and on else {}
    user.binding_create(agent_instance_id=speaker), user.history_switch(on=True), user.history_import()
    assert by_group(user) == expected


def test_a_turn_that_may_be_from_an_unnoticed_spell_stays_out(user):
    user.binding_create(agent_instance_id="cursor")
    cli("plugins", "disable", "history")
    cli("groups", "unbind", "cursor")
    say("cursor", "Meanwhile.")
    cli("groups", "bind", "cursor")
    cli("plugins", "enable", "history")
    say("cursor", "Just after.")
    user.history_import()
    say("cursor", "Later.")
    user.history_import()
    assert list(by_group(user)) == ["Later."]


def test_talk_from_before_any_binding_goes_to_the_present_group(user):
    transcript("s1", asked("Last year.", days_ago=300))
    user.binding_create(agent_instance_id="claude", share_group_id="work")
    user.history_import()
    assert by_group(user) == {"Last year.": "work"}


@pytest.mark.parametrize("project_named", ["all", "."])
def test_off_closes_the_archive_to_agents_and_not_to_the_user(user, agent, project_named):
    say("claude", "From now on, use pnpm.")
    user.history_import()
    user.history_switch(on=False, project=project_named)
    assert fails(agent.history_list_sessions) == fails(agent.history_search, query="pnpm") == "history_off"
    for name in ("timeline", "read", "export", "extract_preview", "delete"):
        assert fails(getattr(agent, f"history_{name}"), session_id="s1") == "history_off"
    assert user.history_search(query="pnpm")["total"] == 1
    user.history_switch(on=True, project=project_named)
    assert Actor("codex").history_search(query="pnpm")["total"] == 1


@pytest.fixture
def set_clock(user, monkeypatch):
    """An archive with a retention of 90 days, and a way to put the clock some days ahead."""
    transcript("old", asked("Old.", days_ago=85), asked("Recent.", days_ago=5))
    user.history_import()
    user.setting_set(name="history.retention_days", value=90)
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


@pytest.mark.parametrize("days", [400, -400])
def test_a_wrong_clock_erases_nothing_and_stops_nothing(user, set_clock, days):
    set_clock(days)
    say("claude", "Under a wrong clock.")
    user.history_import()
    assert user.history_expire() == {"expired": 0} and user.history_status()["clock_jumped"]
    set_clock(0)
    say("claude", "Under the right one.")
    user.history_import()
    assert {"Old.", "Recent.", "Under the right one."} <= set(by_group(user))
    assert not user.history_status()["clock_jumped"]
    for passed in (3, 6):
        set_clock(passed)
        assert ("Old." in by_group(user)) == (passed == 3)
    for passed in (100, 102):
        set_clock(passed)
        assert bool(by_group(user)) == (passed == 100)


@pytest.mark.parametrize("switch", WAYS_OFF.values(), ids=WAYS_OFF)
def test_switches_under_a_wrong_clock_hold_and_end(user, set_clock, switch):
    set_clock(400)
    switch(user, "claude", False)
    say("claude", "Meanwhile.")
    switch(user, "claude", True)
    set_clock(0)
    user.history_status()
    say("claude", "After.")
    user.history_import()
    assert sorted(by_group(user)) == ["After.", "Old.", "Recent."]
