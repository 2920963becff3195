"""Background tasks' receipts."""

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError
from ..storage.tables import Row
from .arguments import Limit, Offset, page


@operation("runtime", words="background jobs 任务 后台 列出")
def task_list(context: Context, *, limit: Limit = 20, offset: Offset = 0) -> Row:
    """List this project's background tasks, newest first; the user sees every project's."""
    return page(
        context.tasks.find("? OR project_ref = ?", context.caller.operator, context.project), limit, offset
    )


@operation("runtime", words="background job progress 任务 状态 进度")
def task_status(context: Context, *, task_id: str) -> Row:
    """Get a background task's status, progress and result."""
    task = context.tasks.get(task_id)
    if not context.caller.operator and (not context.project or task["project_ref"] != context.project):
        raise MemoryGuardError("task_not_found", "That task belongs to no project of yours. See task_list.")
    return task


@operation("runtime", changes=True, words="background job stop 任务 取消")
def task_cancel(context: Context, *, task_id: str) -> Row:
    """Stop a background task. What it had not finished is left as it was."""
    task_status.run(context, task_id=task_id)
    return context.tasks.cancel(task_id)
