"""Following and cancelling background tasks."""

import json

from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .arguments import Limit, Offset, page
from .catalog import operation


@operation("runtime", words="background jobs 任务 后台 列出")
def task_list(context: Context, *, limit: Limit = 20, offset: Offset = 0) -> Row:
    """List this project's background tasks, newest first; the user sees every project's."""
    return page(_visible(context, "1"), limit, offset)


@operation("runtime", words="background job progress 任务 状态 进度")
def task_status(context: Context, *, task_id: str) -> Row:
    """Get a background task's status, progress and result."""
    for task in _visible(context, "task_id = ?", task_id):
        return task
    raise MemoryGuardError(
        "task_not_found", "No task here has that id. See task_list (`memoryguard task list`)."
    )


@operation("runtime", changes=True, words="background job stop 任务 取消")
def task_cancel(context: Context, *, task_id: str) -> Row:
    """Stop a background task. What it had not finished is left as it was."""
    task_status.run(context, task_id=task_id)
    return dict(context.tasks.cancel(task_id))


def _visible(context: Context, where: str, *parameters: object) -> list[Row]:
    if not context.caller.operator:
        # Any other task may read beyond its project, and its result may name what it read.
        shared = json.dumps(context.plugins.collect("memoryguard_project_tasks", str))
        where += " AND project_ref = ? AND operation IN (SELECT value FROM json_each(?))"
        parameters = (*parameters, context.project, shared)
    return list(context.tasks.find(where, *parameters))
