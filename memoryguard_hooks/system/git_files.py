"""Git's own files, read directly: starting git is too slow for a hook."""

import os
import sys

MAX_GIT_FILE = 2**20  # Every hook reads git's config, so the rest of a longer one is left.


def read(*path: str) -> str:
    try:
        with open(os.path.join(*path), "rb") as file:
            # As `os.fsdecode` does, except on Windows, where that refuses a byte of an ANSI code page.
            return file.read(MAX_GIT_FILE).decode(sys.getfilesystemencoding(), "surrogateescape").strip()
    except OSError:
        return ""


def directories(root: str) -> tuple[str, str] | None:
    """For the top of a checkout, its own git directory and the one that worktrees share."""
    own = os.path.join(root, ".git")
    if pointer := read(own).removeprefix("gitdir:").strip():
        own = os.path.join(root, pointer)
    if not os.path.exists(os.path.join(own, "HEAD")):
        return None
    return own, os.path.realpath(os.path.join(own, read(own, "commondir")))
