"""A note reaches the model at a file, at a command and at an error, and once only."""

from support import Actor, cli

PROTO = "Run `make proto` after changing a .proto file."
STASH = "Stashes here are shared between worktrees."
REDIS = "Start the cache container first."
SHORT = "Keep replies short."
REFUSED = "connect ECONNREFUSED 127.0.0.1:6379"


def test_each_note_arrives_with_its_calls_result_and_never_again(host, project):
    Actor().write(PROTO)
    Actor().write(STASH, commands=["git stash list"])
    Actor().write(REDIS, errors=[REFUSED])
    (project / "order.proto").write_text("message Order {}\n")
    (project / "e2e.sh").write_text(f"echo '{REFUSED}' >&2; exit $1\n")
    steps = [host.read(project / "order.proto"), host.shell("git stash list")]
    steps += [host.shell("sh e2e.sh 0"), host.shell("sh e2e.sh 3")]
    run = host.run("Go on.", *steps, *steps, may_write=True)
    counts = [[request.count(note) for note in (PROTO, STASH, REDIS)] for request in run.sent()]
    assert counts == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0], *[[1, 1, 1]] * 5]
    assert [each["cue"] for each in cli("why")["items"][0]["given"]] == ["path", "command", "error"]
    again = host.resume(run.session, "What do I run after changing a proto file?").sent()[0]
    assert again.count(PROTO) == 1


def test_a_standing_preference_reaches_a_session_and_its_subagent_once(host):
    Actor().write(SHORT, scope="user")
    run = host.run("Look.", *host.delegate(), subagent=[host.shell("true")], may_write=True)
    assert {request.count(SHORT) for request in [*run.sent(), *run.sent("subagent")]} == {1}
    assert host.resume(run.session, "Hello.").sent()[0].count(SHORT) == 1
