"""A tool call, parsed once for the guard and for every check."""

from __future__ import annotations

from functools import cached_property

from ..hosts.events import Event, shell_of
from ..system.hints import TYPE_CHECKING
from .edits import explicit_writes

if TYPE_CHECKING:
    from ..text.shell import Command
    from .added import Rewrite
    from .arguments import Arguments
    from .paths import Target

# For each program, checks look at no more of a call than this.
MAX_WORDS = 3_000
# One of their arguments can be a program too, which only their tables can tell.
_HOSTS_OF_TOOLS = ("yarn", "pnpm", "bun", "docker", "docker-compose", "podman", "kubectl")


class Call:
    """What a call runs and writes. The rest is worked out when a check first asks for it."""

    def __init__(self, event: Event, root: str) -> None:
        self.event, self.root = event, root or event.cwd
        self.writes = explicit_writes(event)
        self.commands: list[Command] = []
        self.started: dict[Command, list[Arguments]] = {}  # Kept here for all patterns.
        if event.command:
            from ..text import shell
            from . import shell_writes

            self.commands = shell.parse(event.command, event.cwd, shell_of(event))
            self.writes += shell_writes.writes(self.commands)

    @cached_property
    def by_program(self) -> dict[str, list[Command]]:
        """The commands that may start each program, by its usual name. All are under `*`."""
        from ..text.wrappers import spelled, usual

        found: dict[str, list[Command]] = {}
        spent: dict[str, int] = {}
        for command in self.commands:
            line = [*command.prefix, *command.words]
            words = [line[at] for at in command.starts]
            words += command.words[1:12] if command.program in _HOSTS_OF_TOOLS else ()
            fed = command.piped_from or command
            texts = [*line, command.stdin or "", *fed.words, fed.stdin or ""]
            size = len(line) + 2 + sum(map(len, texts)) // 100  # A long text counts as many words.
            for name in {"*", *(usual(spelled(word)) for word in words)}:
                if spent.setdefault(name, 0) < MAX_WORDS:
                    found.setdefault(name, []).append(command)
                    spent[name] += size
        return found

    @cached_property
    def said(self) -> str:
        """Every word that any command is given, in lower case, for a quick search."""
        words = (word for each in self.commands for word in (*each.prefix, *each.words, each.stdin or ""))
        return " ".join(words).lower()

    @cached_property
    def targets(self) -> list[Target]:
        from .paths import targets

        return targets(self.writes, self.root, by_shell=bool(self.commands))

    @cached_property
    def rewrites(self) -> list[Rewrite]:
        from .added import rewrites

        return list(rewrites(self.writes))


def read(event: Event, root: str) -> Call:
    """`root` is the project's folder, which a check's paths are relative to."""
    return Call(event, root)
