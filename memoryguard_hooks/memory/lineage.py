"""What git says of a repository's history. This starts git, so it is for a new or changed checkout."""

import os

from ..system import git, git_files
from .checkouts import has_commits


def root_commit(git_directory: str, remote: str = "") -> str | None:
    """The oldest first-parent commit. None before the first one, and "" if it cannot be known."""
    if not has_commits(git_directory):
        return None
    # Of every branch, since the one that is checked out may be an orphan such as `gh-pages`.
    roots = ("--max-parents=0", "--first-parent", "--ignore-missing", "--branches", "HEAD", "--")
    status, listed = _git(git_directory, "rev-list", *roots)
    if not (root := listed.rpartition("\n")[2]):
        return None if status == 0 else ""
    at_boundary = root in git_files.read(git_directory, "shallow").split()
    if at_boundary and "\nparent " in _git(git_directory, "cat-file", "commit", root)[1].partition("\n\n")[0]:
        if not (os.path.isabs(remote) and os.path.isdir(remote)):
            return ""
        return root_commit((git_files.directories(remote) or ("", remote))[1]) or ""
    return root


def lacks(git_directory: str, commit: str | None) -> bool:
    """Whether git says that the repository has no such commit."""
    return bool(commit and commit.isalnum() and _git(git_directory, "cat-file", "-e", commit)[0] == 1)


def _git(git_directory: str, *arguments: str) -> tuple[int | None, str]:
    status, output = git.ask(git_directory, "--git-dir=.", "--no-replace-objects", *arguments, seconds=3)
    return status, output.decode(errors="replace").strip()
