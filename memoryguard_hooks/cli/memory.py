"""The `memory` commands."""

import json
import sys
from collections.abc import Callable
from typing import Any, get_args

import click

from ..memory import records, team
from ..memory.context import Context
from ..memory.fields import Kind, Scope
from ..operations.arguments import Status, more_hint
from ..storage.tables import CUES, Row
from ..text.times import local
from .asking import confirmed, effect_lines, preview_option, yes_option
from .checks import check_lines
from .delivery import wrong
from .output import alias, command, printable, show, table, undo_hint

scope_option = click.option(
    "--scope", type=click.Choice(get_args(Scope)), help="project (the default), or user for every project."
)
kind_option = click.option("--kind", type=click.Choice(get_args(Kind)))
priority_option = click.option("--priority", type=click.IntRange(-100, 100), help="Higher ones come first.")
reason_option = click.option("--reason", help="Why, for the log.")
group_option = click.option("--group", help="Write to this group instead of the shared one.")
status_option = click.option("--status", type=click.Choice(get_args(Status)), default="active")
all_option = click.option("--all", "all_projects", is_flag=True, help="Every project, not only this one.")


_ASKS = {"rule": "being a rule", "lock": "a lock", "everywhere": "every project", "checks": "stopping calls"}


def not_an_option(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    """A sentence may start with a dash, but a mistyped option must not become a memory's text."""
    if text and text.startswith("-") and " " not in text:
        raise click.NoSuchOption(text)
    return text


def cue_options(function: Callable[..., None]) -> Callable[..., None]:
    cues = {
        "--keyword": "Another word that a task might use for it.",
        "--path": "A file, folder or glob: it comes when one is read or changed.",
        "--command": "A command pattern: it comes when that is run.",
        "--error": "A piece of an error: it comes when a command fails with that.",
    }
    ending = click.option("--expires", "expires_at", metavar="DATE", help="The last day on which it holds.")
    function = ending(function)
    for flag, meaning in reversed(cues.items()):
        function = click.option(flag, f"{flag[2:]}s", multiple=True, help=meaning)(function)
    return function


def add_memory(context: Context, text: str, group: str | None, **options: Any) -> None:
    if group:
        context.choose_group(group)
    result = context.call("memory_write", body=text, **options)
    show(result, *written_lines(result))


def written_lines(result: Row) -> list[str]:
    where = "this project" if result["scope"] == "project" else "every project"
    what = "rule" if result["injection_policy"] == "always" else result["kind"]
    outcome = "Held back" if result["status"] == "quarantined" else result["mutation_kind"].capitalize()
    return [
        f"{outcome}: {result['memory_id']} ({what}, {where}). {result['reason']}",
        *(f"Close to {each['memory_id']}: {each['body']}" for each in result["related"]),
        *check_lines(result),
        *result.get("warnings", []),
        "To settle it: memoryguard conflicts list" if result["mutation_kind"] == "conflicted" else "",
        undo_hint(result),
    ]


def record_table(found: list[Row], empty: str) -> str:
    def marks(record: Row) -> str:
        rule = record["injection_policy"] == "always"
        flags = {"rule": rule, "locked": record["locked"], record["status"]: record["status"] != "active"}
        flags |= {record["enforcement"]: record["status"] not in records.RETIRED} if rule else {}
        flags["(lifted)"] = "lifted_until" in record
        flags["excepted here"] = "applies_here" in record
        return " ".join([record["kind"], *(name for name, on in flags.items() if on)])

    def text(record: Row) -> str:
        rivals = ", ".join(record.get("conflicts_with", []))
        stale = f" [possibly stale: {record['possibly_stale']}]" if "possibly_stale" in record else ""
        asks = f" [asks for: {', '.join(_ASKS[each] for each in record['asks'])}]" if "asks" in record else ""
        asks += "".join(f" [it {each['verb']} {each['what']}]" for each in record.get("stops", []) if asks)
        stale += f" [only for {', '.join(record['only_for'])}]" if "only_for" in record else ""
        stale += " [from the team]" * (record.get("origin") == team.TEAM)
        end = f" [until {local(record['expires_at'])}]" if record.get("expires_at") else ""
        return str(record["body"]) + (f" [conflicts with {rivals}]" if rivals else "") + end + stale + asks

    rows = [(record["memory_id"], record["scope"], marks(record), text(record)) for record in found]
    return table(("Id", "Scope", "Kind", "Text"), rows, empty)


def show_changed(result: Row) -> None:
    if result.get("preview"):
        show(result, result["reason"], *effect_lines(result), "Preview: nothing was kept.")
    else:
        show(
            result,
            result.get("reason", ""),
            record_table([result], ""),
            *check_lines(result),
            undo_hint(result),
        )


def show_list(context: Context, empty: str, **filters: Any) -> None:
    listed = context.call("memory_list", **filters)
    show(listed["items"], record_table(listed["items"], empty), more_hint(listed))


@command("add", free_text=True)
@click.argument("text", callback=not_an_option)
@kind_option
@scope_option
@priority_option
@group_option
@cue_options
@click.option("--supersedes", metavar="ID", help="The memory that it corrects.")
def add(context: Context, **options: Any) -> None:
    """Save a memory."""
    add_memory(context, **options)


@command("search", free_text=True)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@status_option
@click.option("--limit", type=click.IntRange(1, 20), default=5)
def search(context: Context, words: tuple[str, ...], **options: Any) -> None:
    """Search this project's memories and those for every project."""
    found = context.call("memory_search", query=" ".join(words), **options)
    outside = " No project is open here, so only the memories for every project were searched."
    show(found, record_table(found, "Nothing matches." + outside * (not context.checkout)))


@command("list")
@status_option
@kind_option
@all_option
@click.option("--limit", type=click.IntRange(1, 1000), default=50)
@click.option("--offset", type=click.IntRange(0), default=0)
def list_memories(context: Context, **filters: Any) -> None:
    """List memories, newest first."""
    show_list(context, "No memories here. Add one with `memoryguard remember TEXT`, or try --all.", **filters)


@command("show")
@click.argument("memory_id", metavar="ID")
def show_memory(context: Context, memory_id: str) -> None:
    """Show a memory with its provenance and its chain."""
    record = context.call("memory_read", memory_id=memory_id)
    details = [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in record.items()
        if name not in ("body", "provenance", "chain", "origin") and value not in (None, "", [], {})
    ]
    for source in record["provenance"]:
        session = f" in {source['session_id']}" if source["session_id"] else ""
        session += f" from {source['file']}" if "file" in source else ""
        wording = f": {source['wording']}" if "wording" in source else ""
        details.append(
            (
                "written",
                f"{source['at']} by {source['agent_instance_id']} ({source['door']}){session}{wording}",
            )
        )
    details += [
        ("chain", f"{each['memory_id']} ({each['status']}) {each['body']}") for each in record["chain"]
    ]
    delivery = context.call("delivery_read", memory_id=memory_id)
    details += [("comes at", f"{each['cue']} {each['trigger']}") for each in delivery["triggers"]]
    details += [("called wrong at", each["cue"]) for each in delivery["wrong"]]
    if last := delivery["last_given"]:
        details.append(("last given", f"{last['at']} to {last['agent_instance_id']} ({last['cue']})"))
    show(record | delivery, record["body"] + "\n", table(("Field", "Value"), details, ""))


@command("edit", free_text=True)
@click.argument("memory_id", metavar="ID")
@click.argument("body", metavar="[TEXT]", required=False, callback=not_an_option)
@kind_option
@priority_option
@click.option(
    "--scope", type=click.Choice(get_args(Scope)), help="project for only this one, or user for every one."
)
@click.option(
    "--policy", "injection_policy", type=click.Choice(["relevant", "always"]), help="always: a rule."
)
@cue_options
@reason_option
@preview_option
def edit(context: Context, **changes: Any) -> None:
    """Change a memory in place. Cues that you give replace those of their kind, and "" clears them."""
    changes |= {name: [*filter(None, changes[name])] if changes[name] else None for name in CUES}
    show_changed(context.call("memory_update", **changes))


def by_id(name: str, operation: str, summary: str, *, asks: bool = False) -> click.Command:
    """A command that applies one operation to one memory. With `asks`, a terminal sees the change first."""

    def run(context: Context, memory_id: str, preview: bool, yes: bool) -> None:
        show_changed(confirmed(context, operation, yes=yes or not asks, preview=preview, memory_id=memory_id))

    run.__doc__ = summary
    return command(name)(click.argument("memory_id", metavar="ID")(preview_option(yes_option(run))))


@command("proposals")
@all_option
def proposals(context: Context, all_projects: bool) -> None:
    """List what waits for your yes."""
    found = context.call("proposal_list", all_projects=all_projects, limit=1000)["items"]
    answer = "To answer: memoryguard memory accept ID, or decline ID" * bool(found)
    show(found, record_table(found, "Nothing waits here." + " Try --all." * (not all_projects)), answer)


@command("versions")
@click.argument("memory_id", metavar="ID")
def versions(context: Context, memory_id: str) -> None:
    """List a memory's revisions."""
    found = context.call("memory_versions", memory_id=memory_id)
    rows = [
        (each["revision"], each["updated_at"][:19], each["by"], each["status"], each["body"])
        for each in found
    ]
    show(found, table(("Revision", "When (UTC)", "By", "Status", "Text"), rows, "No revision is on record."))


@command("rollback")
@click.argument("memory_id", metavar="ID")
@click.argument("revision", type=int)
@preview_option
def rollback(context: Context, **target: Any) -> None:
    """Give a memory the text that it had at REVISION."""
    show_changed(context.call("memory_rollback", **target))


@command("merge")
@click.argument("memory_ids", metavar="ID ID...", nargs=-1, required=True)
@click.option("--preview", is_flag=True, help="Say whether it is safe, and change nothing.")
@click.option("--force", is_flag=True, help="Merge them even if they are not clear duplicates.")
@click.option("--keep", metavar="ID", help="With --force, the one to keep.")
@yes_option
def merge(
    context: Context, memory_ids: tuple[str, ...], preview: bool, force: bool, keep: str | None, yes: bool
) -> None:
    """Merge duplicates. The one that best stands for them all is kept, and the others are superseded."""
    if keep and not (force or preview):
        raise click.UsageError("--keep goes with --force: a safe merge keeps the one that loses nothing.")
    if preview:
        result = context.call("memory_merge_safe_preview", memory_ids=memory_ids, keep=keep)
        kept = f"{result['keep']['memory_id']} would be kept."
        show(result, kept, *(result["objections"] or ["It is safe."]), *effect_lines(result))
    elif force:
        show_changed(
            confirmed(context, "memory_merge", yes=yes, preview=False, keep=keep, memory_ids=memory_ids)
        )
    else:
        show_changed(context.call("memory_merge_safe", memory_ids=memory_ids))


@command("purge")
@click.argument("memory_id", metavar="ID")
@yes_option
def purge(context: Context, memory_id: str, yes: bool) -> None:
    """Erase a memory from the store, its versions, the ledger and the backups. There is no undo."""
    erase(context, memory_id, yes)


def erase(context: Context, memory_id: str, yes: bool, revision: int | None = None) -> None:
    if not yes and sys.stdin.isatty():
        record = context.call("memory_read", memory_id=memory_id)
        click.confirm(f'Erase "{printable(record["body"][:200])}" for good?', abort=True, err=True)
        revision = revision or record["revision"]
    result = context.call("memory_purge", memory_id=memory_id, expected_revision=revision)
    show(
        result,
        *result["warnings"],
        f"Erased {memory_id}. A copy may remain in:",
        *(f"- {place}" for place in result["may_remain_in"]),
    )


_SUBCOMMANDS = [
    *(add, search, list_memories, show_memory, edit, versions, rollback, merge, purge, proposals, wrong),
    by_id("accept", "memory_accept", "Say yes to a proposed memory, or to what a rule asks for.", asks=True),
    by_id("decline", "memory_decline", "Say no to a proposed memory, or to what a rule asks for."),
    by_id("restore", "memory_restore", "Bring back a deleted or superseded memory."),
    by_id("lock", "memory_lock", "Keep agents and later writes from changing a memory."),
    by_id("unlock", "memory_unlock", "Let agents change a memory again."),
    by_id("delete", "memory_delete", "Delete a memory or a rule. It can be restored."),
]
COMMANDS = [
    click.Group("memory", _SUBCOMMANDS, help="Add, find and correct memories."),
    alias("remember", add, summary="Save a memory for all your agents. Short for `memory add`."),
    alias("search", search, summary="Search your memories. Short for `memory search`."),
]
