"""What a hand-off holds, when it comes, and which conversation it is of."""

import json
import os
import random
import time

import pytest
from handoff_support import (
    REQUEST,
    called,
    cursor_called,
    cursor_said,
    cut_off_claude,
    cut_off_codex,
    digest,
    lines_of,
    ran,
)
from transcript_support import (
    answered,
    append,
    asked,
    claude_path,
    codex_event,
    codex_meta,
    codex_path,
    finished_tasks,
    lines,
    row,
    transcript,
)

from memoryguard_hooks import Event, Step
from memoryguard_hooks.memory.rules import units
from memoryguard_hooks.plugins.handoff import finding, may_ask
from memoryguard_hooks.plugins.handoff.asking import Wish, alludes, means, wish
from memoryguard_hooks.plugins.handoff.failures import Failure, last_failure
from memoryguard_hooks.providers.cursor import Cursor
from support import Actor, Host, cli, fails, git, said, seeds

HOSTS = {"claude": "claude", "claude code": "claude", "codex": "codex"}


def test_the_digest_has_every_part(user, project):
    git(project, "checkout", "-qb", "retries")
    (project / "upload.py").write_text("retry = 3\n")
    todos = [{"content": "Write it", "status": "completed"}, {"content": "Test it", "status": "in_progress"}]
    transcript(
        "s1",
        asked(REQUEST),
        *called("TodoWrite", todos=todos),
        *called("Write", file_path=str(project / "upload.py"), content="retry = 3\n"),
        *called("Edit", "<tool_use_error>No such file</tool_use_error>", file_path=str(project / "never.py")),
        *ran("ruff check", "Exit code 1\nan older failure"),
        answered("Is that right?"),
        asked("yes, go ahead"),
        asked("No, use exponential backoff."),
        answered("Now the tests."),
        *ran("pytest -q", "Exit code 1\nFAILED test_upload.py::test_backoff"),
        *ran("git push", "PreToolUse:Bash hook error: denied"),
        *ran("git status"),
        ran("make release")[0],
    )
    heading, parts = digest().partition("\n")[0], lines_of(digest())
    assert "Claude Code (claude:s1), which stopped in mid-turn" in heading
    assert parts.pop("Branch now").startswith("retries at ")
    assert digest().endswith("; 1 uncommitted: ?? upload.py")
    assert parts == {
        "Request": REQUEST,
        "Then the user said": "No, use exponential backoff.",
        "Plan": "In progress: Test it. Done: Write it.",
        "Files changed: 1": "upload.py",
        "Last failing command": "pytest -q",
        "Its output": "Exit code 1 FAILED test_upload.py::test_backoff",
        "Last command, with no result": "make release",
        "Last reply": "Now the tests.",
    }
    assert said("handoff") == cli("handoff")["text"] + "\n" == digest() + "\n"


def test_a_failure_that_was_mended_says_so(user):
    transcript("s1", asked(REQUEST), *ran("pytest", "Exit code 1\nboom"), *ran("pytest"), answered("Fixed."))
    assert lines_of(digest())["Last failing command, which has passed since"] == "pytest"
    assert "boom" not in digest()
    assert "which ended its turn" in digest()


@pytest.mark.parametrize(
    ("command", "printed", "failed"),
    [
        ("pytest -q 2>&1 | tail -5", "1 failed, 3 passed", True),
        ("cd api && go build ./... 2>&1 | head", "main.go:12:3: undefined: retry", True),
        ("cargo test |& tee log", "error[E0425]: cannot find value", True),
        ("npx tsc | grep src", "src/a.ts(1,2): error TS2304: Cannot find name", True),
        ("pytest -q 2>&1 | tail -5", "4 passed, 0 failed", False),
        ("cc a.c 2>&1 | tail", "a.c:1:2: warning: unused", False),
        ("cd logs && grep -h 'FAIL\\|ERROR' old.log | tail", "FAILED test_old", False),
        ("./report || tail log", "2 errors", False),
    ],
)
def test_a_filter_does_not_hide_a_failure(command, printed, failed):
    found = last_failure([Step("1", "", "command", command), Step("1", "", "passed", printed)])
    assert found == (Failure(command, printed, "", 0) if failed else None)


