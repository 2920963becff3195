"""What git ignores, for a walk through a folder."""

import os

from pathspec import GitIgnoreSpec


class Ignores:
    """The `.gitignore` files met so far. Paths have forward slashes, and all start at the same place."""

    def __init__(self) -> None:
        self._specs: dict[str, GitIgnoreSpec] = {}

    def read(self, folder: str, file: os.PathLike[str]) -> None:
        """Take in the patterns of `file`, which apply below `folder`."""
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            patterns = filter(_is_pattern, stream.read().splitlines())
        self._specs[folder.rstrip("/")] = GitIgnoreSpec.from_lines(patterns)

    def covers(self, path: str, is_folder: bool) -> bool:
        """The nearest file with a pattern for it decides."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if spec := self._specs.get(folder):
                ignored = spec.check_file(path[len(folder) :].lstrip("/") + "/" * is_folder).include
                if ignored is not None:
                    return ignored
        return False


def _is_pattern(line: str) -> bool:
    """Git passes over a line that makes no sense."""
    try:
        return bool(GitIgnoreSpec.from_lines([line]))
    except ValueError:
        return False
