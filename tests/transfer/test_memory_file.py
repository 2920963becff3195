"""The Markdown file of one memory."""

import random

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.transfer.memory_file import MemoryFile, parse, plain, render

PIECES = [
    *(
        "---",
        "\n",
        "\n",
        "<<<<<<< HEAD",
        ">>>>>>>",
        "\\",
        '"',
        "'",
        ": ",
        "# ",
        "no",
        "1.10",
        "[",
        "{",
        "&a",
        "*a",
    ),
    *("日本語", "😀", "\x85", "\u2028", "\x7f", "\ufeff", "\t", "\x1b", " ", "null", "~"),
]


def test_any_text_comes_back_as_it_was():
    rng = random.Random(1)

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 8)))

    for _ in range(300):
        checks = [{"command": text(), "except": [text()]}]
        file = MemoryFile(
            plain(text()), keywords=[text(), text()], checks=checks, author=text(), confidence=0.8
        )
        assert parse(render(file)) == file


@pytest.mark.parametrize(
    "data",
    [
        b"---\nmemoryguard: 1\nrule: true\nkeywords: [a, b]\n---\n\nUse tabs.\n",
        b"\xef\xbb\xbf\r\n---  \r\nrule: True\r\nkeywords:\r\n  - a\r\n  - 'b'\r\n"
        b"paths:\r\n---\r\nUse tabs.  \r\n\r\n",
        b"---\nrule: &a true\nkeywords: &a [a, b]\npaths: null\ngroup: ~\nexpires_at: NULL\n---\nUse tabs.",
        b"---\n# Mine\nrule: true # yes\nkeywords: [a, b]\n---\nUse tabs.",
    ],
)
def test_a_file_as_people_save_it(data):
    assert parse(data) == MemoryFile("Use tabs.", rule=True, keywords=["a", "b"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Use tabs.", "no front matter"),
        (b"---\nmemoryguard: 2\nnovelty: 1\n---\nUse tabs.", "Upgrade"),
        (b"---\nkind: fact\nkeywords: [a\n---\nUse tabs.", "not YAML"),
        (b"---\nrule: true\nrule: false\n---\nUse tabs.", "not YAML"),
        (b"---\npriority: 1000\n---\nUse tabs.", "priority"),
        (b"---\n<<<<<<< HEAD\nrule: true\n=======\n>>>>>>> x\n---\nUse tabs.", "conflict markers"),
        ("---\n---\nCafé".encode("cp1252"), "UTF-8"),
        (b"---\n---\n" + b"x" * 2**18, "256 KiB"),
        (b"---\npaths: src/*.{c,h}, tests/\n---\nUse tabs.", "`paths` may be one or several"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(MemoryGuardError, match=cause):
        parse(data)
