"""Which sentences are noticed, and which two are the same lesson."""

import random

import pytest

from memoryguard_hooks.plugins.lessons.gist import gist, same
from memoryguard_hooks.plugins.lessons.noticing import own_sentences, remarks


def noticed(prompt):
    return [each.text for each in remarks(own_sentences(prompt)) if each.sure]


@pytest.mark.parametrize(
    "prompt",
    [
        "From now on, answer briefly",
        "Can you use tabs from now on?",
        "pls ALWAYS run the linter first",
        "Remember that for next time.",
        "no, use yarn",
        "don’t use lodash",
        "quit rewriting my comments",
        "how many times do i have to say it, no semicolons",
        "in this repo fixtures go in tests/data",
        "i'll run the migrations myself",
        "use bun",
        "you should always check the types first",
        "whenever you touch the schema, update the diagram",
        "save this to memory: releases go out on Fridays",
        "no raw SQL, only the query builder",
        "remeber to keep the changelog up to date",
        "Never print secrets (e.g. tokens) in a log.",
        "今後はテストを先に書いて",
        "npmじゃなくてpnpmを使って",
        "以后都用中文回答",
        "不要用 pip，统一用 uv",
    ],
)
def test_a_lesson(prompt):
    assert noticed(prompt) == [prompt]


@pytest.mark.parametrize(
    "prompt",
    [
        "Why does this always fail?",
        "Never mind, it works now",
        "Will this be slow from now on?",
        "don't push yet",
        "never use the cache, just for today",
        "stop the server",
        'set the title to "Never give up"',
        "Fix this:\n```\nAlways retry.\n```",
        "> From now on all builds fail\nexplain that log line",
        "I get this Warning: never call setState here",
        "    // always free the buffer",
        "use the second one",
        "it never loads",
        "you should see a red banner",
        "can you keep the header and drop the rest",
        "Implement the following plan:\n\nNever retry a failed upload.",
        "今後の予定を教えて",
        "正常に動きました",
        "部署以后检查日志",
    ],
)
def test_no_lesson(prompt):
    assert noticed(prompt) == []


def test_a_lesson_is_cut_out_of_its_task_with_what_it_needs():
    assert noticed("Fix the cart. Always use tabs. Never push to main. Then test.") == [
        "Always use tabs.",
        "Never push to main.",
    ]
    assert noticed("Fix the cart. Prices are in cents. Remember that.") == [
        "Prices are in cents. Remember that."
    ]


def test_in_a_specification_only_what_is_said_to_last_is_noticed():
    order, lasting, prose = "Do not retry uploads.", "From now on, answer briefly.", "It has a field. " * 110
    assert noticed(f"{order} It has a field. {lasting}") == [order, lasting]
    assert noticed(f"{order} {prose}{lasting}") == [lasting]


@pytest.mark.parametrize("seed", range(5))
def test_line_ends_and_pasted_output_change_nothing(seed):
    chance, lesson = random.Random(seed), "Never push to main."
    pasted = [f"[{chance.random()}] worker {at}: ok" for at in range(chance.choice([3, 300, 30_000]))]
    parts = chance.choice([[lesson, *pasted], [*pasted, lesson]])
    assert noticed(chance.choice(["\n", "\r\n"]).join(parts)) == [lesson]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("no, use pnpm", "use pnpm instead of npm", True),
        ("don't use npm, we use pnpm", "I told you: pnpm, not npm", True),
        ("npmじゃなくてpnpmを使って", "use pnpm, not npm", True),
        ("以后都用中文回答", "请用中文回答", True),
        ("use pnpm, not npm", "use npm, not pnpm", False),
        ("always mock the db", "never mock the db", False),
        ("never push to main", "never push to staging", False),
        ("always run ruff before a commit", "always run mypy before a commit", False),
        ("never commit env files", "never commit lock files", False),
    ],
)
def test_the_same_lesson(one, other, alike):
    assert same(gist(one), gist(other)) is same(gist(other), gist(one)) is alike
