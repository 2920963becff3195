"""`memoryguard codegraph` and `source preview`."""

import os
import time
from collections import Counter
from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.cli.tasks import run_with_progress
from memoryguard_hooks.operations.arguments import more_hint

from . import graphs
from .operations import all_chosen

source_option = click.option("--source", "codegraph_source_id", metavar="ID", help="One of several sources.")
limit_option = click.option("--limit", type=click.IntRange(1, 500))
offset_option = click.option("--offset", type=click.IntRange(0))
_NOTHING_READ = (
    "No source file was read. A repository inside the folder is not entered: add it as a source of its own. "
    "`memoryguard codegraph unread` lists what was skipped."
)


def _symbols(symbols: list[dict[str, Any]], empty: str) -> str:
    rows = [
        (
            f"{each['path']}:{each.get('call_line') or each['line']}",
            each["kind"],
            each["qualified_name"] + ("" if each.get("resolved", True) else " (possible)"),
        )
        for each in symbols
    ]
    return table(("Where", "Kind", "Name"), rows, empty)


def _facts(facts: dict[str, Any]) -> str:
    def spelt(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{k} {v}" for k, v in value.items()) or "none"
        return str(value)

    return "\n".join(
        f"{name.replace('_', ' ').capitalize()}: {spelt(value)}" for name, value in facts.items()
    )


def _gaps(result: dict[str, Any]) -> str:
    counts = ", ".join(f"{count} {why}" for why, count in result.get("unread_files", {}).items() if count)
    return counts and f"Files that may hide callers: {counts}. See `memoryguard codegraph unread`."


def _named(name: str) -> str:
    """People type paths from where they stand."""
    return os.path.abspath(name) if os.path.isfile(name) else name


@command("build")
@source_option
def build(context: Context, codegraph_source_id: str | None) -> None:
    """Build this worktree's graph, or catch it up."""
    counts: Counter[str] = Counter()
    for source in all_chosen(context, codegraph_source_id):
        arguments, place = {"codegraph_source_id": source.id}, graphs.folder(context, source)
        counts.update(run_with_progress(context, f"Reading {source.folder}", graphs.BUILD, arguments, place))
    show(counts, _facts(counts), _NOTHING_READ * (not counts["files"]))


@command("status")
@source_option
def status(context: Context, **arguments: Any) -> None:
    """Show what the graph holds, and what was skipped."""
    result = context.call("codegraph_status", **arguments)
    task = result["task"] and " ".join(filter(None, map(result["task"].get, ("task_id", "status", "error"))))
    synced = result["synced_at"] and time.strftime("%Y-%m-%d %H:%M", time.localtime(result["synced_at"]))
    others = [f"{each.id} ({each.folder})" for each in context.sources if each.folder != result["folder"]]
    facts = _facts({**result, "synced_at": synced or "never", "task": task or "none"})
    show(result, facts, *(f"Another source, for --source: {each}" for each in others))


@command("unread")
@limit_option
@offset_option
@source_option
def unread(context: Context, **arguments: Any) -> None:
    """List the files that were skipped or only partly parsed."""
    result = context.call("codegraph_unread", **arguments)
    rows = [(each["path"], each["reason"]) for each in result["items"]]
    show(result, table(("Path", "Why"), rows, "Every file was read."), more_hint(result))


@command("lookup")
@click.argument("name", metavar="PATH_OR_NAME")
@limit_option
def lookup(context: Context, name: str, **arguments: Any) -> None:
    """Show a definition, its callers with their lines, its tests and the memories about it."""
    result = context.call("codegraph_lookup", symbol=_named(name), **arguments)
    lines = []
    for key, found in result.items():
        if key == "memories":
            found = [f"{each['memory_id']} {each['body']}" for each in found]
        elif key in ("more", "unread_files"):
            continue
        elif isinstance(found, dict):
            found = [f"{path}:{line}" for path, group in found.items() for line in group]
        left = result.get("more", {}).get(key)
        lines += [f"{key.replace('_', ' ').capitalize()}:", *(f"  {each}" for each in found or ["None."])]
        lines += [f"  {left} more: raise --limit."] * bool(left)
    show(result, *lines, _gaps(result))


@command("query")
@click.argument("query", metavar="NAME")
@limit_option
@offset_option
@source_option
def query(context: Context, query: str, **arguments: Any) -> None:
    """Find functions, classes and files by name."""
    result = context.call("codegraph_query", query=_named(query), **arguments)
    show(result, _symbols(result["symbols"], "Nothing matches."), more_hint(result))


def _calls(side: str, summary: str) -> click.Command:
    def run(context: Context, name: str, **arguments: Any) -> None:
        result = context.call(f"codegraph_{side}", symbol=_named(name), **arguments)
        # A call's line is in the caller's file.
        listed = [each if side == "callers" else each | {"call_line": None} for each in result[side]]
        title = f"{side.capitalize()} of {', '.join(each['id'] for each in result['symbols'])}:"
        counts = f"{result['resolved']} resolved, {result['possible']} possible." * bool(listed)
        more = "There are more: raise --limit, or give a fuller name." * result["truncated"]
        named = result.get("mentions")
        none = f"No call is seen. Lines that name it: {named}. See `memoryguard codegraph lookup`."
        show(result, title, _symbols(listed, none if named else "None."), counts, more, _gaps(result))

    run.__doc__ = summary
    return command(side)(click.argument("name")(limit_option(source_option(run))))


@command("affected")
@click.argument("name", metavar="PATH_OR_NAME")
@click.option("--depth", type=click.IntRange(1, 12))
@limit_option
@source_option
def affected(context: Context, name: str, **arguments: Any) -> None:
    """List the callers, importers and likely tests that a change would touch."""
    result = context.call("codegraph_affected", symbol=_named(name), **arguments)
    files = [
        f"{title}: {', '.join(result[key]) or 'none'}"
        for title, key in (("Importers", "importers"), ("Likely tests", "tests"))
    ]
    show(result, _symbols(result["callers"], "No call is seen."), *files, _gaps(result))


@command("path")
@click.argument("start")
@click.argument("end")
@source_option
def path(context: Context, start: str, end: str, **arguments: Any) -> None:
    """Show a shortest chain from START to END."""
    result = context.call("codegraph_path", start=_named(start), end=_named(end), **arguments)
    show(result, _symbols([each | {"call_line": None} for each in result["path"]], "There is no such chain."))


@command("auto")
@click.argument("state", type=click.Choice(["on", "off"]))
@click.option("--default", is_flag=True, help="For every project that has no switch of its own.")
def auto(context: Context, state: str, default: bool) -> None:
    """Switch automatic builds and updates on or off for this project. The graph is kept."""
    where = "by default" if default or not context.checkout else "for this project"
    show(context.call("codegraph_auto", on=state == "on", default=default), f"Automation is {state} {where}.")


@command("preview")
@click.argument("path", default=".")
def preview(context: Context, path: str) -> None:
    """Count the files that would be read in a folder, and those that would be skipped."""
    result = context.call("source_preview", path=path)
    show(result, _facts(result))


_SUBCOMMANDS = [
    *(build, status, unread, lookup, query, affected, path, auto),
    _calls("callers", "List what calls NAME."),
    _calls("callees", "List what NAME calls."),
]
COMMANDS: list[click.Command] = [
    click.Group("codegraph", _SUBCOMMANDS, help="Build and query the code graph of an authorized source."),
    click.Group("source", [preview]),
]
