"""The folder of backups: their names, moving them, and the lock on them."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from ..system.errors import MemoryGuardError
from ..system.locks import held
from .database import PARTS, Database, discard
from .schema import STORE_FILE
from .tables import timestamp

DAILY = "daily-"
# A damaged file is kept among the backups, where a purge reaches it too.
DAMAGED = "damaged-"
# Copies of an earlier store, before and after they are merged into this one. Only the user deletes them.
KEPT, MERGED = "kept-", "merged-"
# The copy from before a sweep or a compaction still holds what was removed, so it does not stay long.
CARE, CARE_DAYS = "care-", 7
# Where the day's job leaves word for the next session.
NEWS = "backup/news"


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
    for suffix in PARTS:
        with suppress(FileNotFoundError):
            os.replace(path + suffix, target + suffix)


def care_path(home: str, path: str) -> str:
    name = path.removeprefix(os.path.join(home, "")).replace(os.sep, "-").replace(":", "")
    return os.path.join(home, "backups", CARE + name)


def discard_care_copy(home: str, path: str) -> None:
    """Call this after erasing rows of a plugin's file for good, or they live on in its copy."""
    discard(care_path(home, path))


def erase_everywhere(home: str, store: Database, erase: Callable[[Database], object]) -> list[str]:
    """Erase from the open store and each of its backups. Returns the files that could not be cleaned."""

    def clean(db: Database) -> None:
        db.run("PRAGMA secure_delete = ON")
        with db.transaction():
            erase(db)
            db.after_commit.append(lambda: None if db.empty_log() else left.append(f"{db.path}-wal"))

    left: list[str] = []
    for path in (store.path, *paths(home)):
        try:
            if path == store.path:
                clean(store)
            else:
                with closing(Database(path, None)) as backup:
                    clean(backup)
        except MemoryGuardError:
            left.append(path)
    return left


def older(path: str | os.PathLike[str], days: int) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) < time.time() - days * 86_400


def lock_path(home: str) -> str:
    """Held while backups are made or edited, so that a purge cannot miss a copy in the making."""
    return os.path.join(home, "backups.lock")


@contextmanager
def locked(home: str, patience: float = 60) -> Iterator[None]:
    with held(lock_path(home), patience, "A backup, purge, sweep or compaction is under way. Try again."):
        yield
