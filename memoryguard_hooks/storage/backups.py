"""Rotating daily copies of the memory file, made by a detached process so that no hook waits."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ..errors import MemoryGuardError, log_error
from ..settings import BACKUPS, Settings
from .schema import STORE_FILE, open_store
from .tables import timestamp

# A damaged file is kept among the backups, where a purge reaches it too.
DAMAGED = "damaged-"
# The copy from before a sweep or a compaction still holds what was removed, so it does not stay long.
_CARE, CARE_DAYS = "care-", 7


def paths(home: str, prefix: str = "") -> list[str]:
    """The backups of the memory file, oldest day first."""
    folder = os.path.join(home, "backups")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, n) for n in names if n.startswith(prefix) and n.endswith(STORE_FILE)]


def todays_path(home: str) -> str:
    return os.path.join(home, "backups", f"daily-{timestamp()[:10]}-{STORE_FILE}")


def care_path(home: str, path: str) -> str:
    name = path.removeprefix(os.path.join(home, "")).replace(os.sep, "-").replace(":", "")
    return os.path.join(home, "backups", _CARE + name)


def discard_care_copy(home: str, path: str) -> None:
    """Call this after erasing rows of a plugin's file for good, or they live on in its copy."""
    with suppress(FileNotFoundError):
        os.remove(care_path(home, path))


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


def make(home: str) -> None:
    from .checks import verify_store

    with locked(home), closing(open_store(home, create=False, patience=30)) as db:
        verify_store(db)  # A damaged store must not push the good copies out.
        db.copy_to(todays_path(home))
        for path in paths(home, "daily-")[: -Settings(home)[BACKUPS]]:
            os.remove(path)
        for entry in list(os.scandir(os.path.join(home, "backups"))):
            if entry.name.startswith(_CARE) and older(entry, CARE_DAYS):
                os.remove(entry)


if __name__ == "__main__":
    try:
        make(sys.argv[1])
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        log_error(sys.argv[1], "backup", error)
