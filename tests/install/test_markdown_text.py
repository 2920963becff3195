import pytest

from memoryguard_hooks.install.documents import InvalidText
from memoryguard_hooks.install.markdown_text import with_block, without_block
from memoryguard_hooks.text.markdown import BEGIN, END

BLOCK = f"{BEGIN}\nRule\n{END}\n"


@pytest.mark.parametrize(
    "text", ["", "a", "a\n", "a\n\n", "a\r\n", "a\r", f"See {BEGIN}.\n", f"```\n{BLOCK}```\n", "```\nopen\n"]
)
def test_a_block_goes_last_and_comes_out_exactly(text):
    added = with_block(text, "Rule")
    assert added.startswith(text)
    assert added.replace("\r", "").endswith(BLOCK)
    assert with_block(added, "Rule") == added
    assert without_block(added) == text


def test_a_block_is_updated_where_the_user_moved_it():
    assert with_block(f"a\n{BLOCK}b", "```\nNew\n```\n") == f"a\n{BEGIN}\n```\nNew\n```\n{END}\nb"
    assert without_block(f"a\n{BLOCK}b") == "a\nb"


@pytest.mark.parametrize(
    ("text", "line"), [(f"a\n{BEGIN}\nb", 2), (f"a\n{END}\n", 2), (BLOCK * 2, 4), (f"{BEGIN}\n{BLOCK}", 2)]
)
def test_broken_markers_are_never_guessed_at(text, line):
    with pytest.raises(InvalidText, match="one pair of markers") as caught:
        without_block(text)
    assert caught.value.line == line
