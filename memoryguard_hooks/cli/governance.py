"""Commands for seeing what was decided, and reversing it."""

from typing import Any

import click

from ..context import Context
from .memory import record_table
from .output import command, show, undo_hint


@command("log")
@click.option("--memory", "memory_id", metavar="ID", help="Only changes to this memory.")
@click.option("--session", "session_id", metavar="ID", help="Only this conversation's changes.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20)
@click.option("--offset", type=click.IntRange(0), default=0)
def log(context: Context, **filters: Any) -> None:
    """List decisions, newest first: who changed what, from where, and why."""
    entries = context.call("decision_list", **filters)["items"]
    lines = []
    for entry in entries:
        when = entry["created_at"][:19].replace("T", " ")
        session = f", session {entry['session_id']}" if entry["session_id"] else ""
        undone = f" (undone by {entry['undone_by']})" if entry["undone_by"] else ""
        lines.append(f"{entry['decision_id']}  {when} UTC  {entry['outcome']}{undone}")
        lines.append(f"  by {entry['agent_instance_id']} ({entry['door']}{session}). {entry['reason']}")
        lines.append(f"  {entry['memory_id']}: {' '.join(entry['body'].split())}" if entry["body"] else "")
    show(entries, *(lines or ["Nothing has been decided yet."]))


@command("undo")
@click.argument("decision_id", required=False)
@click.option("--session", "session_id", metavar="ID", help="Undo all of one conversation's changes.")
def undo(context: Context, **target: str | None) -> None:
    """Reverse a decision. The undo is a decision too, and can be undone."""
    result = context.call("decision_undo", **target)
    show(
        result,
        f"Undid {', '.join(result['undone'])}.",
        record_table(result["records"], ""),
        undo_hint(result),
    )


COMMANDS = [log, undo]
