"""What one call offers to triggers. Every call pays for this module, so it only gathers words."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ...text.shell import Command
    from ..calls import Call
    from ..paths import Target

MAX_FILES = 200
MAX_OUTPUT = 100_000
PRINTERS = {"cat", "head", "tail", "nl", "less", "more", "bat", "get-content"}
# Their first operand is a script or a pattern.
SEARCHERS = {"sed", "awk", "grep", "egrep", "rg"}
ADDING = {"install", "i", "add", "get", "require", "update", "upgrade", "up"}


class Moment:
    def __init__(self, call: Call, reads: Sequence[str] = (), output: str = "") -> None:
        """`reads` are the files that a read tool opened, and `output` is that of a command that failed."""
        self.call, self.output = call, output[-MAX_OUTPUT:]
        self.readers = [
            each for each in call.commands if each.program in PRINTERS or each.program in SEARCHERS
        ]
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
        """Without the root, whose names would be in every call. Any word of a reader may be a file."""
        words = [
            os.path.join(each.cwd, word)
            for each in self.readers[:MAX_FILES]
            for word in each.words[1:MAX_FILES]
            if not word.startswith("-")
        ]
        root = os.path.join(os.path.normpath(self.call.root), "")
        paths = (os.path.normpath(path).removeprefix(root) for path in [*self.named[:MAX_FILES], *words])
        return "\n".join(paths).replace(os.sep, "/")

    def _commands(self) -> str:
        """All words, each program as `<name>`, and what may be a package to install as `+name`."""
        if not self.call.commands:
            return ""
        programs = (f"<{name}>" for name in self.call.by_program)
        added = (f"+{word}" for each in self.call.commands for word in _after_adding(each))
        return " ".join([self.call.said, *programs, *added])


def _after_adding(command: Command) -> list[str]:
    return [] if ADDING.isdisjoint(command.words[1:6]) else command.words[2:]
