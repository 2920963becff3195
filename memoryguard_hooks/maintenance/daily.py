"""The day's backup, which a detached process makes so that no hook waits."""

import os
import sys
from contextlib import closing

from ..memory import roster
from ..storage import backups
from ..storage.database import Database, discard
from ..storage.runtime import Runtime
from ..storage.schema import open_store
from ..storage.tables import timestamp
from ..system.errors import MemoryGuardError, log_error
from ..system.settings import BACKUPS, Settings
from . import checks, holdings


def copy(home: str, db: Database, path: str) -> None:
    """Back the store up, over neither a better copy nor with a damaged one."""
    for backup in holdings.beyond(home, holdings.Holding.of(db)):
        if backup.path == path:
            backups.rename(path, backups.KEPT)
    db.copy_to(path, checks.verify_store)


def make(home: str) -> str:
    """Returns what the user should know."""
    with backups.locked(home), closing(open_store(home, create=False, patience=30)) as db:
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
