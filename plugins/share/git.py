"""What only git can tell. No hook asks."""

import os
import shutil
import subprocess

from .watching import FOLDER


def user_name(root: str) -> str:
    return _asked(root, "config", "user.name")


def authors(root: str) -> dict[str, str]:
    """Who last added each file of the folder, by its path."""
    options = ("--diff-filter=A", "--no-renames", "--no-show-signature", "--name-only", "--format=%x00%aN")
    commits = (each.split("\n") for each in _asked(root, "log", *options, "--", FOLDER).split("\0")[::-1])
    return {path: author for author, *paths in commits for path in paths}


def ignored_by(root: str) -> str:
    """The line that keeps our files out of commits, as `file:number:pattern`, or "" if there is none."""
    sample = f"{FOLDER}/m_0000000000000000.md"
    # With -v it also names a line that lets a file back in.
    return (
        _asked(root, "check-ignore", sample) and _asked(root, "check-ignore", "-v", sample).partition("\t")[0]
    )


def _asked(root: str, *arguments: str) -> str:
    command = [
        shutil.which("git") or "git",
        "-C",
        root,
        "-c",
        "core.fsmonitor=",
        "-c",
        "core.quotePath=false",
        *arguments,
    ]
    try:
        return (
            subprocess.run(
                command,
                capture_output=True,
                timeout=10,
                env=os.environ | {"GIT_NO_LAZY_FETCH": "1"},
                check=False,
            )
            .stdout.decode(errors="replace")
            .strip()
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
