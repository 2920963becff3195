"""Token counts: each reply once, and honest about what is missing."""

from datetime import date, timedelta

from transcript_support import (
    CLAUDE_SAMPLE,
    CODEX_SAMPLE,
    answered,
    append,
    archived,
    asked,
    claude_path,
    codex_event,
    codex_meta,
    codex_path,
    injected,
    lines,
    transcript,
)

from memoryguard_hooks.plugins.usage.meter import MEASURE
from memoryguard_hooks.system.settings import DISABLED
from support import Actor, data, fails, files_holding, repository, run


def figures(row):
    return [row[name] for name in ("input", "output", "cache_write", "cache_read", "replies", "coverage")]


def by_host(user, **filters):
    user.usage_import()
    return {each["provider"]: figures(each) for each in user.usage_report(days=3660, **filters)["by_host"]}


def test_the_recordings_and_their_copies_count_once(user):
    for name in ("s1", "fork"):
        append(claude_path(name), CLAUDE_SAMPLE.read_bytes())
        append(codex_path(name), CODEX_SAMPLE.read_bytes())
    assert by_host(user) == {
        "claude": [112, 49, 80, 720, 2, "complete"],
        "codex": [1500, 75, 0, 2000, 3, "complete"],
    }
    assert files_holding("Fridays") == []
    assert "claude 2 112 49 720 80" in " ".join(run("usage", "--days", 3660).stdout.split())


def test_a_reply_still_streaming_ends_with_its_largest_count(user):
    for tokens in (1, 90, 40):
        transcript("s1", answered("Hi.", "r1", {"input_tokens": 0, "output_tokens": tokens}))
        user.usage_import()
    assert by_host(user)["claude"] == [0, 90, None, None, 1, "complete"]


