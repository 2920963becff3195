"""The console's pages: the task journal, and connections and permissions."""

from types import SimpleNamespace
from typing import Any, get_args

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row, new_id
from memoryguard_hooks.text.times import clock

from . import AUTHOR_PREFIX
from .journal import Status

_PAGE_SIZE = 50
_JOURNAL = {"statuses": get_args(Status), "author_prefix": AUTHOR_PREFIX, "page_size": _PAGE_SIZE}


def _groups(context: Context) -> list[tuple[str, str]]:
    groups = {"shared", *filter(None, (each["share_group_id"] for each in context.call("binding_list")))}
    return [(group, f"Group {group}") for group in sorted(groups)]


def _tasks(context: Context, query: Any) -> Row:
    found = context.call(
        "journal_list",
        status=query["status"] or None,
        query=query["q"],
        all_projects=not context.project,
        limit=_PAGE_SIZE,
        offset=query.number("offset"),
    )
    return _JOURNAL | {"found": found, "groups": _groups(context), "operation_id": new_id("o")}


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


def _connections(context: Context, query: Any) -> Row:
    """For every project, whichever is chosen: nothing that is open should be out of sight."""
    status, grants = context.call("portal_status"), context.call("portal_grants", limit=1000)["items"]
    ids = [*(each["exposure_id"] for each in status["exposures"]), *(each["grant_id"] for each in grants)]
    return {
        "address": status.pop("url"),  # In a template, `url` makes links.
        **status,
        "grants": grants,
        "seen": " ".join(ids) or "nothing",
        "ended": context.call("portal_grants", ended=True, limit=10)["items"],
        "groups": _groups(context),
        "clock": clock,
    }


def _ending(context: Context, form: Any, operation: str, **arguments: object) -> Row:
    """Run an operation that may end only the exposures and grants that the page showed."""
    return dict(context.call(operation, **arguments, expected_ids=form["seen"].split() or None))


def _expose(context: Context, form: Any) -> str:
    chosen = {"project": form["project_ref"], "scopes": form.all("scope"), "group": form["group"]}
    done = _ending(context, form, "portal_expose", **chosen, minutes=form.number("minutes"))
    return f"Exposed {done['project']}.{_revoked(done)}"


def _unexpose(context: Context, form: Any) -> str:
    done = _ending(context, form, "portal_unexpose", project=form["project_ref"])
    return f"{done['project']} is no longer exposed.{_revoked(done)}"


def _revoke(context: Context, form: Any) -> str:
    done = _ending(context, form, "portal_revoke", grant_id=form["grant_id"], all=bool(form["all"]))
    return _revoked(done).strip() or "Nothing was revoked: that had ended. Any grant below is still live."


def _forget(context: Context, form: Any) -> str:
    done = _ending(context, form, "portal_forget", client_id=form["client_id"])
    return f"Removed the client.{_revoked(done)}"


def _check(context: Context, form: Any) -> Row:
    tools = context.call("portal_check")["tools"]
    listed = f"listed {len(tools)} tools" if tools else "found no tools, as nothing is exposed"
    return {"message": f"The portal works. The check connected, {listed}, and revoked itself."}


def _revoked(done: Row) -> str:
    count = done["revoked"]
    return f" Revoked {count} grant{'s' * (count > 1)}." if count else ""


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
    SimpleNamespace(
        name="connections",
        title="Connections and permissions",
        template="portal/connections.html",
        view=_connections,
        actions={
            "expose": _expose,
            "unexpose": _unexpose,
            "revoke": _revoke,
            "forget": _forget,
            "check": _check,
        },
        order=94,
        commands={"portal (?:status|grants|clients)": "Connections and permissions"},
    ),
]
