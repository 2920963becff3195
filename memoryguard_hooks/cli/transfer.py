"""The `export` and `import` commands."""

import click

from ..memory.context import Context
from ..storage.tables import Row
from .asking import may_ask
from .memory import scope_option
from .output import command, printable, show, table
from .tasks import progress_bar

_EVERYTHING = "every project and group, personal rules, deleted text and the whole ledger"
_FOR_A_TEAMMATE = "one project's live memories, but none from private files such as CLAUDE.local.md"
_ALL_NOTES = "the live memories of every project and group, with personal rules"


@command("export")
@click.argument("file")
@click.option(
    "--project",
    is_flag=False,
    flag_value=".",
    metavar="[NAME]",
    help="Only the live memories of this project, or of the one named: what a teammate may have.",
)
@click.option("--all", "everything", is_flag=True, help=f"Everything: {_EVERYTHING}.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "markdown"]),
    help="markdown: live memories as plain notes, the default for a .md file. jsonl: for `import`.",
)
@click.option("--yes", is_flag=True, help="In a terminal, take this project without the question.")
def export(
    context: Context, file: str, project: str | None, everything: bool, form: str | None, yes: bool
) -> None:
    """Write memories to FILE, as JSON Lines or as plain Markdown notes.

    A terminal is asked which memories; a script gets everything.
    """
    if project and everything:
        raise click.UsageError("Give either --project or --all.")
    form = form or ("markdown" if file.lower().endswith((".md", ".markdown")) else "jsonl")
    whole = _ALL_NOTES if form == "markdown" else _EVERYTHING
    if not (project or everything) and may_ask(yes=False):
        project = (
            "." if context.checkout and (yes or _wants_this_project(context.checkout.name, whole)) else None
        )
        if not (context.checkout or yes):
            click.confirm(f"No project is open. Export {whole}?", abort=True, err=True)
    chosen = context.require_project() if project == "." else project
    result = context.call("memory_export", path=file, project=chosen, format=form)
    holds = _FOR_A_TEAMMATE if project else f"{whole}. For a teammate, use --project"
    show(result, f"Wrote {result['path']} (memories: {result['counts']['memories']}). It holds {holds}.")


def _wants_this_project(name: str, whole: str) -> bool:
    click.echo(f"project: the live memories of {printable(name)}, as for a teammate", err=True)
    click.echo(f"all: {whole}, as for your other machine", err=True)
    choice = click.prompt("Export", type=click.Choice(["project", "all"]), default="project", err=True)
    return bool(choice == "project")


@command("import")
@click.argument("path")
@scope_option
@click.option("--preview", "--dry-run", is_flag=True, help="Show what would happen, and keep nothing.")
@click.option("--yes", is_flag=True, help="Ask nothing, and take an export's rules as rules.")
@click.option("--follow/--no-follow", default=True, help="Whether memories change with an instruction file.")
def import_(context: Context, preview: bool, yes: bool, **options: object) -> None:
    """Import an export, or Markdown notes. PATH can be AGENTS.md, a repository or a native memory folder."""
    if not preview and may_ask(yes):
        with progress_bar(context, "Trying it out"):
            rehearsal = context.call("memory_import", **options, preview=True)
        _report(rehearsal)
        click.confirm("Import this?", abort=True)
        if rehearsal.get("needs_yes"):
            yes = click.confirm("Also take its rules and locks, and its changes to yours, as listed?")
    with progress_bar(context, "Trying it out" if preview else "Importing"):
        result = context.call("memory_import", **options, preview=preview, accept_rules=yes)
    _report(result)


def _report(result: Row) -> None:
    def text(item: Row) -> str:
        if "project_ref" in item:  # A record of an export.
            state = "" if item["status"] == "active" else f", {item['status']}"
            about = f"{item['memory_id']}, {item['project'] or 'every project'}{state}. {item['reason']}"
            return f"{item['text']}\n({about.strip()})"
        limit = f"\n(Only for {', '.join(item['paths'])}.)" if "paths" in item else ""
        reason = "" if item["outcome"] == "created" else f"\n({item['reason']})"
        return f"{item['text']}{limit}{reason}".strip()

    counts = (
        ", ".join(f"{outcome}: {count}" for outcome, count in result["counts"].items()) or "no memories found"
    )
    proposed = result.get("proposed", [])
    show(
        result,
        table(("Outcome", "Text"), [(item["outcome"], text(item)) for item in result["items"]], ""),
        f"And {more:,} more, which were simply added." if (more := result.get("unlisted")) else "",
        *(f"Mandatory rule: {body}" for body in result.get("new_rules", [])),
        *(
            f"Proposed {'rule' if 'rule' in each['asks'] else 'lock'} ({each['memory_id']}): {each['body']}"
            for each in proposed
        ),
        "Without your yes those are ordinary notes: import with --yes, or `memoryguard memory accept ID`."
        * bool(proposed),
        *result.get("left_out", []),
        f"{'Preview, nothing kept' if result['preview'] else 'Imported'} ({counts}).",
        *result.get("waiting", []),
        f"Later changes to {_some(followed)} will be taken in."
        if (followed := result.get("followed"))
        else "",
        f"To undo: memoryguard undo --session {result['session_id']}" if result["session_id"] else "",
    )


def _some(files: list[str]) -> str:
    return files[0] if len(files) == 1 else f"these {len(files)} instruction files"


COMMANDS = [export, import_]
