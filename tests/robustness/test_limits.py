"""Inputs that could make much work of little text are refused, or read only as far as matters."""

import pytest

from memoryguard_hooks.codegraph.languages import javascript_modules
from memoryguard_hooks.memory.checkouts import locate
from memoryguard_hooks.text.tilde import MAX_PATH
from memoryguard_hooks.transfer import reading
from support import fails


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("echo " + "a " * 100_000, "100,000 words"),
        (f"A={'a' * 4000}; echo {'$A ' * 200}", "500,000 characters"),
        (
            "".join(f"A{n}='eval $A{n + 1}; eval $A{n + 1} #{'-' * 200}'; " for n in range(30)) + "eval $A0",
            "Split it up",
        ),
    ],
    ids=["words", "variables", "eval"],
)
def test_a_command_that_grows_too_large_is_denied_with_the_limit(claude, command, limit):
    assert limit in claude.shell(command).denial


def test_a_long_document_is_not_counted_as_words(claude):
    assert not claude.shell(f"cat <<END >a.txt\n{'a b; c ' * 200_000}\nEND").denial


def test_a_padded_path_is_still_guarded(claude):
    assert claude.write(f"{claude.native}/{'a/../' * MAX_PATH}note.md", "Builds use Bazel.").denial
    assert not claude.write("a/" * 100_000, "").denial


@pytest.mark.parametrize("path", ["a/" * MAX_PATH, "a\0.md"], ids=["long", "nul"])
def test_what_cannot_be_a_path_is_refused_by_any_operation(user, agent, path):
    for operation in (agent.extract_memories, agent.import_preview, user.source_add, user.memory_export):
        assert fails(operation, path=path) == "invalid_argument"
    assert locate(path) is None


def test_a_tsconfig_with_comments_is_read_and_an_unfinished_one_is_not():
    text = '{/* a */ "a": "// /* \\"", // b\n "b": [1,],}'
    assert javascript_modules._settings(text) == {"a": '// /* "', "b": [1]}
    assert (
        javascript_modules._settings('{"a": 1' + "/* " * 100_000)
        == javascript_modules._settings('"\\' * 100_000)
        == {}
    )


def test_metadata_nests_twenty_deep_at_most(agent):
    def nested(depth):
        return {"a": nested(depth - 1)} if depth else 1

    assert agent.write("Builds use Bazel.", metadata=nested(20))["mutation_kind"] == "created"
    for depth in (21, 600):
        assert (
            fails(agent.memory_write, body="Tests use pytest.", metadata=nested(depth)) == "invalid_argument"
        )


def test_a_file_that_takes_an_import_past_its_statements_is_skipped_whole(user, project, monkeypatch):
    monkeypatch.setattr(reading, "MAX_STATEMENTS", 3)
    for name in "ab":
        (project / f"{name}.md").write_text(f"- Builds of {name} use Bazel.\n- Tests of {name} use pytest.\n")
    skipped = user.memory_import(path=str(project))["items"][-1]
    assert "b.md was not imported" in skipped["reason"]
    assert user.bodies() == ["Builds of a use Bazel.", "Tests of a use pytest."]
