"""What a transcript's rows mean, in no host's dialect, and reading them as the file grows."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from ..system.hints import Any, BinaryIO, Literal, NamedTuple

MAX_LINE = 16 * 2**20
# How our own text begins.
OWN_MARK = "[MemoryGuard]"
_BATCH_BYTES = 2 * 2**20
_TAIL_BYTES = 512
_LAST_BYTES = 2**18


class Turn(NamedTuple):
    """What a person typed or the model answered. Every copy of it, in any file, has the same `key`."""

    key: str
    at: str  # ISO 8601, or "" where the host keeps no time.
    role: Literal["user", "assistant"]
    text: str
    scripted: bool = False  # A script gave the prompt, and no person.


class Usage(NamedTuple):
    """The tokens of one reply, with None for what the host did not say. `input` excludes the cached."""

    key: str
    at: str
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None


class Injected(NamedTuple):
    """Text that a hook, ours or not, gave to the model."""

    key: str
    at: str
    text: str


class Step(NamedTuple):
    """Something that the agent did. The steps of one tool call have the same `key`."""

    key: str
    at: str
    kind: Literal[
        "call",  # Of any tool. It has no text.
        "write",  # The text is a file's path.
        "patch",  # An `apply_patch` text.
        "command",
        "plan",  # The whole of it, as it now stands.
        "passed",  # The text is what a command printed.
        "failed",  # "Exit code N", and on the next lines what the command printed.
        "refused",  # The call did nothing.
        "rewind",  # Takes back all from the turn with this key on. The text is the key of one in its place.
    ]
    text: str


Meaning = Turn | Usage | Injected | Step
# Takes a row, and a JSON object in which it may keep notes on the file. There it should set "folder" to
# where the conversation began, and "session" to the conversation's id if the file's name is not that.
RowReader = Callable[[dict[str, Any], dict[str, Any]], Iterable[Meaning]]


class Bookmark:
    """How far a file has been read, and its reader's notes at that point."""

    def __init__(self, notes: dict[str, Any], position: int = 0, tail: int = 0, damaged: int = 0) -> None:
        self.notes = notes
        self.position = position
        self.tail = tail  # A checksum of what came just before, which shows a rewritten file.
        self.damaged = damaged

    def fits(self, file: BinaryIO) -> bool:
        return _tail(file, self.position) == self.tail

    def batches(self, file: BinaryIO, reader: RowReader) -> Iterator[list[Meaning]]:
        """The rest of the file, in at least one batch. The bookmark stands after the batch last given."""
        while True:
            file.seek(self.position)
            start, found = self.position, []
            while self.position - start < _BATCH_BYTES and (row := self._next_row(file)) is not None:
                try:
                    for meaning in reader(row, self.notes) if row else ():
                        found.append(_checked(meaning))
                except (LookupError, TypeError, AttributeError, ValueError):
                    self.damaged += 1
            self.tail = _tail(file, self.position)
            yield found
            if self.position - start < _BATCH_BYTES:
                return

    def _next_row(self, file: BinaryIO) -> dict[str, Any] | None:
        """The next row, empty if it is unreadable. None at the end, or at a line still being written."""
        line = file.readline(MAX_LINE)
        length, row = len(line), _parsed(line) if len(line) < MAX_LINE else None
        while len(line) == MAX_LINE and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE)
            length += len(line)
        if row is None:
            if not line.endswith(b"\n"):
                return None
            row = _after_torn_write(line) if length < MAX_LINE else None
            self.damaged += length >= MAX_LINE or not line.isspace()
        self.position += length
        return row or {}


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _after_torn_write(line: bytes) -> dict[str, Any] | None:
    """A host killed in mid-line appends its next row to the stump. That row starts where parsing fails."""
    text = line.decode(errors="replace")
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if (start := text.rfind('{"', 1, error.pos + 8)) > 0:
            return _parsed(text[start:].encode())
    except (ValueError, RecursionError):
        pass
    return None


def _tail(file: BinaryIO, position: int) -> int:
    file.seek(max(0, position - _TAIL_BYTES))
    return zlib.crc32(file.read(min(position, _TAIL_BYTES)))


def _checked(meaning: Meaning) -> Meaning:
    """Refuse here what could not be stored, so that one odd row does not cost its batch."""
    if not meaning.key.encode():
        raise ValueError("no key")
    if isinstance(meaning, Usage):
        # An impossible count is missing data, and no reason to lose the turn in the same row.
        counts = (count if type(count) is int and 0 <= count < 2**40 else None for count in meaning[2:])
        meaning = Usage(meaning.key, meaning.at, *counts)
    elif not meaning.text.isascii():  # JavaScript can cut a string in the middle of a character.
        meaning = meaning._replace(text=meaning.text.encode(errors="replace").decode())
    try:
        at = datetime.fromisoformat(meaning.at).astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    except (TypeError, ValueError, OverflowError):
        at = ""
    return meaning if at == meaning.at else meaning._replace(at=at)


def first_notes(path: str) -> dict[str, Any]:
    return {"session": os.path.splitext(os.path.basename(path))[0], "path": path}


def last_rows(path: str) -> Iterator[dict[str, Any]]:
    """The rows near a file's end, latest first. There are none if it cannot be read."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_BYTES))
            yield from filter(None, map(_parsed, reversed(file.read().splitlines())))


def transcripts_under(top: str) -> list[str]:
    """The JSON Lines files at any depth, and the folders that cannot be listed, for an import to name."""
    errors: list[OSError] = []
    walked = os.walk(top, onerror=errors.append)
    found = [os.path.join(folder, name) for folder, _, names in walked for name in names]
    closed = [error.filename for error in errors if isinstance(error, PermissionError)]
    return sorted(path for path in found if path.endswith(".jsonl")) + closed


def block_texts(content: Any) -> list[str]:
    """The texts of a message whose content is a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    kinds = ("text", "Text", "input_text", "output_text")
    return [block["text"] for block in content or () if block.get("type") in kinds]


def counted_key(notes: dict[str, Any], lineage: str, text: str) -> str:
    """A key for a turn that has no id: its place in the conversation, and its text."""
    notes["turns"] = notes.get("turns", 0) + 1
    return f"{lineage}/{notes['turns']}/{zlib.crc32(text.encode(errors='replace')):x}"
