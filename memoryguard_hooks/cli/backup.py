"""The `backup` and `restore` commands."""

from collections.abc import Iterator

import click
from rich.filesize import decimal as in_units

from ..memory.context import Context
from ..storage.tables import Row
from .asking import may_ask, preview_option, yes_option
from .output import command, show, table
from .storage import groups_in_words, waiting_for

_SHOWN = 20


@command("backup")
@click.argument("file")
@yes_option
def backup(context: Context, file: str, yes: bool) -> None:
    """Write everything that cannot be rebuilt to FILE, in ZIP format. Agents can go on working."""
    result = waiting_for(context, "backup_create", path=file)
    show(
        result,
        f"Wrote {result['path']} ({in_units(result['bytes'])}; memories: {result['memories']:,}).",
        f"Its parts: {', '.join(sorted(result['parts']))}. Only a vault is encrypted, so keep it private.",
        *result["left_out"],
    )


@command("restore")
@click.argument("file")
@click.option(
    "--replace",
    multiple=True,
    metavar="PART",
    help="Put this part of the backup, such as memory or vault, in the place of what is here.",
)
@preview_option
@yes_option
def restore(context: Context, file: str, replace: tuple[str, ...], preview: bool, yes: bool) -> None:
    """Bring in what a backup holds and is lacking here. What is newer here stays, and so do erasures.

    FILE is what `memoryguard backup` wrote, or a daily copy in the data directory's backups folder.
    """
    if not preview and may_ask(yes):
        rehearsal = waiting_for(context, "backup_restore", path=file, replace=replace, preview=True)
        show(rehearsal, *_report(rehearsal))
        click.confirm("Restore this?", abort=True)
    result = waiting_for(context, "backup_restore", path=file, replace=replace, preview=preview)
    show(result, *_report(result), "That was a preview: nothing was changed." * preview)


def _report(result: Row) -> Iterator[str]:
    yield f"The backup is of {result['created_at'][:16].replace('T', ' ')} UTC."
    rows = [
        (part["part"], part["outcome"], ", ".join(f"{name}: {n:,}" for name, n in part["counts"].items()))
        for part in result["parts"]
    ]
    yield table(("Part", "Would be" if result["preview"] else "Is", ""), rows, "")
    memory = result["parts"][0]
    changed = [item for item in memory.get("items", []) if item["outcome"] != "added"]
    for item in changed[:_SHOWN]:
        yield f"{item['memory_id']}, {item['outcome']}: {item['text'][:200]} {item['reason']}"
    if len(changed) > _SHOWN:
        yield f"And {len(changed) - _SHOWN:,} more; --json lists all."
    yield from (note for part in result["parts"] for note in part["notes"])
    yield from result["left_out"]
    yield from (f"What was here is kept as {path}." for path in result["kept"])
    if memory.get("groups"):
        yield groups_in_words(memory["groups"])
    if result["session_id"]:
        yield f"To undo the changes to memories: memoryguard undo --session {result['session_id']}"
    if memory["outcome"] == "restored" and not result["preview"]:
        yield "On a new machine, next: memoryguard setup"


COMMANDS = [backup, restore]
