"""The journal's file: tasks with a status, and events that are only ever added."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from memoryguard_hooks import Context, Database, MemoryGuardError
from memoryguard_hooks.governance.screen import screen, secrets_in, without_secrets
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.operations.arguments import paged
from memoryguard_hooks.storage.erasures import erased
from memoryguard_hooks.storage.tables import Row, new_id, timestamp

from . import journal_originals as originals

MAX_EVENTS = 10_000
MIGRATIONS = [
    (
        """CREATE TABLE tasks (
            task_id TEXT PRIMARY KEY, project_ref TEXT NOT NULL, share_group_id TEXT NOT NULL,
            title TEXT NOT NULL, status TEXT NOT NULL, events INTEGER NOT NULL,
            created_by TEXT NOT NULL, created_at TEXT NOT NULL,
            updated_by TEXT NOT NULL, updated_at TEXT NOT NULL
        )""",
        "CREATE INDEX tasks_by_project ON tasks (project_ref, updated_at)",
        """CREATE TABLE events (
            task_id TEXT NOT NULL REFERENCES tasks, number INTEGER NOT NULL, kind TEXT NOT NULL,
            text TEXT NOT NULL, target TEXT NOT NULL, status TEXT NOT NULL,  -- the task's, afterwards
            masked TEXT NOT NULL, author TEXT NOT NULL, created_at TEXT NOT NULL,
            operation TEXT UNIQUE, request TEXT,  -- hashes, by which a retry is known
            PRIMARY KEY (task_id, number)
        )""",
    ),
    # The events that only an earlier release's screen has seen.
    ("CREATE TABLE unscreened AS SELECT task_id, number FROM events",),
]
_TEXTS = ("title", "text", "target")
_EVENT = "number, kind, text, target, status, masked, author, created_at"


def path(context: Context) -> str:
    return os.path.join(context.home, "journal.db")


@contextmanager
def opened(context: Context) -> Iterator[Database]:
    with closing(Database(path(context), MIGRATIONS, patience=context.patience)) as db:
        if db.value("SELECT 1 FROM unscreened"):
            with db.impatient(), db.transaction():
                _rescreen(context, db)
        yield db


def _rescreen(context: Context, db: Database) -> None:
    """Mask the secrets that an earlier release let through, and keep the originals."""
    old = """SELECT task_id, number, title, text, target, masked
        FROM unscreened JOIN events USING (task_id, number) JOIN tasks USING (task_id)"""
    for event in map(dict, db.run(old)):
        texts = {name: event[name] for name in _TEXTS if name != "title" or event["number"] == 1}
        if found := [each.label for text in texts.values() for each in secrets_in(context.plugins, text)]:
            originals.keep(context, event["task_id"], event["number"], texts)
            event |= {name: without_secrets(context.plugins, text) for name, text in texts.items()}
            event["masked"] = json.dumps(sorted({*json.loads(event["masked"]), *found}))
            rewrite(db, event)
    db.run("DELETE FROM unscreened")


def rewrite(db: Database, event: Row) -> None:
    """Change an event's texts. Only the first has a say in the task's title."""
    db.run(
        "UPDATE events SET text = :text, target = :target, masked = :masked"
        " WHERE task_id = :task_id AND number = :number",
        event,
    )
    if event["number"] == 1:
        db.run("UPDATE tasks SET title = :title WHERE task_id = :task_id", event)


def erase(db: Database, task_id: str) -> bool:
    db.run("DELETE FROM events WHERE task_id = ?", (task_id,))
    db.run("DELETE FROM tasks WHERE task_id = ?", (task_id,))
    return True


def creation_keys(db: Database, task_id: str) -> list[str]:
    """By which a retry of the task's start is known. They hash no text of it."""
    query = "SELECT operation FROM events WHERE task_id = ? AND number = 1 AND operation NOT NULL"
    return [row[0] for row in db.run(query, (task_id,))]


def in_view(context: Context, all_projects: bool) -> tuple[str, Row]:
    """A condition on tasks. An agent has one project and group; the user has every group."""
    conditions = [] if context.caller.operator else ["share_group_id = :group"]
    if not (all_projects and context.caller.operator):
        conditions.append("project_ref IN (SELECT value FROM json_each(:projects))")
    ids = Projects(context).ids(context.project) if context.project else []
    return " AND ".join(conditions) or "1", {"group": context.group, "projects": json.dumps(ids)}


def find_task(context: Context, db: Database, task_id: str) -> Row:
    where, values = in_view(context, all_projects=True)
    for row in db.run(f"SELECT * FROM tasks WHERE task_id = :id AND {where}", values | {"id": task_id}):
        return dict(row) | {"project_ref": Projects(context).now(row["project_ref"])}
    raise MemoryGuardError(
        "task_not_found", "No task here has that id. See journal_list (`memoryguard journal list`)."
    )


def list_events(context: Context, db: Database, task_id: str, limit: int, offset: int = 0) -> list[Row]:
    rows = db.run(
        f"SELECT {_EVENT} FROM events WHERE task_id = ? AND number > ? ORDER BY number LIMIT ?",
        (task_id, offset, limit),
    )
    events = [dict(row) | {"masked": json.loads(row["masked"])} for row in rows]
    for event in events if context.caller.operator else []:
        # The user reads what was kept from agents, but sees a secret only on asking.
        if event["masked"] and (texts := originals.read(context, task_id, event["number"])):
            event["original"] = {name: without_secrets(context.plugins, texts[name]) for name in texts}
    return events


