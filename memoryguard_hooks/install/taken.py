"""Taking a user's Markdown files in, and our note of which ones were, and what became of their statements.

With the note, a second setup passes over a file, and a removal knows which of its lines are out of date.
It holds no text.
"""

import contextlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..extension.resources import Taken
from ..memory import bindings
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.home import write_private
from ..transfer.notes import import_notes, waiting_for_user
from ..transfer.reading import text_of
from .documents import InvalidText
from .footprints import digest
from .markdown_text import without_block
from .status import state_folder

_NOT_TAKEN = ("refused", "unreadable")
# No statement is lost with these, and an index leads to notes that are read too.
_SAYS_NOTHING = re.compile(r": (?:the title|markup|a link to another note) \(line [\d, ]+\)\.\Z")
_BULLET = re.compile(r"^[-*+]\s+(?:\[[ xX]\] )?")


class Found(NamedTuple):
    """A file, the folder of its project ("" for every project), and the host that it belongs to, if one."""

    path: str
    folder: str = ""
    host: str = ""


class Register:
    """The files of one kind that were taken in, each with `folder`, `digest`, `session` and `statements`."""

    def __init__(self, context: Context, name: str) -> None:
        self.context = context
        self.path = os.path.join(state_folder(context.home), "taken", f"{name}.json")
        self.files: dict[str, Row] = {}
        self.was_on = False  # For a host's own memory: whether it was in use before we switched it off.
        # Without the note, files are only read again, and left alone by a removal.
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
            saved = json.loads(Path(self.path).read_bytes())
            self.files, self.was_on = dict(saved["files"]), saved["was_on"]

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def save(self) -> None:
        write_private(self.path, json.dumps({"was_on": self.was_on, "files": self.files}).encode())

    def holds(self, path: str, text: str) -> bool:
        """Whether the file was taken in as it is now, into this store, and that was not undone."""
        entry = self.files.get(path)
        if not entry or entry["digest"] != _digest(text):
            return False
        stands = "SELECT 1 FROM decisions WHERE session_id = ? AND undone_by IS NULL"
        return not entry["session"] or bool(self.context.db.value(stands, (entry["session"],)))

    def unchanged(self) -> dict[str, Row]:
        return {path: entry for path, entry in self.files.items() if self.holds(path, _text_or_nothing(path))}

    def sift(self, found: Iterable[Found]) -> tuple[list[Found], list[str]]:
        """The files that hold something new, and what is wrong with each that cannot be read."""
        new, broken = [], []
        for each in found:
            try:
                if not os.path.isfile(each.path):
                    broken.append(f"{each.path} cannot be read: it is a link to nothing, or no plain file.")
                elif _own(text := text_of(Path(each.path))).strip() and not self.holds(each.path, text):
                    new.append(each)
            except MemoryGuardError as error:
                broken.append(str(error))
        return new, broken

    def take_in(self, found: list[Found]) -> Taken:
        """Import each file. One that is refused is named, and the rest go on."""
        context, session = self.context, tables.new_id("i")
        counts: Counter[str] = Counter()
        skipped: list[str] = []
        notes: list[str] = []
        try:
            for done, each in enumerate(found):
                context.progress(done, len(found))
                try:
                    result = self._import(each, session)
                except MemoryGuardError as error:
                    if error.code != "import_invalid":
                        raise
                    skipped.append(str(error))
                    continue
                counts.update(result["counts"])
                refused = (item for item in result["items"] if item["outcome"] in _NOT_TAKEN)
                skipped += [f"A part of {each.path}: {item['reason']}" for item in refused]
                notes += [line for line in result["left_out"] if not _SAYS_NOTHING.search(line)]
        finally:
            self.save()
        context.progress(len(found), len(found))
        outcomes = ", ".join(f"{outcome}: {count:,}" for outcome, count in counts.items())
        notes += waiting_for_user(context, session, counts)
        undo = f" To undo: memoryguard undo --session {session}" * _wrote(context, session)
        return Taken(f"Imported {files(len(found))} ({outcomes or 'no notes'}).{undo}", skipped, notes)

    def _import(self, found: Found, session: str) -> Row:
        caller = self.context.caller._replace(door="import", session=session)
        text = text_of(Path(found.path))
        with Context(self.context.app, caller, found.folder) as there:
            if found.host:  # A personal group must not have its agent's notes handed to the shared one.
                there.group = bindings.group_of(there.db, found.host)
            result = import_notes(there, Path(found.path), None if there.checkout else "user")
            places = _Places(text)
            self.files[found.path] = {
                "folder": found.folder,
                "digest": _digest(text),
                "session": session * _wrote(there, session),
                "statements": [
                    _statement(there, item, places)
                    for item in result["items"]
                    if item["outcome"] not in _NOT_TAKEN
                ],
            }
        return result


def files(count: int) -> str:
    return f"{count:,} file{'s' * (count != 1)}"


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
        """Statements must be asked for in their order. Empty if it is not there word for word."""
        first, *rest = [line.strip() for line in statement.split("\n") if line.strip()] or [""]
        for start in range(self.next, len(self.lines)):
            (_, opening), *others = span = self.lines[start : start + len(rest) + 1]
            opening = _BULLET.sub("", opening)
            if f" {first}".endswith(f" {opening}") and [line for _, line in others] == rest:
                self.next = start + len(span)
                return [at for at, _ in span]
        return []


def _wrote(context: Context, session: str) -> bool:
    return bool(context.db.value("SELECT 1 FROM decisions WHERE session_id = ?", (session,)))


def _own(text: str) -> str:
    """Without our block, which comes and goes in a host's instruction file."""
    try:
        return without_block(text)
    except InvalidText:
        return text


def _digest(text: str) -> str:
    return digest(_own(text).rstrip())


def _text_or_nothing(path: str) -> str:
    try:
        return text_of(Path(path)) if os.path.isfile(path) else ""
    except MemoryGuardError:
        return ""
