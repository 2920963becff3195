"""Whether a call changes a path that a glob covers. A glob means what it does in `.gitignore`."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import islice

from ..system.platforms import folded
from ..text.ignoring import Ignores, Pattern
from ..text.tilde import with_home
from .edits import EVERYTHING, Change, expanded, is_a_name

MAX_TARGETS = 2_000  # For one call, with the entries read in the folders that it removes.
_MAX_PARTS = 40
_MADE_BY_TOOLS = ("node_modules", ".venv", "__pycache__", ".git")


class Target:
    """One path that a call changes."""

    def __init__(self, path: str, change: Change, root: str, *, whole: bool = False) -> None:
        self.path, self.change, self.root = path, change, root
        self.whole = whole  # If it is a folder, all that it holds goes with it.

    @cached_property
    def _forms(self) -> set[str]:
        """As written, and with links followed. Removing a link leaves what it points to."""
        folder, name = os.path.split(self.path)
        kept = self.change.removes and name not in ("", ".", "..")
        real = os.path.join(os.path.realpath(folder), name) if kept else os.path.realpath(self.path)
        # After a link, `..` does not lead where it seems to.
        return {_slashed(real), _slashed(real if ".." in self.path else os.path.abspath(self.path))}

    @cached_property
    def full(self) -> set[str]:
        return set(map(folded, self._forms))

    @cached_property
    def inside(self) -> set[str]:
        return set(map(folded, self.inside_as_written))

    @cached_property
    def inside_as_written(self) -> set[str]:
        """The same from the project's root, each with a leading slash; none for a path outside it."""
        roots = _spellings(self.root)
        return {
            "/".join(["", *path.split("/")[root.count("/") + 1 :]])
            for path in self._forms
            for root in roots
            if f"{folded(path)}/".startswith(f"{root}/")
        }

    @cached_property
    def existed(self) -> bool:
        replaces = any(old for old, _ in self.change.edits)
        return self.change.removes or replaces or os.path.lexists(self.path)

    @cached_property
    def may_be_folder(self) -> bool:
        if os.path.lexists(self.path):
            return os.path.isdir(self.path)
        return self.whole or (self.change.operand and "." not in os.path.basename(self.path))


def targets(writes: list[Change], root: str, *, by_shell: bool) -> list[Target]:
    return list(islice(_targets(writes, root, by_shell), MAX_TARGETS))


def _targets(writes: list[Change], root: str, by_shell: bool) -> Iterator[Target]:
    folders, globs = [], 0
    for change in (each for each in writes if is_a_name(each.path) and not each.guessed):
        paths = [_known_part(change.path) if by_shell else change.path]
        if change.operand and ("*" in change.path or "?" in change.path) and (globs := globs + 1) <= 20:
            paths = expanded(paths)[1:] or paths
        for path in paths:
            if change.below in ((), EVERYTHING):
                yield Target(path, change, root, whole=bool(change.below))
            else:
                yield from (Target(os.path.join(path, name), change, root) for name in change.below)
            folders += [(path, change)] * bool(change.below)
    held = ((entry, change) for path, change in folders for entry in _held(path, root))
    for entry, change in islice(held, MAX_TARGETS):
        if any(fnmatchcase(entry.name, name) for name in change.below):
            yield Target(entry.path, change, root)


def _known_part(path: str) -> str:
    """A variable that we cannot read can lead anywhere, so the names after it tell nothing."""
    before, dollar, after = path.partition("$")
    return (
        path
        if not dollar or os.path.isdir(os.path.dirname(path))
        else before + dollar + after.partition("/")[0]
    )


def changes(changed: list[Target], glob: str, passing: Sequence[str] = (), only: str = "") -> bool:
    return any(
        (only != "delete" or target.change.removes)
        and covered(target, glob, passing)
        and (only not in ("existing", "new") or target.existed == (only == "existing"))
        for target in changed
    )


