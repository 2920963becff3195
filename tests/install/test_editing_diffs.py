import json

import pytest

from memoryguard_hooks.install.changes import Change


def hunks(before, after):
    return Change("file", before.encode(), after.encode()).diff().splitlines()[2:]


def test_a_diff_has_the_files_own_line_numbers_and_no_context():
    before, after = (json.dumps([*range(20), *more], indent=1) for more in ([], ["mg"]))
    assert hunks(before, after) == ["@@ -21,0 +22,1 @@", '+ "mg"']


def test_a_new_file_is_shown_whole_and_a_change_of_mode_not_at_all():
    assert Change("file", None, b"a\r\nb").diff() == "--- /dev/null\n+++ file\n@@ -0,0 +1,2 @@\n+a\n+b\n"
    assert Change("file", b"a", b"a").diff() == ""


def test_a_changed_value_is_shown_with_its_key():
    assert hunks('  "command": "old",\n', '  "command": "new",\n')[1:] == [
        '-  "command": "old",',
        '+  "command": "new",',
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n "key": "SECRET" // why\n}', '{\n "key": "SECRET", // why\n "ours": 1\n}'),
        ('{"key": "SECRET"}', '{"key": "SECRET", "ours": 1}'),
        ('key = "SECRET"', 'key = "SECRET"\nours = 1'),
        ("keys: [SECRET==]", "keys: [SECRET==, ours]"),
        ('{"a":[],"key":"SECRET","b":[]}', '{"a":["ours"],"key":"SECRET","b":["ours"]}'),
    ],
)
def test_a_neighbours_value_is_never_shown(before, after):
    for shown in "".join(hunks(before, after)), "".join(hunks(after, before)):
        assert "ours" in shown
        assert "SECRET" not in shown


def test_a_minified_file_shows_only_the_change():
    filler = {f"key{number}": number for number in range(1000)}
    before, after = (json.dumps({"a": filler, "list": each, "b": filler}) for each in ([], ["mg"]))
    assert hunks(before, after)[1:] == ['-{..."list": [], ...}}', '+{..."list": ["mg"], ...}}']
