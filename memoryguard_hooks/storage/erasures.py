"""The ids of what plugins erased for good. They lie outside every database, so no backup brings it back."""

import contextlib
import json
import os
from collections.abc import Iterable

from ..system.home import write_private
from . import backups

ERASURES_FILE = "erased.txt"


def erased(home: str) -> set[str]:
    found = set()
    with contextlib.suppress(FileNotFoundError), open(os.path.join(home, ERASURES_FILE), "rb") as file:
        for line in file:
            with contextlib.suppress(ValueError):  # A damaged line must not cost the others.
                found.add(str(json.loads(line)))
    return found


def note_erased(home: str, ids: Iterable[str]) -> None:
    """Call this on erasing something for good. A restore hands the ids to each part's `prepare`."""
    with backups.locked(home):
        if (now := {*(before := erased(home)), *ids}) != before:
            lines = "".join(f"{json.dumps(each)}\n" for each in sorted(now))
            write_private(os.path.join(home, ERASURES_FILE), lines.encode())
