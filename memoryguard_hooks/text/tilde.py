"""The `~` that stands for the home folder in a path."""

import os

# The most that Linux opens. Following a path's links takes quadratic time, so longer ones are not followed.
MAX_PATH = 4_096


def with_home(path: str) -> str:
    """`path` with its leading `~` or `~user` expanded. One that names nobody stays as it is."""
    try:
        return os.path.expanduser(path)
    except ValueError:  # No user's name holds a NUL, or half of a character.
        return path


def with_tilde(path: str) -> str:
    """A full path whose links are resolved, with `~` for the home folder and forward slashes after it."""
    home = os.path.join(os.path.realpath(with_home("~")), "")
    return "~/" + path[len(home) :].replace(os.sep, "/") if path.startswith(home) else path
