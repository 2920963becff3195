"""The locks held while config files are written: our own, and a host's."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from ..system.errors import MemoryGuardError
from ..system.locks import held
from .transaction import Transaction, remove_if_empty

ABANDONED_AFTER = 10.0
PATIENCE = 15.0
_BUSY = "{}: another program holds this lock. Let it finish, then try again."


def own_lock(state_dir: str) -> contextlib.AbstractContextManager[object]:
    """Keep other MemoryGuard processes from editing at the same time."""
    Transaction().make_folder(Path(state_dir))
    path = str(Path(state_dir, "editing.lock"))
    return held(path, 2 * PATIENCE, _BUSY.format(path), "config_unwritable")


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
            raise MemoryGuardError("config_unwritable", _BUSY.format(path))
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
