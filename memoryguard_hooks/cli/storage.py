"""The `storage` commands, and `upgrade`."""

import sys
from typing import Any

import click
from rich.filesize import decimal as in_units

from ..memory.context import Context
from ..storage.backups import CARE_DAYS
from ..storage.tables import Row
from .output import command, show, table

apply_option = click.option("--apply", is_flag=True, help="Do it, after a backup. Otherwise nothing changes.")
_NO_FILES = "Nothing is stored yet."
_KEPT = f"Backups stay for {CARE_DAYS} days or more, with what was swept. Delete them if that must go sooner."


def waiting_for(context: Context, operation: str, **arguments: object) -> Any:
    """Not as a task, since registering one would open, and so migrate, the store."""
    from rich.console import Console

    with Console(stderr=True).status("Working...") as status:
        context.progress = lambda done, total: status.update(f"File {done + 1} of {total}...")
        return context.call(operation, **arguments)


def _failures(files: list[Row]) -> list[str]:
    newer = "was written by a newer MemoryGuard and was left untouched. Upgrade the package."
    return [
        file["error"] or f"{file['path']} {newer}"
        for file in files
        if file["error"] or file["state"] == "too_new"
    ]


@command("audit")
def audit(context: Context) -> None:
    """Check every database: its integrity, its references and its schema."""
    result = waiting_for(context, "storage_audit")
    troubled = {problem["file"] for problem in result["problems"]}
    rows = [
        (file["name"], "unsound" if file["state"] == "ok" and file["name"] in troubled else file["state"])
        for file in result["files"]
    ]
    problems = [
        f"{each['file']}, {each['check']}: {each['message']}"
        + (f" ({each['count']:,}: {', '.join(each['examples'])})" if each["examples"] else "")
        for each in result["problems"]
    ]
    unchecked = [f"Not checked: {file['error']}" for file in result["files"] if file["state"] == "busy"]
    show(result, table(("File", "State"), rows, _NO_FILES), *problems, *unchecked)
    sys.exit(1 if problems or unchecked else 0)


@command("report")
def report(context: Context) -> None:
    """Show what takes up space in the data directory."""
    result = context.call("storage_report")
    files = [
        (file["name"], file["state"], in_units(file["bytes"]), in_units(file["reclaimable_bytes"]))
        for file in result["files"]
    ]
    folders = [(folder["name"], in_units(folder["bytes"])) for folder in result["folders"]]
    show(
        result,
        f"{result['data_directory']} holds {in_units(result['total_bytes'])}.\n",
        table(("Database", "State", "Size", "Reclaimable"), files, _NO_FILES),
        "\n" + table(("Folder", "Size"), folders, ""),
        *(f"Backup: {backup['path']} ({in_units(backup['bytes'])})" for backup in result["backups"]),
    )


@command("sweep")
@apply_option
def sweep(context: Context, apply: bool) -> None:
    """Remove what has expired or was left over. Memories, their versions and the ledger always stay."""
    result = waiting_for(context, "storage_sweep", apply=apply)
    rows = [(f"{count:,}", name) for name, count in result["counts"].items()]
    show(
        result,
        table(("Removed" if apply else "Would remove", "What"), rows, "There is nothing to sweep."),
        *(f"Backup, which still holds what was removed: {path}" for path in result["backups"]),
        _KEPT if result["backups"] else "",
        "Nothing was changed. Add --apply to remove these." if rows and not apply else "",
        *result["errors"],
    )
    sys.exit(1 if result["errors"] else 0)


@command("compact")
@apply_option
def compact(context: Context, apply: bool) -> None:
    """Give the free space inside the databases back to the disk. No row changes."""
    result = waiting_for(context, "storage_compact", apply=apply)
    gain = "freed_bytes" if apply else "reclaimable_bytes"
    rows = [(f["name"], in_units(f["bytes"]), in_units(f[gain]), f["backup"] or "") for f in result["files"]]
    failures = _failures(result["files"])
    show(
        result,
        table(("File", "Size", "Freed" if apply else "Would free", "Backup" * apply), rows, _NO_FILES),
        _KEPT if any(file["backup"] for file in result["files"]) else "",
        "Nothing was changed. Add --apply to compact them." if rows and not apply else "",
        *failures,
    )
    sys.exit(1 if failures else 0)


def groups_in_words(groups: dict[str, str | None]) -> str:
    """Where the agents are once the store has been replaced."""
    places = (
        f"{agent} is {f'in the group {group}' if group else 'cut off'}. " for agent, group in groups.items()
    )
    return (
        f"{''.join(places)}A host that is not named here joins the group shared when you repair it. "
        "Check them with `memoryguard groups list`."
    )


@command("start-anew")
def start_anew(context: Context) -> None:
    """Give up a damaged or lost store for an empty one. The old file and its backups are kept."""
    result = context.call("storage_start_anew")
    show(
        result,
        "The store is new and empty: no rule applies.",
        groups_in_words(result["groups"]),
        f"The old file is kept as {result['damaged_file']}." if result["damaged_file"] else "",
        *(f"Kept until you delete it: {path}" for path in result["backups"]),
        "`memoryguard doctor --restore` can still bring those memories in." if result["backups"] else "",
        "Next: memoryguard provider repair all",
    )


@command("upgrade")
@click.option("--preview", is_flag=True, help="Show what would be migrated, and change nothing.")
def upgrade(context: Context, preview: bool) -> None:
    """Bring the databases to this release's format now.

    Otherwise that happens on their first use. The package itself is upgraded with pipx, uv or pip.
    """
    result = waiting_for(context, "storage_upgrade", preview=preview)
    rows = [
        (file["name"], f"{file['format']} -> {file['current_format']}", file["backup"] or "")
        for file in result["files"]
        if file["state"] in ("outdated", "upgraded")
    ]
    rows += [
        (file["name"], "its text index", "")
        for file in result["files"]
        if file["state"] == "ok" and file["old_index"] and not file["error"]
    ]
    failures = _failures(result["files"])
    headings = ("Would upgrade" if preview else "Upgraded", "Format", "Backup")
    show(result, table(headings, rows, "" if failures else "Every database is up to date."), *failures)
    sys.exit(1 if failures else 0)


COMMANDS = [
    click.Group(
        "storage", [audit, report, sweep, compact, start_anew], help="Check and tidy the data directory."
    ),
    upgrade,
]
