"""Dropping what a stranger's code prints, and noticing that it did."""

import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable, Iterator

from .platforms import is_windows


@contextlib.contextmanager
def dropped(noticed: Callable[[], None] = lambda: None, *, raw: bool) -> Iterator[None]:
    """Swallow `print` and, with `raw`, whatever goes straight to the descriptor, as from a child process."""
    printed = io.StringIO()
    try:
        with (
            _descriptor_diverted(noticed) if raw else contextlib.nullcontext(),
            contextlib.redirect_stdout(printed),
        ):
            yield
    finally:
        if printed.tell():
            noticed()


@contextlib.contextmanager
def _descriptor_diverted(noticed: Callable[[], None]) -> Iterator[None]:
    import threading

    stdout = sys.__stdout__
    # Two threads swapping the descriptor could leave it pointing at the sink for good.
    if not stdout or threading.current_thread() is not threading.main_thread():
        yield
        return
    # Swapping it closes a Windows console's handle, which click has kept. No program reads a console.
    if is_windows() and os.isatty(1):
        yield
        return
    stdout.flush()
    sink, own = _sink(), os.dup(1)
    start = os.lseek(sink, 0, os.SEEK_CUR)
    os.dup2(sink, 1)
    try:
        yield
    finally:
        stdout.flush()
        os.dup2(own, 1)
        os.close(own)
        if os.lseek(sink, 0, os.SEEK_CUR) > start:
            os.lseek(sink, start, os.SEEK_SET)  # So that a plugin further out is not blamed as well.
            noticed()


@functools.cache
def _sink() -> int:
    import tempfile

    try:
        with tempfile.TemporaryFile() as file:
            return os.dup(file.fileno())
    except OSError:  # With no temporary folder the output is still dropped, but not noticed.
        return os.open(os.devnull, os.O_WRONLY)
