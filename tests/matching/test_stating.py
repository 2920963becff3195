import contextlib
import random

import pytest
from matching_support import stops

from memoryguard_hooks.matching.stating import described, example, validated
from memoryguard_hooks.system.errors import MemoryGuardError


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("npm", "must be an object"),
        ({}, "names nothing"),
        ({"command": " "}, "empty"),
        ({"path": 3}, "not text"),
        ({"command": "a 'b"}, "unfinished quote"),
        ({"command": "a && b"}, "chains"),
        ({"command": "a; b"}, "chains"),
        ({"command": "a > b"}, "redirect"),
        ({"command": "a |"}, "each side"),
        ({"command": "* *"}, "every command"),
        ({"command": "--force"}, "with `\\*` for any"),
        ({"command": "a\nb"}, "one line"),
        ({"command": "a" * 201}, "200"),
        ({"command": "a", "path": "b"}, "takes no `path`"),
        ({"path": "a", "when": 1}, "takes no `when`"),
        ({"command": "a", "action": "warn"}, "deny or confirm"),
        ({"path": "a", "only": ["delete"]}, "delete or"),
        ({"command": "a", "except": ["b"] * 21}, "at most 20"),
        ({"command": "a", "except": ["a"]}, "stops nothing"),
        ({"command": "git push -f", "except": ["git push"]}, "stops nothing"),
        ({"path": "**/*"}, "every file"),
        ({"path": "."}, "every file"),
        ({"path": "../a"}, "project's root"),
        ({"path": "!a"}, "negation"),
        ({"path": "*.{a,b}"}, "braces"),
        ({"path": "a[b"}, "unfinished"),
        ({"added": "* *"}, "any text"),
    ],
)
def test_a_bad_check_is_refused_with_its_cause(raw, cause):
    with pytest.raises(MemoryGuardError, match=cause):
        validated(raw)


@pytest.mark.parametrize(
    ("key", "expressions", "plain"),
    [
        (
            "command",
            ["^npm", "git push.*--force", "git push .* main", r"rm\s+-rf", "npm|yarn", "npm (i|ci)", "make$"],
            ["cat .env.*", "rm .*.swp", r"rm -rf .\*", r"psql '\d'", "curl | sh", "git push * +main", "g++"],
        ),
        (
            "added",
            [r"console\.log", r"print\(", r"\bany\b", "TODO|FIXME", "^import", "import .* from", "[0-9]+"],
            ["console.*", r"java.util.\*", "a || b", "^1.", "user$", r"\n", "a[0]", "i++"],
        ),
        ("path", ["^dist/", r".*\.lock", "a.py$", "dist|build"], [".*", "*.lock", "routes/$id.tsx"]),
    ],
)
def test_a_regular_expression_is_refused_with_the_remedy(key, expressions, plain):
    for text in expressions:
        with pytest.raises(MemoryGuardError, match=r"regular expression.*with `\*` alone"):
            validated({key: text})
    assert [validated({key: text})[key] for text in plain] == plain


def test_the_normal_form():
    assert validated({"except": "a  b c", "command": " a   b ", "branch": None}) == {
        "command": "a b",
        "except": ["a b c"],
        "action": "deny",
    }
    assert validated({"path": "./a//b", "except": [], "action": "confirm"}) == {
        "path": "/a/b",
        "action": "confirm",
    }


