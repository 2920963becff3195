"""`memoryguard history`."""

import os
import sys
from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import printable, table
from memoryguard_hooks.cli.tasks import run_with_progress
from memoryguard_hooks.lifecycle.following import problem_lines
from memoryguard_hooks.operations.arguments import more_hint, pages
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.home import write_private
from memoryguard_hooks.text.times import local

_project = click.option("--project", help='A name, id or folder, or "all". By default the current one.')
_provider = click.option("--provider", help="Only this host's.")
_offset = click.option("--offset", default=0, help="How many to skip.")
_turn = click.option("--turn", "turn_id", type=int, help="A turn's id, from a search or a timeline.")
_session = click.argument("session_id", metavar="[SESSION]", required=False)
_HELD = "{turns} of its turns are kept under {session_id}, which has them too."


@command("import")
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--provider", help="Only this host's. PATHS need it.")
@click.option("--again", is_flag=True, help="Read files from their start. Nothing is archived twice.")
def import_(context: Context, paths: tuple[str, ...], **options: Any) -> None:
    """Archive the hosts' existing transcripts, or those at PATHS."""
    arguments = options | {"paths": [os.path.abspath(path) for path in paths]}
    done = run_with_progress(context, "Importing (MiB)", "history_import", arguments, "history")
    show(
        done,
        *problem_lines(done),
        f"Turns added: {done['added']:,}. Files read: {done['read']:,}, unchanged: {done['unchanged']:,}.",
        *done["why_skipped"],
        *(
            f"{name} has no readable transcripts: only its hooks archive turns."
            for name in done["unsupported"]
        ),
    )
    if done["problems"] and not (done["read"] or done["unchanged"]):
        sys.exit(1)


@command("list")
@_project
@_provider
@click.option("--hidden", is_flag=True, help="Those that agents have hidden.")
@click.option("--limit", default=20)
@_offset
def list_(context: Context, hidden: bool, **options: Any) -> None:
    """List conversations, latest first."""
    found = context.call("history_list_sessions", status="hidden" if hidden else "active", **options)
    rows = [
        (each["session_id"], local(each["ended_at"]), each["project"] or "", each["turns"], each["title"])
        for each in found["items"]
    ]
    empty = "None here. Try --project all, or `memoryguard history import`."
    show(found, table(("Session", "Last turn", "Project", "Turns", "Opening"), rows, empty), more_hint(found))


@command("search", free_text=True)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@_project
@_provider
@click.option("--limit", default=10)
@_offset
def search(context: Context, words: tuple[str, ...], **options: Any) -> None:
    """Find turns by their words."""
    found = context.call("history_search", query=" ".join(words), **options)
    rows = [(e["turn_id"], local(e["at"]), e["provider"], e["role"], e["excerpt"]) for e in found["items"]]
    listing = table(("Turn", "When", "Host", "Role", "Excerpt"), rows, "No turn matches.")
    show(found, listing, more_hint(found), "Next: memoryguard history timeline --turn ID" if rows else "")


def _shared(session: Row) -> list[str]:
    line = "A fork: {turns} earlier turns are under {session_id}." if session["turns"] else _HELD
    return [line.format(**each) for each in session["shares"]]


def _kept(forks: list[Row]) -> list[str]:
    return [f"{e['turns']} turns stay with the fork {e['session_id']}, which has them too." for e in forks]


@command("timeline")
@_session
@_turn
@click.option("--limit", default=11)
@_offset
def timeline(context: Context, **options: Any) -> None:
    """Show excerpts of a conversation, or of the turns around one."""
    found = context.call("history_timeline", **options)
    rows = [(each["turn_id"], local(each["at"]), each["role"], each["excerpt"]) for each in found["items"]]
    listing = table(("Turn", "When", "Role", "Excerpt"), rows, "No turns there.")
    heading = f"{found['session']['session_id']}, {found['total']} turns"
    show(found, heading, *_shared(found["session"]), listing, "" if options["turn_id"] else more_hint(found))


@command("read")
@_session
@_turn
@click.option("--limit", default=20)
@_offset
def read(context: Context, **options: Any) -> None:
    """Show a conversation, or one turn, in full."""
    found = context.call("history_read", **options)
    turns = (f"[{e['turn_id']}] {e['role']}, {local(e['at'])}\n{e['text']}\n" for e in found["items"])
    where = ", ".join(found["session"]["originals"]) or "the host's own chat history, if it still has it"
    has_masks = any("[masked: " in each["text"] for each in found["items"])
    original = f"What is masked here is whole in {where}." if has_masks else ""
    show(found, *_shared(found["session"]), *turns, original, "" if options["turn_id"] else more_hint(found))


