"""Files that hold secrets: made whole or not at all, and trusted only while they are the owner's alone."""

import os
import stat
import sys
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system import platforms
from memoryguard_hooks.system.home import drafted, write_private

_MAX_BYTES = 2**16


def publish(path: Path, parts: Iterable[bytes]) -> None:
    """Make a new owner-only file. Unlike a rename, a hard link never replaces what is already there."""
    try:
        with _drafted(path, parts) as draft:
            os.link(draft, path)
    except FileExistsError:
        raise _exists(path) from None
    _sync(path.parent)


def publish_anywhere(path: Path, parts: Iterable[bytes]) -> None:
    """The same where there may be no hard links, as on a memory stick, with a moment's gap in the check."""
    with _drafted(path, parts) as draft:
        check_new(path)
        platforms.replace(draft, str(path))
    _sync(path.parent)


def _drafted(path: Path, parts: Iterable[bytes]) -> AbstractContextManager[str]:
    """A kill can leave a secret in a draft. So it is in plain sight, and the next try removes it."""
    prefix = f"memoryguard-draft-{zlib.crc32(os.fsencode(path.name)):08x}-"  # The name may be too long.
    for abandoned in path.parent.glob(f"{prefix}*"):
        abandoned.unlink(missing_ok=True)
    return drafted(parts, str(path.parent / prefix), "")


def replace(path: Path, data: bytes) -> None:
    write_private(str(path), data)
    _sync(path.parent)


def remove(path: Path) -> bool:
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    _sync(path.parent)
    return True


def check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise _exists(path)
    if not path.parent.is_dir():
        raise MemoryGuardError("unsafe_path", f"{path.parent} is not a folder. Make it with `mkdir -m 700`.")


def check_parents(path: Path) -> None:
    """Refuse an absolute path through a link, or through a folder in which another user could swap it."""
    for folder in reversed(path.parents):
        status = folder.lstat()
        if stat.S_ISLNK(status.st_mode):
            raise MemoryGuardError(
                "unsafe_path", f"{folder} is a link. Give the real path, {os.path.realpath(path)}."
            )
        if sys.platform != "win32":
            # Nobody else can rename our folder in a sticky one, such as /tmp.
            shared = status.st_mode & 0o022 and not (status.st_mode & stat.S_ISVTX and folder != path.parent)
            if shared or status.st_uid not in (0, os.geteuid()):
                raise MemoryGuardError(
                    "unsafe_path",
                    f"Other users can change {folder}. Choose a place that only you can write to, "
                    "such as a folder made by `mkdir -m 700 ~/jobs`.",
                )


def read(path: Path) -> bytes:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise MemoryGuardError("unsafe_path", f"{path} is a link or no ordinary file. Name the file itself.")
    if sys.platform != "win32" and (status.st_mode & 0o077 or status.st_uid != os.geteuid()):
        raise MemoryGuardError(
            "unsafe_path",
            f"{path} is not yours alone. `chmod 600` it if nobody else has read it; otherwise replace it.",
        )
    with path.open("rb") as file:
        return file.read(_MAX_BYTES)


def _exists(path: Path) -> MemoryGuardError:
    what = "is a link" if path.is_symlink() else "already exists"
    return MemoryGuardError("file_exists", f"{path} {what}, and was left alone. Choose a new path.")


def _sync(folder: Path) -> None:
    """Make a change of names survive a power cut."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            platforms.flush(descriptor)
        finally:
            os.close(descriptor)
