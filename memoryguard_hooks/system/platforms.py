"""Where Windows and macOS differ from Linux. Each function looks when it is called, so tests can imitate."""

import errno
import functools
import os
import re
import sys
import time
from contextlib import suppress

# Windows's own name for the code page in which its older programs read and write text.
ANSI = "mbcs"
_SCAN_SECONDS = 2
_F_FULLFSYNC = 51
MOUNTS = "/proc/self/mounts"
_SHARED = (
    "nfs nfs4 cifs smb3 smbfs afpfs webdav afs ceph glusterfs lustre gpfs beegfs gfs2 ocfs2 "
    "9p drvfs virtiofs vboxsf prl_fs vmhgfs-fuse sshfs rclone grpcfuse"
)


def is_windows() -> bool:
    return sys.platform == "win32"


def is_macos() -> bool:
    return sys.platform == "darwin"


def by_system(*, windows: str, macos: str, other: str) -> str:
    return windows if is_windows() else macos if is_macos() else other


def folded(path: str) -> str:
    """One spelling, with forward slashes, for all that name the same file. It is only for comparing."""
    if is_windows():
        return path.replace("\\", "/").removeprefix("//?/").lower()
    if not is_macos():
        return path
    if not path.isascii():
        from unicodedata import normalize

        path = normalize("NFC", path)
    return path.lower()


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, going by their spelling alone."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def has_separator(text: str) -> bool:
    return "/" in text or (is_windows() and "\\" in text)


def path_of_uri(uri: str) -> str:
    """The path that a `file:` address names, or "" if it names none here."""
    from urllib.parse import unquote

    if not uri.startswith("file://"):
        return ""
    server, _, path = unquote(uri.removeprefix("file://")).partition("/")
    if "\0" in server + path:
        return ""
    if server not in ("", "localhost"):
        return f"//{server}/{path}" if is_windows() else ""
    return path[0].upper() + path[1:] if is_windows() and path[1:2] == ":" else f"/{path}"


def program(name: str) -> str:
    """What to start it by. For a bare name, Windows would look in the project's folder first."""
    if not is_windows():
        return name
    for folder in (each.strip('"') for each in os.get_exec_path()):
        if os.path.isabs(folder) and os.path.isfile(path := os.path.join(folder, f"{name}.exe")):
            return path
    raise FileNotFoundError(errno.ENOENT, "It is not on the PATH", name)


def replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """`os.replace`, waiting out a virus scanner or an indexer: Windows renames no file that is open."""
    deadline = time.monotonic() + _SCAN_SECONDS
    while is_windows() and time.monotonic() < deadline:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.02)
    return os.replace(source, target)


def flush(descriptor: int) -> None:
    """Have a file survive a power cut. On macOS, `fsync` leaves it in the drive's cache."""
    if is_macos():
        import fcntl

        with suppress(OSError):  # Network volumes lack it.
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
            return
    os.fsync(descriptor)


@functools.cache
def on_network(folder: str) -> bool:
    """Whether it lies on a server, or in a virtual machine's share."""
    try:
        if is_windows():  # A mapped drive resolves to its server's name.
            return os.path.realpath(folder).startswith("\\\\")
        if _is_plainly_local(folder):
            return False
        real = os.path.realpath(folder)
        holders = [each for each in _mounts() if is_within(real, each[0])]
    except OSError:
        return False
    # Of several at one place, the last hides the others.
    _, kind = max(reversed(holders), key=lambda each: len(each[0]), default=("", ""))
    return kind.removeprefix("fuse.") in _SHARED.split()


def _is_plainly_local(folder: str) -> bool:
    """Spares most hooks the list of mounts."""
    device = os.stat(folder).st_dev
    return device == os.stat("/Users").st_dev if is_macos() else os.major(device) != 0


def _mounts() -> list[tuple[str, str]]:
    """Each one's place and kind."""
    if is_macos():
        import subprocess

        listed = subprocess.run(["/sbin/mount"], capture_output=True, check=False).stdout
        return re.findall(r"(?m) on (/.*) \((\w+)[^(]*$", os.fsdecode(listed))
    with open(MOUNTS, "rb") as file:
        rows = [os.fsdecode(line).split(" ") for line in file]
    return [(row[1].replace("\\040", " "), row[2]) for row in rows]