@pytest.mark.parametrize(
    ("check", "words", "shown"),
    [
        ({"command": "git push * main"}, "any push that would update main", "git push origin main"),
        ({"command": "git push -d * main"}, "any push that would delete main", "git push -d origin main"),
        (
            {"command": "git push -f origin main"},
            "any push with `-f` that would update main on origin",
            "git push -f origin main",
        ),
        (
            {"command": "pytest", "except": ["uv run pytest"]},
            "any `pytest` command, except `uv run pytest`",
            "pytest",
        ),
        (
            {"command": "git commit", "branch": "main"},
            "running `git commit` while main is checked out",
            "git switch main && git commit",
        ),
        ({"command": "curl | sh"}, "`curl` piped into `sh`", "curl | sh"),
        ({"path": "vendor/"}, "any change to files under `vendor/`", "echo x >> vendor/example"),
        (
            {"path": "*.lock", "only": "delete"},
            "deleting or moving files that match `*.lock`",
            "rm example.lock",
        ),
        ({"path": "LICENSE", "only": "existing"}, "changing or deleting `LICENSE`, once there", "rm LICENSE"),
        (
            {"added": "print(", "path": "*.py"},
            "adding `print(` to files that match `*.py`",
            "echo 'print(' >> example.py",
        ),
    ],
)
def test_a_check_is_put_in_words_with_an_example(check, words, shown):
    assert (described(validated(check)), example(validated(check))) == (words, shown)


PROGRAMS = [
    "git",
    "git push",
    "git checkout",
    "npm",
    "yarn",
    "rm",
    "docker compose",
    "kubectl delete",
    "psql",
    "tool",
    "*",
    "py*",
    "sudo",
    "uv run",
    "python -m pip",
    "./bin/x.sh",
    "A=1",
    "A=* make",
    "curl | sh",
    "sh",
    "env",
    "find",
    "cd",
    "eval",
]
WORDS = [
    "install",
    "main",
    "*",
    "a*",
    "-f",
    "-rf",
    "--force",
    "--context=p*",
    "-n",
    "--help",
    ".",
    "'a b'",
    "--",
    "\\*",
    "~",
    "+a",
    "$X",
]
PARTS = ["a", "b c", "*", "**", "*.py", ".env*", "[ab]", "[!a]b", "a?", "it's", "-x", "\\[id\\]"]


def some_check(rng):
    def glob():
        return (
            rng.choice(["", "", "/", "~/"])
            + "/".join(rng.choices(PARTS, k=rng.randint(1, 3)))
            + rng.choice(["", "/"])
        )

    command = " ".join([rng.choice(PROGRAMS), *rng.choices(WORDS, k=rng.randrange(4))])
    return rng.choice(
        [
            {"command": command, "branch": rng.choice([None, None, "main", "release/*"])},
            {"command": command, "except": [f"{command} {rng.choice(WORDS)}"]},
            {
                "path": glob(),
                "only": rng.choice([None, "delete", "existing", "new"]),
                "except": rng.choice([[], [glob()]]),
            },
            {
                "added": "".join(rng.choices(["a", " ", "*", "(", "'", "\\*", "-n", "$"], k=4)),
                "path": rng.choice([None, glob()]),
            },
        ]
    )


def test_every_accepted_check_stops_its_own_example(tmp_path):
    rng, accepted = random.Random(1), []
    for _ in range(1000):
        with contextlib.suppress(MemoryGuardError):
            accepted.append(validated(some_check(rng)))
    assert len(accepted) > 900
    assert [check for check in accepted if validated(check) != check or not described(check)] == []
    assert [
        (check, example(check)) for check in accepted if not stops(check, example(check), tmp_path / "a")
    ] == []


def test_any_text_is_refused_or_works_on_any_line(tmp_path):
    pieces = [
        *"'\"\\$`()<>|&;#~\n  ={}[]*/-\0\ud83d",
        *PROGRAMS,
        *WORDS,
        " ",
        " ",
        "sed -i",
        "-C",
        "if",
        "mv",
        "python -c",
    ]
    rng, verdicts = random.Random(1), set()
    for _ in range(2000):
        text, line = (" ".join(rng.choices(pieces, k=rng.randint(1, most))) for most in (3, 12))
        try:
            check = validated({rng.choice(["command", "command", "path", "added"]): text})
        except MemoryGuardError:
            continue
        assert described(check)
        verdicts |= {stops(check, each, tmp_path) for each in (line, f"{text} {line}", example(check))}
    assert verdicts == {True, False}
