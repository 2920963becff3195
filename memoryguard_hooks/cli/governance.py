"""Commands for seeing what was decided, and reversing it."""

from typing import Any

import click

from ..memory.context import Context
from ..system.errors import MemoryGuardError
from .asking import confirmed, effect_lines, may_ask, preview_option, yes_option
from .memory import all_option, by_id, erase, reason_option, record_table, show_changed, show_list
from .output import command, show, undo_hint


@command("log")
@click.option("--memory", "memory_id", metavar="ID", help="Only changes to this memory.")
@click.option("--session", "session_id", metavar="ID", help="Only this conversation's changes.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20)
@click.option("--offset", type=click.IntRange(0), default=0)
def log(context: Context, **filters: Any) -> None:
    """Show who changed what and why, newest first."""
    entries = context.call("decision_list", **filters)["items"]
    lines = []
    for entry in entries:
        when = entry["created_at"][:19].replace("T", " ")
        session = f", session {entry['session_id']}" if entry["session_id"] else ""
        undone = f" (undone by {entry['undone_by']})" if entry["undone_by"] else ""
        lines.append(f"{entry['decision_id']}  {when} UTC  {entry['outcome']}{undone}")
        lines.append(f"  by {entry['agent_instance_id']} ({entry['door']}{session}). {entry['reason']}")
        lines.append(
            f"  {entry['memory_id']}: {' '.join(entry['body_then'].split())}" if entry["body"] else ""
        )
    show(entries, *(lines or ["Nothing has been decided yet."]))


@command("undo")
@click.argument("decision_id", required=False)
@click.option("--session", "session_id", metavar="ID", help="Undo all of one conversation's changes.")
@click.option("--skip-blocked", is_flag=True, help="If later changes depend on some of those, undo the rest.")
@preview_option
@yes_option
def undo(context: Context, preview: bool, yes: bool, **target: Any) -> None:
    """Reverse a decision from the log. The undo is a decision too, and can be undone."""
    if not (target["decision_id"] or target["session_id"]):
        raise click.UsageError("Give a decision's id from `memoryguard log`, or --session.")
    # One decision is undone at once, unless that moves an agent or cuts it off.
    if target["decision_id"] and may_ask(yes) and not preview:
        yes = not context.call("decision_undo", **target, preview=True)["bindings"]
    result = confirmed(
        context,
        "decision_undo",
        yes=yes,
        preview=preview,
        as_shown=lambda shown: {"expected_decisions": shown["undone"], "skip_blocked": bool(shown["undone"])},
        **target,
    )
    show(
        result,
        result["reason"],
        *(effect_lines(result) if preview else [record_table(result["records"], "")]),
        *(f"Not undone: {each['reason']}" for each in result["blocked"]),
        "Preview: nothing was kept." if preview else undo_hint(result),
    )


@command("list")
@all_option
@click.option("--close-calls", is_flag=True, help="List the pairs whose relation was unclear instead.")
def list_conflicts(context: Context, all_projects: bool, close_calls: bool) -> None:
    """List memories that contradict each other."""
    operation, key = (
        ("list_pending_enrichments", "pending_id") if close_calls else ("conflict_list", "conflict_id")
    )
    pairs = context.call(operation, all_projects=all_projects, limit=1000)["items"]
    lines = []
    for pair in pairs:
        lines.append(f"{pair[key]}  {pair['reason']}")
        lines += [f"  {side} {pair[side]['memory_id']}: {pair[side]['body']}" for side in ("old", "new")]
    remedy = "settle ID new|duplicate|correction|conflict" if close_calls else "resolve ID old|new|both"
    show(pairs, *lines, f"To settle one: memoryguard conflicts {remedy}" if pairs else "There are none.")


@command("resolve")
@click.argument("conflict_id", metavar="ID")
@click.argument("keep", metavar="old|new|both")
@reason_option
@preview_option
def resolve(context: Context, **ruling: Any) -> None:
    """Keep one side of a conflict, or both. The other side stays wherever the kept one does not reach."""
    show_changed(context.call("conflict_resolve", **ruling))


@command("settle")
@click.argument("pending_id", metavar="ID")
@click.argument("relation", type=click.Choice(["new", "duplicate", "correction", "conflict"]))
def settle(context: Context, **ruling: str) -> None:
    """Say how the new memory of a close call relates to the old one."""
    result = context.call("apply_enrichments", items=[ruling])
    show(result, record_table(result["records"], "Both stay as they are."), undo_hint(result))


@command("list")
@all_option
def list_quarantined(context: Context, all_projects: bool) -> None:
    """List what was held back, masked."""
    show_list(
        context, "Nothing is in quarantine.", status="quarantined", all_projects=all_projects, limit=1000
    )


@command("purge")
@click.argument("memory_id", metavar="ID")
@yes_option
def purge(context: Context, memory_id: str, yes: bool) -> None:
    """Erase what was held back, with its original. There is no undo."""
    record = context.call("memory_read", memory_id=memory_id)
    if (status := record["status"]) != "quarantined":
        raise MemoryGuardError(
            "invalid_argument",
            f"{memory_id} is {status}, not quarantined. To erase it anyway, use `memoryguard memory purge`.",
        )
    erase(context, memory_id, yes, record["revision"])


_QUARANTINE = [
    list_quarantined,
    by_id("release", "quarantine_release", "Store the original text after all.", asks=True),
    purge,
]
COMMANDS = [
    log,
    undo,
    click.Group("conflicts", [list_conflicts, resolve, settle], help="See and settle contradictions."),
    click.Group("quarantine", _QUARANTINE, help="See, release or purge held-back secrets and injections."),
]