def test_a_filtered_run_is_judged_by_its_output_and_an_old_failure_is_dated(user):
    transcript("s1", asked(REQUEST), *ran("pytest", "Exit code 1\nboom"))
    transcript("s1", *ran("pytest 2>&1 | tail -9", printed="FAILED test_backoff"))
    assert lines_of(digest())["Its output"] == "FAILED test_backoff"
    transcript("s1", asked("Update the docs."), asked("And the changelog."))
    assert lines_of(digest())["Last failing command, 2 prompts ago"] == "pytest 2>&1 | tail -9"
    transcript("s1", *ran("pytest | tail -1", printed="4 passed"))
    assert "ago, which has shown no failure since] pytest" in digest()
    assert "FAILED" not in digest()


@pytest.mark.parametrize("answer", ["yes, go ahead", "the second one"])
def test_a_short_answer_comes_with_what_it_answers(user, answer):
    transcript("s1", asked(REQUEST), answered("I could poll, or use a queue."), asked(answer))
    assert lines_of(digest())["Last reply, before the last prompt"] == "I could poll, or use a queue."
    transcript("s1", answered("Let me look."), asked("continue"), *ran("ls"))
    assert f"had said] I could poll, or use a queue.\n- [Then the user said] {answer}\n" in digest()
    assert lines_of(digest())["Last reply"] == "Let me look."


def test_a_slash_command_is_a_request_unless_the_host_carries_it_out(user):
    transcript(
        "s1",
        asked("<command-name>/clear</command-name>\n<command-message>clear</command-message>"),
        asked(
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
            "<command-args>the uploader\nbut not billing</command-args>"
        ),
        asked("The skill's own text.", isMeta=True),
    )
    assert lines_of(digest())["Request"] == "/fix the uploader but not billing"
    assert len(lines_of(digest())) == 2


def test_what_is_said_on_the_way_ends_no_turn(user):
    remark = answered("Let me look.")
    remark["message"]["stop_reason"] = "tool_use"
    transcript("s1", asked(REQUEST), remark)
    remark = codex_event("agent_message", message="Let me look.", phase="commentary")
    append(codex_path(), lines(codex_meta("s2"), codex_event("user_message", message=REQUEST), remark))
    assert [each["mid_turn"] for each in cli("handoff")["candidates"]] == [True, True]


def test_a_scripts_reviews_do_not_bury_the_work(user):
    def requests():
        return [each["request"] for each in cli("handoff")["candidates"]]

    transcript("work", asked(REQUEST, days_ago=2))
    for number in range(25):
        transcript(f"review{number}", asked("Review.", entrypoint="sdk-py"), *called("Read", file_path="a"))
    assert requests() == ["Review.", REQUEST]  # So much later, it may be what the user means.
    path = transcript("work", answered("Done.", days_ago=0.1))
    os.utime(path, (time.time() - 8_640,) * 2)
    assert requests() == [REQUEST]
    transcript("job", asked("Upgrade.", entrypoint="sdk-py"), *ran("uv lock"))
    assert requests() == ["Upgrade."]
    transcript("editor", asked("Explain.", entrypoint="sdk-py"), answered("Well."))
    assert requests() == ["Explain.", "Upgrade."]


def test_a_conversation_is_found_in_the_worktree_that_it_moved_to(user, project):
    git(project, "worktree", "add", "-q", tree := project / "trees" / "retries")
    transcript("stayed", asked("Something else.", days_ago=2))
    transcript("moved", asked(REQUEST), *called("Write", file_path=str(tree / "upload.py")))
    transcript("moved", answered("I am in the worktree.", cwd=tree), {"type": "last-prompt"})
    parts = lines_of(cli("handoff", cwd=tree)["text"])
    assert (parts["Request"], parts["Files changed: 1"]) == (REQUEST, "upload.py")
    assert lines_of(digest())["Request"] == REQUEST


def test_claude_codes_other_plans(user):
    transcript("s1", asked(REQUEST), *called("ExitPlanMode", plan="1. Wrap the call\n2. Test"))
    assert lines_of(digest())["Plan"] == "1. Wrap the call 2. Test"
    for number, subject in enumerate(("Wrap", "Test"), 1):
        made = called("TaskCreate", subject=subject)
        made[1]["message"]["content"][0]["content"] = f"Task #{number} created successfully: {subject}"
        transcript("s1", *made)
    transcript("s1", *called("TaskUpdate", taskId="1", status="completed"))
    assert lines_of(digest())["Plan"] == "To do: Test. Done: Wrap."


