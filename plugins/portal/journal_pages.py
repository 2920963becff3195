"""The console's pages for the task journal."""

from types import SimpleNamespace
from typing import Any, get_args

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row, new_id

from . import AUTHOR_PREFIX
from .journal import Status
from .pages import group_choices

_PAGE_SIZE = 50
_JOURNAL = {"statuses": get_args(Status), "author_prefix": AUTHOR_PREFIX, "page_size": _PAGE_SIZE}


def _tasks(context: Context, query: Any) -> Row:
    found = context.call(
        "journal_list",
        status=query["status"] or None,
        query=query["q"],
        all_projects=not context.project,
        limit=_PAGE_SIZE,
        offset=query.number("offset"),
    )
    return _JOURNAL | {"found": found, "groups": group_choices(context), "operation_id": new_id("o")}


def _task(context: Context, query: Any) -> Row:
    task = context.call("journal_read", task_id=query["id"], limit=_PAGE_SIZE, offset=query.number("offset"))
    return _JOURNAL | {"task": task, "revealed": {}, "operation_id": new_id("o")}


def _record(operation: str, message: str, *fields: str) -> Any:
    def act(context: Context, form: Any) -> Row:
        context.choose_group(form["group"] or context.group)
        event = context.call(operation, **{name: form[name] for name in (*fields, "text", "operation_id")})
        offset = (event["number"] - 1) // _PAGE_SIZE * _PAGE_SIZE
        return {
            "message": message,
            "details": [f"Masked for agents: {label}" for label in event["masked"]],
            "go": {"page": "journal/task", "id": event["task_id"], "offset": offset},
        }

    return act


def _on_original(operation: str, message: str) -> Any:
    def act(context: Context, form: Any) -> str:
        context.call(operation, task_id=form["task_id"], number=form.number("number"))
        return message

    return act


def _reveal(context: Context, form: Any) -> Row:
    texts = context.call("journal_original", task_id=form["task_id"], number=form.number("number"))
    return {"show": {"revealed": {form.number("number"): texts}}}


def _purge(context: Context, form: Any) -> Row:
    context.call("journal_purge", task_id=form["task_id"], expected_events=form.number("events") or None)
    return {"message": "Erased the task.", "erased": True, "go": {"page": "journal"}}


PAGES = [
    SimpleNamespace(
        name="journal",
        title="Task journal",
        template="portal/journal.html",
        view=_tasks,
        actions={"create": _record("journal_create", "Started the task.", "title")},
        order=92,
    ),
    SimpleNamespace(
        name="journal/task",
        title="Task",
        template="portal/task.html",
        view=_task,
        actions={
            "append": _record("journal_append", "Added.", "task_id", "kind", "target"),
            "status": _record(
                "journal_set_status", "Changed the status.", "task_id", "status", "expected_status"
            ),
            "reveal": _reveal,
            "release": _on_original("journal_release", "Released. Agents now read it as it was written."),
            "discard": _on_original("journal_discard", "Erased the original."),
            "purge": _purge,
        },
    ),
]