@command("export")
@click.argument("session_id", metavar="SESSION")
@click.argument("file", required=False, type=click.Path(dir_okay=False))
@click.option("--format", type=click.Choice(["markdown", "jsonl"]), default="markdown")
def export(context: Context, file: str | None, **options: Any) -> None:
    """Print a whole conversation, or write it to a new FILE."""
    if file and os.path.lexists(file):
        raise click.UsageError(f"{file} exists. Name a new file.")
    text = "".join(part["text"] for part in pages(context, "history_export", **options))
    if file:
        write_private(os.path.abspath(file), text.encode())
    show({"path": file} if file else {"text": text}, f"Wrote {file}." if file else text.rstrip("\n"))


@command("extract")
@_session
@_turn
@click.option("--replies", "include_replies", is_flag=True, help="Look in the model's replies too.")
def extract(context: Context, **options: Any) -> None:
    """Preview the memories that a conversation could give. Nothing is saved."""
    parts = pages(context, "history_extract_preview", **options)
    found = list({each["candidate_id"]: each for part in parts for each in part["candidates"]}.values())
    rows = [(each["candidate_id"], each["kind"], each["evidence"]["turn_id"], each["body"]) for each in found]
    listing = table(("Candidate", "Kind", "Turn", "Text"), rows, "Nothing there seems meant to last.")
    show({"candidates": found}, listing, "To save some: memoryguard history accept ID..." if rows else "")


@command("accept")
@click.argument("candidate_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--scope", type=click.Choice(["project", "user"]))
def accept(context: Context, **options: Any) -> None:
    """Save previewed candidates as memories."""
    saved = context.call("accept_candidates", **options)
    show(saved, *(f"{each['memory_id']}: {each['mutation_kind']}" for each in saved))


@command("delete")
@click.argument("session_id", metavar="SESSION")
@click.option("--yes", is_flag=True, help="Do not ask.")
def delete(context: Context, session_id: str, yes: bool) -> None:
    """Erase a conversation from the archive for good. The host's own transcript stays."""
    session = context.call("history_timeline", session_id=session_id, limit=1)["session"]
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("This cannot be undone. Add --yes to go ahead.")
        groups = f", in {len(session['parts'])} groups" if len(session["parts"]) > 1 else ""
        question = f"Erase the {session['turns_in_all']} turns of {session['session_id']!a}{groups}?"
        click.confirm(" ".join([*map(printable, _kept(session["forks"])), question]), abort=True, err=True)
    seen = None if yes else session["turns_in_all"]
    done = context.call("history_delete", session_id=session["session_id"], expected_turns=seen)
    kept = ", ".join(done.get("memories", ()))
    show(
        done,
        f"Erased {done['session_id']}. No import brings it back; the host's own transcript stays.",
        *_kept(done.get("forks", [])),
        *(_HELD.format(**each) for each in session["shares"]),
        f"Memories taken from it stay: {kept}. `memoryguard memory purge` erases one." if kept else "",
        *(f"Its text may remain in {each}" for each in done.get("may_remain_in", ())),
    )


@command("restore")
@click.argument("session_id", metavar="SESSION")
def restore(context: Context, session_id: str) -> None:
    """Bring back a conversation that an agent hid."""
    done = context.call("history_restore", session_id=session_id)
    show(done, f"Restored {done['session_id']}.")


def _show_status(status: Row) -> None:
    days, words = status["retention_days"], {True: "on", False: "off"}
    show(
        status,
        f"Archiving is {words[status['on']]} by default, and {words[status['on_here']]} here.",
        *(f"  {each['project']}: {words[each['on']]}" for each in status["by_project"]),
        f"Turns are kept {f'for {days} days' if days > 0 else 'until deleted'} (history.retention_days).",
        f"The clock has jumped, so for a few days they expire as on {status['retention_as_of']}."
        if days > 0 and status["clock_jumped"]
        else "",
        "" if status["on_here"] else "Where it is off, agents cannot read what was archived before.",
        f"Archived: {status['sessions']:,} conversations, {status['turns']:,} turns.",
        f"Hidden by agents: {status['hidden']:,} (`history list --hidden`)." if status["hidden"] else "",
    )


@command("status")
def status(context: Context) -> None:
    """Show where archiving is on, and what the archive holds."""
    _show_status(context.call("history_status"))


def _switch(name: str) -> click.Command:
    @command(name)
    @click.option("--project", default="all", help='One project: its name, id or folder, such as ".".')
    def switch(context: Context, project: str) -> None:
        _show_status(context.call("history_switch", on=name == "on", project=project))

    switch.help = f"Switch archiving {name}, for all projects or one."
    return switch


history = click.Group(
    "history",
    [
        *(import_, list_, search, timeline, read, export, extract, accept, delete, restore, status),
        *map(_switch, ("on", "off")),
    ],
    help="Search and read past conversations. They are evidence, kept apart from memory.",
)
