"""Which files an import of a folder reads."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from ..system import git_files
from ..system.errors import MemoryGuardError
from ..text import instructions
from ..text.ignoring import Ignores

SUFFIXES = (".md", ".markdown", ".mdc", ".txt")
MAX_FILES = 2_000
_RULE_FOLDERS = (".claude", ".cursor", ".trae", ".github", ".windsurf", ".continue", ".clinerules")


def is_notes(path: str | Path) -> bool:
    return str(path).lower().endswith(SUFFIXES) or instructions.folder_of(str(path)) is not None


def files_under(top: str, left_out: list[str]) -> list[str]:
    """A repository's instruction files, if `top` is one and has any. Otherwise all the notes in it."""
    found = notes_under(top, left_out)
    meant = [path for path in found if instructions.folder_of(path) is not None]
    if git_files.directories(top) and 0 < len(meant) < len(found):
        others = [os.path.relpath(path, top) for path in sorted({*found} - {*meant}, key=len)]
        left_out.append(
            f"Left out: other documents, such as {others[0]} ({len(others):,} in all). They are no "
            "instruction files: to import some, name them or their folder."
        )
        found = meant
    if len(found) > MAX_FILES:
        raise MemoryGuardError(
            "import_invalid", f"{top} holds over {MAX_FILES:,} notes. Import a part of it."
        )
    return sorted(found, key=lambda path: (path.count(os.sep), path))


def notes_under(top: str, left_out: list[str], enters: Callable[[str], bool] = bool) -> list[str]:
    """Every file of notes or instructions. `enters` can refuse a folder that would be looked into."""
    is_repository = bool(git_files.directories(top))

    def unlisted(error: OSError) -> None:
        left_out.append(f"Left out: {error.filename}, which cannot be read ({error.strerror}).")

    def is_wanted(path: str) -> bool:
        name = os.path.basename(path)
        if name.startswith(".") or name == "node_modules":
            return name in _RULE_FOLDERS  # People ignore these to keep their own rules private.
        is_foreign = ignores.covers(Path(path).as_posix(), is_folder=True) or git_files.directories(path)
        return not (is_repository and is_foreign) or instructions.folder_of(f"{path}/a.md") is not None

    found, ignores = [], Ignores()
    for folder, folders, names in os.walk(top, onerror=unlisted):
        if ".gitignore" in names and os.path.isfile(file := os.path.join(folder, ".gitignore")):
            with contextlib.suppress(OSError):
                ignores.read(Path(folder).as_posix(), file)
        folders[:] = sorted(
            name for name in folders if is_wanted(path := os.path.join(folder, name)) and enters(path)
        )
        for path in (os.path.join(folder, name) for name in folders):
            if os.path.islink(path):
                left_out.append(f"Left out: {path}, a link to a folder. To import that, name it.")
        for path in (os.path.join(folder, name) for name in names):
            hidden = any(part.startswith(".") for part in path[len(top) :].split(os.sep))
            if instructions.folder_of(path) is not None or (is_notes(path) and not hidden):
                found.append(path)
    return found
