"""The way back from a damaged or lost memory file to its latest sound backup."""

import contextlib
import os
from collections.abc import Iterator

from ..context import Context
from ..errors import MemoryGuardError
from . import backups, checks, files
from .database import Database
from .schema import MIGRATIONS
from .tables import Row, timestamp

COMMAND = "`memoryguard doctor --restore`"
NO_BACKUP = (
    "There is no sound backup of it. Move it aside with its -wal file, run `memoryguard provider repair all` "
    "to start an empty store, and import an export if you have one."
)


def latest_backup(home: str) -> Row | None:
    """The sound one with the latest decision. A purge rewrites them all, so their own times tell little."""
    sound = []
    for path in backups.paths(home):
        if os.path.basename(path).startswith(backups.DAMAGED):
            continue
        with contextlib.suppress(MemoryGuardError), files.as_it_is(path) as db:
            checks.verify_store(db)
            if 0 < db.value("PRAGMA user_version") <= len(MIGRATIONS):
                last_change = db.value("SELECT max(created_at) FROM decisions")
                records = db.value("SELECT count(*) FROM memories")
                sound.append({"path": path, "last_change": last_change, "records": records})
    # An empty store that took a lost one's place is backed up too, and is no way back.
    return max(sound, key=lambda each: (each["records"] > 0, each["last_change"] or ""), default=None)


def offer(backup: Row) -> str:
    return (
        f"{COMMAND} keeps this file and goes back to {backup['path']} "
        f"({backup['records']:,} records; last change {backup['last_change'] or 'unknown'})."
    )


def restore(context: Context) -> Row:
    home, store = context.home, context.store_path
    if opened := vars(context).pop("db", None):
        opened.close()
    if not os.path.isdir(home):
        raise MemoryGuardError("backup_not_found", f"{home} does not exist, so it has no backup.")
    with backups.locked(home, context.patience):
        backup = latest_backup(home)
        held = _records(store, context.patience)
        if held is not None and (held or not backup or not backup["records"]):
            raise MemoryGuardError("store_sound", f"{store} is sound, so it was left as it is.")
        if not backup:
            raise MemoryGuardError("backup_not_found", f"{store} was left as it is. {NO_BACKUP}")
        stamp = timestamp().replace(":", "")
        kept = os.path.join(home, "backups", f"{backups.DAMAGED}{stamp}-{os.path.basename(store)}")
        draft = f"{store}.{os.getpid()}.tmp"
        try:
            # First the copy, so that a full disk stops us before anything has moved.
            with files.as_it_is(backup["path"]) as db:
                db.copy_to(draft)
            with _alone(store, context.patience):
                # Left in place, the old file's log would be replayed into the new one.
                for suffix in ("", "-wal", "-shm"):
                    with contextlib.suppress(FileNotFoundError):
                        os.replace(store + suffix, kept + suffix)
                os.replace(draft, store)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)
    context.runtime.sweep(everything=True)  # Open conversations may hold rules that are no longer these.
    return {"backup": backup, "damaged_file": kept if os.path.exists(kept) else None}


def _records(store: str, patience: float) -> int | None:
    """How many records the file holds, or None if it is damaged or lost."""
    try:
        with files.as_it_is(store, patience) as db:
            checks.verify_store(db)
            return int(db.value("SELECT count(*) FROM memories"))
    except MemoryGuardError as error:
        if error.code not in ("store_corrupt", "store_missing"):
            raise
        return None


@contextlib.contextmanager
def _alone(store: str, patience: float) -> Iterator[None]:
    """Wait until no other program has the file open: it would go on writing to the damaged one."""
    if not files.size(store):
        yield
        return
    with contextlib.closing(Database(store, None, patience=patience)) as db:
        try:
            db.run("PRAGMA locking_mode = EXCLUSIVE")
            db.run("BEGIN EXCLUSIVE")
        except MemoryGuardError as error:
            if error.code == "busy":
                raise MemoryGuardError(
                    "busy",
                    f"Another program has {store} open, so nothing was restored. Stop it (`memoryguard "
                    "watch`, say) and try again. Idle agents and MCP servers can stay.",
                ) from error
            if error.code != "store_corrupt":
                raise
        if os.name == "nt":  # Windows renames no open file, which also keeps others' connections safe.
            db.close()
        yield
