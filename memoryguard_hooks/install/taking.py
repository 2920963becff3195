"""Taking a user's Markdown files in, as one import that can be undone."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..extension.resources import Taken
from ..governance.ledger import has_decisions
from ..memory import bindings
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..text.markdown import statements
from ..transfer.notes import import_notes, undoable, waiting_for_user
from ..transfer.reading import text_of
from .documents import InvalidText
from .markdown_text import without_block

NOT_TAKEN = ("refused", "unreadable")
_LEFT_OUT = re.compile(r"Left out of (.+?): (the front matter|.+?)(?:'s .+)? \(line [\d, ]+\)\.")
# No statement is lost with these, and an index leads to notes that are read too.
_SAYS_NOTHING = ("the title", "markup", "a link to another note")


class Found(NamedTuple):
    """A file, the folder of its project ("" for every project), and the host that it belongs to, if one."""

    path: str
    folder: str = ""
    host: str = ""


def sift(found: Iterable[Found]) -> tuple[list[Found], list[str]]:
    """The files that say something, and what is wrong with each that cannot be read."""
    sound, broken = [], []
    for each in found:
        try:
            sound += [each] * bool(own_text(each.path).strip())
        except MemoryGuardError as error:
            broken.append(str(error))
    return sound, broken


def own_text(path: str) -> str:
    """Without our block, which a host's instruction file holds."""
    text = text_of(Path(path))
    try:
        return without_block(text)
    except InvalidText:
        return text


def text_or_nothing(path: str) -> str:
    try:
        return text_of(Path(path))
    except MemoryGuardError:
        return ""


class Intake:
    """A file that is refused is named, and the rest go on."""

    def __init__(self, context: Context) -> None:
        self.context, self.session = context, tables.new_id("i")
        self.read: set[str] = set()  # With the files that they include, and with links resolved.
        self.counts: Counter[str] = Counter()
        self.skipped: list[str] = []
        self.notes: list[str] = []
        self._span = 0, 0, 0  # Where the present file starts and ends, and the total.

    def through(self, found: list[Found]) -> Iterator[Found]:
        """Progress is in statements, since one file can hold most of them."""
        sizes = [len(statements(text_or_nothing(each.path))) for each in found]
        done, total = 0, sum(sizes)
        for each, size in zip(found, sizes, strict=True):
            self._span = done, done + size, total
            yield each
            self.context.progress(done := done + size, total)

    def _progress(self, done: int, _: int) -> None:
        start, end, total = self._span
        self.context.progress(min(start + done, end), total)

    def take(self, found: Found, part: str | None = None) -> list[Row] | None:
        """What became of each statement, or None if the file was refused."""
        caller = self.context.caller._replace(door="import", session=self.session)
        with undoable(self.context, self.session), Context(self.context.app, caller, found.folder) as there:
            there.progress = self._progress
            if found.host:  # A personal group must not have its agent's notes handed to the shared one.
                there.group = bindings.group_of(there.db, found.host)
            try:
                scope = None if there.checkout else "user"
                result = import_notes(there, Path(found.path), scope, one_of_all=True, part=part)
            except MemoryGuardError as error:
                if error.code != "import_invalid":
                    raise
                self.skipped.append(str(error))
                return None
        items: list[Row] = result["items"]
        self.read |= {os.path.realpath(found.path), *(item["file"] for item in items)}
        self.counts.update(result["counts"])
        self.skipped += [
            f"A part of {found.path}: {item['reason']}" for item in items if item["outcome"] in NOT_TAKEN
        ]
        self.notes += result["left_out"]
        return items

    def has_written(self) -> bool:
        return has_decisions(self.context.db, self.session)

    def taken(self) -> Taken:
        outcomes = ", ".join(f"{outcome}: {count:,}" for outcome, count in self.counts.items())
        undo = f" To undo: memoryguard undo --session {self.session}" * self.has_written()
        summary = f"Imported {files(len(self.read))} ({outcomes or 'no notes'}).{undo}" * bool(self.read)
        waiting = waiting_for_user(self.context, self.session, self.counts)
        return Taken(summary, self.skipped, [*_in_short(self.notes), *waiting])


def _in_short(left_out: list[str]) -> Iterator[str]:
    """One line for each kind of thing: generated rule files all have the same comment and front matter."""
    kinds: dict[str, dict[str, str]] = {}
    for line in left_out:
        path, what = found.groups() if (found := _LEFT_OUT.fullmatch(line)) else ("", line)
        if what not in _SAYS_NOTHING:
            kinds.setdefault(what, {})[path] = line
    for what, lines in kinds.items():
        first, *others = lines
        yield f"Left out of {files(len(lines))}, such as {first}: {what}." if others else lines[first]


def files(count: int) -> str:
    return f"{count:,} file{'s' * (count != 1)}"
