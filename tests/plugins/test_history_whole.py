"""A transcript is read whole, or named as unread."""

import json
import os
import sqlite3
import sys
import zlib
from contextlib import closing

import pytest
from transcript_support import (
    CODEX_SAMPLE,
    answered,
    append,
    archived,
    asked,
    claude_path,
    codex_event,
    codex_meta,
    codex_path,
    lines,
    transcript,
)

from memoryguard_hooks.hosts import transcripts
from memoryguard_hooks.lifecycle import following
from memoryguard_hooks.plugins.history import archive
from support import Actor, Host, cli, data, files_holding, said

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def problems(user):
    return {os.path.basename(each["path"]): each["error"] for each in user.history_import()["problems"]}


def measured(user, provider):
    user.usage_import()
    total = user.usage_report(days=3660, provider=provider)["total"]
    return total["input"], total["output"], total["coverage"]


def test_a_rollout_counts_once_before_and_after_it_is_compressed(user, monkeypatch):
    monkeypatch.setattr(transcripts, "_BATCH_BYTES", 700)
    packed = append(codex_path().with_suffix(".jsonl.zst"), zstd.compress(CODEX_SAMPLE.read_bytes()))
    assert (user.history_import()["added"], measured(user, "codex")) == (4, (1500, 75, "complete"))
    assert user.history_import()["unchanged"] == 1
    packed.unlink()
    append(codex_path(), CODEX_SAMPLE.read_bytes())  # As a resume does.
    assert (user.history_import()["added"], measured(user, "codex")) == (0, (1500, 75, "complete"))
    append(codex_path("cut").with_suffix(".jsonl.zst"), zstd.compress(CODEX_SAMPLE.read_bytes())[:-20])
    assert "damaged or cut short" in problems(user)["rollout-cut.jsonl.zst"]
    assert measured(user, "codex") == (1500, 75, "partial")


@pytest.mark.parametrize("end", [b"\r", b"\r\n", b""], ids=["CR", "CRLF", "rows run together"])
def test_any_line_end_gives_the_same(user, end):
    for rows in ([asked("Één."), answered("Two.")], [asked("Three.")]):
        append(claude_path(), lines(*rows).replace(b"\n", end))
        assert problems(user) == {}
    assert archived(user) == {"claude:s1": ["Één.", "Two.", "Three."]}
    assert measured(user, "claude") == (10, 2, "complete")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_what_is_not_utf8_is_named_until_it_is(user, encoding):
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in (asked("Café?"), answered("Yes.")))
    append(claude_path(), text.encode(encoding))
    transcript("sound", answered("Hi."))
    for _ in ("when it is read", "and later"):
        assert "not UTF-8" in problems(user)["s1.jsonl"]
    assert "Caf" not in str(archived(user))
    assert measured(user, "claude")[2] == "partial"
    claude_path().write_bytes(text.encode())
    assert problems(user) == {}
    assert sorted(archived(user)["claude:s1"]) == ["Café?", "Yes."]
    assert measured(user, "claude") == (20, 4, "complete")


def test_a_stump_that_ends_in_half_a_character_costs_only_itself(user):
    append(claude_path(), '{"type":"user","text":"続'.encode()[:-1] + lines(asked("Next.")))
    assert problems(user)["s1.jsonl"].endswith("MiB): 1.")
    assert archived(user) == {"claude:s1": ["Next."]}


def test_a_last_line_that_was_never_finished_is_named(user):
    path = append(claude_path(), lines(answered("One."), answered("Two."))[:-30])
    os.utime(path, (path.stat().st_mtime - 3600,) * 2)
    assert problems(user) == {"s1.jsonl": "Its last line is cut off."}
    assert measured(user, "claude") == (10, 2, "partial")


def test_cursors_text_form_is_named_unless_it_has_a_successor(user, scratch_home):
    folder = scratch_home / ".cursor" / "projects" / "shop" / "agent-transcripts"
    for name in ("old", "both"):
        append(folder / f"{name}.txt", b"user:\n<user_query>\nHello.\n</user_query>\n\nassistant:\nHi.\n")
    append(folder / "both" / "both.jsonl", lines({"role": "user", "message": {"content": "Hello."}}))
    assert problems(user) == {"old.txt": "Not read: it is not JSON Lines."}


def test_files_beyond_those_named_are_counted(user, monkeypatch):
    monkeypatch.setattr(following, "_NAMED_PROBLEMS", 2)
    for name in "abcde":
        append(claude_path(name), b"no row\n")
    for words in (["history", "import"], ["usage"]):
        assert "More files that could not be read whole: 3." in said(*words)


def test_an_import_says_why_it_reads_nothing(user, agent):
    transcript("s1", asked("One."))
    user.history_switch(on=False, project=".")
    assert "since archiving is off in their project: 1." in said("history", "import")
    user.history_switch(on=True, project=".")
    cli("groups", "unbind", "claude")
    for words in (["history", "import"], ["usage"]):
        assert "since you have cut Claude Code off: 1." in said(*words)


