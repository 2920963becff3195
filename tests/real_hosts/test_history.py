"""Real conversations, archived and measured by the hooks alone."""

from real_hosts.rig import rate_limited, say
from transcript_support import archived

from support import Actor, files_holding, token


def test_a_conversation_is_archived_once_with_its_usage(host):
    user, secret = Actor(), token()
    user.rule("Never push to main.")
    run = host.run(
        f"Look around with {secret} now.", *host.delegate(), say("All quiet."), subagent=[say("Sub.")]
    )
    expected = {f"{host.name}:{run.session}": ["Look around with [masked: GitHub token] now.", "All quiet."]}
    replies = len(run.bodies()) + len(run.bodies("subagent"))
    for _ in ("after the hooks", "after importing the same files"):
        assert archived(user) == expected
        total = user.usage_report(provider=host.name)["total"]
        assert (total["input"], total["output"], total["coverage"]) == (100 * replies, replies, "complete")
        assert total["estimated_injected"] > 100
        assert user.history_import(again=True)["added"] == user.usage_import()["added"] == 0
    assert files_holding(secret) == []


def test_a_resume_and_a_fork_add_only_their_own_turns(host, monkeypatch):
    user, finish = Actor(), host.finish
    session = host.run("First.", say("One.")).session
    ways = {
        "claude": (["--resume", session], ["--resume", session, "--fork-session"]),
        "codex": (["resume", session], ["fork", session]),
    }
    for words, prompt in zip(ways[host.name], ("Resumed.", "Forked."), strict=True):

        def continued(run, arguments, *rest, words=words):
            return finish(
                run, [*arguments[:-1], *words, "-"] if "-" in arguments else arguments + words, *rest
            )

        monkeypatch.setattr(host, "finish", continued)
        host.run(prompt, say("Same answer."))
    user.history_import(), user.usage_import()
    assert sorted(archived(user).values()) == [
        ["First.", "One.", "Resumed.", "Same answer."],
        ["Forked.", "Same answer."],
    ]
    assert user.usage_report(provider=host.name)["total"]["input"] == 300
    user.history_delete(session_id=session)
    assert list(archived(user).values()) == [
        ["First.", "One.", "Resumed.", "Same answer.", "Forked.", "Same answer."]
    ]


def test_a_first_turn_that_ends_on_a_rate_limit_is_archived(host):
    host.run("Fix the uploader.", rate_limited())
    assert list(archived(Actor()).values()) == [["Fix the uploader."]]
