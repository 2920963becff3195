"""Our note of which files of a host's own memory were taken in, and what became of their statements.

With it, a second setup passes over a file, and a removal knows which of its lines are out of date.
It holds no text.
"""

import contextlib
import json
import os
import re
from itertools import chain
from pathlib import Path

from ..hosts.provider import Provider
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.home import write_private
from .footprints import digest
from .status import state_folder
from .taking import NOT_TAKEN, Found, text_or_nothing

_NO_STATEMENT = (*NOT_TAKEN, "removed", "kept")  # The last two are of what the file no longer says.
_BULLET = re.compile(r"^[-*+]\s+(?:\[[ xX]\] )?")


class Register:
    """It exists for as long as the host's memory is ours. Each profile of a host has its own."""

    def __init__(self, context: Context, provider: Provider) -> None:
        self.context = context
        name = f"{provider.name}-{digest(provider.config_folder())[:16]}.json"
        self.path = os.path.join(state_folder(context.home), "taken", name)
        self.files: dict[str, Row] = {}
        self.was_on = False  # Whether the host's own memory was in use before we switched it off.
        # Without the note, files are only read again, and left alone by a removal.
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            saved = json.loads(Path(self.path).read_bytes())
            self.files, self.was_on = dict(saved["files"]), saved["was_on"]

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def save(self) -> None:
        write_private(self.path, json.dumps({"was_on": self.was_on, "files": self.files}).encode())

    def holds(self, path: str) -> bool:
        """Whether the file was taken in as it is now, into this store, and that was not undone."""
        entry = self.files.get(path)
        if not entry or entry["digest"] != digest(text_or_nothing(path).rstrip()):
            return False
        stands = "SELECT 1 FROM decisions WHERE session_id = ? AND undone_by IS NULL"
        return not entry["session"] or bool(self.context.db.value(stands, (entry["session"],)))

    def unchanged(self) -> dict[str, Row]:
        return {path: entry for path, entry in self.files.items() if self.holds(path)}

    def add(self, found: Found, text: str, items: list[Row], session: str, *, whole: bool) -> None:
        """`items` are what its import gave, and `session` is "" if that changed nothing.

        `whole` is whether all of it was read. A file that holds more than memory is never written anew.
        """
        places, real = _Places(text), os.path.realpath(found.path)
        own = (item for item in items if item["file"] == real and item["outcome"] not in _NO_STATEMENT)
        self.files[found.path] = {
            "folder": found.folder,
            "digest": digest(text.rstrip()),
            "session": session,
            "whole": whole and not any(item["outcome"] in NOT_TAKEN for item in items),
            "statements": [_statement(self.context, item, places) for item in own],
        }


def _statement(context: Context, item: Row, places: "_Places") -> Row:
    """One with no memory had been corrected or deleted before it was met."""
    record = tables.load(context.db, "memories", item.get("memory_id", ""))
    return {
        "memory_id": record and record["memory_id"],
        "digest": record and tables.digest(record["body"]),
        "lines": places.of(item["text"]),
    }


class _Places:
    """Finds the lines that a statement came from. Its text may start with its headings, and has no bullet."""

    def __init__(self, text: str) -> None:
        self.lines = [(at, line.strip()) for at, line in enumerate(text.split("\n")) if line.strip()]
        self.next = 0

    def of(self, statement: str) -> list[int]:
        """Empty if it is not there word for word."""
        first, *rest = [line.strip() for line in statement.split("\n") if line.strip()] or [""]
        # Most come in their order, but not those of a file that was reworded since its last import.
        for start in chain(range(self.next, len(self.lines)), range(self.next)):
            (_, opening), *others = span = self.lines[start : start + len(rest) + 1]
            opening = _BULLET.sub("", opening)
            if f" {first}".endswith(f" {opening}") and [line for _, line in others] == rest:
                self.next = start + len(span)
                return [at for at, _ in span]
        return []