def test_a_turn_that_had_no_stop_is_archived_at_any_hosts_next(user, claude):
    transcript("past", asked("Never seen by a hook."))
    claude.prompt("Fix it.", transcript_path=str(claude_path()))
    transcript("s1", asked("Fix it."), answered("Looking."))
    user.provider_install(providers=["codex"])
    Host("codex").stop(transcript_path=str(append(codex_path(), lines(codex_meta("a")))))
    claude_path().unlink()
    assert archived(user) == {"claude:s1": ["Fix it.", "Looking."]}
    assert user.usage_report(provider="claude")["total"]["input"] == 10


def test_a_prompt_that_quotes_a_tag_or_our_mark_is_whole(user):
    prompts = [
        "Why is `<system-reminder>` shown, and what ends it but `</system-reminder>`?",
        "`<system-reminder>` and `</system-reminder>` show up in my logs.",
        "Strip <system-reminder> and </system-reminder>",
        "[MemoryGuard] keeps denying my pushes. Why?",
    ]
    transcript("s1", *map(asked, prompts))
    user.history_import()
    assert archived(user) == {"claude:s1": prompts}


@pytest.fixture
def forked(user):
    """The parent goes on after the second turn, where two forks begin."""
    shared = [asked("Plan the quokka."), answered("Planned.")]
    for name in ("parent", "fork", "second"):
        transcript(name, *shared, asked(f"Only in the {name}."))
        user.history_import()


def test_forks_show_their_parent_and_outlast_it(user, agent, forked):
    assert agent.history_read(session_id="fork")["session"]["shares"] == [
        {"session_id": "claude:parent", "turns": 2}
    ]
    assert "A fork: 2 earlier turns are under claude:parent." in said("history", "read", "fork")
    assert "2 turns stay with the fork claude:fork" in said("history", "delete", "parent", "--yes")
    user.history_import(again=True)
    assert archived(agent) == {
        "claude:fork": ["Plan the quokka.", "Planned.", "Only in the fork."],
        "claude:second": ["Only in the second."],
    }
    assert [hit["session_id"] for hit in agent.history_search(query="quokka")["items"]] == ["claude:fork"]
    assert files_holding("Only in the parent") == []
    user.history_delete(session_id="fork")
    assert archived(user) == {"claude:second": ["Plan the quokka.", "Planned.", "Only in the second."]}
    assert "forks" not in user.history_delete(session_id="second")
    assert files_holding("quokka") == []


def test_a_fork_in_another_group_keeps_the_first_turns_in_theirs(user, agent):
    shared = asked("Shared.")
    transcript("parent", shared)
    user.history_import()
    cli("groups", "bind", "claude", "--personal")
    transcript("fork", shared, asked("Personal."))
    user.history_import()
    user.history_delete(session_id="parent")
    assert list(archived(Actor("codex")).values()) == [["Shared."]]
    assert list(archived(Actor("claude")).values()) == [["Personal."]]


def test_a_fork_that_the_first_release_archived_outlasts_its_parent(user):
    with closing(sqlite3.connect(data() / "history.db")) as db, db:
        for statement in (*archive.Archive.migrations[0], "PRAGMA user_version = 1"):
            db.execute(statement)
        for name, parent, day in (("parent", None, "2026-01-01"), ("fork", "claude:parent", "2026-01-02")):
            row = (f"claude:{name}", parent, day, day)
            db.execute("INSERT INTO sessions VALUES (?, 'claude', 'shared', '', 'active', ?, 1, ?, ?)", row)
            db.execute("INSERT INTO turns VALUES (NULL, ?1, ?2, ?3, 'user', 0, ?1)", (name, row[0], day))
    user.history_delete(session_id="parent")
    assert archived(user, project="all") == {"claude:fork": ["parent", "fork"]}


def test_a_fork_that_only_points_at_its_parent_keeps_what_it_points_at(user):
    def typed(text):
        return codex_event("item_completed", item={"type": "UserMessage", "id": text, "content": text})

    first = lines(codex_meta("a"), typed("Shared."))
    base = {"thread_id": "a", "end_byte_offset": len(first)}
    append(codex_path("b"), lines(codex_meta("b", forked_from_id="a", history_base=base), typed("Forked.")))
    append(codex_path("a").with_suffix(".jsonl.zst"), zstd.compress(first + lines(typed("Later."))))
    user.history_import()
    user.history_delete(session_id="codex:a")
    assert archived(user) == {"codex:b": ["Shared.", "Forked."]}


