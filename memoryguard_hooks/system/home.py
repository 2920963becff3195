"""The data directory."""

import _thread
import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from . import platforms
from .errors import MemoryGuardError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
TICK_SECONDS = 2
STORE_FILE = "memory.db"
_NAME = "memoryguard-hooks"


def data_directory(chosen: str = "") -> str:
    """The one that is `chosen` or in MEMORYGUARD_HOME, or else the usual one."""
    if chosen := chosen or os.environ.get("MEMORYGUARD_HOME", ""):
        chosen = os.path.abspath(os.path.expanduser(chosen))
        # Hosts' entries name the former place on Windows until they are repaired.
        if not (platforms.is_windows() and platforms.folded(chosen) == platforms.folded(_in_app_data())):
            return chosen
    if os.path.isdir(usual := usual_directory()):
        return usual
    earlier = [_in_library()] if platforms.is_macos() else app_data_folders()
    found = list(filter(os.path.isdir, earlier))
    return min(found, key=lambda each: not os.path.exists(os.path.join(each, STORE_FILE)), default=usual)


def usual_directory() -> str:
    base = "" if platforms.is_windows() else os.environ.get("XDG_DATA_HOME", "").strip()
    if not os.path.isabs(base):
        if platforms.is_macos():
            return _in_library()
        base = os.path.join(os.path.expanduser("~"), ".local", "share")
    return os.path.join(base, _NAME)


def app_data_folders() -> list[str]:
    """On Windows, 0.1.0's data directory, and then the private part that each packaged app has of it."""
    if not platforms.is_windows():
        return []
    from glob import escape, glob

    packages = escape(os.path.join(os.path.dirname(_in_app_data()), "Packages"))
    private = sorted(glob(os.path.join(packages, "*", "LocalCache", "Local", _NAME)))
    return list(filter(os.path.isdir, [_in_app_data(), *private]))


def _in_app_data() -> str:
    base = os.environ.get("LOCALAPPDATA") or os.path.join(os.path.expanduser("~"), "AppData", "Local")
    return os.path.join(base, _NAME)


def _in_library() -> str:
    return os.path.join(os.path.expanduser("~"), "Library", "Application Support", _NAME)


def write_private(path: str, data: bytes | Iterator[bytes]) -> None:
    """Replace `path` whole with an owner-only file."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with drafted([data] if isinstance(data, bytes) else data, f"{path}.") as draft:
        platforms.replace(draft, path)


@contextmanager
def drafted(parts: Iterable[bytes], prefix: str, suffix: str = ".tmp") -> Iterator[str]:
    """A new owner-only file, all on the disk, for the block to give its real name. No draft is left."""
    draft = f"{prefix}{int.from_bytes(os.urandom(4))}{suffix}"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(parts)
            file.flush()
            platforms.flush(descriptor)
        yield draft
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def size(*paths: str) -> int:
    total = 0
    for path in paths:
        with suppress(OSError):  # A log or a draft can vanish at any moment.
            total += os.path.getsize(path)
    return total


def stamp(status: os.stat_result) -> str:
    """Changes whenever a file does, even by a copy that keeps its source's time.

    It is empty while a second write could fall within the same tick of a coarse clock.
    """
    is_recent = abs(time.time() - status.st_mtime) < TICK_SECONDS
    return "" if is_recent else f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def refusal(folder: str) -> OSError | None:
    """Why no file can be made in `folder`, if none can. Only trying shows a sandbox."""
    probe = os.path.join(folder, f"probe.{_thread.get_native_id()}.tmp")
    try:
        os.close(os.open(probe, os.O_CREAT | os.O_WRONLY, 0o600))
        os.remove(probe)
    except OSError as error:
        return error
    return None


def sandboxed(folder: str) -> bool:
    """Whether writing is refused though the folder's permissions allow it, as on a read-only mount too."""
    error = refusal(folder)
    denied = error is not None and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    return denied and bool(os.stat(folder).st_mode & 0o200)


def unwritable(path: str, detail: str) -> MemoryGuardError:
    if sandboxed(os.path.dirname(path)):
        message = (
            f"{path} is read-only from here: this command runs in a sandbox, such as Codex's, or the disk is "
            "mounted read-only. In a sandbox, use the MCP tools or your own terminal."
        )
    else:
        message = (
            f"{path} is read-only or its disk is full ({detail}). Make it and its folder writable "
            "or free some space, then run `memoryguard doctor`."
        )
    return MemoryGuardError("store_unwritable", message)
