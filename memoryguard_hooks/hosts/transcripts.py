"""What a transcript's rows mean, in no host's dialect, and reading them as the file grows."""

import io
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from ..system.hints import Any, BinaryIO, Literal, NamedTuple
from ..text import times
from .tails import TAIL_BYTES, bytes_before, checksum_before

MAX_LINE = 16 * 2**20
# How our own text begins.
OWN_MARK = "[MemoryGuard]"
COMPRESSED = ".zst"
_BATCH_BYTES = 2 * 2**20
_LAST_BYTES = 2**18
_LINE_ENDS = ("\n", "\r")
_DECODER = json.JSONDecoder()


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
# "base" is the path and the length of the part of an older file that this one continues without copying it.
RowReader = Callable[[dict[str, Any], dict[str, Any]], Iterable[Meaning]]


class Bookmark:
    """How far a file has been read, and its reader's notes at that point."""

    def __init__(self, notes: dict[str, Any], position: int = 0, tail: int = 0, damaged: int = 0) -> None:
        self.notes = notes
        self.position = position
        self.tail = tail  # A checksum of what came just before, which shows a rewritten file.
        self.damaged = damaged

    def fits(self, file: BinaryIO) -> bool:
        return checksum_before(file, self.position) == self.tail

    def batches(self, file: BinaryIO, reader: RowReader, end: int = sys.maxsize) -> Iterator[list[Meaning]]:
        """The lines up to `end`, in at least one batch. The bookmark stands after the batch last given."""
        # A compressed file goes back only by starting again, so the tail is kept as it passes.
        tail = bytes_before(file, self.position).decode("latin-1")
        start, found = self.position, list[Meaning]()
        if not start:
            self.notes["has_rows"] = False
        with _lines(file) as lines:
            while (line := lines.readline(MAX_LINE)) and self.position + len(line) <= end:
                length = len(line)
                while len(line) == MAX_LINE and not line.endswith(_LINE_ENDS):
                    line = lines.readline(MAX_LINE)
                    length += len(line)
                rows, fault = _rows(line.encode("latin-1")) if length < MAX_LINE else ([], "too long")
                if fault and not line.endswith(_LINE_ENDS):  # It may still be being written.
                    self.notes["unfinished"] = True
                    break
                self._take(rows, fault, reader, found)
                self.position += length
                tail = (tail + line[-TAIL_BYTES:])[-TAIL_BYTES:]
                if self.position - start >= _BATCH_BYTES:
                    self.tail = zlib.crc32(tail.encode("latin-1"))
                    yield found
                    start, found = self.position, []
            else:
                self.notes.pop("unfinished", None)
        self.tail = zlib.crc32(tail.encode("latin-1"))
        yield found

    def _take(self, rows: list[dict[str, Any]], fault: str, reader: RowReader, found: list[Meaning]) -> None:
        self.damaged += bool(fault)
        if fault == "encoding":
            self.notes["undecodable"] = self.notes.get("undecodable", 0) + 1
        for row in rows:
            self.notes["has_rows"] = True
            try:
                for meaning in reader(row, self.notes):
                    found.append(_checked(meaning))
            except (LookupError, TypeError, AttributeError, ValueError):
                self.damaged += 1


@contextmanager
def open_transcript(path: str) -> Iterator[BinaryIO]:
    """A transcript's bytes, unpacked if its host has compressed it. Any failure to read is an OSError."""
    if not path.endswith(COMPRESSED):
        with open(path, "rb", buffering=2**16) as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with io.BufferedReader(zstd.ZstdFile(path), 2**16) as file:
            yield file
    except (zstd.ZstdError, EOFError) as error:
        raise OSError("Its compressed data is damaged or cut short") from error


@contextmanager
def _lines(file: BinaryIO) -> Iterator[io.TextIOWrapper]:
    """A view that knows every kind of line end. In Latin-1 each character is one of the file's bytes."""
    view = io.TextIOWrapper(file, "latin-1", newline="")
    try:
        yield view
    finally:
        if not file.closed:
            view.detach()


def _rows(line: bytes) -> tuple[list[dict[str, Any]], str]:
    """A line's rows, and what is wrong if it holds anything else.

    A host that was killed appends its next row to the last line, be that a whole row or a stump.
    """
    try:
        text, fault = line.decode().lstrip("\ufeff \t\0").rstrip(), ""
    except UnicodeDecodeError as error:
        # Only a stump can end in half a character. Otherwise no text of this line can be trusted.
        if not line.startswith(b'{"', error.end):
            return [], "encoding"
        text, fault = line[error.end :].decode(errors="replace").rstrip(), "torn"
    rows, start = list[dict[str, Any]](), 0
    while start < len(text):
        try:
            row, start = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # The next row starts where parsing fails.
            if fault or (start := text.rfind('{"', start + 1, error.pos + 8)) < 0:
                return rows, "torn"
            fault = "torn"
            continue
        except (ValueError, RecursionError):
            return rows, "no row"
        if not isinstance(row, dict):
            return rows, "no row"
        rows.append(row)
    return rows, fault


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
    at = "" if meaning.at == "" else _in_utc(meaning.at)
    return meaning if at == meaning.at else meaning._replace(at=at)


def _in_utc(at: str) -> str:
    try:
        moment = times.datetime.fromisoformat(at)
        # Hosts mostly write it as we do.
        if at[4:20:3] == "--T::." and at[23:] == "Z":
            return at
        return times.stored(moment)
    except (TypeError, ValueError, OverflowError):
        return ""


def first_notes(path: str) -> dict[str, Any]:
    name = os.path.basename(path).removesuffix(COMPRESSED)
    return {"session": os.path.splitext(name)[0], "path": path}


def last_rows(path: str) -> Iterator[dict[str, Any]]:
    """The rows near a file's end, latest first. There are none if it cannot be read."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_BYTES))
            for line in reversed(file.read().splitlines()):
                yield from reversed(_rows(line)[0])


def transcripts_under(top: str) -> list[str]:
    """The JSON Lines files at any depth, compressed or not, and the folders that cannot be listed."""
    errors: list[OSError] = []
    walked = os.walk(top, onerror=errors.append)
    found = [os.path.join(folder, name) for folder, _, names in walked for name in names]
    closed = [error.filename for error in errors if isinstance(error, PermissionError)]
    return sorted(path for path in found if path.removesuffix(COMPRESSED).endswith(".jsonl")) + closed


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
