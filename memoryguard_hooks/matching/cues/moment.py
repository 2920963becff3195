"""What one call offers to triggers. Every call pays for this module, so it only gathers words."""

from __future__ import annotations

import os
from itertools import pairwise

from ...system.hints import TYPE_CHECKING
from ..edits import is_a_name

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ...text.shell import Command
    from ..calls import Call
    from ..paths import Target

MAX_FILES = 200
MAX_OUTPUT = 100_000
_MAX_FOLLOWED = 500  # Characters of a path whose links are followed, at a system call for each part.
PRINTERS = {"cat", "head", "tail", "nl", "less", "more", "bat", "get-content"}
# Their first operand is a script or a pattern.
SEARCHERS = {"sed", "awk", "grep", "egrep", "rg"}
ADDING = {"install", "i", "add", "get", "require", "update", "upgrade", "up"}


class Moment:
    def __init__(self, call: Call, reads: Sequence[str] = (), output: str = "") -> None:
        """`reads` are the files that a read tool opened, and `output` is that of a command that failed."""
        self.call, self.output = call, output[-MAX_OUTPUT:]
        self.readers = [each for each in call.commands if _names(each)]
        self.named = [os.path.join(call.event.cwd, path) for path in reads]
        self.named += [change.path for change in call.writes if not change.guessed]
        self.files: list[Target] | None = None  # Kept here for all triggers, once `firing` knows them.
        self._haystacks: dict[str, str] = {}

    def haystack(self, kind: str) -> str:
        if kind not in self._haystacks:
            text = self._paths() if kind == "path" else self._commands() if kind == "command" else self.output
            # SQLite takes no lone surrogate, and a NUL may end its text.
            self._haystacks[kind] = text.lower().replace("\0", " ").encode(errors="replace").decode()
        return self._haystacks[kind]

    def _paths(self) -> str:
        """Without the root, whose names would be in every call. A link counts by both of its names."""
        words = [os.path.join(each.cwd, word) for each in self.readers[:MAX_FILES] for word in _names(each)]
        if not (paths := list(dict.fromkeys([*self.named[:MAX_FILES], *words]))):
            return ""
        usual = (path for path in paths[:MAX_FILES] if len(path) < _MAX_FOLLOWED and is_a_name(path))
        paths = [*map(os.path.normpath, paths), *map(os.path.realpath, usual)]
        for root in (os.path.normpath(self.call.root), os.path.realpath(self.call.root)):
            paths = [path.removeprefix(os.path.join(root, "")) for path in paths]
        return "\n".join(dict.fromkeys(paths)).replace(os.sep, "/")

    def _commands(self) -> str:
        """All words, each program as `<name>`, and what may be a package to install as `+name`."""
        if not self.call.commands:
            return ""
        programs = (f"<{name}>" for name in self.call.by_program)
        added = (f"+{word}" for each in self.call.commands for word in _after_adding(each))
        return " ".join([self.call.said, *programs, *added])


def _names(command: Command) -> list[str]:
    """The words that may be files which it reads."""
    if command.program not in PRINTERS and command.program not in SEARCHERS:
        return []
    words = command.words[:MAX_FILES]
    end = words.index("--") if "--" in words else len(words)
    counts = ("-n", "-c") if command.program in ("head", "tail") else ()
    plain = [word for last, word in pairwise(words[:end]) if not word.startswith("-") and last not in counts]
    return plain + words[end + 1 :]


def _after_adding(command: Command) -> list[str]:
    return [] if ADDING.isdisjoint(command.words[1:6]) else command.words[2:]
