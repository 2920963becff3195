"""A shell command that a check stops, to show its writer what it means."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from ..hosts.events import Event
from ..text.shell import Command
from ..text.wrappers import is_assignment
from . import calls
from .checks import breaks
from .paths import is_full
from .patterns import stages
from .stars import pieces

# Each word for a `*`, with a file's name to go with it. The first that no exception covers is used.
_FILLERS = (("example", "example.py"), ("sample", "src/sample.js"), ("x", "lib/x"))
_NOWHERE = os.path.abspath("/no such project")  # So that no repository's state bears on the answer.
_GLOB_PART = r"\\(.)|\[([!^]?)(.)[^]]*\]|(\*+)|\?"


def example(check: Mapping[str, Any]) -> str:
    return stopped_example(check) or _example(check, *_FILLERS[0])


def stopped_example(check: Mapping[str, Any]) -> str:
    """One that was tried against the check, or "" if its exceptions let them all pass."""
    tried = {key: value for key, value in check.items() if key != "only"}
    lines = [_example(check, word, file) for word, file in _FILLERS]
    if "command" in check:  # Without more words, `git tag` only lists.
        lines += [f"{lines[0]} {more}" for more in ("example", "example x")]
    events = (Event("guard", {}, "", _NOWHERE, command=line) for line in lines)
    return next((event.command for event in events if breaks(tried, calls.read(event, _NOWHERE))), "")


def _example(check: Mapping[str, Any], word: str, file: str) -> str:
    if "command" in check:
        line = " | ".join(_command(stage, word) for stage in stages(check["command"]))
        return f"git switch {_quoted(check['branch'], word)} && {line}" if "branch" in check else line
    path = _path(check["path"], word, file) if "path" in check else file
    if "added" in check:
        text = " x ".join(pieces(check["added"])).strip()
        return f"echo {shlex.quote(' ' * text.startswith('-') + text)} >> {path}"
    return f"rm {path}" if check.get("only") in ("delete", "existing") else f"echo x >> {path}"


def _command(stage: Command, filler: str) -> str:
    words = [*stage.prefix, *stage.words]
    if [word for word in words if not word.startswith("-")][:3] == ["git", "push", "*"]:
        words[words.index("*")] = "origin"
    if words[0] == "*" and any(" " in word for word in words):  # Only a database takes a sentence.
        words[0] = "psql"
    return " ".join(_quoted(word, filler) for word in words)


def _quoted(pattern: str, filler: str) -> str:
    word = filler if pattern == "*" else filler.join(pieces(pattern))
    name, equals, value = word.partition("=")
    return name + equals + shlex.quote(value) if is_assignment(word) else shlex.quote(word)


def _path(glob: str, filler: str, file: str) -> str:
    def filled(match: re.Match[str]) -> str:
        escaped, negated, first, stars = match.groups()
        return escaped or ("_" if negated else first) or (filler if stars else "x")

    glob = re.sub(r"(?<![^/])\*\*/(?=.)", "", glob)
    if glob.endswith(("/", "/**")) or glob == "**":
        glob = glob.removesuffix("**") + (filler if file == _FILLERS[0][1] else file)
    path = re.sub(_GLOB_PART, filled, glob)
    if path.startswith("~/"):
        return "~/" + shlex.quote(path[2:])
    outside = is_full(path, os.curdir) and os.path.isdir("/" + path.lstrip("/").partition("/")[0])
    inside = path.lstrip("/")
    return shlex.quote(path if outside else "./" * inside.startswith("-") + inside)
