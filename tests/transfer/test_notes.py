import pytest

from memoryguard_hooks.text.markdown import statements
from support import cli, files_holding, refused, token

GUIDE = """\
# Shop

@docs/style.md
<!-- a note to ourselves
that no model sees -->
The API is a Django app
under `api/`.

Run the tests like this:

```sh
# not a heading

make test
```

Never do these:
- Push to main
- Edit generated files
  - not even by hand

## Releasing

1. Tag the commit.
2. Push the tag.

---

* [x] Keep the changelog short
* [Notes](notes.md) — an index line

<!-- BEGIN memoryguard -->
Our own redirect rules.
<!-- END memoryguard -->
"""
BODIES = [
    "The API is a Django app\nunder `api/`.",
    "Run the tests like this:\n```sh\n# not a heading\n\nmake test\n```",
    "Never do these: Push to main",
    "Never do these: Edit generated files\n  - not even by hand",
    "Releasing: 1. Tag the commit.\n2. Push the tag.",
    "Releasing: Keep the changelog short",
]


@pytest.mark.parametrize("text", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n"), GUIDE.replace("\n", "  \n")])
def test_a_guide_is_cut_into_statements_that_keep_their_meaning(text):
    assert [note.body for note in statements(text)] == BODIES


def test_steps_under_a_new_heading_or_after_a_list_are_their_own_statement():
    text = "- A bullet\n\n1. First\n2. Second\n\nSetup\n-----\n```\nmake\n"
    assert [note.body for note in statements(text)] == [
        "A bullet",
        "1. First\n2. Second",
        "Setup: ```\nmake",
    ]


def test_notes_are_previewed_imported_once_and_never_become_rules(user, project):
    guide = project / "CLAUDE.md"
    guide.write_text(GUIDE)
    assert [item["text"] for item in cli("import", guide, "--preview")["items"]] == BODIES
    assert user.bodies() == []
    first = cli("import", guide)
    assert (user.bodies(), user.rules()) == (sorted(BODIES), [])
    cli("undo", "--session", first["session_id"])
    assert user.bodies() == []
    assert cli("import", guide)["counts"] == {"created": 6}
    user.memory_delete(memory_id=user.memory_search(query="changelog")[0]["memory_id"])
    assert cli("import", guide)["counts"] == {"deduplicated": 5, "skipped": 1}


def test_a_native_folder_is_imported_past_its_index_secrets_and_unreadable_files(user, claude):
    secret = token()
    claude.native.mkdir(parents=True)
    for name, text in {
        "MEMORY.md": b"- [Me](me.md) - about the user\n",
        "me.md": b"---\nmetadata:\n  type: user\n---\nThe user is new to Rust.\n\n- Explain lifetimes.\n",
        "key.md": f"CI logs in with {secret}".encode(),
        "café.md": "Crème".encode("utf-16"),
    }.items():
        (claude.native / name).write_bytes(text)
    result = cli("import", claude.native)
    assert result["counts"] == {"unreadable": 1, "quarantined": 1, "created": 1}
    assert secret not in str(result)
    assert len(files_holding(secret)) == 1
    (record,) = user.memory_list()["items"]
    assert (record["body"], record["scope"]) == ("The user is new to Rust.\n\n- Explain lifetimes.", "user")
    assert "UTF-8" in refused("import", claude.native / "café.md")["error"]
    assert "does not exist" in refused("import", "nothing.md")["error"]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("# Never do these\n- Push to main", "Never do these: Push to main"),
        ("# Shop\n## Don't\n### Git\n- Force push", "Don't > Git: Force push"),
        ("**Never**\n\n-\u00a0Commit .env files", "**Never** Commit .env files"),
        ("Avoid the following.\n- This\n```\ncode\n```\n- Use eval", "Avoid the following. Use eval"),
        ("<!-- never closed\n\nWe ship daily.\n\n<p><img src='a.png'></p>", "We ship daily."),
    ],
)
def test_no_item_loses_what_gives_it_its_meaning(text, last):
    assert statements(text)[-1].body == last


def test_a_file_overrules_nothing_and_what_it_contradicts_is_marked(user, project):
    stored = user.write("The API runs on port 8080.")
    (project / "a.md").write_text("- Actually, the API runs on port 9090.\n- Pool size: 20\n- Pool size: 50")
    assert cli("import", "a.md")["counts"] == {"conflicted": 2, "created": 1}
    assert user.status_of(stored) == "conflicted"
