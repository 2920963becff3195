"""Standard streams: keeping stdout for a protocol, and printing any text."""

import os
import sys
from io import BufferedWriter, TextIOWrapper


def print_any_text() -> None:
    """A pipe or a file gets UTF-8, whatever the code page. A terminal gets escapes for what it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            errors = "backslashreplace" if stream.isatty() or stream.errors == "strict" else stream.errors
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors=errors)


def claim_stdout() -> BufferedWriter:
    """Take stdout, and send whatever else is printed to stderr: one stray line cancels a deny."""
    own = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return own
