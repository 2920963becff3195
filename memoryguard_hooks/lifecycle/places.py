"""Whether a path that a tool call names lies in a place that we guard."""

import os

from ..memory.context import Context
from ..system.platforms import folded
from ..text.tilde import MAX_PATH


def within(paths: list[str], places: list[str], context: Context) -> set[str]:
    """Those of `paths` that are at or under one of `places`, in which `*` stands for one whole name."""
    if not paths:
        return set()
    patterns = {pattern for place in places for pattern in _spellings(place)}
    if context.checkout:
        # A place that holds the whole project was set too widely, and guarding it would stop all work.
        root = folded(context.checkout.root).split("/")
        patterns = {pattern for pattern in patterns if pattern != tuple(root[: len(pattern)])}
    return {path for path in set(paths) if any(_starts_with(each, patterns) for each in _spellings(path))}


def holds(folders: list[str], path: str) -> bool:
    """Whether `path` is at or under one of `folders`."""
    patterns = {pattern for folder in folders for pattern in _spellings(folder)}
    return any(_starts_with(each, patterns) for each in _spellings(path))


def _spellings(path: str) -> set[tuple[str, ...]]:
    """A path's parts, as written and with its links followed."""
    path = path.replace("\0", "")
    if len(path) > MAX_PATH:
        path = os.path.abspath(path)[:MAX_PATH]
    return {
        tuple(folded(form).rstrip("/").split("/")) for form in (os.path.abspath(path), os.path.realpath(path))
    }


def _starts_with(path: tuple[str, ...], patterns: set[tuple[str, ...]]) -> bool:
    return any(
        len(path) >= len(pattern) and all(b in ("*", a) for a, b in zip(path, pattern, strict=False))
        for pattern in patterns
    )
