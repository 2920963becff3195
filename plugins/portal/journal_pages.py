"""The console's pages for the task journal."""

from functools import partial
from types import SimpleNamespace
from typing import Any, get_args

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row, new_id

from . import AUTHOR_PREFIX
from .journal import Status
from .pages import group_choices

_PAGE_SIZE = 50
_JOURNAL = {"statuses": get_args(Status), "author_prefix": AUTHOR_PREFIX, "page_size": _PAGE_SIZE}


def _tasks(context: Context, query: Any) -> Row:
    """A search takes in finished tasks, unless a status is chosen."""
    listing = partial(context.call, "journal_list", query=query["q"], all_projects=not context.project)
    status = query["status"] or ("all" if query["q"].strip() else "unfinished")
    return _JOURNAL | {
        "found": listing(status=status, limit=_PAGE_SIZE, offset=query.number("offset")),
        "finished": listing(status="finished", limit=1)["total"] if status == "unfinished" else 0,
        "groups": group_choices(context),
        "operation_id": new_id("o"),
    }


def _task(context: Context, query: Any) -> Row:
    """`before` counts back from the latest event, on which a task opens."""
    read = partial(context.call, "journal_read", task_id=query["id"])
    end = max(1, read(limit=1)["events"] - max(0, query.number("before")))
    start = max(0, end - _PAGE_SIZE)
    task = read(limit=end - start, offset=start)
    return _JOURNAL | {"task": task, "start": start, "end": end, "revealed": {}, "operation_id": new_id("o")}


def _recorded(event: Row, message: str, form: Any, *sent: str) -> Row:
    """What else was typed on the page stays a draft."""
    for name in sent:
        form.pop(name, None)
    return {
        "message": message,
        "details": [f"Masked for agents: {label}" for label in event["masked"]],
        "go": {"page": "journal/task", "id": event["task_id"]},
        "show": {},
    }


def _create(context: Context, form: Any) -> Row:
    context.choose_group(form["group"] or context.group)
    event = context.call("journal_create", **{name: form[name] for name in ("title", "text", "operation_id")})
    return _recorded(event, "Started the task.", form, "title", "text")


def _append(context: Context, form: Any) -> Row:
    sent = ("kind", "text", "target")
    event = context.call(
        "journal_append", **{name: form[name] for name in (*sent, "task_id", "operation_id")}
    )
    return _recorded(event, "Added.", form, *sent)


def _set_status(context: Context, form: Any) -> Row:
    if form["status"] == form["expected_status"]:
        raise MemoryGuardError("invalid_argument", "Nothing was changed. Choose another status first.")
    asked = {name: form[name] for name in ("task_id", "status", "expected_status", "operation_id")}
    event = context.call("journal_set_status", **asked, text=form["why"])
    return _recorded(event, "Changed the status.", form, "status", "why")


def _on_original(operation: str, message: str) -> Any:
    def act(context: Context, form: Any) -> Row:
        context.call(operation, task_id=form["task_id"], number=form.number("number"))
        return {"message": message, "show": {}}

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
        actions={"create": _create},
        order=92,
        errors={"task_erased": "That form started a task that has been erased. Send it again for a new one."},
    ),
    SimpleNamespace(
        name="journal/task",
        title="Task",
        template="portal/task.html",
        view=_task,
        actions={
            "append": _append,
            "status": _set_status,
            "reveal": _reveal,
            "release": _on_original("journal_release", "Released. Agents now read it as it was written."),
            "discard": _on_original("journal_discard", "Erased the original."),
            "purge": _purge,
        },
    ),
]
