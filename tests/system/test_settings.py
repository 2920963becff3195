"""A bad settings file gets a clear message at every door."""

import pytest

from support import Actor, cli, data, refused, run

BAD = {
    "deep": (b"a=" + b"[" * 5000, "nested too deeply"),
    "not UTF-8": (b"\xff\xfe[\x00", "cannot be used"),
    "a list of the wrong things": (b'[plugins]\ndisabled = [1, "usage", []]', "each value is text"),
    "a huge value": (b'[hooks]\nmode = "' + b"x" * 100_000 + b'"', "use enforce, observe, paused"),
}


@pytest.mark.parametrize("name", BAD)
def test_an_unusable_file_is_named_and_the_mode_can_still_be_set(claude, name):
    text, cause = BAD[name]
    (data() / "settings.toml").write_bytes(text)
    warned = run("memory", "list")
    assert warned.returncode == 0
    for message in (claude.start().notice, warned.stderr, refused("hooks", "mode")["error"]):
        assert cause in message and "settings.toml" in message and len(message) < 600
    assert cli("hooks", "mode", "observe") == {"mode": "observe"}


@pytest.mark.parametrize("text", ['history.archive = "false"', "history = 3"])
def test_a_plugins_wrongly_typed_value_is_found_and_can_be_mended(project, text):
    user = Actor()
    user.write("Builds use Bazel.")
    (data() / "settings.toml").write_text(text)
    (error, *_) = (each for each in user.diagnostics_snapshot()["findings"] if each["level"] == "error")
    assert "settings.toml, history.archive cannot be" in error["message"]
    assert refused("config", "get")["code"] == "settings_invalid"
    cli("config", "set", "history.archive", "false")
    assert user.diagnostics_snapshot()["healthy"]


PRIVATE = "[history]\narchive = false\nretention_days = 30\n[hooks]\ncapture = false\n"


@pytest.mark.parametrize("typo", ['mode = "Observe"', "mode = observe"])
def test_setting_the_mode_after_a_typo_keeps_the_other_values(project, typo):
    Actor().write("Builds use Bazel.")
    (data() / "settings.toml").write_text(f"{PRIVATE}{typo}\n[usage]\nmeasure = false")
    cli("hooks", "mode", "enforce")
    kept = {"history.archive": False, "history.retention_days": 30, "hooks.capture": False}
    assert cli("config", "get").items() >= (kept | {"usage.measure": False, "hooks.mode": "enforce"}).items()


def test_what_a_lost_line_switches_back_on_is_named(project):
    Actor().write("Builds use Bazel.")
    (data() / "settings.toml").write_text(PRIVATE.replace("[history]", "[history"))
    reset, on, _ = run("hooks", "mode", "enforce").stdout.splitlines()
    assert "Every setting is back at its default" in reset and reset.endswith(": hooks.capture.")
    assert "history.archive" in on and "every plugin" in on and "hooks.capture" not in on


def test_another_wrong_value_is_not_guessed_at_and_can_be_set(project):
    Actor().write("Builds use Bazel.")
    (data() / "settings.toml").write_text(PRIVATE.replace("capture = false", 'capture = "false"'))
    assert "config set hooks.capture VALUE" in run("hooks", "mode", "enforce").stderr
    cli("config", "set", "hooks.capture", "false")
    assert cli("hooks", "mode") == {"mode": "enforce"}
    assert cli("config", "get", "history.archive") == {"history.archive": False}
