"""Git's own files, read directly: starting git is too slow for a hook."""

import os

MAX_GIT_FILE = 2**20  # Every hook reads git's config, so the rest of a longer one is left.


def read(*path: str) -> str:
    try:
        with open(os.path.join(*path), "rb") as file:
            return os.fsdecode(file.read(MAX_GIT_FILE)).strip()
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


def config(*files: str) -> dict[str, list[str]]:
    """Each key's values, in order, under names such as `remote.origin.url`. Includes are not followed."""
    found: dict[str, list[str]] = {}
    section = ""
    for line in (line.strip() for file in files for line in read(file).splitlines()):
        key, equals, value = line.partition("=")
        if line.startswith("["):
            kind, _, name = line[1:].partition("]")[0].partition(" ")
            section = ".".join(filter(None, [kind.lower(), name.strip('"')]))
        elif equals:
            found.setdefault(f"{section}.{key.strip().lower()}", []).append(value.strip().strip('"'))
    return found
