"""Git's ignore patterns.

A hook asks about one path, and could afford neither to import pathspec nor to compile a hundred patterns.
So a pattern is compiled only for a path that contains its longest literal part.
"""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

MAX_CHARACTERS = 1_000_000  # The rest of a longer file is not read.
# An escaped character, a set, or either of them left unfinished.
_SPECIAL = r"\\(.)|\[([!^]?+)(\]?+(?:\\.|[^]\\])*+)\]|[\[\\].*"


class Pattern:
    def __init__(self, line: str, folder: str) -> None:
        self.negated, self.folders_only = line.startswith("!"), line.endswith("/")
        line = line.removeprefix("!").removesuffix("/")
        self.depth = folder.count("/") + 1 if folder else 0
        self.anchored = "/" in line
        if "\\" in line or "[" in line:
            line = re.sub(_SPECIAL, _for_fnmatch, line)
        self.parts = line.removeprefix("/").split("/")
        self.literal = max(line.partition("[")[0].replace("?", "*").replace("/", "*").split("*"), key=len)

    def matches(self, parts: list[str]) -> bool:
        if not self.anchored:
            return fnmatchcase(parts[-1], self.parts[0])
        parts, ends = parts[self.depth :], {0}
        for number, glob in enumerate(self.parts, 1):
            if glob == "**":
                ends = set(range(min(ends) + (number == len(self.parts)), len(parts) + 1))
            else:
                ends = {end + 1 for end in ends if end < len(parts) and fnmatchcase(parts[end], glob)}
            if not ends:
                return False
        return len(parts) in ends


def _for_fnmatch(match: re.Match[str]) -> str:
    if escaped := match[1]:
        return f"[{escaped}]" if escaped in "*?[" else escaped
    # No name holds a NUL, so it stands for what git never matches: an unfinished part, or a set's slash.
    if not match[3]:
        return "\0"
    return "[" + "!" * bool(match[2]) + match[3].replace("\\", "").replace("/", "\0") + "]"


def read_patterns(file: str, folder: str) -> list[Pattern]:
    """The patterns in `file`, which apply below `folder`. Like git, this follows no link."""
    if not os.path.isfile(file) or os.path.islink(file):
        return []
    lines = (line if line.endswith("\\ ") else line.rstrip(" ") for line in _text(file).split("\n"))
    return [Pattern(line, folder) for line in lines if line and not line.startswith("#")]


def top_of(root: str) -> str:
    """The checkout that holds `root`, or else `root` itself. The home directory is no checkout."""
    folder, home = root, os.path.realpath(os.path.expanduser("~"))
    while folder not in (home, os.path.dirname(folder)):
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return root


def exclude_file(root: str) -> str:
    """A linked worktree shares the main one's list."""
    git = os.path.join(root, ".git")
    if os.path.isfile(git):
        git = os.path.join(root, _text(git).removeprefix("gitdir:").strip())
        git = os.path.join(git, _text(os.path.join(git, "commondir")).strip())
    return os.path.join(git, "info", "exclude")


def is_ignored(patterns: Sequence[Pattern], path: str, is_folder: bool) -> bool:
    parts = path.split("/")
    for pattern in reversed(patterns):
        if pattern.literal in path and (is_folder or not pattern.folders_only) and pattern.matches(parts):
            return not pattern.negated
    return False


def _text(file: str) -> str:
    try:
        with open(file, encoding="utf-8", errors="surrogateescape") as stream:
            return stream.read(MAX_CHARACTERS).removeprefix("\ufeff")
    except (OSError, ValueError):
        return ""
