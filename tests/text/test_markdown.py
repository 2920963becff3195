import random
import re

import pytest

from memoryguard_hooks.install.markdown_text import with_block, without_block
from memoryguard_hooks.text.front_matter import split
from memoryguard_hooks.text.markdown import BEGIN, END, statements
from memoryguard_hooks.text.native_notes import whole_note


@pytest.mark.parametrize(
    ("text", "bodies"),
    [
        ("<important>\nNever migrate.\n</important>", ["Never migrate."]),
        ("<IMPORTANT>Never migrate.</IMPORTANT>", ["Never migrate."]),
        ("<rules>\n- Use uv.\n- Use ruff.\n</rules>", ["Use uv.", "Use ruff."]),
        ("<bad-example>\nMigrate.\n</bad-example>", ["<bad-example>\nMigrate.\n</bad-example>"]),
        ("```xml\n<rules>\n</rules>\n```", ["```xml\n<rules>\n</rules>\n```"]),
        ("- <Button> needs a label, as does <Link>", ["<Button> needs a label, as does <Link>"]),
        ("- [A.md](A.md) is out of date: skip it.", ["[A.md](A.md) is out of date: skip it."]),
        ("## C#\n\nUse records.", ["C#: Use records."]),
        ("---\n\nShip on Mondays.\n\n---\nTag first.", ["Ship on Mondays.", "Tag first."]),
        ('+++\ntitle = "Guide"\n+++\nTag first.', ["Tag first."]),
        ("<rules>\n## Git\n- Rebase\n- Squash\n\n</rules>", ["Git: Rebase", "Git: Squash"]),
        ("Never:\n  * push\n  * force", ["Never: push", "Never: force"]),
        ("1. Never\n  - push\n2. Tag", ["1. Never\n  - push\n2. Tag"]),
        ("Ship on\nMondays.\n---", ["Ship on\nMondays.\n---"]),
        ("````\n```\n<!-- kept -->\n````", ["````\n```\n<!-- kept -->\n````"]),
        ("<!--\n```\n-->\n- Rebase\n  <!-- why -->\n- Squash", ["Rebase", "Squash"]),
        ("[![CI][badge]][ci]\n\nFields:\n\n<details><summary>All</summary>\n\n- id", ["Fields: id"]),
    ],
)
def test_statements_follow_the_markdown(text, bodies):
    assert [note.body for note in statements(text)] == bodies


def test_every_word_is_in_a_statement_or_its_line_is_named():
    forms = ["W", "- W", "  - W", "1. W", "## W", "> W", "<b>W</b>", "<img alt=W>", "@W", "[W](a.md)"]
    forms += ["<!-- W -->", "```\nW\n```", "    W", "| W |", "W:", "[W]: /a", "W\n---", "---"]
    rng = random.Random(0)
    for _ in range(300):
        parts = [rng.choice(forms).replace("W", f"w{number}x") for number in range(6)]
        text, left_out = "\n\n".join(["Start.", *parts]), {}
        kept = " ".join(note.body for note in statements(text, left_out))
        named = [text.split("\n")[line - 1] for lines in left_out.values() for line in lines]
        for word in re.findall(r"w\dx", text):
            assert word in kept or word in str(named), text


def test_an_import_says_what_it_left_out(user, project):
    file = project / "CLAUDE.md"
    file.write_text("---\nowner: ops\n---\n@AGENTS.md\n\n<!-- private -->\n## Never push\n")
    result = user.memory_import(path=str(file))
    assert result["items"] == []
    assert [line.removeprefix(f"Left out of {file}: ") for line in result["left_out"]] == [
        "a comment (line 6).",
        "a heading with no statement under it (line 7).",
        "the front matter's owner (line 1).",
        "@AGENTS.md, a file that does not exist (line 4).",
    ]


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("value", ["Use tabs", "'Use tabs'", ">-\n  Use\n  tabs", "Use\n  tabs"])
def test_front_matter_reads_the_same_with_and_without_yaml(value, quick):
    lines = f"---\nname: a\ndescription: {value}\n---".split("\n")
    assert split([*lines, "Body"], quick=quick) == ({"name": "a", "description": "Use tabs"}, len(lines))


def test_a_note_whose_description_runs_on_is_saved_without_its_front_matter():
    note = "---\nname: a\ndescription: Use\ntabs\nmetadata:\n  type: user\n---\nBody."
    assert whole_note(note)[:3] == ("Body.", True, ["Use tabs"])


def test_markers_quoted_in_a_list_are_the_users_text():
    text = f"- ```\n  {BEGIN}\n  theirs\n  {END}\n  ```\n"
    assert with_block(text, "ours") == f"{text}\n{BEGIN}\nours\n{END}\n"
    assert without_block(with_block(text, "ours")) == text
