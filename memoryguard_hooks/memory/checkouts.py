"""What a folder says about its repository. Git's files are read directly: starting git is too slow."""

import os
import re
from typing import NamedTuple

from ..system import git_files
from ..text.tilde import MAX_PATH, with_home


class Checkout(NamedTuple):
    root: str
    git_directory: str = ""  # The common one, which worktrees share; empty outside git.
    remote: str = ""

    @property
    def name(self) -> str:
        folder, name = os.path.split(self.git_directory or self.root)
        return os.path.basename(folder) if name in (".git", ".bare") else name.removesuffix(".git")


def locate(folder: str) -> Checkout | None:
    """The checkout that holds `folder`. The home directory and the file system's root are no project."""
    if not folder or len(folder) > MAX_PATH:
        return None
    try:
        start = os.path.realpath(folder)
    except ValueError:  # A NUL or half a character, which no folder's name holds.
        return None
    home = os.path.realpath(with_home("~"))
    root = start
    # Stopping at home keeps a dotfiles repository from swallowing every folder under it.
    while root not in (home, os.path.dirname(root)):
        if found := git_files.directories(root):
            return Checkout(root, found[1], _remote(root, found[1]))
        root = os.path.dirname(root)
    return None if start == root else Checkout(start)


def here() -> str:
    """The working directory, or "" once it has been deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def workspace(*folders: str) -> str:
    """The folder to work in: the user's override, else the first in a repository, else the first project."""
    if chosen := os.environ.get("MEMORYGUARD_WORKSPACE"):
        return with_home(chosen)
    found = [checkout for checkout in map(locate, dict.fromkeys(folders)) if checkout]
    return min(found, key=lambda checkout: not checkout.git_directory).root if found else ""


def root_commit(checkout: Checkout) -> str | None:
    """The oldest first-parent commit, or None before the first one. This does start git."""
    if not _has_commits(checkout.git_directory):
        return None
    import subprocess

    command = ["git", "--git-dir", checkout.git_directory, "rev-list", "--max-parents=0", "--first-parent"]
    try:
        result = subprocess.run([*command, "HEAD"], capture_output=True, text=True, timeout=3, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return result.stdout.strip()


def _has_commits(git_directory: str) -> bool:
    heads = os.path.join(git_directory, "refs", "heads")
    packed = os.path.exists(os.path.join(git_directory, "packed-refs"))
    return packed or not os.path.isdir(heads) or bool(os.listdir(heads))


def _remote(root: str, git_directory: str) -> str:
    config = git_files.config(os.path.join(git_directory, "config"))
    urls = {key: values[0] for key, values in config.items() if key[:7] == "remote." and key[-4:] == ".url"}
    url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
    return normalize_remote(url, root) if url else ""


def normalize_remote(url: str, root: str) -> str:
    """One spelling for the SSH and HTTPS addresses of a repository, without credentials."""
    scheme, _, rest = url.rpartition("://")
    if scheme == "file" or not (scheme or re.match(r"[^/\\]{2,}:", rest)):
        return os.path.realpath(os.path.join(root, rest))
    host, _, path = rest.partition("/" if scheme else ":")
    host = host.rpartition("@")[2].partition(":")[0]
    return f"{host}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()
