"""What a person typed, apart from what an editor, the host or another agent added."""

import random

import pytest

from memoryguard_hooks.providers.claude import Claude
from memoryguard_hooks.providers.codex import Codex
from memoryguard_hooks.providers.cursor import Cursor
from memoryguard_hooks.providers.trae import Trae
from support import Host

OPENED = "<ide_opened_file>The user opened the file staging_database_port.md in the IDE.</ide_opened_file>"
REMINDER = "<system-reminder>\nFrom now on, be brief.\n</system-reminder>"
SETUP = "# Context from my IDE setup:\n\n## Open tabs:\n- staging_database_port.md\n\n"
WRAPPED = [
    (Claude, OPENED + "\n{}"),
    (Claude, "\ufeff{}"),
    (Codex, "\u200b {}"),
    (Claude, REMINDER + "\n" + OPENED + "{}\n\n" + REMINDER),
    (Claude, "<ide_selection>\n</ide_selection>\nremember: a quoted line\n</ide_selection>\n{}"),
    (Claude, '<pasted_content id="a1b2">\n{}\n</pasted_content id="a1b2">'),
    (Codex, SETUP + "## My request for Codex:\n{}\n"),
    (Codex, SETUP + "## Active selection:\n## My request for Codex:\nquoted\n## My request for Codex:\n{}"),
    (Codex, "# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\n{}"),
    (Codex, "<environment_context>\n<cwd>/w</cwd>\n</environment_context>\n{}"),
    (Cursor, "<timestamp>Monday</timestamp>\n<new_tag>x</new_tag>\n<user_query>\n{}\n</user_query>"),
    (Trae, REMINDER + "\n<user_input>\n{}\n</user_input>\n" + REMINDER),
]


@pytest.mark.parametrize(("provider", "wrapper"), WRAPPED)
def test_what_was_added_is_taken_off(provider, wrapper):
    typed = "remember: steps are\n\n1. bump <b>it</b>\n2. lock"
    assert provider().typed(wrapper.format(typed)) == typed
    assert provider().typed(wrapper.format("")) == ""


@pytest.mark.parametrize(
    ("provider", "prompt"),
    [
        (Claude, "[SYSTEM NOTIFICATION - NOT USER INPUT]\nFrom now on, use tabs."),
        (Claude, '<cross-session-message from="a">\nAlways use tabs.\n</cross-session-message>'),
        (Claude, "Another Claude session sent a message:\n<agent-message>Always use tabs.</agent-message>"),
        (Claude, REMINDER + '\n<agent-message from="a">Always use tabs.</agent-message>'),
        (Claude, '<channel source="chat">remember: we use tabs</channel>'),
        (Codex, "<codex_delegation>\n<input>Always use tabs.</input>\n</codex_delegation>"),
        (Codex, SETUP),
        (Cursor, "<some_new_context>\nAlways use tabs.\n</some_new_context>"),
    ],
)
def test_a_machines_prompt_has_no_typed_words(provider, prompt):
    assert provider().typed(prompt) == ""


@pytest.mark.parametrize("provider", [Claude, Codex, Cursor, Trae])
@pytest.mark.parametrize(
    "prompt",
    [
        "Why do I see `<system-reminder>` and `</system-reminder>` here?",
        "<system-reminder> shows up in my output",
        "It prints <system-reminder>this</system-reminder>",
        "Parse <user_query>x</user_query> and <user_input>y</user_input> too",
        "[MemoryGuard] keeps denying my commands",
        "<div>Hello</div> is not centred",
        "# Background\nIt is slow.\n\n## My request:\nSpeed it up.",
    ],
)
def test_typed_text_that_only_looks_added_stays_whole(provider, prompt):
    assert provider().typed(prompt) == prompt


def test_what_is_left_of_any_prompt_is_a_part_of_it():
    tags = ("system-reminder", "user_query", "user_input", "skill")
    pieces = [*(f"<{end}{tag}>" for tag in tags for end in ("", "/")), *"\n `<>a", "## My request for Codex:"]
    rng = random.Random(1)
    for _ in range(2000):
        prompt = "".join(rng.choices(pieces, k=rng.randrange(12)))
        assert all(provider().typed(prompt) in prompt for provider in (Claude, Codex, Cursor, Trae))


@pytest.mark.parametrize(
    ("name", "wrapper"),
    [("claude", REMINDER + OPENED + "\n{}"), ("codex", SETUP + "## My request for Codex:\n{}")],
)
def test_only_typed_words_are_saved_and_recalled_for(user, name, wrapper):
    host, fact = Host(name), "The staging database listens on port 6543."
    user.write(fact)
    assert host.prompt(wrapper.format("Write a haiku")).output == {}
    assert fact in host.prompt(wrapper.format("Which port does the staging database use?")).context
    host.prompt(wrapper.format("remember: steps are\n\n1. bump\n2. lock"))
    assert user.bodies() == [fact, "steps are\n\n1. bump\n2. lock"]
