"""When a file was written."""

import os
import time
from pathlib import Path

from ..storage import tables
from ..system import git

_YEAR_2000 = 946_684_800  # Package stores and some archives give every file a time before it.


def written_at(path: str, *, ask_git: bool) -> str:
    """Its last commit's time, since a clone dates every file today. If it differs from that, its own."""
    try:
        moment = (ask_git and _committed(Path(path))) or os.path.getmtime(path)
    except OSError:
        return tables.timestamp()
    return tables.timestamp(min(0, moment - time.time()) if moment > _YEAR_2000 else 0)


def _committed(file: Path) -> int:
    def asked(*arguments: str) -> bytes:
        return git.ask(str(file.parent), "--literal-pathspecs", *arguments, seconds=3)[1]

    if asked("cat-file", "blob", f"HEAD:./{file.name}").splitlines() != file.read_bytes().splitlines():
        return 0
    seconds = asked("log", "-1", "--no-show-signature", "--format=%at", "--", file.name).strip()
    return int(seconds) if seconds.isdigit() else 0
