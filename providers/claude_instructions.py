"""The instruction files that Claude Code loads, at its start or once it reads a file that they are for."""

import os
from collections.abc import Iterable

from memoryguard_hooks.text import instructions

from .loading import down_to, is_among, is_under, text_of

_NAMES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")
_MAX_HOPS = 4


def loads(path: str, root: str, folder: str, config: str) -> bool:
    at_start = down_to(folder, root)
    folders = dict.fromkeys([*at_start, *down_to(os.path.dirname(path), root)])
    files = _existing(folders, _NAMES)
    if not _existing(at_start, _NAMES):
        files += _existing(at_start, ("AGENTS.md",))
    files += [file for each in folders for file in _rules(os.path.join(each, ".claude"))]
    own = [os.path.join(config, "CLAUDE.md"), *_rules(config)]
    # An include from outside the starting folder waits for the user's approval, which we cannot see.
    return is_among(path, files) or _reaches(own, path) or (is_under(path, folder) and _reaches(files, path))


def _existing(folders: Iterable[str], names: tuple[str, ...]) -> list[str]:
    return [
        file for folder in folders for name in names if os.path.isfile(file := os.path.join(folder, name))
    ]


def _rules(folder: str) -> list[str]:
    walk = os.walk(os.path.join(folder, "rules"))
    return [os.path.join(each, name) for each, _, names in walk for name in names if name.endswith(".md")]


def _reaches(files: list[str], path: str) -> bool:
    for _ in range(_MAX_HOPS):
        if is_among(path, files):
            return True
        files = [
            instructions.included(name, os.path.dirname(file))
            for file in {*map(os.path.realpath, files)}
            for _, name in instructions.includes(text_of(file))
        ]
    return is_among(path, files)
