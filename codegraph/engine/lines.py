"""Source lines. The graph stores no code, so they are read when they are asked for."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .worktree import Skipped, Worktree


class Lines:
    def __init__(self, tree: Worktree) -> None:
        self._tree = tree
        self._files: dict[str, list[str]] = {}

    def at(self, path: str, number: int) -> str:
        if path not in self._files:
            self._files[path] = self._text(path).split("\n")
        return "".join(self._files[path][number - 1 : number]).strip()

    def naming(self, name: str, paths: Iterable[str], in_markup: bool) -> Iterator[tuple[str, int]]:
        """Where a name stands as a whole word."""
        word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
        for path in paths:
            if name in (text := self._markup(path) if in_markup else self._text(path)):
                yield from ((path, at) for at, line in enumerate(text.split("\n"), 1) if word.search(line))

    def _markup(self, path: str) -> str:
        """A component without its scripts, with every line in its place; nothing for any other file."""
        if not ((language := self._tree.language(path)) and language.has_markup):
            return ""
        text, parts, end = self._text(path).encode(), [], 0
        for match in re.finditer(language.noise, text):
            parts += [b"\n" * text.count(b"\n", end, match.start()), match[0]]
            end = match.end()
        return b"".join(parts).decode()

    def _text(self, path: str) -> str:
        with suppress(Skipped):
            if self._tree.is_inside(path):  # It may have become a link since it was read.
                return self._tree.read(path).decode()
        return ""
