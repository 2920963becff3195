"""Running a command on a real terminal, as the vault needs."""

import contextlib
import json
import os
import select
import signal
import subprocess
from typing import NamedTuple

import pytest

from support import MEMORYGUARD

fcntl, termios = pytest.importorskip("fcntl"), pytest.importorskip("termios")

PASSWORD, NEW_PASSWORD = "correct horse 電池", "staple of another day"


class Session(NamedTuple):
    screen: str
    piped: bytes
    code: int


def terminal(*arguments, typing=(PASSWORD,), stdin=None, pipe=False, program=(MEMORYGUARD,)):
    """Run a command on a terminal of its own, typing one line at each prompt."""
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [*program, *map(str, arguments)],
        stdin=stdin or theirs,
        stdout=subprocess.PIPE if pipe else theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    screen, piped, lines = b"", b"", list(typing)
    sources = [ours, process.stdout.fileno()] if pipe else [ours]  # A full pipe would hold the command up.
    with contextlib.suppress(OSError):  # Linux ends a terminal's output this way.
        while ours in sources and (ready := select.select(sources, [], [], 60)[0]):
            if not (more := os.read(ready[0], 2**16)):
                sources.remove(ready[0])
            elif ready[0] != ours:
                piped += more
            elif (screen := screen + more).endswith((b": ", b"of its own.\r\n")) and lines:
                line = lines.pop(0)
                os.write(ours, line.encode() + b"\n" * (not line.endswith("\x04")))
    piped += process.communicate(timeout=10)[0] or b""
    os.close(ours)
    text = screen.decode()
    assert not lines or process.returncode == -signal.SIGKILL, text
    assert not any(word in text for word in ("Traceback", PASSWORD, NEW_PASSWORD)), text
    return Session(text, piped, process.returncode)


def typed(*arguments, **how):
    """The data of a command that succeeds, or the code of one that fails."""
    session = terminal(*arguments, "--json", pipe=True, **how)
    envelope = json.loads(session.piped)
    assert session.code == (0 if envelope["ok"] else 1)
    return envelope["data"] if envelope["ok"] else envelope["code"]
