"""The folder of backups, and the day's copy, which a detached process makes so that no hook waits."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from ..detach import detach
from ..errors import MemoryGuardError, log_error
from ..settings import BACKUPS, Settings
from .database import Database
from .runtime import Runtime
from .schema import STORE_FILE, open_store
from .tables import timestamp

if TYPE_CHECKING:
    from ..context import Context
    from .holdings import Holding

DAILY = "daily-"
# A damaged file is kept among the backups, where a purge reaches it too.
DAMAGED = "damaged-"
# Copies of an earlier store, before and after they are merged into this one. Only the user deletes them.
KEPT, MERGED = "kept-", "merged-"
# The copy from before a sweep or a compaction still holds what was removed, so it does not stay long.
CARE, CARE_DAYS = "care-", 7
# Where the day's job leaves word for the next session.
NEWS = "backup/news"
_PARTS = ("", "-wal", "-shm")


def paths(home: str, prefix: str = "") -> list[str]:
    """The backups of the memory file, by name."""
    folder = os.path.join(home, "backups")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, n) for n in names if n.startswith(prefix) and n.endswith(STORE_FILE)]


def todays_path(home: str) -> str:
    return os.path.join(home, "backups", f"{DAILY}{timestamp()[:10]}-{STORE_FILE}")


def new_path(home: str, prefix: str) -> str:
    stamp = timestamp()[:19].replace(":", "")
    return os.path.join(home, "backups", f"{prefix}{stamp}-{os.urandom(2).hex()}-{STORE_FILE}")


def rename(path: str, prefix: str) -> str:
    move(path, target := new_path(os.path.dirname(os.path.dirname(path)), prefix))
    return target


def move(path: str, target: str) -> None:
    """Move a SQLite file with its log."""
    for suffix in _PARTS:
        with suppress(FileNotFoundError):
            os.replace(path + suffix, target + suffix)


def discard(path: str) -> None:
    """Delete a SQLite file with its log."""
    for suffix in _PARTS:
        with suppress(FileNotFoundError):
            os.remove(path + suffix)


def care_path(home: str, path: str) -> str:
    name = path.removeprefix(os.path.join(home, "")).replace(os.sep, "-").replace(":", "")
    return os.path.join(home, "backups", CARE + name)


def discard_care_copy(home: str, path: str) -> None:
    """Call this after erasing rows of a plugin's file for good, or they live on in its copy."""
    discard(care_path(home, path))


def older(path: str | os.PathLike[str], days: int) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) < time.time() - days * 86_400


def lock_path(home: str) -> str:
    """Held while backups are made or edited, so that a purge cannot miss a copy in the making."""
    return os.path.join(home, "backups.lock")


@contextmanager
def locked(home: str, patience: float = 60) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(lock_path(home)).acquire(timeout=patience)
    except Timeout as error:
        raise MemoryGuardError(
            "busy", "A backup, purge, sweep or compaction is under way. Try again."
        ) from error
    with lock:
        yield


def start_if_due(context: Context) -> str:
    """Start the day's backup, once an hour at most. Returns what an earlier one has to tell the user."""
    due = context.settings[BACKUPS] > 0 and not os.path.exists(todays_path(context.home))
    # The hour itself, since an expiry set by a clock that was ahead would stop backups until that day.
    if due and context.runtime.read("backup").get("started") != (hour := timestamp()[:13]):
        context.runtime.write("backup", {"started": hour}, seconds=3600)
        try:
            detach(__name__, context.home)
        except OSError as error:
            log_error(context.home, "backup", error)
    return "".join(f"MemoryGuard: {text}" for text in context.runtime.take(NEWS).values())


def copy(home: str, db: Database, path: str) -> list[Holding]:
    """Back the store up, over neither a better copy nor with a damaged one. Returns the better copies."""
    from . import checks, holdings

    for backup in holdings.beyond(home, holdings.Holding.of(db)):
        if backup.path == path:
            rename(path, KEPT)
    db.copy_to(path, checks.verify_store)
    return holdings.beyond(home, holdings.Holding.of(db))


def make(home: str) -> str:
    """Returns what the user should know."""
    from . import holdings

    with locked(home), closing(open_store(home, create=False, patience=30)) as db:
        better = copy(home, db, today := todays_path(home))
        spared = {today, *(backup.path for backup in better)}
        lengths = {backup.path: len(backup.decisions) for backup in holdings.sound(home)}
        # Damaged ones go first, then those with the least in them. A date only breaks a tie.
        others = sorted(
            set(paths(home, DAILY)) - spared,
            key=lambda path: (lengths.get(path, -1), path < today, path),
            reverse=True,
        )
        for path in others[max(Settings(home)[BACKUPS] - 1, 0) :]:
            discard(path)
        for entry in list(os.scandir(os.path.dirname(today))):
            expired = entry.name.startswith(CARE) and older(entry, CARE_DAYS)
            if expired and entry.path not in spared:
                discard(entry.path)
    unexplained = [backup for backup in better if not backup.named(KEPT)]
    return f"Memories are missing. {holdings.offer(unexplained[0])}" if unexplained else ""


def _main(home: str) -> None:
    try:
        news = make(home)
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        log_error(home, "backup", error)
        lasting = isinstance(error, MemoryGuardError) and error.code != "busy"
        news = f"No backup was made on {timestamp()[:10]}. {error}" if lasting else ""
    if news:
        with closing(Runtime(home)) as runtime:
            runtime.write(NEWS, {"text": news})


if __name__ == "__main__":
    _main(sys.argv[1])
