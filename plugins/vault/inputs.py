"""What a person types or pipes in: the password, consent, and an item's content."""

import getpass
import json
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import click

from memoryguard_hooks import MemoryGuardError, Row

JSON, RAW = "content_json", "raw_bytes"
MAX_BYTES = {"note": 2**20, "credential": 2**20, "file": 2**31}
# A terminal silently drops the end of a longer line.
_MAX_TYPED = 1000


def hidden(prompt: str) -> str:
    try:
        with warnings.catch_warnings():
            # With no terminal, getpass warns and then reads whatever is piped in.
            warnings.simplefilter("error", getpass.GetPassWarning)
            typed = getpass.getpass(f"{prompt}: ")
        size = len(typed.encode())
    except getpass.GetPassWarning:
        raise _no_terminal() from None
    except EOFError:
        raise click.Abort from None
    except UnicodeError:
        raise MemoryGuardError(
            "invalid_argument", "That is not valid text. Check the terminal's encoding."
        ) from None
    if size > _MAX_TYPED:
        raise MemoryGuardError(
            "too_large", f"At most {_MAX_TYPED:,} bytes can be typed. Give longer content with --from."
        )
    return typed


def twice(prompt: str) -> str:
    typed = hidden(prompt)
    if typed != hidden("Again"):
        raise MemoryGuardError("mismatch", "The two differ, so nothing was changed. Try again.")
    return typed


def consent(warning: str, word: str) -> None:
    if not sys.stdin.isatty():
        raise _no_terminal()
    click.echo(warning, err=True)
    if click.prompt(f"Type {word} to go on", default="", show_default=False, err=True).strip() != word:
        raise MemoryGuardError("confirmation_required", f"{word} was not typed, so nothing was changed.")


def content(kind: str, source: BinaryIO) -> tuple[str, Iterable[bytes]]:
    """The encoding and the bytes to store. Only a file is streamed."""
    if kind == "file":
        return RAW, _parts(kind, source)
    if source.isatty() and kind == "credential":
        data = twice("Credential (one line)").encode()
    else:
        if source.isatty():
            click.echo("Type the note, then Ctrl-D on a line of its own.", err=True)
        data = b"".join(_parts(kind, source))
    if not data:  # The command that was to pipe it in has probably failed.
        raise MemoryGuardError(
            "invalid_argument", f"The {kind} is empty. Pipe it in, or give it with --from."
        )
    if kind == "credential":
        return RAW, [data]
    try:
        return JSON, [content_json({"body": data.decode("utf-8-sig")})]
    except UnicodeError:
        raise MemoryGuardError(
            "invalid_argument", "A note must be UTF-8 text. Convert it, or store it with --kind file."
        ) from None


def content_json(fields: Row) -> bytes:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()


def _parts(kind: str, source: BinaryIO) -> Iterator[bytes]:
    # A file is refused before any of it is read; a pipe, as soon as it passes the limit.
    _check_size(kind, os.fstat(source.fileno()).st_size)
    size = 0
    # Unlike `read`, this ends at a terminal's first Ctrl-D.
    while part := os.read(source.fileno(), 2**16):
        _check_size(kind, size := size + len(part))
        yield part


def _check_size(kind: str, size: int) -> None:
    if size > MAX_BYTES[kind]:
        remedy = "Split it." if kind == "file" else "Store it with --kind file."
        raise MemoryGuardError("too_large", f"A {kind} holds at most {MAX_BYTES[kind] >> 20:,} MiB. {remedy}")


def _no_terminal() -> MemoryGuardError:
    return MemoryGuardError(
        "terminal_required",
        "This needs the vault's password, which is read only from a terminal. Run it in one; a job can read "
        "through `memoryguard unattended`.",
    )
