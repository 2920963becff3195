"""Keeping stdout for a protocol."""

import os
from io import BufferedWriter


def claim_stdout() -> BufferedWriter:
    """Take stdout, and send whatever else is printed to stderr: one stray line cancels a deny."""
    own = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return own
