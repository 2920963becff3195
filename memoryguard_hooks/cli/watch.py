"""`memoryguard watch`: plugins name folders, and catch up whenever something in them changes."""

import contextlib
import os
import time
from collections.abc import Iterator
from functools import partial

from ..extension.resources import Watch
from ..memory.context import Context
from ..system.errors import MemoryGuardError, tolerated
from .output import command, show


@command("watch")
def watch(context: Context) -> None:
    """Keep what is read from your folders up to date until Ctrl+C."""
    with contextlib.suppress(KeyboardInterrupt):
        _follow(context)


def _follow(context: Context) -> None:
    watches = _watches(context)
    folders = list(dict.fromkeys(each.folder for each in watches))
    show({"watching": folders}, f"Watching {', '.join(folders)}. Stop with Ctrl+C.")
    behind, seen = set(folders), _file_states(watches)
    for paths in _changes(folders):
        before, seen = seen, _file_states(watches)
        due = behind | {folder for folder in folders if any(path.startswith(folder) for path in paths)}
        due |= {folder for folder, *_ in before ^ seen}
        if due:
            # Asked anew, since the user may have withdrawn a folder meanwhile.
            with context.elsewhere(context.workspace) as now:
                behind = {
                    each.folder for each in _watches(now) if each.folder in due and not _caught_up(each)
                }


def _file_states(watches: list[Watch]) -> set[tuple[str, str, int, int]]:
    """Single files are polled, since one that does not exist yet cannot be watched."""
    states = set()
    for folder, file in ((each.folder, file) for each in watches for file in each.files):
        with contextlib.suppress(OSError):
            status = os.stat(file)
            states.add((folder, file, status.st_mtime_ns, status.st_size))
    return states


def _changes(folders: list[str]) -> Iterator[list[str]]:
    """The paths that have changed, twice a second at least. The first come once the watch is in place."""
    import watchfiles

    watching = partial(watchfiles.watch, yield_on_timeout=True, rust_timeout=500)
    with contextlib.suppress(PermissionError):
        yield from ([path for _, path in changes] for changes in watching(*folders))
        return
    # Linux's watch ends at the first folder that we may not read, such as a database's. So name the others.
    while readable := {path for folder in folders for path, _, _ in os.walk(folder)}:
        missed = folders
        with contextlib.suppress(FileNotFoundError):  # One went in between.
            for changes in watching(*readable, recursive=False):
                yield [*missed, *(path for _, path in changes)]
                missed = []
                if any(kind == watchfiles.Change.added and os.path.isdir(path) for kind, path in changes):
                    break


def _watches(context: Context) -> list[Watch]:
    offered = context.plugins.collect("memoryguard_watches", Watch, strict=True, context=context)
    if watches := [each for each in offered if os.path.isdir(each.folder)]:
        return watches
    hints = context.plugins.call("memoryguard_hint", context=context, topic="nothing_to_watch")
    raise MemoryGuardError("source_not_found", " ".join(["There is nothing to watch here.", *hints]))


def _caught_up(watched: Watch) -> bool:
    with tolerated("busy"):
        counts = watched.catch_up()
        summary = ", ".join(f"{name} {count}" for name, count in counts.items())
        show(counts, f"{time.strftime('%H:%M:%S')} {watched.folder}: {summary}")
        return True
    return False


COMMANDS = [watch]