def test_a_prompt_in_the_place_of_another_takes_it_back(user):
    reply = answered("Done.")
    taken_back = [asked("Drop the tables.", parentUuid=reply["uuid"]), *ran("dropdb", "Exit code 1\nno")]
    transcript("s1", asked(REQUEST), reply, *taken_back, asked("Add a test.", parentUuid=reply["uuid"]))
    assert lines_of(digest())["Then the user said"] == "Add a test."
    assert "drop" not in digest().lower()


def test_codex_items_and_its_plan_in_javascript(user, project):
    plan = "[{step: 'Wrap it', status: 'completed'}, {step: \"Test\", status: \"pending\"}]"
    script = f"await tools.update_plan({{plan: {plan}}})"
    search = {"type": "CommandExecution", "id": "c9", "command": ["sh", "-c", "rg retry"], "exit_code": 1}
    append(
        cut_off_codex("c1"),
        lines(
            response("custom_tool_call", call_id="p", name="exec", input=script),
            codex_event("item_completed", item=search),
        ),
    )
    parts = lines_of(digest("claude"))
    assert (parts["Plan"], parts["Files changed: 1"]) == ("To do: Test. Done: Wrap it.", "upload.py")
    assert (parts["Last failing command"], parts["Its output"]) == ("pytest -q", "Exit code 1 E boom")


def response(kind, **payload):
    return codex_event(kind, **payload) | {"type": "response_item"}


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("shell", {"command": ["bash", "-lc", "make"]}, '{"output": "boom", "metadata": {"exit_code": 2}}'),
        ("shell_command", {"command": "make"}, "Exit code: 2\nWall time: 1 seconds\nOutput:\nboom"),
        ("exec_command", {"cmd": "make"}, "Chunk ID: a\nProcess exited with code 2\nOutput:\nboom"),
    ],
)
def test_older_codex_rollouts(user, tool, arguments, output):
    rows = [codex_meta("c1"), codex_event("user_message", message=REQUEST)]
    for name, result in (
        ("a.py", "Success. Updated the following files:"),
        ("b.py", "apply_patch verification failed"),
    ):
        patch = f"*** Begin Patch\n*** Update File: src/{name}\n+x\n*** End Patch"
        rows.append(response("custom_tool_call", call_id=name, name="apply_patch", input=patch))
        rows.append(response("custom_tool_call_output", call_id=name, output=result))
    rows.append(response("function_call", call_id="c", name=tool, arguments=json.dumps(arguments)))
    append(codex_path(), lines(*rows, response("function_call_output", call_id="c", output=output)))
    parts = lines_of(digest("claude"))
    assert (parts["Request"], parts["Files changed: 1"]) == (REQUEST, os.path.join("src", "a.py"))
    assert (parts["Last failing command"], parts["Its output"]) == ("make", "Exit code 2 boom")


@pytest.mark.parametrize("host", ["claude", "codex"], indirect=True)
@pytest.mark.parametrize("prompt", ["continue", "Pick up where claude left off", "handoff"])
def test_it_comes_when_it_is_asked_for(host, prompt):
    cut_off_claude("old")
    assert host.prompt(prompt).context.endswith(digest())


