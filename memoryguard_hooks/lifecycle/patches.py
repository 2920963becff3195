"""The files that a tool call names outright: by path, or in the headers of an `apply_patch` text."""

import os

from ..hosts.events import Event, FileWrite
from ..text.tilde import with_home

_ADD = "*** Add File:"
_HEADERS = (_ADD, "*** Update File:", "*** Delete File:", "*** Move to:")


def explicit_writes(event: Event) -> list[FileWrite]:
    named = [write._replace(path=os.path.join(event.cwd, write.path)) for write in event.writes]
    return named + patch_writes(event.patch, event.cwd)


def patch_writes(patch: str, cwd: str) -> list[FileWrite]:
    """Every path in a header. Only an added file shows its whole content."""
    files: list[tuple[str, list[str] | None]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if line.lstrip().startswith(_HEADERS):
            path = os.path.join(cwd, with_home(line.partition(":")[2].strip()))
            files.append((path, [] if line.lstrip().startswith(_ADD) else None))
        elif line.startswith("+") and files and (added := files[-1][1]) is not None:
            added.append(line[1:])
    return [FileWrite(path, None if lines is None else "\n".join(lines)) for path, lines in files]
