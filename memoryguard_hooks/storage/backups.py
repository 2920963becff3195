"""Rotating daily copies of the memory file, made by a detached process so that no hook waits."""

import os
import sys
from contextlib import closing

from ..errors import log_error
from ..settings import BACKUPS, Settings
from .schema import STORE_FILE, open_store
from .tables import timestamp


def paths(home: str, prefix: str = "") -> list[str]:
    """The backups of the memory file, oldest day first."""
    folder = os.path.join(home, "backups")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, n) for n in names if n.startswith(prefix) and n.endswith(STORE_FILE)]


def todays_path(home: str) -> str:
    return os.path.join(home, "backups", f"daily-{timestamp()[:10]}-{STORE_FILE}")


def lock_path(home: str) -> str:
    """Held while backups are made or edited, so that a purge cannot miss a copy in the making."""
    return os.path.join(home, "backups.lock")


def make(home: str) -> None:
    from filelock import FileLock

    with closing(open_store(home, create=False, patience=30)) as db, FileLock(lock_path(home), timeout=60):
        db.verify()  # A damaged store must not push the good copies out.
        db.copy_to(todays_path(home))
        for path in paths(home, "daily-")[: -Settings(home)[BACKUPS]]:
            os.remove(path)


if __name__ == "__main__":
    try:
        make(sys.argv[1])
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        log_error(sys.argv[1], "backup", error)
