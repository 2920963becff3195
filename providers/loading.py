"""What the providers share in telling which instruction files their hosts load."""

import contextlib
import os
from collections.abc import Iterable

from memoryguard_hooks.system.platforms import is_within
from memoryguard_hooks.text import front_matter, instructions
from memoryguard_hooks.text.decoding import decode

_MAX_BYTES = 2**20


def is_under(path: str, folder: str) -> bool:
    return bool(folder) and is_within(path, os.path.realpath(folder))


def down_to(folder: str, root: str) -> list[str]:
    """The folders from the top of the project to this one, or only the top if it is elsewhere."""
    found = [root] if root else []
    if is_under(folder, root) and folder != root:
        for name in os.path.relpath(folder, root).split(os.sep):
            found.append(os.path.join(found[-1], name))
    return found


def is_among(path: str, files: Iterable[str]) -> bool:
    return any(os.path.realpath(file) == path for file in files)


def text_of(path: str) -> str:
    with contextlib.suppress(OSError, UnicodeError):
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_BYTES:
            with open(path, "rb") as file:
                return decode(file.read())
    return ""


def is_attached_rule(path: str) -> bool:
    """Whether an editor attaches a rule by itself, always or by its globs. Others wait to be asked for."""
    fields = front_matter.split(text_of(path).split("\n"), quick=True)[0]
    return instructions.is_always_applied(fields) or bool(instructions.globs(fields))