@pytest.mark.parametrize("own", [[], ["Mine."]], ids=["no turn of its own", "one"])
@pytest.mark.parametrize("is_read", [False, True], ids=["unread", "read"])
def test_any_fork_inherits(user, own, is_read):
    shared = [asked("Plan the quokka."), answered("Planned.")]
    transcript("parent", *shared, asked("Only in the parent."))
    user.history_import()
    transcript("fork", *shared, *map(asked, own))
    if is_read:
        user.history_import()
    transcript("unrelated", asked("Never imported."))
    assert user.history_delete(session_id="parent")["forks"] == [{"session_id": "claude:fork", "turns": 2}]
    assert archived(user) == {"claude:fork": ["Plan the quokka.", "Planned.", *own]}


def test_an_unread_fork_that_only_points_at_its_parent_inherits(user):
    first = lines(codex_meta("a"), codex_event("user_message", message="Shared."))
    append(codex_path("a"), first + lines(codex_event("user_message", message="Later.")))
    user.history_import()
    base = {"thread_id": "a", "end_byte_offset": len(first)}
    append(codex_path("b"), lines(codex_meta("b", forked_from_id="a", history_base=base)))
    user.history_delete(session_id="codex:a")
    assert archived(user) == {"codex:b": ["Shared."]}


def test_a_parent_that_is_read_after_its_fork_is_listed_and_outlasts_it(user, agent):
    shared = asked("Plan the quokka.")
    for name, *rows in (
        ["old", asked("Old.", days_ago=9)],
        ["fork", shared, asked("Mine.")],
        ["parent", shared],
    ):
        transcript(name, *rows)
        user.history_import()
    cli("config", "set", "history.retention_days", "5")
    titles = {each["session_id"]: each["title"] for each in agent.history_list_sessions()["items"]}
    assert titles == {"claude:fork": "Plan the quokka.", "claude:parent": "Plan the quokka."}
    assert "claude:parent" in said("history", "list")
    for command in ("read", "timeline"):
        assert "1 of its turns are kept under claude:fork" in said("history", command, "parent")
    agent.history_delete(session_id="fork")
    assert archived(agent) == {}
    user.history_delete(session_id="fork")
    assert archived(agent) == {"claude:parent": ["Plan the quokka."]}


def test_a_backup_brings_back_a_fork_with_no_turn_of_its_own(user, tmp_path):
    shared = asked("Plan the quokka.")
    for name in ("parent", "fork"):
        transcript(name, shared)
        user.history_import()
    user.backup_create(path=str(tmp_path / "copy.zip"))
    for path in (*data().glob("history.db*"), claude_path("fork")):
        path.unlink()
    user.backup_restore(path=str(tmp_path / "copy.zip"))
    assert archived(user) == {"claude:parent": ["Plan the quokka."], "claude:fork": []}


def test_a_deleted_fork_with_no_turn_of_its_own_inherits_nothing(user):
    shared = asked("Plan the quokka.")
    for name in ("parent", "fork"):
        transcript(name, shared)
        user.history_import()
    assert "kept under claude:parent" in said("history", "delete", "fork", "--yes")
    user.history_import(again=True)
    assert list(archived(user)) == ["claude:parent"]
    assert "forks" not in user.history_delete(session_id="parent")
    assert files_holding("quokka") == []


def test_forks_that_the_first_release_read_are_neither_doubled_nor_lost(user):
    events = [codex_event("user_message", message=text) for text in ("Shared.", "Mine.")]
    append(codex_path("b"), lines(codex_meta("b", forked_from_id="a"), *events))
    shared = asked("Planned.")
    turnless = transcript("fork", shared)
    turns = [
        (f"codex:b/1/{zlib.crc32(b'Shared.'):x}", "codex:b", "Shared."),
        (f"codex:b/2/{zlib.crc32(b'Mine.'):x}", "codex:b", "Mine."),
        (f"claude:{shared['uuid']}", "claude:parent", "Planned."),
    ]
    with closing(sqlite3.connect(data() / "history.db")) as db, db:
        for statement in (*archive.Archive.migrations[0], "PRAGMA user_version = 1"):
            db.execute(statement)
        db.executemany("INSERT INTO turns VALUES (NULL, ?, ?, '2026-01-01', 'user', 0, ?)", turns)
        db.execute(
            """INSERT INTO sessions SELECT session_id, substr(key, 1, instr(key, ':') - 1), 'shared', '',
            'active', NULL, count(*), at, at FROM turns GROUP BY 1"""
        )
        size, notes = turnless.stat().st_size, json.dumps({"session": "fork", "continues": "claude:parent"})
        row = (os.fsencode(turnless), size, size, notes)
        db.execute("INSERT INTO transcripts VALUES (?, 'claude', ?, ?, 0, 0, ?, '2026-01-01')", row)
    user.history_delete(session_id="parent")
    assert user.history_import(again=True)["added"] == 0
    assert archived(user, project="all") == {"claude:fork": ["Planned."], "codex:b": ["Shared.", "Mine."]}
