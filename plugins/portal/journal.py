"""The task journal's operations."""

import os
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, note_erased, operation
from memoryguard_hooks.operations.arguments import Limit, Offset, paged
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.letters import folded

from . import journal_originals as originals
from . import journal_store as store

Status = Literal["open", "in_progress", "blocked", "done", "cancelled"]
Filter = Literal["unfinished", "finished", "all", Status]
Kind = Literal["note", "evidence", "link"]
Text = Annotated[str, Meta(max_length=8_000)]
Number = Annotated[int, Meta(ge=1, le=store.MAX_EVENTS + 1)]
OperationId = Annotated[str, Meta(min_length=1, max_length=200)]
_FINISHED = "status IN ('done', 'cancelled')"
_WANTED = {"all": "1", "finished": _FINISHED, "unfinished": f"NOT {_FINISHED}"}


@operation("journal", words="tasks todo handoff work 任务 日志 列出 交接")
def journal_list(
    context: Context,
    *,
    status: Filter = "unfinished",
    query: Annotated[str, Meta(max_length=200)] = "",
    all_projects: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Row:
    """List the project's tasks, the last changed first. query keeps to titles that hold it, or is a task's
    id, which finds it in any status."""
    if not os.path.exists(store.path(context)):
        return paged([], 0, 0)
    where, values = store.in_view(context, all_projects)
    wanted = _WANTED.get(status, "status = :status")
    where += f" AND ({wanted} AND instr(folded(title), :query) OR task_id = :id)"
    values |= {"status": status, "id": query.strip(), "query": folded(query.strip())}
    with store.opened(context) as db:
        db.connection.create_function("folded", 1, folded)
        return store.list_tasks(context, db, where, values, "updated_at DESC, rowid DESC", limit, offset)


@operation("journal", words="task events handoff 任务 日志 读取 交接")
def journal_read(context: Context, *, task_id: str, limit: Limit = 50, offset: Offset = 0) -> Row:
    """Read a task and a page of its events, the oldest first."""
    with store.opened(context) as db:
        task = store.find_task(context, db, task_id)
        return task | paged(store.list_events(context, db, task_id, limit, offset), task["events"], offset)


@operation("journal", changes=True, words="task todo handoff start 任务 日志 创建 新建 交接")
def journal_create(
    context: Context,
    *,
    title: Annotated[str, Meta(max_length=200)],
    text: Text = "",
    status: Status = "open",
    operation_id: OperationId | None = None,
) -> Row:
    """Start a task that other agents can pick up. A retry with the same operation_id adds nothing."""
    if not title.strip():
        raise MemoryGuardError("invalid_argument", "The title is empty. Say what the task is.")
    # Made one line before the screen, which must see the title as it will be stored.
    asked = {"kind": "created", "title": " ".join(title.split()), "text": text, "status": status}
    return store.record(context, asked, operation_id)


@operation("journal", changes=True, words="task note evidence link progress 任务 日志 追加 记录 证据")
def journal_append(
    context: Context,
    *,
    task_id: str,
    text: Text = "",
    kind: Kind = "note",
    target: Annotated[str, Meta(max_length=2_000)] = "",
    operation_id: OperationId | None = None,
) -> Row:
    """Add a note, evidence or a link to a task. target is a URL, path, commit or id; a link needs one.
    A retry with the same operation_id adds nothing."""
    if not (target if kind == "link" else text).strip():
        needed = "target" if kind == "link" else "text"
        raise MemoryGuardError("invalid_argument", f"The {needed} is empty. Give one for this {kind}.")
    asked = {"kind": kind, "task_id": task_id, "text": text, "target": target}
    return store.record(context, asked, operation_id)


@operation("journal", changes=True, words="task claim finish done close reopen 任务 日志 状态 完成")
def journal_set_status(
    context: Context,
    *,
    task_id: str,
    status: Status,
    text: Text = "",
    expected_status: Status | None = None,
    operation_id: OperationId | None = None,
) -> Row:
    """Change a task's status; text says why. With expected_status, only one agent can claim a task."""
    asked = {"kind": "status", "task_id": task_id, "text": text, "status": status}
    return store.record(context, asked, operation_id, expected_status)


@operation("journal", words="tasks json 任务 日志 导出")
def journal_export(
    context: Context, *, all_projects: bool = False, limit: Limit = 20, offset: Offset = 0
) -> Row:
    """Give a page of the project's tasks, the oldest first, each with all of its events."""
    if not os.path.exists(store.path(context)):
        return paged([], 0, 0)
    with store.opened(context) as db:
        listed = store.list_tasks(context, db, *store.in_view(context, all_projects), "rowid", limit, offset)
        for task in listed["items"]:
            task["events"] = store.list_events(context, db, task["task_id"], task["events"])
        return listed


@operation("journal", operator=True)
def journal_original(context: Context, *, task_id: str, number: Number) -> Row:
    """Give a masked event as it was written, secrets and all."""
    with store.opened(context) as db:
        return store.find_original(context, db, task_id, number)


@operation("journal", changes=True, operator=True)
def journal_release(context: Context, *, task_id: str, number: Number) -> Row:
    """Put back what was masked in an event, for everyone who reads the task."""
    event = {"task_id": task_id, "number": number}
    with store.opened(context) as db:
        with db.transaction():
            original = store.find_original(context, db, task_id, number)
            store.rewrite(db, {"target": "", "masked": "[]"} | original | event)
        originals.discard(context, task_id, number)
    return event


@operation("journal", changes=True, operator=True)
def journal_discard(context: Context, *, task_id: str, number: Number) -> Row:
    """Erase the original of a masked event for good. The masked text stays."""
    with store.opened(context) as db, db.transaction():
        store.find_original(context, db, task_id, number)
        originals.discard(context, task_id, number)
    return {"task_id": task_id, "number": number}


@operation("journal", changes=True, operator=True)
def journal_purge(context: Context, *, task_id: str, expected_events: int | None = None) -> Row:
    """Erase a task and its events for good. With expected_events, only if it has just so many."""
    with store.opened(context) as db:
        # First, so that no retry slips in between. While the task stays, its own event answers a retry.
        note_erased(context.home, store.creation_keys(db, task_id))
        with db.transaction():
            task = store.find_task(context, db, task_id)
            if expected_events not in (None, task["events"]):
                raise MemoryGuardError("revision_conflict", "The task has changed. Look at it again first.")
            originals.discard_all(context, task_id)
            store.erase(db, task_id)
        note_erased(context.home, [task_id])
        left = backups.erase_everywhere(context.home, db, partial(store.erase, task_id=task_id), shrink=True)
    return {"task_id": task_id, "events": task["events"]} | ({"may_remain_in": [*left]} if left else {})
