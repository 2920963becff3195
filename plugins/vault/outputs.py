"""Giving an item back to its owner."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from memoryguard_hooks import MemoryGuardError, show
from memoryguard_hooks.cli.output import wants_json

from . import private_files
from .contents import Contents, Entry
from .inputs import JSON, MAX_BYTES
from .reading import base64url


def save(contents: Contents, entry: Entry, path: Path) -> None:
    private_files.publish(path, _as_given(contents, entry))
    show({**entry.shown(), "path": str(path)}, f"Wrote {path}, which is not encrypted.")


def emit(contents: Contents, entry: Entry) -> None:
    if wants_json():
        if entry.kind == "file" and entry.size > MAX_BYTES["note"]:
            raise MemoryGuardError("too_large", "That file is too large for --json. Add --output PATH.")
        show({**entry.shown(), "data": base64url(b"".join(contents.read(entry)))})
    elif not sys.stdout.isatty():
        for _ in contents.read(entry):  # A pipe cannot take back the first half of a damaged file.
            pass
        sys.stdout.buffer.writelines(_as_given(contents, entry))
    elif entry.kind == "file":
        raise MemoryGuardError("invalid_argument", "A file is not printed. Pipe it, or add --output PATH.")
    else:
        show(None, b"".join(_as_given(contents, entry)).decode(errors="replace").removesuffix("\n"))


def _as_given(contents: Contents, entry: Entry) -> Iterable[bytes]:
    """A note's text without its JSON. A moved record that has more than a body stays JSON."""
    if entry.encoding != JSON or entry.kind == "card":
        return contents.read(entry)
    fields = json.loads(data := b"".join(contents.read(entry)))
    return [fields["body"].encode() if fields.keys() == {"body"} else data]
