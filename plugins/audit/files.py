"""Finding and reading the instruction files and skills under a folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memoryguard_hooks.text.decoding import NOT_TEXT, decode
from memoryguard_hooks.text.ignoring import Ignores

from .text import Text, composed

MAX_BYTES = 1_000_000
MAX_ENTRIES = 200_000
INSTRUCTIONS = {
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"),
    *(".cursorrules", ".windsurfrules", "copilot-instructions.md", "user_rules.md"),
}
SKILL = "SKILL.md"
_SCRIPTS = (".sh", ".bash", ".zsh", ".ps1", ".py", ".js", ".mjs", ".ts")
# Hosts load what is in these even where git ignores it.
_HOST_FOLDERS = {".agents", ".claude", ".codex", ".continue", ".cursor", ".gemini", ".trae"}
_NOT_OURS = {"node_modules", "site-packages", "vendor", "third_party", ".venv", "venv", ".tox", ".nox"}
_FIXTURES = {"fixtures", "__fixtures__", "testdata"}
_NO_TEXT = {".git", ".hg", ".svn", "__pycache__"}


class Tree:
    """The names under `top`. `skip` is told of each place that is left out, and why."""

    def __init__(self, top: Path, skip: Callable[[Path, str], None], *, follow_links: bool = False) -> None:
        self.top, self.skip, self.follow_links = top, skip, follow_links
        self.files: list[Path] = []
        self.folders: list[Path] = []
        self._ignores = Ignores()

    def walk(self, start: Path) -> None:
        seen = set()
        for here, folders, names in os.walk(start, onerror=self._unreadable, followlinks=self.follow_links):
            folder = Path(here)
            if len(self.files) + len(self.folders) > MAX_ENTRIES:
                self.skip(start, f"Only its first {MAX_ENTRIES:,} entries were looked at. Name a subfolder.")
                return
            if (real := os.path.realpath(folder)) in seen:
                folders.clear()
                continue
            seen.add(real)
            if ".gitignore" in names and self._inside(ignore := folder / ".gitignore") and ignore.is_file():
                with suppress(OSError):  # Without it, more is looked at and nothing less.
                    self._ignores.read(folder.as_posix(), ignore)
            self.files += [folder / name for name in sorted(names)]
            self.folders += [folder / name for name in folders]
            folders[:] = [name for name in sorted(folders) if self._enters(folder / name)]

    def ignores(self, path: Path) -> bool:
        """It need not exist, so it may be a file or a folder, and lie in an ignored one."""
        as_folder = any(self._ignores.covers(each.as_posix(), True) for each in (path, *path.parents))
        return as_folder or self._ignores.covers(path.as_posix(), False)

    def has_ending(self, ending: str) -> bool:
        """Whether any file or folder could be meant by a path that leaves out its start."""
        return any(path.endswith(f"/{ending}") for path in self._by_name.get(ending.rpartition("/")[2], ()))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in (*self.files, *self.folders):
            found.setdefault(composed(path.name), []).append(composed(path.as_posix()))
        return found

    def wanted(self, under: Path) -> Iterator[tuple[str, Path]]:
        """Each instruction file, skill and skill's script. Links come last, so that a file keeps its name."""
        skills = {path.parent for path in self.files if path.name == SKILL} - {self.top}
        found = [(kind, path) for path in self.files if (kind := self._kind(path, skills))]
        for kind, path in sorted(found, key=lambda each: each[1].is_symlink()):
            if path.is_relative_to(under):
                yield kind, path

    def read(self, path: Path, name: str) -> Text | None:
        try:
            if not self._inside(path):
                reason = "It is a link to somewhere outside the folder."
            elif not path.is_file():
                reason = "It is a link to nothing, or not a plain file."
            elif path.stat().st_size > MAX_BYTES:
                reason = f"It is over {MAX_BYTES:,} bytes, the most that is read."
            else:
                return Text(path, name, self.top, composed(decode(path.read_bytes())).replace("\xa0", " "))
        except UnicodeError:
            reason = NOT_TEXT
        except OSError as error:
            reason = f"It cannot be read ({error.strerror})."
        self.skip(path, reason)
        return None

    def _kind(self, path: Path, skills: set[Path]) -> str:
        if path.name == SKILL:
            return "skills"
        if path.name in INSTRUCTIONS or path.name.endswith(".instructions.md"):
            return "instructions"
        if path.suffix in (".md", ".mdc"):
            places = zip(path.parts, path.parts[1:], strict=False)
            in_rules = any(host in _HOST_FOLDERS and name == "rules" for host, name in places)
            in_rules |= self.follow_links and path.relative_to(self.top).parts[0] in ("rules", "user_rules")
            return "instructions" if in_rules else ""
        is_script = path.suffix in _SCRIPTS or path.name == "requirements.txt"
        return "scripts" if is_script and skills and not skills.isdisjoint(path.parents) else ""

    def _enters(self, folder: Path) -> bool:
        if folder.name in _NO_TEXT:
            return False
        in_host_folder = not _HOST_FOLDERS.isdisjoint(folder.relative_to(self.top).parts)
        if folder.name in _NOT_OURS:
            reason = "It holds other people's packages."
        elif folder.name in _FIXTURES and not os.path.exists(folder / SKILL):
            reason = "It holds test data, which is often faulty on purpose."
        elif not self._inside(folder):
            reason = "It is a link to somewhere outside the folder."
        elif (
            os.path.lexists(folder / ".git") and not os.path.exists(folder / SKILL) and not self.follow_links
        ):
            reason = "It is a checkout of its own. Audit it by its path."
        elif not in_host_folder and self._ignores.covers(folder.as_posix(), True):
            reason = "Git ignores it."
        else:
            return True
        self.skip(folder, reason)
        return False

    def _inside(self, path: Path) -> bool:
        return self.follow_links or Path(os.path.realpath(path)).is_relative_to(self.top)

    def _unreadable(self, error: OSError) -> None:
        self.skip(Path(error.filename), f"It cannot be read ({error.strerror}).")
