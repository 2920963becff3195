"""The `task` commands, and running a task in the foreground."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Any

import click

from ..memory.context import Context, Progress
from ..storage.tables import Row
from ..system.errors import tolerated
from .output import command, printable, show, table

# Outside a terminal, long work says how far it is this often.
QUIET_SECONDS = 10.0


@contextlib.contextmanager
def progress_bar(context: Context, title: str) -> Iterator[None]:
    """Show the context's progress in the block. Later work is not reported under this title."""
    earlier = context.progress
    try:
        with _bar(title) as context.progress:
            yield
    finally:
        context.progress = earlier


@contextlib.contextmanager
def _bar(title: str) -> Iterator[Progress]:
    """A bar on a terminal, and the function that moves it. A pipe or a log gets a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines(title)
        return
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    # No refresh thread: the work may fork.
    with progress.Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        line, drawn = bar.add_task(escape(title), total=None), 0.0

        def watch(done: int, total: int) -> None:
            nonlocal drawn
            if due := done == total or time.monotonic() - drawn > 0.1:
                drawn = time.monotonic()
            bar.update(line, completed=done, total=total or None, refresh=due)

        yield watch
        if not bar.tasks[0].total:  # Work too small to count is done all the same.
            watch(1, 1)


def _progress_lines(title: str) -> Progress:
    said = time.monotonic()

    def watch(done: int, total: int) -> None:
        nonlocal said
        if time.monotonic() - said >= QUIET_SECONDS:
            said = time.monotonic()
            click.echo(printable(f"{title}: {done:,}" + f" of {total:,}" * bool(total)), err=True)

    return watch


def run_with_progress(context: Context, title: str, operation: str, arguments: Row, resource: str) -> Any:
    with progress_bar(context, title):
        return run_in_turn(context, operation, arguments, resource)


def run_in_turn(context: Context, operation: str, arguments: Row, resource: str) -> Any:
    """Do a task here and now. It is registered like any other, so none starts beside it."""
    task, watch = _queue_in_turn(context, operation, arguments, resource), context.progress
    try:
        return context.tasks.run(context, task["task_id"], watch)
    finally:
        context.progress = watch


def _queue_in_turn(context: Context, operation: str, arguments: Row, resource: str) -> Row:
    """Wait for a background task on the same resource: a session may have just started one."""
    told = False
    while True:
        with tolerated("busy"):
            return dict(context.tasks.queue(context, operation, arguments, resource))
        if not told:
            click.echo("Waiting for the background task that is at work on this...", err=True)
            told = True
        time.sleep(0.2)


def _show(data: object, tasks: list[Row]) -> None:
    rows = [
        (
            each["task_id"],
            each["operation"],
            each["status"],
            f"{each['done']}/{each['total']}",
            each["error"] or each["workspace"],
        )
        for each in tasks
    ]
    show(data, table(("Id", "Work", "Status", "Done", "Detail"), rows, "No task has run yet."))


@command("list")
def list_tasks(context: Context) -> None:
    """List background tasks, newest first."""
    tasks = context.call("task_list")["items"]
    _show(tasks, tasks)


@command("cancel")
@click.argument("task_id", metavar="ID")
def cancel(context: Context, task_id: str) -> None:
    """Ask a background task to stop."""
    task = context.call("task_cancel", task_id=task_id)
    _show(task, [task])


COMMANDS = [click.Group("task", [list_tasks, cancel], help="See and stop background work.")]