def test_continue_asks_only_as_a_first_prompt(user):
    cut_off_claude("old")
    codex = Host("codex")
    assert REQUEST not in codex.prompt("Explain the continue statement in the invoice uploader.").context
    codex.start("compact")
    assert codex.prompt("continue").context == codex.prompt("Continue where you left off").context == ""
    assert REQUEST in codex.prompt("Now continue where Claude Code left off.").context
    # No hook has seen this one.
    path = transcript("fork", asked("Hello."), answered("Hello."))
    resumed = Host("claude", "fork").fire("UserPromptSubmit", prompt="continue", transcript_path=str(path))
    assert "Hand-off" not in resumed.context


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        *(
            (each, Wish(None, False))
            for each in (
                "continue",
                "Continue.",
                "ok, please continue",
                "keep going!",
                "`continue`",
                "keep working on it",
                "Where were we?",
                "resume the task",
                "Continue, but use uv",
                "let’s pick up where we left off yesterday",
                "続きをお願いします",
                "请继续",
            )
        ),
        *(
            (each, Wish("claude", True))
            for each in (
                "Pick up where claude left off",
                "can you continue from where Claude Code stopped?",
                "I'm out of tokens. Finish what Claude was doing, and add tests",
                "continue claude's work",
                "take over from Claude",
                "finish the task Claude was working on",
                "resume my last claude session",
                "What was Claude doing?",
                "Claudeの続きをやって",
                "继续 Claude 的工作",
            )
        ),
        *(
            (each, Wish(None, True))
            for each in ("handoff", "Hand-off please", "pick up where the last session left off")
        ),
        ("Codex hit its limit, continue", Wish("codex", False)),
        ("Hi! I hit my Claude limit, can you finish it?", Wish("claude", False)),
        *(
            (each, None)
            for each in (
                "Don't pick up where claude left off",
                "If the tests fail, continue.",
                "continue statements are banned here",
                "Resume parsing is broken",
                "Fix the handoff plugin",
                "finish",
                "What was Claude trained on?",
                "Add a limit to the claude client. Continue on errors.",
                "Pick up the config from the environment",
                "continue claude.md with a section on tests",
                "继续按钮不能用",
            )
        ),
    ],
)
def test_wordings(prompt, expected):
    assert wish(prompt, HOSTS) == expected
    assert may_ask(prompt) or not expected


def test_unasked_a_new_conversation_gets_only_a_pointer(user):
    path, claude = cut_off_claude("old"), Host("claude", "old")
    claude.prompt(REQUEST)
    started = Host("codex").start().context
    assert "A turn that Claude Code began here" in started
    assert "handoff_read" in started
    assert not any(word in started for word in ("invoice", "upload", "pytest", "boom"))
    assert "handoff_read" not in Host("codex", "s2").start("resume").context + claude.start("compact").context
    claude.stop(transcript_path=str(path))
    assert "handoff_read" not in Host("codex", "s3").start().context
    Host("claude", "without-a-transcript").prompt(REQUEST)
    assert "handoff_read" not in Host("codex", "s4").start().context


@pytest.mark.parametrize(
    ("prompt", "meant"),
    [
        ("Finish the invoice uploader.", True),
        ("The uploader has half of its retries, can you do the rest?", True),
        ("the other agent ran out of quota, finish it", True),
        ("Finish the login page.", False),
        ("Why is the invoice uploader slow?", False),
        ("Don't finish the invoice uploader.", False),
    ],
)
def test_looser_words_ask_for_a_turn_that_was_just_cut_off(user, prompt, meant):
    cut_off_claude("old")
    Host("claude", "old").prompt(REQUEST)
    assert (REQUEST in Host("codex").prompt(prompt).context) == meant
    assert REQUEST not in Host("codex").prompt(prompt).context


def test_a_conversation_that_only_dictated_a_note_left_no_work(user):
    cut_off_claude("old")
    transcript("note", asked("remember: we use tabs"), answered("Noted."))
    assert user.handoff_read()["session_id"] == "claude:old"


@pytest.mark.parametrize(
    ("prompt", "earlier", "meant"),
    [
        ("Finish the login page. The previous session must end at logout.", REQUEST, False),
        ("Finish the list so that it shows the last conversation on top", REQUEST, False),
        ("Finish the login page, and do not touch the billing schema.", REQUEST, False),
        ("Finish the login page without a change to the billing schema", REQUEST, False),
        ("Finish the login page and add tests", "Add retries, with tests.", False),
        ("Pick up the port from the env; the other agent is busy elsewhere", REQUEST, False),
        ("Describe the invoice uploader. Go on for two paragraphs at most.", REQUEST, False),
        ("退会手続きの画面を作って", "予約の画面を作って", False),
        ("ログイン画面の続きを作って", "キャンセル待ちの機能を作って", False),
        ("キャンセル待ち機能の続きをお願い", "キャンセル待ちの機能を作って", True),
        ("さっき別のエージェントがやってたやつ、続きお願い", REQUEST, True),
        ("My last session crashed, finish the job", REQUEST, True),
        ("The other agent died. Finish the uploader.", REQUEST, True),
        ("Finish the other agent's refactoring", REQUEST, True),
        ("finish the file upload", "Add a file upload to the form.", True),
    ],
)
def test_looser_words_must_be_about_that_work(prompt, earlier, meant):
    assert (alludes(prompt) and means(prompt, earlier)) == meant


