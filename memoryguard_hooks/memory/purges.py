"""The ids of purged memories, kept outside the store, so that no older copy of it brings one back."""

import contextlib
import os

from ..system.home import write_private

PURGES_FILE = "purged.txt"


def kept(home: str) -> set[str]:
    with contextlib.suppress(OSError), open(os.path.join(home, PURGES_FILE), "rb") as file:
        return set(file.read().decode(errors="replace").split())
    return set()


def keep(home: str, *memory_ids: str) -> None:
    """Call this with the backups' lock held."""
    with contextlib.suppress(OSError):  # The purge itself is made, and the ledger has it.
        ids = sorted({*kept(home), *memory_ids})
        write_private(os.path.join(home, PURGES_FILE), "\n".join(ids).encode())
