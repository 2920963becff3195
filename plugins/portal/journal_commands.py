"""`memoryguard journal`."""

import json
import os
from typing import Any, get_args

import click

from memoryguard_hooks import Context, MemoryGuardError, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.operations.arguments import more_hint, pages
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.home import write_private
from memoryguard_hooks.text.times import local

from . import AUTHOR_PREFIX
from .journal import Kind, Status

_STATUSES = get_args(Status)
_SHOWN_EVENTS = 1_000
_operation_id = click.option("--operation-id", help="A retry with the same id adds nothing.")
_all_projects = click.option("--all-projects", is_flag=True, help="Not only the current project's tasks.")


def _author(name: str) -> str:
    client = name.removeprefix(AUTHOR_PREFIX)
    return name if client == name else f'"{client}" (self-declared)'


def _need_a_project(context: Context, all_projects: bool) -> None:
    """An empty list or file would look as if there were no tasks."""
    if not (all_projects or context.checkout):
        raise MemoryGuardError(
            "project_required", "No project is open here. Work in a project's folder, or pass --all-projects."
        )


def _recorded(task: Row, message: str) -> None:
    labels = ", ".join(task["masked"])
    masked = labels and f"Masked for agents: {labels}. {_way_back(task['task_id'], task['number'])}"
    show(task, "Already recorded." if task["replayed"] else "", message, masked)


def _way_back(task_id: str, number: int) -> str:
    return f"If it is harmless, run `memoryguard journal release {task_id} {number}`."


def _lines(task_id: str, event: Row) -> str:
    what = f"{event['kind']}: {event['status']}" if event["kind"] in ("created", "status") else event["kind"]
    heading = f"\n{event['number']}. {what}, by {_author(event['author'])}, {local(event['created_at'])}"
    texts = event.get("original") or {name: event[name] for name in ("text", "target")}
    lines = [line for text in texts.values() for line in text.splitlines()]
    if "original" in event:
        lines.append(
            f"(Masked for agents: {', '.join(event['masked'])}. {_way_back(task_id, event['number'])})"
        )
    return "\n   ".join([heading, *lines])


@command("list")
@click.argument("query", default="")
@click.option(
    "--status", type=click.Choice(["unfinished", "finished", "all", *_STATUSES]), default="unfinished"
)
@click.option("--limit", type=click.IntRange(1, 1000), default=50)
@click.option("--offset", type=click.IntRange(0), default=0)
@_all_projects
def list_(context: Context, **options: Any) -> None:
    """List the unfinished tasks, or those whose title holds QUERY. An id finds any task."""
    _need_a_project(context, options["all_projects"])
    found = context.call("journal_list", **options)
    rows = [
        (
            task["task_id"],
            task["status"],
            task["share_group_id"],
            local(task["updated_at"]),
            _author(task["updated_by"]),
            task["title"],
        )
        for task in found["items"]
    ]
    show(
        found,
        table(("Task", "Status", "Group", "Changed", "By", "Title"), rows, "No tasks."),
        more_hint(found),
        _finished_hint(context, options),
    )


def _finished_hint(context: Context, options: Row) -> str:
    if options["status"] != "unfinished":
        return ""
    count = context.call("journal_list", **options | {"status": "finished", "limit": 1})["total"]
    return f"Finished tasks: {count:,}. To see them: --status finished" if count else ""


@command("show")
@click.argument("task_id")
@click.option("--offset", type=click.IntRange(0), help="How many of the oldest events to leave out.")
def show_(context: Context, task_id: str, offset: int | None) -> None:
    """Show a task with its latest events."""
    if offset is None:
        offset = max(0, context.call("journal_read", task_id=task_id, limit=1)["events"] - _SHOWN_EVENTS)
    task = context.call("journal_read", task_id=task_id, limit=_SHOWN_EVENTS, offset=offset)
    events = (_lines(task_id, event) for event in task["items"])
    earlier = f"For earlier events: --offset {max(0, offset - _SHOWN_EVENTS)}" if offset else ""
    show(task, f"{task['title']} ({task['status']})", *events, earlier, more_hint(task))


@command("create", free_text=True)
@click.argument("title")
@click.argument("text", default="")
@click.option("--group", help="For the agents of another group than the shared one.")
@_operation_id
def create(context: Context, group: str | None, **options: Any) -> None:
    """Start a task in the current project."""
    context.choose_group(group or context.group)
    task = context.call("journal_create", **options)
    _recorded(task, f"Created {task['task_id']}.")


@command("append", free_text=True)
@click.argument("task_id")
@click.argument("text", default="")
@click.option("--kind", type=click.Choice(get_args(Kind)), default="note")
@click.option("--target", default="", help="A URL, path, commit or id. A link needs one.")
@_operation_id
def append(context: Context, **options: Any) -> None:
    """Add a note, evidence or a link to a task."""
    task = context.call("journal_append", **options)
    _recorded(task, f"Added as event {task['number']}.")


@command("status", free_text=True)
@click.argument("task_id")
@click.argument("status", type=click.Choice(_STATUSES))
@click.argument("text", default="")
@_operation_id
def status(context: Context, **options: Any) -> None:
    """Change a task's status. TEXT says why."""
    task = context.call("journal_set_status", **options)
    _recorded(task, f"{task['task_id']} is {task['status']}.")


@command("export")
@click.argument("file", type=click.Path(dir_okay=False))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@_all_projects
def export(context: Context, file: str, force: bool, all_projects: bool) -> None:
    """Write the tasks and their events to FILE, as JSON."""
    _need_a_project(context, all_projects)
    path = os.path.realpath(file)
    if os.path.exists(path) and not (force and os.path.isfile(path)):
        raise MemoryGuardError("file_exists", f"{path} exists. Choose another name, or pass --force.")
    found = pages(context, "journal_export", all_projects=all_projects, limit=1000)
    tasks = [task for page in found for task in page["items"]]
    used = {task["project_ref"] for task in tasks}
    names = {p["project_ref"]: p["name"] for p in context.call("project_list") if p["project_ref"] in used}
    document = {"format": "memoryguard-journal", "version": 1, "exported_at": timestamp()}
    text = json.dumps(document | {"projects": names, "tasks": tasks}, ensure_ascii=False, indent=2)
    write_private(path, f"{text}\n".encode())
    show({"path": path, "tasks": len(tasks)}, f"Wrote {path} (tasks: {len(tasks)}).")


@command("original")
@click.argument("task_id")
@click.argument("number", type=int)
def original(context: Context, **event: Any) -> None:
    """Show a masked event as it was written, secrets and all."""
    texts = context.call("journal_original", **event)
    show(texts, *texts.values())


@command("release")
@click.argument("task_id")
@click.argument("number", type=int)
def release(context: Context, **event: Any) -> None:
    """Put back what was masked in an event, for everyone who reads the task."""
    show(context.call("journal_release", **event), "Released. Agents now read it as it was written.")


@command("discard")
@click.argument("task_id")
@click.argument("number", type=int)
@click.confirmation_option(prompt="Erase what was masked in this event for good?")
def discard(context: Context, **event: Any) -> None:
    """Erase the original of a masked event for good."""
    show(context.call("journal_discard", **event), "Erased the original.")


@command("purge")
@click.argument("task_id")
@click.confirmation_option(prompt="Erase this task and its events for good?")
def purge(context: Context, task_id: str) -> None:
    """Erase a task and its events for good."""
    show(context.call("journal_purge", task_id=task_id), f"Erased {task_id}.")


journal = click.Group(
    "journal",
    [list_, show_, create, append, status, export, original, release, discard, purge],
    help="Tasks that pass between you, your agents and the portal's clients.",
)