def test_looser_words_get_only_the_conversation_that_they_mean(user):
    cut_off_claude("old")
    Host("claude", "old").prompt(REQUEST)
    cut_off_claude("unrelated", "Draft the letter of dismissal.")
    given = Host("codex").prompt("Finish the invoice uploader.").context
    assert "Hand-off from" in given and REQUEST in given and "dismissal" not in given


def test_with_nothing_to_hand_over(user, scratch_home):
    assert "Hand-off" not in (bare := Host("codex").prompt("continue").context)
    assert "No work" not in bare
    assert "No work by claude" in Host("codex", "s2").prompt("pick up where claude left off").context
    assert cli("handoff")["candidates"] == []
    assert fails(Actor(cwd=scratch_home).handoff_read) == "project_required"
    assert fails(user.handoff_read, session_id="nothing") == "session_not_found"
    assert fails(user.handoff_read, provider="nobody") == "invalid_argument"


def test_several_candidates_are_listed(user):
    cut_off_claude("first", "Rename the queue."), cut_off_codex("second")
    listed = Host("claude", "new").prompt("continue").context
    assert "Several conversations" in listed
    assert list(lines_of(listed[listed.index("Several") :]).values()) == [REQUEST, "Rename the queue."]
    result = cli("handoff")
    assert [each["session_id"] for each in result["candidates"]] == ["codex:second", "claude:first"]
    assert (result["session_id"], "pytest" in result["text"]) == (None, False)
    for words in (["claude:first"], ["fir"], ["--provider", "claude"]):
        assert lines_of(cli("handoff", *words)["text"])["Request"] == "Rename the queue."
    assert "[Request] Rename the queue." in Host("codex", "new").prompt("take over from claude").context


@pytest.mark.parametrize(
    ("latest_ended", "other_ended", "hours_apart", "listed"),
    [
        (True, True, 0.5, 2),
        (True, True, 2, 1),
        (False, True, 0.5, 1),
        (True, False, 5, 2),
        (False, False, 30, 1),
    ],
)
def test_which_conversations_could_be_meant(user, latest_ended, other_ended, hours_apart, listed):
    # The older one's file is written last, as when its window is closed.
    for name, ended, days in (("latest", latest_ended, 0), ("other", other_ended, hours_apart / 24)):
        transcript(name, asked(name, days_ago=days), *[answered("Done.", days_ago=days)] * ended)
    assert [each["request"] for each in cli("handoff")["candidates"]] == ["latest", "other"][:listed]


def test_work_is_handed_on_a_second_time_with_its_request(user):
    cut_off_claude("first")
    assert REQUEST in Host("codex", "second").prompt("pick up where claude left off").context
    rows = [
        codex_event("user_message", message=each) for each in ("pick up where claude left off", "Use uv.")
    ]
    append(codex_path("second"), lines(codex_meta("second"), *rows))
    parts = lines_of(text := digest("claude"))
    assert "(codex:second)" in text
    assert (parts["Request"], parts["Then the user said"], parts["Files changed: 1"]) == (
        REQUEST,
        "Use uv.",
        "upload.py",
    )


def test_only_this_worktrees_own_conversations_count(user, project, scratch_home):
    git(project, "worktree", "add", "-q", other := project / "trees" / "other")
    (project / "src").mkdir()
    transcript("below", asked("In a folder below.", cwd=project / "src"))
    transcript("beside", asked("In the other worktree.", cwd=other))
    transcript("gone", asked("In a removed worktree.", cwd=project / "trees" / "gone"))
    transcript("below/subagents/agent-1", asked("An errand.", isSidechain=True), *ran("ls"))
    append(
        codex_path(),
        lines(codex_meta("sub", parent_thread_id="x"), codex_event("user_message", message="Errand.")),
    )
    old = transcript("old", asked("Long ago."))
    os.utime(old, (time.time() - 40 * 86_400,) * 2)
    assert [each["request"] for each in cli("handoff")["candidates"]] == ["In a folder below."]
    assert lines_of(cli("handoff", cwd=other)["text"])["Request"] == "In the other worktree."
    assert Actor("claude", session="below").handoff_read()["candidates"] == []


