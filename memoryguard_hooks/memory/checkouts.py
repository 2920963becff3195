"""What a folder says about its repository. Git's files are read directly: starting git is too slow."""

import os
import zlib
from collections.abc import Iterator

from ..system import git_files
from ..system.hints import NamedTuple
from ..system.home import size
from ..text.tilde import MAX_PATH, with_home

_YOUNG_REFLOG = 1_000  # Bytes: about five commits.


class Checkout(NamedTuple):
    root: str
    git_directory: str = ""  # The common one, which worktrees share; empty outside git.

    @property
    def alias(self) -> str:
        """What the store knows it by on this machine."""
        return storable(f"git:{self.git_directory}" if self.git_directory else f"folder:{self.root}")

    @property
    def name(self) -> str:
        folder, name = os.path.split(self.git_directory or self.root)
        return os.path.basename(folder) if name in (".git", ".bare") else name.removesuffix(".git")


def storable(text: str) -> str:
    return os.fsencode(text).decode(errors="backslashreplace")


def at(alias: str) -> Checkout | None:
    """The repository that a `git:` alias names, if it is still there."""
    path = alias.removeprefix("git:")
    return Checkout(path.removesuffix(f"{os.sep}.git"), path) if os.path.exists(path) else None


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
            return Checkout(root, found[1])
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


def followed_into(launched: str, folder: str) -> str:
    """`folder` if it is in another worktree of the repository in which a host was launched."""
    if launched and folder != launched:
        start, now = locate(launched), locate(folder)
        if start and now and now.git_directory and now.git_directory == start.git_directory:
            return now.root
    return launched


def around(checkout: Checkout) -> Iterator[Checkout]:
    """Nearest first, the repositories that hold it as a submodule or, outside git, the folders above it."""
    if not checkout.git_directory:
        folder, home = os.path.dirname(checkout.root), os.path.realpath(with_home("~"))
        while folder not in (home, os.path.dirname(folder)):
            yield Checkout(folder)
            folder = os.path.dirname(folder)
    elif (outer := locate(os.path.dirname(checkout.root))) and _is_submodule(checkout, outer):
        yield outer
        yield from around(outer)


def _is_submodule(inner: Checkout, outer: Checkout) -> bool:
    if not outer.git_directory or inner.git_directory == outer.git_directory:
        return False
    if inner.git_directory.startswith(outer.git_directory + os.sep):
        return True
    # One that was a repository before it was added keeps its own `.git`.
    path = os.path.relpath(inner.root, outer.root).replace(os.sep, "/")
    lines = git_files.read(outer.root, ".gitmodules").splitlines()
    return any(line.partition("=")[2].strip(' "') == path for line in lines)


def birth(checkout: Checkout) -> int:
    """When it was made, in nanoseconds, or 0. Git writes this file once, and a move keeps its time."""
    return _changed_at(checkout, "description")


def stamp(checkout: Checkout) -> str:
    """This changes with whatever could change the repository's project."""
    directory = checkout.git_directory
    shallow = os.path.exists(os.path.join(directory, "shallow"))
    history = "shallow" if shallow else "whole" if has_commits(directory) else "empty"
    config = git_files.read(directory, "config")
    # With no remote its first commit names it, and that is often amended while the reflog is short.
    youth = "[remote" not in config and min(size(os.path.join(directory, "logs", "HEAD")), _YOUNG_REFLOG)
    # The config's text, since two edits can fall within one tick of a file system's clock.
    digest = zlib.crc32(os.fsencode(config))
    return f"{birth(checkout) or _changed_at(checkout, 'config')} {digest} {youth:d} {history}"


def _changed_at(checkout: Checkout, file: str) -> int:
    try:
        return os.stat(os.path.join(checkout.git_directory, file)).st_mtime_ns
    except OSError:
        return 0


def has_commits(git_directory: str) -> bool:
    heads = os.path.join(git_directory, "refs", "heads")
    packed = os.path.exists(os.path.join(git_directory, "packed-refs"))
    return packed or not os.path.isdir(heads) or bool(os.listdir(heads))
