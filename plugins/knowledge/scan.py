"""Listing a book's files. What could not be seen is told apart from what is not there."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from memoryguard_hooks.system.platforms import is_within

from .documents import format_of
from .ignored import Ignored
from .library import EMPTY, GONE

MAX_DOCUMENTS = 50_000
_NOT_PROSE = {
    *("node_modules", "site-packages", "__pycache__"),
    *("_build", "_sources", "_static", "_templates", "_theme"),  # Sphinx's.
}


@dataclass
class Scan:
    """Paths start at the book's folder, which is "". `unseen` gives a cause for each that went unlisted.

    `drives` are the folders where a drive is mounted: they are empty, not gone, while it is away.
    """

    documents: dict[str, os.stat_result] = field(default_factory=dict)
    attachments: list[str] = field(default_factory=list)
    unseen: dict[str, str] = field(default_factory=dict)
    drives: list[str] = field(default_factory=list)
    ignored: int = 0  # The documents and folders that an ignore file names.

    def would_have_seen(self, path: str) -> bool:
        parts = path.split("/")
        return self.unseen.keys().isdisjoint("/".join(parts[:depth]) for depth in range(len(parts) + 1))


def scan(root: str, drives: list[str], shown: Callable[[str], str]) -> Scan:
    """`drives` and `unseen`, which are stored, have their paths as `shown` gives them."""
    found, ignores, waiting = Scan(), Ignored(root), [""]

    def away(folder: str, cause: str) -> None:
        found.unseen[folder] = cause
        found.drives += [each for each in drives if each.startswith(shown(folder))]

    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(place := os.path.join(root, folder)) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            for entry in entries:
                if entry.name == ".gitignore" and entry.is_file():
                    ignores.read(folder, entry)
        except (FileNotFoundError, NotADirectoryError):
            away(folder, GONE)
            continue
        except OSError as error:
            away(folder, f"{error.strerror}. Check that its drive is there and that you may read it.")
            continue
        if not entries and shown(folder) in drives:
            away(folder, EMPTY)
        elif folder and os.path.ismount(place):
            found.drives.append(shown(folder))
        for entry in entries:
            path = f"{folder}/{entry.name}".removeprefix("/")
            try:
                if not _left_out(found, entry, path, ignores) and _note(found, root, path, entry):
                    waiting.append(path)
            except OSError as error:
                found.unseen[path] = f"{error.strerror}. Check that you may read it."
        if len(found.documents) > MAX_DOCUMENTS:
            cause = f"It holds over {MAX_DOCUMENTS:,} documents. Add smaller folders as books."
            return Scan(unseen={"": cause}, drives=drives)
    found.unseen = {shown(path): cause for path, cause in found.unseen.items()}
    return found


def _left_out(found: Scan, entry: os.DirEntry[str], path: str, ignores: Ignored) -> bool:
    if entry.name.startswith(".") or entry.name in _NOT_PROSE:
        return True
    is_folder = entry.is_dir(follow_symlinks=False)
    ignored = ignores.covers(path, is_folder)
    found.ignored += ignored and bool(is_folder or format_of(path))
    return ignored


def _note(found: Scan, root: str, path: str, entry: os.DirEntry[str]) -> bool:
    """Returns whether it is a folder to go into."""
    if not format_of(path) and not entry.is_dir():
        found.attachments.append(path)
    elif (printable := path.encode(errors="replace").decode()) != path:
        found.unseen[printable] = "Its name is not UTF-8. Rename it."
    elif entry.is_symlink():
        # The user offered this folder, and whoever wrote a link in it may be someone else.
        if not is_within(os.path.realpath(entry.path), root):
            found.unseen[path] = "It is a link that leads out of the book. Add its target's folder as a book."
    elif entry.is_dir():
        return True
    elif entry.is_file():
        found.documents[path] = entry.stat()
    return False