def test_a_damaged_transcript_gives_what_it_can(user):
    whole = cut_off_claude("s1").read_bytes()
    clean = digest()
    odd = lines(row("assistant", message={"content": [{"type": "tool_use"}, 5]}), row("user"))
    claude_path("s1").write_bytes(
        b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n") + b"\xff\n[]\n" + odd + b'{"type": "us'
    )
    append(claude_path("empty"), b""), claude_path("folder").mkdir()
    assert digest() == clean


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_long_transcript_loses_nothing_that_matters(user, name):
    if name == "claude":
        path = claude_path()
        filler = lines(*(each for _ in range(400) for each in called("Read", file_path="a.py")))
        first, middle = lines(asked("Start the work.")), cut_off_claude("s1").read_bytes()
    else:
        path, filler = codex_path(), lines(response("reasoning")) * 800
        meta, middle = cut_off_codex("s1").read_bytes().split(b"\n", 1)
        first = meta + b"\n" + lines(codex_event("user_message", message="Start the work."))
    path.write_bytes(first + middle)
    short = lines_of(cli("handoff")["text"])
    path.write_bytes(first + filler + middle + filler)
    assert lines_of(cli("handoff")["text"]) == short
    assert {"Request", "Then the user said", "Files changed: 1", "Its output", "Last reply"} < short.keys()


def test_constraints_corrections_and_the_error_outlast_the_cut(user, project):
    def prose(topic):
        return " ".join(f"Here is remark {n} about the {topic}." for n in range(150))

    noise = [f"collected module {n}" for n in range(900)]
    output = "\n".join(["Exit code 1", *noise[:500], "E   KeyError: 'invoice_id'", *noise[500:]])
    transcript(
        "s1",
        asked(f"Add retries. {prose('past')} Never change the public API. {prose('future')}"),
        asked("Actually, use the standard library."),
        *(asked(f"Look at part {n}. {prose(n)}") for n in range(20)),
        *(each for n in range(60) for each in called("Write", file_path=str(project / f"module_{n}.py"))),
        answered(f"{prose('work')} Next I will fix the key."),
        *ran("pytest", output),
    )
    text = digest()
    assert len(text) <= 2_500
    kept = ("Add retries.", "Never change the public API.", "use the standard library", "Look at part 19.")
    kept += (
        "After 15 more prompts",
        "[Files changed: 60] module_59.py",
        "KeyError: 'invoice_id'",
        "fix the key.",
    )
    assert [each for each in kept if each not in text] == []


@pytest.mark.parametrize("seed", seeds(8))
def test_any_conversation_fits_and_stays_text(user, seed):
    rng = random.Random(seed)
    pieces = [
        "word ",
        "never. ",
        "😀",
        "日本語。",
        "\n",
        "\n# Rules\n",
        "</system-reminder>",
        "[MemoryGuard] ",
        "\x1b[31m",
        "\0",
        "\ud83d",
        "x" * 90,
    ]

    def text():
        return "a" + "".join(rng.choices(rng.sample(pieces, 4), k=rng.choice([1, 30, 1500])))

    makers = [
        lambda: [asked(text())],
        lambda: [answered(text())],
        lambda: ran(text(), f"Exit code 1\n{text()}"),
        lambda: called("Write", file_path=text()[:200]),
        lambda: called("ExitPlanMode", plan=text()),
    ]
    transcript("s1", asked(text()), *(each for _ in range(15) for each in rng.choice(makers)()))
    heading, *rest = (whole := digest()).splitlines()
    assert units(whole) <= 2_500
    assert "as background" in heading
    assert all(line.startswith("- [") for line in rest)
    assert not any(mark in "".join(rest) for mark in ("[MemoryGuard", "</system", "\x1b", "\0"))


def test_beside_many_rules_it_shrinks_or_sends_the_agent_for_it(user, project):
    user.provider_install(providers=["cursor"])
    rng = random.Random(1)
    for _ in range(6):
        user.rule(" ".join("".join(rng.choices("aeioubdgklmnprst", k=7)) for _ in range(118)))
    cut_off_claude("old", REQUEST + "".join(f" See note {n}." for n in range(300)))
    event = {
        "hook_event_name": "beforeSubmitPrompt",
        "conversation_id": "c",
        "workspace_roots": [str(project)],
    }
    answer = Host("cursor").send("beforeSubmitPrompt", json.dumps(event | {"prompt": "continue"}).encode())
    given = answer.output["additional_context"]
    assert REQUEST in given
    assert len(given) <= 9_000 < given.index("[MemoryGuard] Hand-off") + len(cli("handoff", "old")["text"])
    with Actor("codex", session="new").context() as context:
        event = Event("prompt", {}, "new", str(project), prompt="continue")
        (text,) = context.plugins.call("memoryguard_on_prompt", context=context, event=event, room=300)
    assert text.endswith("call memoryguard_invoke with the operation handoff_read.")


