"""The hook mode where the settings file cannot be written: in the name of an empty file.

That needs no room on a full disk. For a read-only data directory the mark is left outside it, where the
guard does not watch, so there it counts only for as long as the directory cannot be written.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from .errors import MemoryGuardError
from .hints import NamedTuple
from .home import refusal
from .platforms import is_windows


class Mark(NamedTuple):
    path: str
    mode: str
    outside: bool

    def __str__(self) -> str:
        span = "while hooks find the data directory read-only" if self.outside else "until you set it again"
        return f"The settings file could not be written, so {self.path} holds the mode {span}."


def find(home: str, modes: Sequence[str]) -> Mark | None:
    for mark in _possible(home, modes):
        with suppress(OSError):
            owner = os.lstat(mark.path).st_uid
            if mark.outside and not refusal(home):
                os.remove(mark.path)
            elif is_windows() or owner == os.getuid():
                return mark
    return None


def leave(home: str, mode: str, modes: Sequence[str]) -> None:
    clear(home, modes)
    for mark in reversed(list(_possible(home, [mode]))):
        with suppress(OSError):
            os.close(os.open(mark.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if (found := find(home, modes)) and found.mode == mode:
            return
    raise MemoryGuardError(
        "file_error",
        f"No file can be made in {home}, beside it or in the temporary folder, so the mode stays as it was. "
        "In an agent's sandbox, run this in your own terminal.",
    )


def clear(home: str, modes: Sequence[str]) -> None:
    for mark in _possible(home, modes):
        with suppress(OSError):
            os.remove(mark.path)


def _possible(home: str, modes: Sequence[str]) -> Iterator[Mark]:
    """Those outside come first: one inside a read-only directory cannot be taken away."""
    # Not $TMPDIR, which a host may not pass on to its hooks.
    temporary = os.environ.get("TEMP", home) if is_windows() else "/tmp"
    name = f"memoryguard-{zlib.crc32(os.fsencode(home)):08x}"
    for folder in (temporary, os.path.dirname(home), home):
        yield from (Mark(os.path.join(folder, f"{name}.{mode}"), mode, folder != home) for mode in modes)
