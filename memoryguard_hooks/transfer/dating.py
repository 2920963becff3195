"""When a file was written."""

import os
import subprocess
import time
from pathlib import Path

from ..storage import tables
from ..system import platforms

_YEAR_2000 = 946_684_800  # Package stores and some archives give every file a time before it.


def written_at(path: str, *, ask_git: bool) -> str:
    """Its last commit's time, since a clone dates every file today. If it differs from that, its own."""
    try:
        moment = (ask_git and _committed(Path(path))) or os.path.getmtime(path)
    except OSError:
        return tables.timestamp()
    return tables.timestamp(min(0, moment - time.time()) if moment > _YEAR_2000 else 0)


def _committed(file: Path) -> int:
    def git(*arguments: str) -> bytes:
        command = [platforms.program("git"), "-C", str(file.parent), "--literal-pathspecs", *arguments]
        offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
        return subprocess.run(command, capture_output=True, timeout=3, check=True, env=offline).stdout

    try:
        if git("cat-file", "blob", f"HEAD:./{file.name}").splitlines() != file.read_bytes().splitlines():
            return 0
        return int(git("log", "-1", "--no-show-signature", "--format=%at", "--", file.name))
    except (OSError, ValueError, subprocess.SubprocessError):
        return 0
