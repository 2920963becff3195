"""Atomic, verified file writes that can be taken back together."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from ..system import platforms
from ..system.home import NO_ROOM, drafted

_DRAFT = ".memoryguard.tmp"


class Transaction:
    """Drafts are written in `workshop` where possible, so that a kill leaves none among the user's files.

    With `shrink_in_place`, a file that gets shorter is overwritten when the disk has no room for a draft.
    """

    def __init__(self, workshop: Path | None = None, *, shrink_in_place: bool = False) -> None:
        self._workshop, self._shrink_in_place = workshop, shrink_in_place
        self._undo: list[tuple[Path, Callable[[], None]]] = []

    def write(self, path: Path, data: bytes | None, *, executable: bool = False) -> None:
        """Replace a file, keeping its mode and owner, or delete it. New files and folders are private."""
        status = path.stat() if path.exists() else None
        before = path.read_bytes() if status else None
        if data is not None:
            self.make_folder(path.parent)
        try:
            self._replace(path, data, status, stat.S_IXUSR if executable else 0)
        except OSError as error:
            shorter = data is not None and before is not None and len(data) <= len(before)
            if not (self._shrink_in_place and shorter and error.errno in NO_ROOM):
                raise
            with path.open("r+b") as stream:
                stream.write(data or b"")
                stream.truncate()
        self._undo.append((path, partial(self._replace, path, before, status)))
        if (path.read_bytes() if path.exists() else None) != data:
            raise OSError("it did not read back as written")

    def make_folder(self, path: Path) -> None:
        for folder in reversed(missing_folders(path)):
            folder.mkdir(mode=0o700, exist_ok=True)
            self._undo.append((folder, partial(remove_if_empty, folder)))

    def roll_back(self) -> list[Path]:
        """Undo every write, and return the files that could not be put back."""
        failed = []
        for path, undo in reversed(self._undo):
            try:
                undo()
            except OSError:
                failed.append(path)
        return failed

    def _replace(self, path: Path, data: bytes | None, like: os.stat_result | None, mode: int = 0) -> None:
        if data is None:
            path.unlink(missing_ok=True)
            return
        if self._workshop:
            with contextlib.suppress(OSError):  # It may be read-only, full, or on another disk.
                _publish(self._workshop, path, data, like, mode)
                return
        _publish(path.parent, path, data, like, mode)


def abandoned(folders: Iterable[Path]) -> list[Path]:
    """The drafts in these folders. While the editing lock is held, they are those of a killed process."""
    return [draft for folder in folders for draft in folder.glob(f".*{_DRAFT}")]


def missing_folders(path: Path) -> list[Path]:
    """Return the folders that making `path` would create, deepest first."""
    return [folder for folder in (path, *path.parents) if not folder.exists()]


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _publish(folder: Path, path: Path, data: bytes, like: os.stat_result | None, extra_mode: int) -> None:
    with drafted([data], str(folder / f".{path.name}."), _DRAFT) as draft:
        if like and hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(draft, like.st_uid, like.st_gid)
        os.chmod(draft, (stat.S_IMODE(like.st_mode) if like else 0o600) | extra_mode)
        platforms.replace(draft, path)
