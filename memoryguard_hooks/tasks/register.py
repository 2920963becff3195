"""The register of tasks. One task at a time works on a resource, and a killed one is seen for what it is."""

import contextlib
import json
import os
import time
from collections.abc import Callable
from typing import Any

from ..memory.context import Context, Progress
from ..storage import tables
from ..storage.database import Database, Migration
from ..storage.tables import Row
from ..system.detach import detach
from ..system.errors import MemoryGuardError, explained
from ..system.locks import held

KEPT = 200
# How long a queued task may go without a process before it counts as lost.
START_SECONDS = 30
_UNFINISHED = "status IN ('queued', 'running')"
_OPEN_TASK = f"task_id = ? AND {_UNFINISHED}"
MIGRATIONS: list[Migration] = [
    (
        """CREATE TABLE tasks (
            seq INTEGER PRIMARY KEY,
            task_id TEXT NOT NULL UNIQUE,
            operation TEXT NOT NULL,
            arguments TEXT NOT NULL,
            resource TEXT NOT NULL,
            workspace TEXT NOT NULL,
            project_ref TEXT,
            status TEXT NOT NULL,  -- queued, running, succeeded, failed, cancelled or interrupted
            cancel_requested INTEGER NOT NULL DEFAULT 0,
            done INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0,
            result TEXT NOT NULL DEFAULT 'null',
            error TEXT,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL
        )""",
    )
]


class Tasks:
    def __init__(self, home: str, patience: float = 10.0) -> None:
        self.home = home
        self._folder = os.path.join(home, "tasks")
        self.db = Database(os.path.join(self._folder, "tasks.db"), MIGRATIONS, patience=patience)
        self.db.run("PRAGMA synchronous = NORMAL")

    def start(self, context: Context, operation: str, arguments: Row, resource: str) -> Row:
        """Run an operator's operation in the background. Raises `busy` while another has `resource`."""
        task = self.queue(context, operation, arguments, resource)
        detach("memoryguard_hooks.worker", self.home, task["task_id"])
        return task

    def queue(self, context: Context, operation: str, arguments: Row, resource: str) -> Row:
        task = {"task_id": tables.new_id("t"), "operation": operation, "arguments": json.dumps(arguments)}
        task |= {"resource": resource, "status": "queued"}
        task |= dict.fromkeys(("created_at", "updated_at"), tables.timestamp())
        place = {"workspace": json.dumps(context.workspace), "project_ref": context.project}
        with self.db.transaction():
            for other in self.find(f"resource = ? AND {_UNFINISHED}", resource):
                raise MemoryGuardError(
                    "busy",
                    f"Task {other['task_id']} is already at work on this. Wait for it, or cancel it with "
                    "task_cancel (`memoryguard task cancel`).",
                )
            tables.insert(self.db, "tasks", task | place)
            self.db.run(f"DELETE FROM tasks WHERE seq <= last_insert_rowid() - {KEPT} AND NOT {_UNFINISHED}")
            self._sweep_locks()
        return self.get(task["task_id"])

    def find(self, where: str, *parameters: object) -> list[Row]:
        """Tasks, newest first."""
        for task in self.db.run(f"SELECT task_id, status, created_at FROM tasks WHERE {_UNFINISHED}"):
            recent = tables.timestamp(-START_SECONDS) < task["created_at"] < tables.timestamp(START_SECONDS)
            starting = task["status"] == "queued" and recent
            if not starting and not self._is_held(task["task_id"]):
                self._finish(
                    task["task_id"], "interrupted", error="Its process was stopped before it finished."
                )
        found = tables.select(self.db, "tasks", f"{where} ORDER BY seq DESC", parameters)
        return [
            task | {name: json.loads(task[name]) for name in ("arguments", "workspace", "result")}
            for task in found
        ]

    def get(self, task_id: str) -> Row:
        for task in self.find("task_id = ?", task_id):
            return task
        raise MemoryGuardError(
            "task_not_found", "No task has that id. See task_list (`memoryguard task list`)."
        )

    def cancel(self, task_id: str) -> Row:
        """Ask a task to stop at its next report of progress."""
        self.db.run(f"UPDATE tasks SET cancel_requested = 1 WHERE {_OPEN_TASK}", (task_id,))
        return self.get(task_id)

    def run(self, context: Context, task_id: str, watch: Progress | None = None) -> Any:
        """Do a queued task in this process, keeping its entry up to date."""
        task, reported = self.get(task_id), 0.0

        def progress(done: int, total: int) -> None:
            nonlocal reported
            if watch:
                watch(done, total)
            if time.monotonic() - reported > 0.2 or done == total:
                reported = time.monotonic()
                update = f"UPDATE tasks SET status = 'running', done = ?, total = ? WHERE {_OPEN_TASK}"
                if self.db.value(f"{update} RETURNING cancel_requested", (done, total, task_id)) != 0:
                    raise MemoryGuardError("cancelled", f"Task {task_id} was cancelled.")

        with self._lock(task_id, self.db.patience):
            try:
                progress(0, 0)
                context.progress = progress
                result = context.call(task["operation"], **task["arguments"])
            except Exception as error:
                failure = explained(error, self.home, f"task {task['operation']}")
                self._finish(
                    task_id, "cancelled" if failure.code == "cancelled" else "failed", error=str(failure)
                )
                if failure is error:
                    raise
                raise failure from error
            self._finish(task_id, "succeeded", result)
        return result

    def erase(self, doomed: Callable[[str], bool]) -> None:
        """Erase for good the entries of finished tasks whose text is `doomed`."""
        finished = f"SELECT task_id, arguments, result, error FROM tasks WHERE NOT {_UNFINISHED}"
        for task_id, *texts in self.db.run(finished):
            if any(map(doomed, filter(None, texts))):
                self.db.run("DELETE FROM tasks WHERE task_id = ?", (task_id,))
        self.db.scrub()

    def close(self) -> None:
        self.db.close()

    def _finish(self, task_id: str, status: str, result: object = None, error: str | None = None) -> None:
        self.db.run(
            f"UPDATE tasks SET status = ?, result = ?, error = ?, updated_at = ? WHERE {_OPEN_TASK}",
            (status, json.dumps(result), error, tables.timestamp(), task_id),
        )
        self._sweep_locks()

    def _lock(self, task_id: str, patience: float) -> contextlib.AbstractContextManager[object]:
        """A lock, unlike a process id, ends exactly when its holder does."""
        path = os.path.join(self._folder, f"{task_id}.lock")
        return held(path, patience, f"Another process is at work on task {task_id}.")

    def _is_held(self, task_id: str) -> bool:
        try:
            with self._lock(task_id, 0):
                return False
        except (MemoryGuardError, OSError):  # From a sandbox we cannot tell, and so leave the task alone.
            return True

    def _sweep_locks(self) -> None:
        unfinished = {row[0] for row in self.db.run(f"SELECT task_id FROM tasks WHERE {_UNFINISHED}")}
        for name in os.listdir(self._folder):
            if name.endswith(".lock") and name.removesuffix(".lock") not in unfinished:
                with contextlib.suppress(OSError):
                    os.remove(os.path.join(self._folder, name))
