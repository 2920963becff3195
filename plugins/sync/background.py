"""The detached sync: `python -m memoryguard_hooks.plugins.sync.background DATA_DIRECTORY`."""

import os
import sys
import time

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.lifecycle import telling
from memoryguard_hooks.memory.context import OPERATOR, Caller
from memoryguard_hooks.system.errors import log_error

from . import places, rounds

_GATHERING = 1.0  # Seconds in which more changes can join this sync.
_NO_NEWS = ("sync_failed", "sync_waiting")  # `sync status` has the first.


def main(home: str) -> None:
    os.chdir(home)  # So that it keeps no project folder from being removed.
    time.sleep(_GATHERING)
    try:
        with places.next_in_line(home):
            if places.is_on(home):
                with Context(App(home), Caller(OPERATOR, "task", operator=True)) as context:
                    for note in rounds.sync(context)["notes"]:
                        telling.warn(context, f"MemoryGuard: {note}")
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        if not isinstance(error, MemoryGuardError) or error.code not in _NO_NEWS:
            log_error(home, "sync", error)


if __name__ == "__main__":
    main(sys.argv[1])
