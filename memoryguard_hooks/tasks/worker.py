"""The detached process: `python -m memoryguard_hooks.tasks.worker DATA_DIRECTORY TASK_ID`."""

import os
import sys
import threading

from ..context import OPERATOR, Caller, Context
from ..errors import MemoryGuardError, log_error
from ..manager import Plugins
from ..settings import DISABLED, Settings

MAX_SECONDS = 30 * 60


def main(home: str, task_id: str) -> None:
    os.chdir(home)  # So that it keeps no project folder from being removed.
    if sys.platform != "win32":
        os.nice(10)
    limit = threading.Timer(MAX_SECONDS, os._exit, [1])
    limit.daemon = True
    limit.start()
    try:
        plugins = Plugins(home, Settings(home)[DISABLED])
        with Context(home, Caller(OPERATOR, "task", operator=True), plugins=plugins) as context:
            context.workspace = context.tasks.get(task_id)["workspace"]
            context.tasks.run(context, task_id)
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        if not isinstance(error, MemoryGuardError) or error.code != "cancelled":
            log_error(home, "a background task", error)


if __name__ == "__main__":
    main(*sys.argv[1:])
