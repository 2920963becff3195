"""Which files of a folder belong in the graph, and their text."""

import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memoryguard_hooks.memory.checkouts import Checkout, locate
from memoryguard_hooks.system.home import stamp
from memoryguard_hooks.system.platforms import is_within
from memoryguard_hooks.text.ignoring import Ignores

from ..languages import BUILT_IN, built_in, is_manifest
from .language import UNREAD, Language, words
from .masking import Screen, masked_path

REASONS = (
    "ignored",
    "repository",
    "binary",
    "minified",
    "oversized",
    "too slow",
    "link outside",
    "unreadable",
)
MAX_BYTES = 1_000_000
VENDORED = words("""node_modules bower_components vendor third_party Pods site-packages .venv venv .tox .nox
    .next .nuxt .yarn""")
NEVER_SOURCE = words(".git .hg .svn __pycache__")
# The verdicts on a path, besides the reasons for skipping it.
SOURCE, FOLDER, OTHER = "source", "folder", "other"


class Skipped(Exception):
    """Its argument is one of REASONS."""


class Worktree:
    """Valid until an ignore file changes. `scan` and `judge` share `_verdict`, and so always agree."""

    def __init__(self, root: str, extra_languages: Iterable[Language] = (), screen: Screen = str) -> None:
        self.screen = screen
        self.given_root, self.root = os.path.abspath(root), os.path.realpath(root)
        self.extra = {suffix: language for language in extra_languages for suffix in language.suffixes}
        self._top, self._git = locate(self.root) or Checkout(self.root)
        # Git's patterns speak of paths from the top of the checkout, which may lie above the root.
        self._prefix = os.path.join(self.root, "")[len(os.path.join(self._top, "")) :].replace(os.sep, "/")
        self._ignores, self._visited = Ignores(), set[str]()
        self._scanned = False
        self._ignored: set[str] | None = None  # By git's word. Without it, we read the ignore files.

    def language(self, path: str) -> Language | None:
        suffix = _suffix(path)
        return self.extra.get(suffix) or (built_in(suffix) if suffix in BUILT_IN else None)

    def is_plugged_in(self, path: str) -> bool:
        return _suffix(path) in self.extra

    def is_inside(self, path: str) -> bool:
        """Whether a path is still in the root once its links are followed."""
        return is_within(os.path.realpath(os.path.join(self.root, path)), self.root)

    def spellings(self, path: str) -> set[str]:
        """A path relative to the root, as given and with its links followed; nothing if it is outside."""
        if "\0" in path:
            return set()
        full = os.path.normpath(os.path.join(self.given_root, path))
        pairs = (full, self.given_root), (full, self.root), (os.path.realpath(full), self.root)
        inside = ((path, os.path.join(root, "")) for path, root in pairs)
        return {path[len(root) :].replace(os.sep, "/") for path, root in inside if path.startswith(root)}

    def scan(self) -> Iterator[tuple[str, str]]:
        """Each source file or skipped path, with its verdict. A skipped folder counts once."""
        from . import ignored

        self._scanned, self._ignored = True, ignored.below(self.root) if self._git else None
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                names = sorted(os.listdir(os.path.join(self.root, folder)))
            except OSError:
                yield folder, "unreadable"
                continue
            for name in names:
                path = f"{folder}/{name}" if folder else name
                if (verdict := self._verdict(path)) == FOLDER:
                    folders.append(path)
                elif verdict != OTHER:
                    yield path, verdict

    def judge(self, path: str, *, known: bool = False) -> tuple[str, str]:
        """What `scan` would say of a path, or of the folder above it where it would stop.

        Git is not started for a file that is `known` to the graph, so most edits do without it.
        """
        parts = path.split("/")
        folders = ["/".join(parts[:length]) for length in range(1, len(parts))]
        if self._git and not self._scanned:
            if known:
                self._ignored = set()
            elif self._is_source(parts[-1]):
                from . import ignored

                self._ignored = ignored.among(self.root, [*folders, path])
            else:
                return path, OTHER
        for folder in folders:
            if (verdict := self._verdict(folder)) != FOLDER:
                return folder, OTHER if verdict == SOURCE else verdict
        return path, self._verdict(path)

    def stamp(self, path: str) -> str:
        try:
            return stamp(os.stat(os.path.join(self.root, path)))
        except OSError:
            return ""

    def read(self, path: str) -> bytes:
        """The text as UTF-8 with plain line ends, however it was saved."""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise Skipped("unreadable") from error
        if len(data) > MAX_BYTES:
            raise Skipped("oversized")
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            data = data.decode("utf-16", "replace").encode()
        if b"\0" in data[:8000]:
            raise Skipped("binary")
        data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        is_dense = len(data) > max(4000, 300 * (data.count(b"\n") + 1))
        if (is_dense and self.language(path)) or ".min." in posixpath.basename(path):
            raise Skipped("minified")
        try:
            data.decode()
        except UnicodeDecodeError:
            return _recoded(data)
        return data

    def _is_source(self, name: str) -> bool:
        return (suffix := _suffix(name)) in BUILT_IN or suffix in self.extra or is_manifest(name)

    def _is_ignored(self, path: str, is_folder: bool) -> bool:
        if self._ignored is not None:
            return path in self._ignored
        from_top = self._prefix + path
        return self._ignores_in(from_top.rpartition("/")[0]).covers(from_top, is_folder)

    def _verdict(self, path: str) -> str:
        name, full = path.rpartition("/")[2], os.path.join(self.root, path)
        try:
            mode = os.lstat(full).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return OTHER
        except OSError:
            return "unreadable"
        is_folder, is_link, is_source = stat.S_ISDIR(mode), stat.S_ISLNK(mode), self._is_source(name)
        if name in NEVER_SOURCE or not (is_source or is_folder or (is_link and os.path.isdir(full))):
            return OTHER
        if name in VENDORED or self._is_ignored(path, is_folder):
            return "ignored"
        if is_link:
            # What a link inside the root points to is read under its own name.
            return OTHER if self.is_inside(path) else "link outside"
        if printable(name) != name or masked_path(self.screen, name) != name:  # It could not be stored.
            return "unreadable"
        if is_folder:
            return "repository" if os.path.lexists(os.path.join(full, ".git")) else FOLDER
        return SOURCE if stat.S_ISREG(mode) else "unreadable"

    def _ignores_in(self, folder: str) -> Ignores:
        if folder not in self._visited:
            self._visited.add(folder)
            self._ignores_in(posixpath.dirname(folder))
            shared = [os.path.join(self._git, "info", "exclude")] if self._git and not folder else []
            for file in (*shared, os.path.join(self._top, folder, ".gitignore")):
                if os.path.isfile(file) and not os.path.islink(file):  # Git follows no link either.
                    with suppress(OSError):
                        self._ignores.read(folder, file)
        return self._ignores


def printable(path: str) -> str:
    """Bytes that are not UTF-8 can be stored in neither SQLite nor JSON."""
    return path.encode(errors="backslashreplace").decode()


def _recoded(data: bytes) -> bytes:
    """Text that is not UTF-8: in the encoding that it declares, or else with its other bytes unread."""
    if declared := re.match(rb"(?:.*\n)?#.*?coding[:=][ \t]*([-\w.]+)", data[:500]):
        with suppress(LookupError, UnicodeError):
            return data.decode(declared[1].decode()).encode()
    # In Shift-JIS and its like, a character's second byte may look like a letter or a backslash.
    return re.sub("\ufffd+[@-~]?", UNREAD, data.decode(errors="replace")).encode()


def _suffix(path: str) -> str:
    suffix = path[path.rfind(".") :]
    return suffix.lower() if suffix.lower() in BUILT_IN else suffix
