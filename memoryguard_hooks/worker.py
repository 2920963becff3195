"""The detached process: `python -m memoryguard_hooks.worker DATA_DIRECTORY TASK_ID`.

A hook that has no time to register a task gives `OPERATION JSON_ARGUMENTS` in place of the id.
"""

import json
import os
import sys
import threading

from .app import App
from .memory.context import OPERATOR, Caller, Context
from .system.errors import MemoryGuardError, log_error

MAX_SECONDS = 30 * 60


def main(home: str, task: str, arguments: str = "") -> None:
    os.chdir(home)  # So that it keeps no project folder from being removed.
    if sys.platform != "win32":
        os.nice(10)
    limit = threading.Timer(MAX_SECONDS, os._exit, [1])
    limit.daemon = True
    limit.start()
    try:
        app = App(home)
        with Context(app, Caller(OPERATOR, "task", operator=True), settings=app.settings) as context:
            if arguments:
                try:
                    entry = context.tasks.queue(context, task, json.loads(arguments), f"{task} {arguments}")
                except MemoryGuardError as error:
                    if error.code == "busy":  # An earlier hook handed over the same work.
                        return
                    raise
            else:
                entry = context.tasks.get(task)
            context.workspace = entry["workspace"]
            context.tasks.run(context, entry["task_id"])
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        if not isinstance(error, MemoryGuardError) or error.code != "cancelled":
            log_error(home, "a background task", error)


if __name__ == "__main__":
    main(*sys.argv[1:])
