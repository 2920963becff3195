import pytest

from memoryguard_hooks.install.documents import InvalidText
from memoryguard_hooks.install.json_text import JsoncDocument


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "k": 1\n}\n'),
        ("// only", '// only\n{\n  "k": 1\n}\n'),
        ("{}", '{\n  "k": 1\n}'),
        ('{"a": 0}', '{"a": 0, "k": 1}'),
        ('{\r\n\t"a": 0 // about a\r\n}', '{\r\n\t"a": 0, // about a\r\n\t"k": 1\r\n}'),
        ('{\n "a": 0,\n}', '{\n "a": 0,\n "k": 1,\n}'),
        ('{"a": 0, "a": 0, "k" : true}', '{"a": 0, "a": 0, "k" : 1}'),
        ('{"k": [/* why */]}', '{/* why */\n"k": 1}'),
    ],
)
def test_put_follows_the_files_style(before, after):
    document = JsoncDocument(before)
    document.put(("k",), 1)
    assert document.text == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n "k": 1\n}', "{}"),
        ('{"k": 1, "a": 0}', '{"a": 0}'),
        ('{\n "a": 0, // about a\n "k": 1\n}', '{\n "a": 0 // about a\n}'),
        ('{"a": 0, // about a\n "k": 1}', '{"a": 0 // about a\n }'),
        ('{\n "k": [ // why\n ],\n "a": 0\n}', '{\n // why\n "a": 0\n}'),
    ],
)
def test_drop_keeps_comments(before, after):
    document = JsoncDocument(before)
    document.drop(("k",))
    assert document.text == after


@pytest.mark.parametrize("text", ["{,}", '{"a": [1,,]}', "{} /* open", '{"a": "open}', "{} {}"])
def test_comments_do_not_excuse_other_mistakes(text):
    with pytest.raises(InvalidText):
        JsoncDocument(text)
