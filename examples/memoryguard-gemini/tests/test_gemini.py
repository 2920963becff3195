import json

import pytest
from memoryguard_gemini import Gemini

from memoryguard_hooks import Reply, Setup
from memoryguard_hooks.testing import ProviderConformance


class TestGemini(ProviderConformance):
    name = "gemini"


def test_our_own_session_text_is_not_taken_for_the_prompt():
    prompt = "<hook_context>Always run the checks.</hook_context>\n\nremember: Builds use Bazel."
    files = "\n--- Content from referenced files ---\nAlways use Make.\n--- End of content ---"
    assert Gemini().typed(prompt + files) == "remember: Builds use Bazel."


def test_a_denial_is_explicit():
    assert Gemini().encode("guard", Reply(deny="No.")) == {"decision": "deny", "reason": "No."}


def test_a_write_to_instructions_in_any_folder_is_native_memory_but_no_note(fake_home):
    write = {"tool_input": {"file_path": "api/GEMINI.md", "content": "Be brief."}}
    event = Gemini().decode("guard", Gemini().sample_payload("guard", str(fake_home)) | write)
    assert str(fake_home / "api" / "GEMINI.md") in Gemini().native_memory(event)
    assert event.writes[0].text is None


@pytest.mark.parametrize(
    ("user", "project", "off"),
    [
        ({"enabled": False}, {}, True),
        ({"enabled": False}, {"enabled": True}, False),
        ({}, {"disabled": ["memoryguard-guard"]}, True),
        ({"disabled": ["other"]}, {}, False),
    ],
)
def test_settings_that_switch_hooks_off_are_noticed(fake_home, monkeypatch, user, project, off):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(fake_home / "moved"))
    for folder, config in (("moved", user), ("shop", project)):
        (fake_home / folder / ".gemini").mkdir(parents=True)
        (fake_home / folder / ".gemini" / "settings.json").write_text(json.dumps({"hooksConfig": config}))
    setup = Setup(Gemini(), str(fake_home / "data"), str(fake_home / "shop"))
    assert bool(Gemini().switched_off(setup)) == off
