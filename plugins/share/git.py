"""The two things that only git can tell. No hook asks."""

import shutil
import subprocess

from .watching import FOLDER


def user_name(root: str) -> str:
    return _asked(root, "config", "user.name")


def ignored_by(root: str) -> str:
    """The line that keeps our files out of commits, as `file:number:pattern`, or "" if there is none."""
    sample = f"{FOLDER}/m_0000000000000000.md"
    # With -v it also names a line that lets a file back in.
    return (
        _asked(root, "check-ignore", sample) and _asked(root, "check-ignore", "-v", sample).partition("\t")[0]
    )


def _asked(root: str, *arguments: str) -> str:
    command = [shutil.which("git") or "git", "-C", root, "-c", "core.fsmonitor=", *arguments]
    try:
        return (
            subprocess.run(command, capture_output=True, timeout=10, check=False)
            .stdout.decode(errors="replace")
            .strip()
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
