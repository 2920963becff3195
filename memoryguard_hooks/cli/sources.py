"""The `source` commands."""

import click

from ..memory.context import Context
from .output import command, show, table, undo_hint


@command("add")
@click.argument("path", default=".")
def add(context: Context, path: str) -> None:
    """Let MemoryGuard read the files in a project's folder."""
    source = context.call("source_add", path=path)
    state = "authorized" if source["decision_id"] else "already authorized"
    said = f"{source['path']} is {state} as {source['source_id']}, in each of its worktrees."
    hints = context.plugins.call("memoryguard_hint", context=context, topic="source_added")
    show(source, said, *hints, undo_hint(source))


@command("list")
def list_sources(context: Context) -> None:
    """List the authorized folders."""
    sources = context.call("list_sources")
    rows = [(source["source_id"], source["path"]) for source in sources]
    show(
        sources,
        table(("Id", "Folder"), rows, "No folder is authorized. Add one with `memoryguard source add`."),
    )


@command("remove")
@click.argument("source", metavar="PATH|ID")
def remove(context: Context, source: str) -> None:
    """Withdraw a folder's authorization."""
    removed = context.call("source_remove", source=source)
    above = removed["still_read_in"]
    fate = f"is no source now, but is still read as part of {above}" if above else "is no longer authorized"
    show(removed, f"{removed['path']} {fate}.", undo_hint(removed))


COMMANDS = [
    click.Group("source", [add, list_sources, remove], help="Choose which projects' files may be read.")
]
