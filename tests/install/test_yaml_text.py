from pathlib import Path

import pytest

from memoryguard_hooks.hosts.wants import ConfigFile, Default, Item
from memoryguard_hooks.install import editing
from memoryguard_hooks.install.yaml_text import YamlDocument
from memoryguard_hooks.system.errors import MemoryGuardError

PATH = Path("config.yaml")
CONFIG = ConfigFile(str(PATH), "yaml", (Item(("s",), {"name": "mg"}),))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# only", "# only\ns:\n  - name: mg"),
        ("---\n", "---\ns:\n  - name: mg\n"),
        ("a: 1\n...\n", "a: 1\ns:\n  - name: mg\n...\n"),
        ("s: # why\r\na: 'x'", "s: # why\r\n  - name: mg\r\na: 'x'"),
        ("s: [] # why\n", "s: [{name: mg}] # why\n"),
        ("s: [\n  a # why\n]\n", "s: [\n  a, # why\n  {name: mg}\n]\n"),
        ("s:\n-\n- a\n  # on a\n# on b\nb: 1\n", "s:\n-\n- a\n  # on a\n- name: mg\n# on b\nb: 1\n"),
        ("a:\n- &x 1\nb: *x\n2: [c: d]\n", "a:\n- &x 1\nb: *x\n2: [c: d]\ns:\n- name: mg\n"),
        ("a: |+\n  # text\n\n", "a: |+\n  # text\n\ns:\n  - name: mg\n"),
        ("a: |-\n  text", "a: |-\n  text\ns:\n  - name: mg"),
        ("a: 1\nb: |\n  text", "a: 1\ns:\n  - name: mg\nb: |\n  text"),
    ],
)
def test_an_item_follows_the_files_style_and_leaves_no_trace_after_an_edit(before, after):
    PATH.write_bytes(before.encode())
    editing.apply([CONFIG], "state")
    assert PATH.read_bytes().decode() == after
    PATH.write_bytes(b"# edited\n" + PATH.read_bytes())
    editing.apply([CONFIG], "state", remove=True)
    assert PATH.read_bytes().decode() == "# edited\n" + before


def test_a_file_that_only_we_made_goes_with_its_header():
    file = CONFIG._replace(wants=(Default(("version",), "1.0"), *CONFIG.wants))
    editing.apply([file], "state")
    assert PATH.read_text() == 'version: "1.0"\ns:\n  - name: mg\n'
    PATH.write_text(PATH.read_text() + "\n")
    editing.apply([file], "state", remove=True)
    assert not PATH.exists()


@pytest.mark.parametrize(
    "value", ["no", "1e3", "~", "a: b", "a #b", "C:\\dir", "記憶 😀", "a\nb", "", [[], {}]]
)
def test_values_read_back_as_written(value):
    for text in "k: ~ # why\n", "k:\n- 1 # why\n", "{k: } # why", "k: > # why\n  text\n":
        document = YamlDocument(text)
        document.put(("k",), value)
        assert document.parse() == {"k": value}
        assert "# why" in document.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: &x []\ns: *x\n", "line 2: s uses a YAML anchor"),
        ("s: &x []\na: *x\n", "line 1: s uses a YAML anchor"),
        ("a: &x {name: mg}\ns:\n- <<: *x\n", "line 3: s.0 uses a YAML anchor"),
        ("a: &x {s: []}\n<<: *x\n", "the top level uses a YAML anchor"),
        ("a: 1\n---\ns: []\n", "several YAML documents"),
        ("s: secret\ns: []\n", 'line 2: found duplicate key "s". Make'),
        ("a:\n\tb: 1\n", "line 2: .*valid YAML"),
        ("a: \0\n", "unacceptable character"),
        ("a: 1\rb: 2\r", "line 1: a line ends in CR alone"),
        ("- a\n", "top level is not a table"),
        ("a: 1\ns: {}\n", "line 2: s is not a list"),
        ("s:\n- |\n  text", "line 3: .*Add a line break"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(text, message):
    PATH.write_bytes(text.encode())
    with pytest.raises(MemoryGuardError, match=message):
        editing.apply([CONFIG], "state")
    assert PATH.read_bytes() == text.encode()