def covered(target: Target, glob: str, passing: Sequence[str] = ()) -> bool:
    if _covers(glob, target):
        return not any(_covers(each, target) for each in passing)
    return target.whole and not passing and _leads_to(glob, target)


def is_full(glob: str, root: str) -> bool:
    """Whether a glob starts at the file system's root. To git, `/lib` is the project's own, if it has one."""
    if glob.startswith("~/") or any(
        folded(glob).startswith(f"{each}/") and glob[len(each) + 1 :] for each in _spellings(root)
    ):
        return True
    first = glob.lstrip("/").partition("/")[0]
    return os.path.isabs(glob) and "*" not in first and not os.path.lexists(os.path.join(root, first))


@lru_cache(256)
def _readings(glob: str, root: str) -> list[tuple[str, bool]]:
    """Each way to read a glob, and whether it is then a full path."""
    found = [] if glob.startswith("~/") else [(glob, False)]
    if found and "[" in glob and "\\" not in glob:  # Web frameworks have folders such as `[id]`.
        found.append((glob.replace("[", "\\["), False))
    if glob[0] in "~/" or os.path.isabs(glob):
        full = with_home(glob)
        found += [(each + "/" * full.endswith("/"), True) for each in _spellings(full) if is_full(glob, root)]
    return found


@lru_cache(256)
def _patterns(glob: str) -> tuple[Pattern, Pattern]:
    """One for the path that the glob names, and one for all that is under it."""
    glob = _folded_glob(glob)
    itself = Pattern(glob)
    return itself, Pattern("**/" * (not itself.anchored) + glob.removesuffix("/") + "/**")


def _covers(glob: str, target: Target) -> bool:
    for reading, full in _readings(glob, target.root):
        itself, under = _patterns(reading)
        for path in target.full if full else target.inside:
            if path and itself.literal in path:
                parts = path.removeprefix("/").split("/", _MAX_PARTS)
                if under.matches(parts) or (
                    itself.matches(parts) and (not itself.folders_only or target.may_be_folder)
                ):
                    return True
    return False


def _leads_to(glob: str, target: Target) -> bool:
    """Whether the glob itself names the target as a folder on its way, so that no walk is needed."""
    return any(
        f"/{folded(reading).lstrip('/')}".startswith(f"{path.rstrip('/')}/")
        for reading, full in _readings(glob, target.root)
        for path in (target.full if full else target.inside)
        if "/" in reading.rstrip("/")
    )


def _held(folder: str, root: str) -> Iterator[os.DirEntry[str]]:
    """What a folder holds, but for ignored folders: a `package.json` in `dist/` is not the project's."""
    if not os.path.isdir(folder) or os.path.islink(folder):
        return
    ignores, top = _ignores(root), os.path.abspath(root)

    def skipped(path: str) -> bool:
        return os.path.basename(path) in _MADE_BY_TOOLS or ignores.covers(_slashed(path), is_folder=True)

    waiting = [above := os.path.abspath(folder)]
    while above.startswith(top + os.sep):
        if skipped(above):
            return
        above = os.path.dirname(above)
    for each in waiting:
        with contextlib.suppress(OSError), os.scandir(each) as entries:
            for entry in entries:
                if not (is_folder := entry.is_dir(follow_symlinks=False)) or not skipped(entry.path):
                    waiting += [entry.path] * is_folder
                    yield entry


def _ignores(root: str) -> Ignores:
    ignores, file = Ignores(), os.path.join(root, ".gitignore")
    with contextlib.suppress(OSError):
        if os.path.isfile(file):  # Opening a pipe would wait.
            ignores.read(_slashed(os.path.abspath(root)), file)
    return ignores


@lru_cache(256)
def _spellings(path: str) -> set[str]:
    return (
        {folded(form(path)).rstrip("/") for form in (os.path.abspath, os.path.realpath)}
        if is_a_name(path)
        else set()
    )


def _folded_glob(glob: str) -> str:
    """In a glob, a backslash escapes."""
    return "\\".join(map(folded, glob.split("\\")))


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
