"""The line in which writers wait for a SQLite file, first come, first served.

SQLite's own waiters sleep ever longer, so a job that writes again at once starves them. The line only
orders the tries: SQLite's lock still keeps writers apart, so a line that cannot be kept costs no data.
"""

import _thread
import os
import time
from collections.abc import Generator
from contextlib import suppress

# A waiter touches its ticket at every look. One untouched for this long was killed or suspended.
_ABANDONED = 0.5
_PAUSE = 0.002


def turns(path: str, patience: float) -> Generator[None, None, None]:
    """Yield whenever the caller should try the lock, and a last time once `patience` has run out.

    Closing the generator leaves the line. With nobody waiting, the first try costs one `stat`.
    """
    folder, deadline = f"{path}-line", time.monotonic() + patience
    if not os.path.exists(folder):
        yield
    ticket = os.path.join(folder, f"{time.time_ns():020}-{os.getpid()}-{_thread.get_ident()}")
    try:
        while time.monotonic() < deadline:
            if not (ahead := _ahead_of(ticket)):
                yield
            time.sleep(_PAUSE * min(ahead + 1, 10))
        yield
    finally:
        with suppress(OSError):
            os.remove(ticket)
        with suppress(OSError):  # Others are still in it.
            os.rmdir(folder)


def _ahead_of(ticket: str) -> int:
    """Renew the ticket, and count the living ones before it."""
    folder, own = os.path.split(ticket)
    try:
        with suppress(FileExistsError):
            os.mkdir(folder, 0o700)
        os.close(os.open(ticket, os.O_CREAT | os.O_WRONLY, 0o600))
        os.utime(ticket)
        earlier = [os.path.join(folder, name) for name in os.listdir(folder) if name < own]
        # The file system's own time, which may be coarse or differ from ours.
        now = os.path.getmtime(ticket)
    except OSError:
        return 0
    ahead = 0
    for other in earlier:
        with suppress(OSError):
            if abs(now - os.path.getmtime(other)) < _ABANDONED:
                ahead += 1
            else:
                os.remove(other)
    return ahead
