"""`memoryguard watch`: plugins name folders, and catch up whenever something in them changes."""

import os
import time

from ..context import Context
from ..errors import MemoryGuardError
from ..upkeep import Watch
from .output import command, show


@command("watch")
def watch(context: Context) -> None:
    """Keep this worktree's code graphs and the library up to date until interrupted."""
    import watchfiles

    offered = context.plugins.collect("memoryguard_watches", Watch, strict=True, context=context)
    watches = [each for each in offered if os.path.isdir(each.folder)]
    if not watches:
        raise MemoryGuardError(
            "source_not_found",
            "There is nothing to watch here. Run `memoryguard source add` or `memoryguard knowledge add`.",
        )
    folders = list(dict.fromkeys(each.folder for each in watches))
    show({"watching": folders}, f"Watching {', '.join(folders)}. Stop with Ctrl-C.")
    behind = watches
    # The first timeout comes once the watch is in place, so nothing between the two is missed.
    for changes in watchfiles.watch(*folders, yield_on_timeout=True, rust_timeout=500, raise_interrupt=False):
        due = [w for w in watches if w in behind or any(path.startswith(w.folder) for _, path in changes)]
        behind = [each for each in due if not _caught_up(each)]


def _caught_up(watched: Watch) -> bool:
    try:
        counts = watched.catch_up()
    except MemoryGuardError as error:
        if error.code != "busy":
            raise
        return False
    summary = ", ".join(f"{name} {count}" for name, count in counts.items())
    show(counts, f"{time.strftime('%H:%M:%S')} {watched.folder}: {summary}")
    return True


COMMANDS = [watch]
