"""What the user's SSH configuration makes of a host's name. `Match` can run commands, so is left."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import glob

from ..system import git_files
from .tilde import with_home

_MAX_DEPTH = 3  # Of includes.


def destination(host: str) -> tuple[str, str]:
    """The real name, and the port or ""."""
    settings: dict[str, str] = {}
    for key, value in _settings(with_home("~/.ssh/config"), host, 0):
        settings.setdefault(key, value)  # The first one wins.
    return settings.get("hostname", host).replace("%h", host), settings.get("port", "")


def _settings(file: str, host: str, depth: int) -> Iterator[tuple[str, str]]:
    applies = True
    for key, rest in re.findall(r"(?m)^[ \t]*(\w+)[ \t=]+(.*)", git_files.read(file)):
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|#.*|\S+', rest) if word[0] != "#"]
        if (key := key.lower()) == "host":
            fitting = [word for word in words if fnmatchcase(host, word.removeprefix("!"))]
            applies = bool(fitting) and not any(word.startswith("!") for word in fitting)
        elif key == "match":
            applies = False
        elif applies and key == "include" and depth < _MAX_DEPTH:
            for pattern in words:
                for each in sorted(glob(os.path.join(with_home("~/.ssh"), with_home(pattern)))):
                    yield from _settings(each, host, depth + 1)
        elif applies and words:
            yield key, words[0]
