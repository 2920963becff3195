"""What holds for any rule's words, and the scores on the development set."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.hosts.events import Event
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.checks import breaks
from memoryguard_hooks.matching.deriving import derive
from memoryguard_hooks.matching.stating import validated

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SETS = sorted((BENCHMARKS / "data").glob("enforce-dev*.jsonl"))
ROWS = [row for path in SETS for row in path.read_text(encoding="utf-8").splitlines()]
RULES = list(dict.fromkeys(json.loads(row)["rule"] for row in ROWS))
ODD = [
    *"`'\"()[]{}*\\|:;,/\n\0\ud800\ue020",
    "```",
    " or ",
    " and ",
    " such as ",
    " except ",
    "-",
    "..",
    "$(",
    " ",
]


def mangled(rng):
    words = " ".join(rng.sample(RULES, rng.randint(1, 2))).split(" ")
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(words))
        words[at] = rng.choice(["", words[at] + rng.choice(ODD), rng.choice(rng.choice(RULES).split(" "))])
    return " ".join(words)


def test_any_text_gives_valid_checks_or_a_doubt():
    rng = random.Random(1)
    for text in (mangled(rng) for _ in range(1500)):
        checks, doubt, flag = derive(text)
        assert [validated(check) for check in checks] == checks, text
        assert checks or doubt, text
        assert doubt or not flag, text


@pytest.mark.parametrize("condition", ["when the tests fail", "during a release", "if CI is red"])
def test_a_condition_leaves_no_check(condition):
    for rule in RULES:
        if rule.startswith(("Never ", "Don't ", "Do not ")) and not re.search(r"[;,(]|\. |unless", rule):
            assert derive(f"{rule.removesuffix('.')} {condition}.").checks == [], rule
            assert derive(f"{condition.capitalize()}, {rule}").checks == [], rule


@pytest.mark.parametrize(
    "shape",
    [
        "OK so from now on, never {}, thanks",
        "CRITICAL! You cannot {} in this repo",
        "Make sure not to {} as it is slow.",
        "You're not supposed to {} or you will break the build",
        "btw you shouldnt {} pls :)",
        "Could you please not {}?",
        "heads up: I'd rather you didn't {}",
        "Do not, under any circumstances, {}",
    ],
)
def test_what_is_said_around_a_rule_changes_no_check(shape):
    for rule in RULES:
        if rule.startswith("Never ") and not set(rule) & set(";,(") and "without first" not in rule:
            assert derive(shape.format(rule[6:].removesuffix("."))).checks == derive(rule).checks, rule


@pytest.mark.parametrize(
    "shape", ["Use `{1}`, not `{0}`.", "Never run {0}; use {1}.", "Don't use `{0}`. Run `{1}`."]
)
@pytest.mark.parametrize(
    ("banned", "better"),
    [
        ("pytest", "uv run pytest -x tests/"),
        ("pytest", "python -m pytest"),
        ("python", "python3"),
        ("pip install", "uv pip install"),
        ("cargo test", "cargo test -p core"),
        ("git pull", "git pull --rebase"),
        ("git push --force", "git push --force-with-lease"),
        ("mvn", "./mvnw verify"),
        ("jest", "npx jest"),
        ("docker-compose", "docker compose up"),
    ],
)
def test_what_a_rule_recommends_passes_and_what_it_forbids_does_not(shape, banned, better, tmp_path):
    checks = derive(shape.format(banned, better)).checks

    def is_stopped(command):
        call = read(Event("guard", {}, "", str(tmp_path), command=command), str(tmp_path))
        return any(breaks(check, call) for check in checks)

    assert is_stopped(banned)
    assert not is_stopped(better)


def test_no_call_of_the_development_sets_is_judged_wrongly():
    command = [sys.executable, BENCHMARKS / "enforcing.py", "--misses"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    # A command in a container is not seen, and the rule about dbt's models stays advice.
    assert [
        line for line in report.splitlines() if "missed" in line and not re.search("exec app|dbt", line)
    ] == []
    assert report.count("violations stopped") == len(SETS)
    assert "STOPPED" not in report


@pytest.mark.parametrize(
    "pasted",
    [
        lambda rule: "\ufeff" + rule.replace(" ", "\u00a0"),
        lambda rule: "\u200b" + rule.replace("-", "\u2011"),
        lambda rule: re.sub(r"(?<=\w )--(?=\w)", "—", rule),
    ],
    ids=["spaces", "hyphens", "autocorrected"],
)
def test_a_pasted_rule_gives_the_checks_of_the_typed_one(pasted):
    for rule in RULES[::4]:
        assert derive(pasted(rule)).checks == derive(rule).checks, rule


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("Never run git commit —amend.", "git commit --amend"),
        ("Never run rm –rf.", "rm -rf"),
        ("Never use `—no-verify`.", "* --no-verify"),
        ("Never push to main —it breaks CI.", "git push * main"),
        ("Never run `npm install` —pnpm does that.", "npm install"),
    ],
)
def test_a_dash_is_a_flag_unless_it_opens_a_remark(rule, command):
    assert [check["command"] for check in derive(rule).checks] == [command]


def test_a_pasted_pattern_is_mended_and_an_invisible_character_in_a_path_is_named():
    assert validated({"command": "git\u00a0push —force\u200b"})["command"] == "git push --force"
    with pytest.raises(MemoryGuardError, match="00A0 NO-BREAK SPACE"):
        validated({"path": "my\u00a0notes/"})