def test_older_codex_counts_survive_repeats_and_forks(user):
    def counted(total, last):
        info = {
            name: {"input_tokens": tokens, "cached_input_tokens": tokens // 2, "output_tokens": tokens // 10}
            for name, tokens in (("total_token_usage", total), ("last_token_usage", last))
        }
        return codex_event("token_count", info=info)

    parent = [codex_meta("a"), codex_event("token_count", info=None), *[counted(100, 100)] * 2]
    append(codex_path("a"), lines(*parent))
    append(codex_path("b"), lines(codex_meta("b"), *parent, counted(300, 200)))
    append(codex_path("c"), lines(codex_meta("c"), counted(100, 100)))
    assert by_host(user)["codex"] == [200, 40, None, 200, 3, "complete"]


def test_coverage_says_what_is_missing(user, scratch_home):
    nothing = [None, None, None, None, 0, "unavailable"]
    assert figures(user.usage_report()["total"]) == nothing
    transcript("s1", answered("Hi."))
    user.usage_import()
    assert user.usage_report()["total"]["coverage"] == "complete"
    transcript("s2", answered("Not read yet."))
    assert figures(user.usage_report(provider="claude")["total"]) == [10, 2, None, None, 1, "partial"]
    (scratch_home / ".cursor").mkdir()
    assert by_host(user) == {
        "claude": [20, 4, None, None, 2, "complete"],
        "codex": nothing,
        "cursor": nothing,
    }
    assert user.usage_report()["total"]["coverage"] == "partial"
    transcript("s2", answered("No counts.", usage={}))
    assert by_host(user)["claude"] == [20, 4, None, None, 3, "partial"]
    assert fails(user.usage_report, provider="nobody") == "invalid_argument"


def test_an_impossible_count_is_missing_data_and_costs_no_turn(user):
    transcript(
        "s1", answered("Hi."), *(answered("Odd.", usage={"input_tokens": n}) for n in ("9", -1, 2**70))
    )
    assert by_host(user)["claude"] == [10, 2, None, None, 4, "partial"]
    assert user.history_import()["added"] == 4


def test_figures_by_project_and_day_with_estimates(user, scratch_home):
    other = repository(scratch_home / "other")
    user.write("a" * 4000)
    user.write("b" * 400, scope="user")
    ours = "[MemoryGuard] " + "x" * 186
    transcript("s1", injected(ours), injected("Another tool's hook."), injected(ours), answered("Hi."))
    transcript(
        "s2",
        injected(ours, cwd=other, days_ago=3),
        answered("Hi.", days_ago=3),
        answered("Old.", days_ago=40),
    )
    user.usage_import()
    report = user.usage_report()
    estimates = {
        e["project"]: (e["input"], e["estimated_injected"], e["estimated_saving"])
        for e in report["by_project"]
    }
    assert estimates == {"shop": (10, 100, 1000), "other": (10, 50, 50)}
    assert [each["day"] for each in report["by_day"]] == [str(date.today() - timedelta(n)) for n in (3, 0)]
    assert user.usage_report(project="other", days=60)["total"]["input"] == 20


def test_each_plugin_works_without_the_other(user, claude):
    with user.context() as context:
        context.settings.set(DISABLED, ["history"])
    append(claude_path("s1/subagents/agent-1"), lines(answered("Sub.", isSidechain=True)))
    claude.stop(transcript_path=str(transcript("s1", asked("One."), answered("Two."))))
    assert Actor().usage_report()["total"]["replies"] == 2
    assert not (data() / "history.db").exists()
    with user.context() as context:
        context.settings.set(DISABLED, [])
        context.settings.set(MEASURE, False)
    claude.stop(transcript_path=str(transcript("s1", answered("Three."))))
    assert user.usage_report()["total"]["replies"] == 2
    assert archived(user) == {"claude:s1": ["One.", "Two.", "Three."]}


def test_a_line_of_forks_without_their_parents_first_lines_counts_once(user):
    def counted(*numbers):
        usages = [{"input_tokens": numbers[at], "output_tokens": numbers[at + 1]} for at in (0, 2)]
        return codex_event(
            "token_count", info={"total_token_usage": usages[0], "last_token_usage": usages[1]}
        )

    events = [counted(1000, 50, 1000, 50), counted(2500, 120, 1500, 70), counted(2900, 150, 400, 30)]
    append(codex_path("a"), lines(codex_meta("a"), *events[:2]))
    append(codex_path("b"), lines(codex_meta("b", forked_from_id="a"), *events))
    assert by_host(user)["codex"] == [2900, 150, None, None, 3, "complete"]
    append(codex_path("c"), lines(codex_meta("c", forked_from_id="b"), *events, counted(3000, 160, 100, 10)))
    assert by_host(user)["codex"] == [3000, 160, None, None, 4, "complete"]
    # What was counted twice, before a fork was known for one, is put right when it is read again.
    append(codex_path("d"), lines(codex_meta("d"), *events))
    assert by_host(user)["codex"][0] == 5900
    codex_path("d").write_bytes(lines(codex_meta("d", forked_from_id="b"), *events))
    assert by_host(user)["codex"][0] == 3000


def test_an_advisors_tokens_count(user):
    iterations = [
        {"type": kind, "input_tokens": read, "output_tokens": written}
        for kind, read, written in (("message", 10, 50), ("advisor_message", 9000, 700), ("message", 20, 150))
    ]
    transcript(
        "s1", answered("Hi.", usage={"input_tokens": 30, "output_tokens": 200, "iterations": iterations})
    )
    assert by_host(user)["claude"] == [9030, 900, None, None, 1, "complete"]


def test_a_subagents_reply_counts_once_from_its_progress_or_its_own_file(user):
    reply = answered("Errand done.", isSidechain=True)
    others = (
        {"type": "agent_progress", "message": asked("Go.")},
        {"type": "bash_progress", "message": "50%"},
    )
    transcript("s1", *({"type": "progress", "data": each} for each in ({"message": reply}, *others)))
    assert by_host(user)["claude"] == [10, 2, None, None, 1, "complete"]
    append(claude_path("s1/subagents/agent-1"), lines(reply))
    assert by_host(user)["claude"] == [10, 2, None, None, 1, "complete"]
