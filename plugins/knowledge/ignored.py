"""What ignore files leave out of a book: its own, and those of the repository around it."""

import os
from contextlib import suppress
from pathlib import Path

from memoryguard_hooks.memory.checkouts import locate
from memoryguard_hooks.text import git_config
from memoryguard_hooks.text.ignoring import Ignores


class Ignored:
    """Paths start at the book's folder. If that is itself ignored, the user has chosen it all the same."""

    def __init__(self, root: str) -> None:
        self._ignores, self._prefix = Ignores(), ""
        self.outer_files: list[str] = []  # Those outside the book that count, or would if they were there.
        if not (checkout := locate(root)) or not checkout.git_directory:
            return
        git = checkout.git_directory
        self._read_if_there("", os.path.join(checkout.root, git_config.users_ignore_file(git)))
        self._read_if_there("", os.path.join(git, "info", "exclude"))
        for name in Path(os.path.realpath(root)).relative_to(checkout.root).parts:
            self._read_if_there(self._prefix, os.path.join(checkout.root, self._prefix, ".gitignore"))
            if self.covers(name, is_folder=True):
                self._ignores, self._prefix = Ignores(), ""
                return
            self._prefix += f"{name}/"

    def read(self, folder: str, file: os.PathLike[str]) -> None:
        self._ignores.read(self._prefix + folder, file)

    def covers(self, path: str, is_folder: bool) -> bool:
        return self._ignores.covers(self._prefix + path, is_folder)

    def _read_if_there(self, folder: str, file: str) -> None:
        self.outer_files.append(file)
        with suppress(OSError):  # Git too goes on without one that it cannot read.
            if os.path.isfile(file):
                self._ignores.read(folder, file)
