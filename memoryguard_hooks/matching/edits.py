"""What a call does to a file, and the files that a tool call names outright: by path, or in a patch."""

import contextlib
import os
from itertools import islice

from ..hosts.events import Event
from ..system.hints import NamedTuple
from ..text.tilde import MAX_PATH, with_home

_ADD, _UPDATE, _DELETE, _MOVE = "*** Add File", "*** Update File", "*** Delete File", "*** Move to"
EVERYTHING = ("*",)
_MATCHES = 200  # Of one glob.


class Change(NamedTuple):
    path: str
    text: str | None = None  # The whole new content, where the call shows it exactly.
    shown: str | None = None  # The same, but with whatever variables are still in it.
    edits: tuple[tuple[str, str], ...] = ()  # Each text that is replaced, and with what.
    removes: bool = False  # It is deleted or moved away.
    # Where `path` is a folder, the names of the files below it that are meant, or `EVERYTHING`.
    below: tuple[str, ...] = ()
    operand: bool = False  # Of a shell command, so it can be a glob or a folder.
    guessed: bool = False  # It only stands near a write: enough to guard our own files, not to stop work.


def explicit_writes(event: Event) -> list[Change]:
    named = [Change(os.path.join(event.cwd, path), text, text, event.edits) for path, text in event.writes]
    return named + patch_writes(event.patch, event.cwd)


def patch_writes(patch: str, cwd: str) -> list[Change]:
    """Every path in a header of an `apply_patch` text. Only an added file shows its whole content."""
    files: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        header, colon, name = line.lstrip().partition(":")
        if colon and header in (_ADD, _UPDATE, _DELETE, _MOVE):
            if header == _MOVE and files:
                files[-1] = (_DELETE, *files[-1][1:])
            files.append((header, os.path.join(cwd, with_home(name.strip())), []))
        elif files:
            files[-1][2].append(line)
    return [_patched(path, lines, adds=kind == _ADD, removes=kind == _DELETE) for kind, path, lines in files]


def diff_writes(diff: str, cwd: str) -> list[Change]:
    """The files of a unified diff."""
    files: list[tuple[str, bool, list[str]]] = []
    last = ""
    for line in diff.split("\n"):
        if line.startswith("+++ ") and last.startswith("--- "):
            old, new = (each[4:].partition("\t")[0].strip() for each in (last, line))
            name = old.removeprefix("a/") if new == "/dev/null" else new.removeprefix("b/")
            files.append((os.path.join(cwd, name), new == "/dev/null", []))
        elif files and not line.startswith("--- "):
            files[-1][2].append(line)
        last = line
    return [_patched(path, lines, adds=False, removes=removes) for path, removes, lines in files]


def _patched(path: str, lines: list[str], *, adds: bool, removes: bool) -> Change:
    old, new = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "-+")
    return Change(path, new, new) if adds else Change(path, edits=((old, new),), removes=removes)


def is_a_name(path: str) -> bool:
    """Whether a file could have it."""
    try:
        return len(path) <= MAX_PATH and b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def expanded(paths: list[str]) -> list[str]:
    """The paths, and what the shell would make of those that are globs."""
    found = [path.replace("\0", "") for path in paths]
    for pattern in [path for path in found if "*" in path or "?" in path][:_MATCHES]:
        import glob

        with contextlib.suppress(ValueError, RecursionError):  # No file has such a name.
            found += islice(glob.iglob(pattern), _MATCHES)
    return found
