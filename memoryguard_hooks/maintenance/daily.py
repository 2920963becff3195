"""The day's backup, which a detached process makes so that no hook waits."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing

from ..extension.manager import Plugins
from ..memory import roster
from ..storage import backups
from ..storage.database import STORE_FILE, Database, discard
from ..storage.runtime import Runtime
from ..storage.schema import open_store
from ..storage.tables import timestamp
from ..system.errors import MemoryGuardError, log_error
from ..system.settings import BACKUPS, DISABLED, Settings
from . import checks, holdings
from .parts import Folder, Parts


def copy(home: str, db: Database, path: str) -> None:
    """Back the store up, over neither a better copy nor with a damaged one."""
    for backup in holdings.beyond(home, holdings.Holding.of(db)):
        if backup.path == path:
            backups.rename(path, backups.KEPT)
    db.copy_to(path, checks.verify_store)


def make(home: str) -> str:
    """Returns what the user should know."""
    with backups.locked(home):
        # The store comes last, since its copy marks the day as done.
        return " ".join(filter(None, [*_copy_parts(home), _copy_store(home)]))


def _copy_parts(home: str) -> Iterator[str]:
    """A file that cannot be copied keeps its earlier copies, and costs no other file its own."""
    settings = Settings(home)
    with Folder(home, Plugins(home, settings[DISABLED])).context(probe=True) as context:
        parts = Parts(context)
    for name in parts.all:
        due = parts.due(name)
        for file in (file for file in parts.files(name) if file.name != STORE_FILE):
            today = backups.todays_path(home, path := file.path(home))
            try:
                if file in due:
                    file.copy(path, today)
            except MemoryGuardError as error:
                yield f"No backup of {file.name} was made on {timestamp()[:10]}. {error}"
                continue
            # The latest first, but none that a wrong clock dated in the future.
            others = sorted(
                set(backups.dailies(home, path)) - {today},
                key=lambda each: (each < today, each),
                reverse=True,
            )
            # The copies of a file that was deleted go one a day.
            spared = settings[BACKUPS] - 1 if file in due else len(others) - 1
            for old in others[max(spared, 0) :]:
                discard(old)
            if file.store and spared > 0 and not os.path.exists(path):
                way = f"`memoryguard restore {others[0]}`"
                yield f"{file.name} is gone, and its copies go one a day. To get it back: {way}."


def _copy_store(home: str) -> str:
    with closing(open_store(home, create=False, patience=30)) as db:
        copy(home, db, today := backups.todays_path(home))
        better = holdings.beyond(home, holdings.Holding.of(db))
        if not better:  # For a store whose groups have not changed since an earlier release.
            roster.keep(home, db)
        spared = {today, *(backup.path for backup in better)}
        lengths = {backup.path: len(backup.decisions) for backup in holdings.sound(home)}
        # Damaged ones go first, then those with the least in them. A date only breaks a tie.
        others = sorted(
            set(backups.paths(home, backups.DAILY)) - spared,
            key=lambda path: (lengths.get(path, -1), path < today, path),
            reverse=True,
        )
        for path in others[max(Settings(home)[BACKUPS] - 1, 0) :]:
            discard(path)
        for entry in list(os.scandir(os.path.dirname(today))):
            expired = entry.name.startswith(backups.CARE) and backups.older(entry, backups.CARE_DAYS)
            if expired and entry.path not in spared:
                discard(entry.path)
    unexplained = [backup for backup in better if not backup.named(backups.KEPT)]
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
            runtime.write(backups.NEWS, {"text": news})


if __name__ == "__main__":
    _main(sys.argv[1])
