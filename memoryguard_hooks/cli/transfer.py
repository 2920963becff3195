"""The `export` and `import` commands."""

import sys

import click

from ..context import Context
from ..storage.tables import Row
from .memory import scope_option
from .output import command, show, table, wants_json


@command("export")
@click.argument("file")
def export(context: Context, file: str) -> None:
    """Write all memories, rules and projects to FILE. It is JSON Lines, and holds the ledger too."""
    result = context.call("memory_export", path=file)
    counts = result["counts"]
    show(
        result, f"Wrote {result['path']} (memories: {counts['memories']}, decisions: {counts['decisions']})."
    )


@command("import")
@click.argument("path")
@scope_option
@click.option("--preview", "--dry-run", is_flag=True, help="Show what would happen, and keep nothing.")
@click.option("--yes", is_flag=True, help="In a terminal, skip the preview and the question.")
def import_(context: Context, path: str, scope: str | None, preview: bool, yes: bool) -> None:
    """Import an export, or Markdown notes. PATH can be CLAUDE.md, AGENTS.md or a native memory folder."""
    if not (preview or yes or wants_json()) and sys.stdin.isatty():
        _report(context.call("memory_import", path=path, scope=scope, preview=True))
        click.confirm("Import this?", abort=True)
    _report(context.call("memory_import", path=path, scope=scope, preview=preview))


def _report(result: Row) -> None:
    rows = [
        (
            item["outcome"],
            item["text"] if item["outcome"] == "created" else f"{item['text']}\n({item['reason']})".strip(),
        )
        for item in result.get("items", [])
    ]
    counts = (
        ", ".join(f"{outcome}: {count}" for outcome, count in result["counts"].items()) or "nothing found"
    )
    show(
        result,
        table(("Outcome", "Text"), rows, ""),
        *(f"Mandatory rule: {body}" for body in result.get("new_rules", [])),
        f"{'Preview, nothing kept' if result['preview'] else 'Imported'} ({counts}).",
        f"To undo: memoryguard undo --session {result['session_id']}" if result["session_id"] else "",
    )


COMMANDS = [export, import_]
