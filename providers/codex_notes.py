"""Codex keeps what it has learnt about every project in one file. Each task group there names its folder."""

import os
import re
from collections.abc import Iterator
from itertools import repeat

from memoryguard_hooks.text.tilde import with_home

_GROUP = re.compile(r"(?m)^(?=# Task Group:)")
# What only helps Codex to search its own files: each of these headings, and the list under it.
_INDEX = re.compile(r"(?i)### (?:rollout_summary_files|keywords)\s*$|## What.s in Memory")
_BOOKKEEPING = re.compile(r"scope:|applies_to:|## Task \d")
_PATH = re.compile(r"(?<![^\s=`\"'(])(?=/|~/|[A-Za-z]:\\|\\\\\?\\)")
_MAX_PATH = 1_000


def placed(text: str) -> list[tuple[str | None, str]]:
    """Each line with its folder. There are none if the text has none of Codex's forms."""
    found: list[tuple[str | None, str]] = []
    for block in _GROUP.split(text):
        found += zip(repeat(_folder(block)), _notes(re.findall(r".*\n|.+", block)))
    return [] if "".join(line for _, line in found) == text else found


def _notes(lines: list[str]) -> Iterator[str]:
    """Each line, or a blank one in its place."""
    is_group = bool(lines) and bool(_GROUP.match(lines[0]))
    index_level = 0
    for line in lines:
        level = len(heading[1]) if (heading := re.match(r"(#+) ", line)) else 0
        if level and (not index_level or level <= index_level):
            index_level = level if _INDEX.match(line) else 0
        if index_level or (is_group and _BOOKKEEPING.match(line)):
            yield "\n"
        elif is_group and level:  # One level down, or the first group's name would pass for the file's title.
            yield "#" + line.replace("# Task Group:", "#", 1)
        else:
            yield line


def _folder(block: str) -> str | None:
    """The first that it names and that is still there. "" if it names none, and None if all are gone."""
    named = _GROUP.match(block) and re.search(rf"(?m)^applies_to:([^;\n]{{0,{_MAX_PATH}}})", block)
    paths = _PATH.split(named[1])[1:] if named else []
    for path in paths:
        # A path can hold spaces, and words can follow it.
        for end in reversed([*re.finditer(r"[\s,`\"')]|\.?$", path)]):
            if os.path.isdir(folder := with_home(path[: end.start()].removeprefix("\\\\?\\"))):
                return folder
    return None if paths else ""
