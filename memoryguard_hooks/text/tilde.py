"""The `~` in a path that an agent wrote."""

import os

# The most that Linux opens. Following a path's links takes quadratic time, so longer ones are not followed.
MAX_PATH = 4_096


def with_home(path: str) -> str:
    """`path` with its leading `~` or `~user` expanded. One that names nobody stays as it is."""
    try:
        return os.path.expanduser(path)
    except ValueError:  # No user's name holds a NUL, or half of a character.
        return path
