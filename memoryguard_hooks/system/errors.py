"""Expected failures, and the log that keeps the details of the others."""

import contextlib
import errno
import json
import os
import time
from collections.abc import Iterator

from .hints import Any

LOG_FILE = "errors.log"
LOG_BYTES = 256_000


class MemoryGuardError(Exception):
    """An expected failure: `code` is for programs, and the message names the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@contextlib.contextmanager
def tolerated(*codes: str) -> Iterator[None]:
    """Like `contextlib.suppress`, for the expected failures that have these codes."""
    try:
        yield
    except MemoryGuardError as error:
        if error.code not in codes:
            raise


def explained(error: BaseException, home: str, where: str) -> MemoryGuardError:
    """What a door shows for `error`. Anything unexpected goes to the log."""
    if isinstance(error, MemoryGuardError):
        return error
    log_error(home, where, error)
    if isinstance(error, OSError):
        remedy = "Check the path, its permissions and the free space."
        if error.errno == errno.EROFS:
            remedy = "If this is a sandbox, such as Codex's, run the command in your own terminal."
        return MemoryGuardError("file_error", f"{error}. {remedy}")
    return MemoryGuardError(
        "internal_error",
        f"Unexpected {type(error).__name__} in {where}. Run `memoryguard doctor`; "
        f"details are in {os.path.join(home, LOG_FILE)}.",
    )


def log_error(home: str, where: str, error: BaseException) -> None:
    import traceback

    # The text of an unexpected error can quote what was being written, so only its type is kept.
    summary = str(error) if isinstance(error, MemoryGuardError | OSError) else type(error).__name__
    frames = traceback.format_tb((error.__cause__ or error).__traceback__)
    entry = {"time": time.time(), "where": where, "error": summary[:1000], "frames": frames[-8:]}
    path = os.path.join(home, LOG_FILE)
    with contextlib.suppress(OSError):  # A full or read-only disk must not hide the error being reported.
        with open(path, "a", encoding="utf-8") as log:
            log.write(json.dumps(entry) + "\n")
        if os.path.getsize(path) > LOG_BYTES:
            os.replace(path, path + ".1")


def recent_errors(home: str, seconds: float) -> list[dict[str, Any]]:
    entries = []
    with contextlib.suppress(OSError), open(os.path.join(home, LOG_FILE), "rb") as log:
        for line in log:
            with contextlib.suppress(ValueError):  # A killed process can leave half a line.
                entries.append(json.loads(line))
    return [entry for entry in entries if abs(time.time() - entry["time"]) < seconds]


def notes_of(error: BaseException | None) -> list[str]:
    """What was added to an exception, or to one that it stands for, about the work that it cut short."""
    chain: list[BaseException] = []
    while error and error not in chain:  # One that was raised from itself is its own cause.
        chain.append(error)
        error = error.__cause__ or error.__context__
    return [note for each in chain for note in getattr(each, "__notes__", ())]
