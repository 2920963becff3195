"""The locks held while config files are written: our own, and a host's."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from ..system.errors import MemoryGuardError
from .transaction import Transaction, remove_if_empty

ABANDONED_AFTER = 10.0
PATIENCE = 15.0


@contextlib.contextmanager
def own_lock(state_dir: str) -> Iterator[None]:
    """Keep other MemoryGuard processes from editing at the same time."""
    import filelock  # Slow to import, and only writers need it.

    Transaction().make_folder(Path(state_dir))
    lock = filelock.FileLock(Path(state_dir, "editing.lock"), mode=0o600)
    try:
        lock.acquire(timeout=2 * PATIENCE)
    except filelock.Timeout as error:
        raise _busy(lock.lock_file) from error
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def host_lock(path: str) -> Iterator[None]:
    """Hold a lock that is a directory: whoever makes it may write, and an old one is taken over."""
    folder = Path(path)
    if not folder.parent.exists():
        # The host has never run here, so there is nobody to wait for.
        yield
        return
    deadline = time.monotonic() + PATIENCE
    while not _take(folder):
        if time.monotonic() > deadline:
            raise _busy(path)
        time.sleep(0.05)
    try:
        yield
    finally:
        remove_if_empty(folder)


def _take(folder: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        if abs(time.time() - folder.stat().st_mtime) > ABANDONED_AFTER:
            folder.rmdir()
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True


def _busy(path: str) -> MemoryGuardError:
    return MemoryGuardError(
        "config_unwritable", f"{path}: another program holds this lock. Let it finish, then try again."
    )
