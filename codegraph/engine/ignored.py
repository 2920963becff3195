"""Asking git what it ignores. Only it knows the user's own excludes, and what is tracked in spite of a rule.

An answer of None means that git cannot say, or ignores the whole folder, which the user has chosen anyway.
"""

import os

from memoryguard_hooks.system import git

SECONDS_FOR_ALL, SECONDS_FOR_ONE = 60, 1


def below(root: str) -> set[str] | None:
    """Every ignored path, where a folder stands for all that is in it."""
    options = ["--others", "--ignored", "--exclude-standard", "--directory"]
    return _paths(root, ["ls-files", "-z", *options], [], SECONDS_FOR_ALL)


def among(root: str, paths: list[str]) -> set[str] | None:
    asked = [".", *(f"./{path}" for path in paths)]  # So that no name is taken for a pathspec's magic.
    return _paths(root, ["check-ignore", "-z", "--stdin"], asked, SECONDS_FOR_ONE)


def _paths(root: str, arguments: list[str], given: list[str], seconds: int) -> set[str] | None:
    stdin = b"".join(os.fsencode(path) + b"\0" for path in given)
    status, output = git.ask(root, *arguments, seconds=seconds, stdin=stdin)
    found = {path.rstrip("/").removeprefix("./") for path in os.fsdecode(output).split("\0") if path}
    return found if status in (0, 1) and "." not in found else None
