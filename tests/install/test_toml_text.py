import pytest

from memoryguard_hooks.install.documents import InvalidText
from memoryguard_hooks.install.toml_text import TomlDocument

OURS = ("servers", "mg")


def test_a_new_table_goes_last_and_comes_out_exactly():
    before = "x = nan\r\ns = '''\r\n[servers.mg]\r\n'''\r\n[servers.a]\r\n# off = true"
    document = TomlDocument(before)
    document.put(OURS, {"command": "C:\\mg", "env": {"A": "1"}})
    document.verify()
    assert document.text == before + '\r\n\r\n[servers.mg]\r\ncommand = "C:\\\\mg"\r\nenv = {A = "1"}'
    document.drop(OURS)
    assert document.text == before


@pytest.mark.parametrize(
    "spelling",
    [
        "[servers.'mg']\nenv = { A = VALUE } # why\n",
        "[servers.mg]\n[other]\n[ servers . mg . env ]\nA=VALUE\n",
        "servers.mg.env.A = VALUE\n",
        "[servers]\nmg = { env.A = VALUE, b = 2 }\n",
    ],
)
def test_a_value_changes_where_it_is_written(spelling):
    document = TomlDocument(spelling.replace("VALUE", "'old'"))
    document.put((*OURS, "env", "A"), "new")
    assert document.text == spelling.replace("VALUE", '"new"')


def test_scattered_parts_go_and_their_neighbours_stay():
    document = TomlDocument("[servers.mg]\na = 1\n# about b\n[servers.b]\n[c]\n\n[servers.mg.env]\n# end\n")
    document.drop(OURS)
    assert document.text == "# about b\n[servers.b]\n[c]\n# end\n"


def test_a_table_written_twice_is_refused_with_its_line():
    with pytest.raises(InvalidText, match="already exists") as caught:
        TomlDocument('[a]\n["a"]\n')
    assert caught.value.line == 2