def find_original(context: Context, db: Database, task_id: str, number: int) -> Row:
    find_task(context, db, task_id)
    masked = "SELECT 1 FROM events WHERE task_id = ? AND number = ? AND masked != '[]'"
    if db.value(masked, (task_id, number)) and (texts := originals.read(context, task_id, number)):
        return texts
    raise MemoryGuardError(
        "original_not_found",
        "No original is kept of that event. It was released or erased, or nothing in it was masked.",
    )


def list_tasks(
    context: Context, db: Database, where: str, values: Row, order: str, limit: int, offset: int
) -> Row:
    rows = db.run(f"SELECT * FROM tasks WHERE {where} ORDER BY {order} LIMIT {limit} OFFSET {offset}", values)
    projects = Projects(context)
    items = [dict(row) | {"project_ref": projects.now(row["project_ref"])} for row in rows]
    return paged(items, db.value(f"SELECT count(*) FROM tasks WHERE {where}", values), offset)


def _digest(*parts: object) -> str:
    from hashlib import sha256

    return sha256(json.dumps(parts).encode()).hexdigest()


def _trimmed(asked: Row, name: str) -> str:
    """A text loses the blank lines around it, but not the indentation of its first line."""
    given: str = asked[name]
    return re.sub(r"\A\s*\n", "", given.rstrip()) if name == "text" else given.strip()


def _screened(context: Context, asked: Row) -> Row:
    """The request with its texts masked, and `masked` saying what for."""
    clean, labels = dict(asked), set()
    for name in asked.keys() & _TEXTS:
        if "\0" in asked[name]:
            raise MemoryGuardError("invalid_argument", f"The {name} holds a NUL. Remove it and try again.")
        clean[name], findings = screen(context.plugins, _trimmed(asked, name))
        labels |= {finding.label for finding in findings}
    return clean | {"masked": json.dumps(sorted(labels))}


def _new_task(context: Context, db: Database, project: str, clean: Row) -> Row:
    task_id, made = new_id("j"), (context.caller.agent, timestamp())
    values = (task_id, project, context.group, clean["title"], clean["status"], *made, *made)
    db.run("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?)", values)
    return {"task_id": task_id, "status": clean["status"], "events": 0}


def record(context: Context, asked: Row, operation_id: str | None, expected_status: str | None = None) -> Row:
    """Add one event to the task that `asked` names, or to a new one, unless this is a retry."""
    clean, author = _screened(context, asked), context.caller.agent
    # Salted with the id, which is not stored, so a guessed secret cannot be checked against it.
    request = operation_id and _digest(operation_id, asked)
    project = "" if "task_id" in asked else context.project or context.require_project()
    with opened(context) as db, db.transaction():
        task = {} if project else find_task(context, db, asked["task_id"])
        # The first try may have been made in another folder, or before the project was linked.
        ids = Projects(context).ids(project or task["project_ref"]) if operation_id else []
        keys = [_digest(each, context.group, author, operation_id) for each in ids]
        for seen in db.run(f"SELECT * FROM events WHERE operation IN ({', '.join('?' * len(keys))})", keys):
            if seen["request"] != request:
                raise MemoryGuardError(
                    "operation_id_reused", "That operation_id was used for another request. Use a new one."
                )
            return _confirmation(dict(seen), replayed=True)
        if project and keys and erased(context.home).intersection(keys):
            raise MemoryGuardError(
                "task_erased", "That operation_id started a task that the user has erased. Leave it so."
            )
        task = task or _new_task(context, db, project, clean)
        if expected_status not in (None, task["status"]):
            raise MemoryGuardError(
                "status_conflict",
                f"Nothing was done: the task is {task['status']}, not {expected_status}. Read it again.",
            )
        closes = clean.get("status") in ("done", "cancelled")  # There is always room for that.
        if task["events"] >= MAX_EVENTS + closes:
            raise MemoryGuardError(
                "task_full", f"A task holds {MAX_EVENTS:,} events at most. Close it and start another."
            )
        event = {"task_id": task["task_id"], "status": task["status"], "target": ""} | clean
        event |= {"number": task["events"] + 1, "author": author, "created_at": timestamp()}
        db.run(
            "INSERT INTO events VALUES (:task_id, :number, :kind, :text, :target, :status, :masked,"
            " :author, :created_at, :operation, :request)",
            event | {"operation": next(iter(keys), None), "request": request},
        )
        db.run(
            "UPDATE tasks SET status = :status, events = :number, updated_by = :author,"
            " updated_at = :created_at WHERE task_id = :task_id",
            event,
        )
        context.progress(1, 1)  # The last moment at which a caller who was cut off can be stopped.
        if event["masked"] != "[]":
            written = {name: _trimmed(asked, name) for name in _TEXTS if name in asked}
            originals.keep(context, task["task_id"], event["number"], written)
        return _confirmation(event, replayed=False)


def _confirmation(event: Row, *, replayed: bool) -> Row:
    """Without any text: the catalog may keep a result for 30 days, out of a purge's reach."""
    shown = {name: event[name] for name in ("task_id", "number", "kind", "status")}
    return shown | {"masked": json.loads(event["masked"]), "replayed": replayed}
