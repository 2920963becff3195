"""The folder of backups: their names, moving them, and the lock on them."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar

from ..system import platforms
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
# Folders in the data directory, for a backup that is being packed or unpacked under the lock.
SCRATCH = "tmp-backup-"
# Where the day's job leaves word for the next session.
NEWS = "backup/news"
_HELD: ContextVar[tuple[str, ...]] = ContextVar("held", default=())


def flat_name(home: str, path: str) -> str:
    """How the name of each copy of a file ends."""
    return path.removeprefix(os.path.join(home, "")).replace(os.sep, "-").replace(":", "")


def _listed(folder: str, pattern: str) -> list[str]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if re.fullmatch(pattern, name)]


def paths(home: str, prefix: str = "") -> list[str]:
    """The backups of the memory file, by name."""
    return _listed(os.path.join(home, "backups"), f"{prefix}.*{re.escape(STORE_FILE)}")


def dailies(home: str, path: str) -> list[str]:
    """The daily copies of a file, by date."""
    return _listed(os.path.join(home, "backups"), rf"{DAILY}[\d-]{{11}}{re.escape(flat_name(home, path))}")


def copies(home: str, path: str, ending: str = "") -> list[str]:
    """Every copy of a file. Those from before a migration lie in a folder beside it."""
    folder, name = os.path.split(path)
    found = _listed(os.path.join(home, "backups"), f".*{re.escape(flat_name(home, path))}{ending}")
    found += _listed(os.path.join(folder, "backups"), rf"format-\d+-{re.escape(name)}{ending}")
    return list(dict.fromkeys(found))


def todays_path(home: str, path: str = STORE_FILE) -> str:
    return os.path.join(home, "backups", f"{DAILY}{timestamp()[:10]}-{flat_name(home, path)}")


def new_path(home: str, prefix: str, path: str = STORE_FILE) -> str:
    stamp = timestamp()[:19].replace(":", "")
    return os.path.join(home, "backups", f"{prefix}{stamp}-{os.urandom(2).hex()}-{flat_name(home, path)}")


def rename(path: str, prefix: str) -> str:
    move(path, target := new_path(os.path.dirname(os.path.dirname(path)), prefix))
    return target


def move(path: str, target: str) -> None:
    """Move a SQLite file with its log."""
    for suffix in PARTS:
        with suppress(FileNotFoundError):
            platforms.replace(path + suffix, target + suffix)


def care_path(home: str, path: str) -> str:
    return os.path.join(home, "backups", CARE + flat_name(home, path))


def discard_care_copy(home: str, path: str) -> None:
    """Call this after erasing rows of a plugin's file for good, or they live on in its copies."""
    _discard_drafts(home, path)  # First, so that a copy in the making cannot arrive afterwards.
    for copy in (care_path(home, path), *dailies(home, path)):
        discard(copy)


def _discard_drafts(home: str, path: str) -> None:
    for draft in copies(home, path, r"\.\d+\.tmp(-\w+)?"):
        with suppress(FileNotFoundError):
            os.remove(draft)


def erase_everywhere(
    home: str, live: Database, erase: Callable[[Database], object], *, shrink: bool = False
) -> dict[str, MemoryGuardError]:
    """Erase from an open file and from each of its copies. Returns the files that are not clean, and why.

    Where `erase` returns something true, the text indexes are rewritten too and, with `shrink`, the file.
    """

    def clean(db: Database) -> None:
        def tidy() -> None:
            if not (db.scrub(shrink=shrink) if erased else db.empty_log()):
                left[f"{db.path}-wal"] = MemoryGuardError("busy", f"Another program is reading {db.path}.")

        db.run("PRAGMA secure_delete = ON")
        with db.transaction():
            erased = erase(db)
            db.after_commit.append(tidy)  # The caller may have a transaction open.

    left: dict[str, MemoryGuardError] = {}
    with locked(home):
        _discard_drafts(home, live.path)
        for path in (live.path, *copies(home, live.path)):
            try:
                if path == live.path:
                    clean(live)
                else:
                    with closing(Database(path, None, create=False)) as copy:
                        clean(copy)
            except MemoryGuardError as error:
                if error.code != "store_missing":  # An empty file holds nothing.
                    left[path] = error
    return left


def erase_for_good(home: str, live: Database, erase: Callable[[Database], object]) -> list[str]:
    """The same, where the open file has not been erased from yet: a failure there is raised."""
    left = erase_everywhere(home, live, erase)
    if live.path in left:
        raise left[live.path]
    return list(left)


def older(path: str | os.PathLike[str], days: int) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) < time.time() - days * 86_400


def lock_path(home: str) -> str:
    """Held while backups are made or edited, so that a purge cannot miss a copy in the making."""
    return os.path.join(home, "backups.lock")


@contextmanager
def locked(home: str, patience: float = 60) -> Iterator[None]:
    """It nests, since a purge or a sweep calls plugins that erase."""
    if home in _HELD.get():
        yield
        return
    with held(lock_path(home), patience, "A backup, purge, sweep or compaction is under way. Try again."):
        for left in _listed(home, f"{SCRATCH}.+"):  # Their process was killed, and no erasing reaches them.
            import shutil

            shutil.rmtree(left, ignore_errors=True)
        before = _HELD.set((*_HELD.get(), home))
        try:
            yield
        finally:
            _HELD.reset(before)