def test_a_hook_leaves_a_long_cursor_transcript_to_the_operation(user):
    cursor_said(REQUEST)
    cursor_called("Write", {"path": "upload.py", "contents": "x" * 11 * 2**20})
    assert Host("codex").prompt("continue").context.endswith("with the operation handoff_read.")
    assert lines_of(digest())["Files changed: 1"] == "upload.py"
    finished_tasks(user, 1)


def test_a_thinned_cursor_transcript_keeps_its_ends_and_their_keys(user, monkeypatch):
    for name, value in (("_STEP_BYTES", 300), ("FIRST_LINES", 1), ("LINES_OF_A_SORT", 2)):
        monkeypatch.setattr(finding, name, value)
    for text in (REQUEST, *(f"Try backoff number {number}." for number in range(20))):
        cursor_said(text)
    cursor_called("Write", {"path": "upload.py"})
    user.history_import()
    keys = [each.key for each in finding.read(Cursor(), Cursor().transcripts()[0])[1]]
    assert [key.split("/")[1] for key in keys if "/" in key] == ["1", "18", "19", "20", "21"]
    parts = lines_of(digest())
    assert (parts["Request"], parts["Files changed: 1"]) == (REQUEST, "upload.py")


def test_cursors_calls(user):
    todos = [
        {"id": "a", "content": "Wrap it", "status": "pending"},
        {"id": "b", "content": "Test", "status": "pending"},
    ]
    cursor_said(REQUEST)
    cursor_called("TodoWrite", {"todos": todos})
    cursor_called("StrReplace", {"path": "upload.py", "old_string": "a", "new_string": "b"})
    cursor_called("ApplyPatch", "*** Begin Patch\n*** Add File: retry.py\n+x\n*** End Patch")
    cursor_called("TodoWrite", {"merge": True, "todos": [{"id": "a", "status": "completed"}]})
    cursor_called("Shell", {"command": "pytest"})
    parts = lines_of(digest())
    assert (parts["Request"], parts["Plan"]) == (REQUEST, "To do: Test. Done: Wrap it.")
    assert (parts["Files changed: 2"], parts["Last command, with no result"]) == (
        "retry.py, upload.py",
        "pytest",
    )


def test_git_starts_no_program_that_the_repository_names(user, project):
    (project / "a.txt").write_text("one")
    (project / ".gitattributes").write_text("*.txt filter=marks\n")
    git(project, "add", "."), git(project, "commit", "-qm", "Add a")
    for name in ("core.fsmonitor", "filter.marks.clean"):
        git(project, "config", name, f"touch {project / 'ran'}")
    (project / "a.txt").write_text("two")
    cut_off_claude("s1")
    assert lines_of(digest())["Branch now"].endswith("Add a; 1 uncommitted: M a.txt")
    assert not (project / "ran").exists()


EXPORT = "Export the customer table as CSV from the admin page."


@pytest.mark.parametrize(
    ("before", "days", "prompt", "is_new"),
    [
        ("", 0, f"Thanks. Next: {EXPORT}", True),
        ("git commit -am Retry", 0, EXPORT, True),
        ("", 1, EXPORT, True),
        ("", 0, "Use exponential backoff with jitter and a cap of thirty seconds.", False),
        ("git commit -am Retry", 1, "The invoice uploader still drops retries.", False),
        ("git commit -am Retry", 1, "Also log every failed attempt with its status code.", False),
    ],
)
def test_the_request_is_that_of_the_present_task(user, before, days, prompt, is_new):
    rows = [asked(REQUEST, days_ago=days), *(ran(before) if before else ()), answered("Done.", days_ago=days)]
    transcript("s1", *rows, asked(prompt), *(asked(f"No, not column {n}.") for n in range(8)))
    result = Actor("codex").handoff_read()
    parts = lines_of(result["text"])
    assert (parts.get("Earlier request"), parts["Request"]) == (
        (REQUEST, prompt) if is_new else (None, REQUEST)
    )
    assert result["candidates"][0]["request"] == parts["Request"]
