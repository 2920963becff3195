"""Git's ignore patterns.

A hook asks about one path, and could afford neither to import pathspec nor to compile a hundred patterns.
So a pattern is compiled only for a path that contains its longest literal part.
"""

import os
import re
from fnmatch import fnmatchcase

MAX_CHARACTERS = 1_000_000  # The rest of a longer file is not read.
# An escaped character, a set, or either of them left unfinished.
_SPECIAL = r"\\(.)|\[([!^]?+)(\]?+(?:\\.|[^]\\])*+)\]|[\[\\].*"


class Ignores:
    """The ignore files met so far. Paths have forward slashes, and all start at the same place."""

    def __init__(self) -> None:
        self._patterns: dict[str, list[Pattern]] = {}

    def read(self, folder: str, file: str | os.PathLike[str]) -> None:
        """Take in the patterns of `file`, which apply below `folder`, and over those read before."""
        with open(file, encoding="utf-8", errors="surrogateescape") as stream:
            text = stream.read(MAX_CHARACTERS).removeprefix("\ufeff")
        lines = (line if line.endswith("\\ ") else line.rstrip(" ") for line in text.split("\n"))
        patterns = [Pattern(line) for line in lines if line and not line.startswith("#")]
        self._patterns.setdefault(folder.rstrip("/"), []).extend(patterns)

    def covers(self, path: str, is_folder: bool) -> bool:
        """The nearest pattern for the path itself decides. A walk has already asked about its folders."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if patterns := self._patterns.get(folder):
                parts = path[len(folder) :].lstrip("/").split("/")
                for each in reversed(patterns):
                    if each.literal in path and (is_folder or not each.folders_only) and each.matches(parts):
                        return not each.negated
        return False


class Pattern:
    def __init__(self, line: str) -> None:
        self.negated, self.folders_only = line.startswith("!"), line.endswith("/")
        line = line.removeprefix("!").removesuffix("/")
        self.anchored = "/" in line
        if "\\" in line or "[" in line:
            line = re.sub(_SPECIAL, _for_fnmatch, line)
        self.parts = line.removeprefix("/").split("/")
        self.literal = max(line.partition("[")[0].replace("?", "*").replace("/", "*").split("*"), key=len)

    def matches(self, parts: list[str]) -> bool:
        if not self.anchored:
            return fnmatchcase(parts[-1], self.parts[0])
        ends = {0}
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
