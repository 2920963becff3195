"""`why` and `memory wrong`: what agents were given, and putting that right."""

from typing import get_args

import click

from ..memory.context import Context
from ..memory.fields import Cue
from ..memory.records import quoted
from ..storage.tables import Row
from ..text.times import clock, local
from .output import command, show, table, undo_hint

_STOPS = {"denied": "stopped", "asked": "asked you", "observed": "would have stopped", "lifted": "let pass"}


@command("why", free_text=True)
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option(
    "--session", "session_id", metavar="ID", help="That conversation, instead of the last one here."
)
@click.option("--limit", type=click.IntRange(1, 100), default=1, help="How many conversations.")
def why(context: Context, words: tuple[str, ...], session_id: str | None, limit: int) -> None:
    """Show what the last conversation here was given and why, or what PROMPT would get."""
    if any(words):
        return _show_preview(context.call("delivery_preview", prompt=" ".join(words)))
    listed = context.call("delivery_list", session_id=session_id, limit=limit)
    if not listed["items"]:
        where = "That conversation" if session_id else "No conversation here"
        return show(listed, f"{where} was {'not ' * bool(session_id)}given anything in the last 30 days.")
    more = f"Earlier conversations: {listed['total'] - limit:,}. See --limit." * (listed["total"] > limit)
    lines = [line for each in listed["items"] for line in _conversation(each)]
    return show(listed, *lines, more, "If a note should not have come: memoryguard memory wrong ID")


def _conversation(conversation: Row) -> list[str]:
    rows = [(each["at"], _cue(each), each["memory_id"], quoted(each)) for each in conversation["given"]]
    rows += [
        (each["at"], _STOPS[each["outcome"]], each["memory_id"], quoted(each))
        for each in conversation["stopped"]
    ]
    rows = [(clock(row[0]), *row[1:]) for row in sorted(rows, key=lambda row: row[0])]
    agent, session = conversation["agent_instance_id"], conversation["session_id"]
    heading = f"{agent}, {local(conversation['at'])}, session {session}"
    return [heading, table(("When", "Cue", "Id", "Text"), rows, "What it was given has since been purged.")]


def _cue(entry: Row) -> str:
    cue = "rule" if entry["rule"] else f"{entry['cue']} {entry['trigger']}".strip()
    return cue + " (subagent)" * bool(entry["subagent_id"])


def _line(record: Row) -> str:
    rivals = ", ".join(record.get("conflicts_with", []))
    return f"  {record['memory_id']}  {quoted(record)}" + f" [conflicts with {rivals}]" * bool(rivals)


def _show_preview(preview: Row) -> None:
    show(
        preview,
        "Hooks are paused or recall is off, so none of this is given now." * preview["switched_off"],
        "It would get:" if preview["notes"] else "It would get no note.",
        *map(_line, preview["notes"]),
        "Nearest misses:" * bool(preview["misses"]),
        *(f"{_line(each)}: {each['reason']}" for each in preview["misses"]),
        "Already there from the conversation's start:" * bool(preview["at_start"]),
        *map(_line, preview["at_start"]),
        "To help a miss: memoryguard memory edit ID --keyword WORD" * bool(preview["misses"]),
    )


@command("wrong")
@click.argument("memory_id", metavar="ID")
@click.option("--cue", type=click.Choice(get_args(Cue)), help="By default, the kind that last brought it.")
def wrong(context: Context, memory_id: str, cue: str | None) -> None:
    """Say "not this note, here": that kind of cue no longer brings it in this project."""
    result = context.call("memory_wrong", memory_id=memory_id, cue=cue)
    show(result, result["reason"], undo_hint(result))


COMMANDS = [why]
