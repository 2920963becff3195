"""What a person types or pipes in: the password, consent, and an item's content."""

import getpass
import json
import os
import select
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import click

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

JSON, RAW = "content_json", "raw_bytes"
MAX_BYTES = {"note": 2**20, "card": 2**20, "credential": 2**20, "file": 2**31}
# A terminal silently drops the end of a longer line.
_MAX_TYPED = 4000 if sys.platform == "linux" else 1000


def hidden(prompt: str) -> str:
    try:
        with warnings.catch_warnings():
            # With no terminal, getpass warns and then reads whatever is piped in.
            warnings.simplefilter("error", getpass.GetPassWarning)
            typed = getpass.getpass(f"{prompt}: ")
        _check_typed(typed.encode())
    except getpass.GetPassWarning:
        raise _no_terminal() from None
    except EOFError:
        raise click.Abort from None
    except UnicodeError:
        raise MemoryGuardError(
            "invalid_argument", "That is not valid text. Check the terminal's encoding."
        ) from None
    return typed


def twice(prompt: str, ask: Callable[[str], str] = hidden) -> str:
    typed = ask(prompt)
    if typed != ask("Again"):
        raise MemoryGuardError("mismatch", "The two differ, so nothing was changed. Try again.")
    return typed


def visible(prompt: str) -> str:
    if not sys.stdin.isatty():
        raise _no_terminal()
    return str(click.prompt(prompt, default="", show_default=False, err=True)).strip()


def consent(warning: str, word: str) -> None:
    if not sys.stdin.isatty():
        raise _no_terminal()
    click.echo(warning, err=True)
    if visible(f"Type {word} to go on") != word:
        raise MemoryGuardError("confirmation_required", f"{word} was not typed, so nothing was changed.")


def content(kind: str, source: BinaryIO) -> tuple[str, Iterable[bytes]]:
    """The encoding and the bytes to store. Only a file is streamed, and a card is yet to be checked."""
    if kind == "file":
        return RAW, _parts(kind, source)
    if not source.isatty():
        data = b"".join(_parts(kind, source))
    elif kind == "credential":
        data = os.fsencode(twice("Credential (one line)", lambda prompt: _one_line(source.fileno(), prompt)))
    else:
        click.echo(f"Type the {kind}, then Ctrl-D on a line of its own.", err=True)
        # Checked at the end, or the rest of a paste would go to the shell.
        _check_typed(data := b"".join(_parts(kind, source)))
    if not data:  # The command that was to pipe it in has probably failed.
        raise MemoryGuardError(
            "invalid_argument", f"The {kind} is empty. Pipe it in, or give it with --from."
        )
    if kind == "credential":
        return RAW, [data]
    if kind == "card":
        return JSON, [data]
    try:
        return JSON, [content_json({"body": data.decode("utf-8-sig")})]
    except UnicodeError:
        raise MemoryGuardError(
            "invalid_argument", "A note must be UTF-8 text. Convert it, or store it with --kind file."
        ) from None


def content_json(fields: Row) -> bytes:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()


def _one_line(terminal: int, prompt: str) -> str:
    """Like `hidden`, which would silently keep only the first line of a pasted key."""
    if sys.platform == "win32":  # There the second line answers "Again", and differs.
        return hidden(prompt)
    import termios
    import tty

    before, quiet = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    quiet[tty.LFLAG] &= ~termios.ECHO
    try:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, quiet)
        click.echo(f"{prompt}: ", nl=False, err=True)
        typed = os.read(terminal, 2**16)
        tty.setcbreak(terminal, termios.TCSANOW)  # A last line may lack its Enter.
        while select.select([terminal], [], [], 0.1)[0] and (more := os.read(terminal, 2**16)):
            typed += more
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
        click.echo(err=True)
    if len((line := typed.rstrip(b"\r\n")).splitlines()) > 1:
        raise MemoryGuardError(
            "invalid_argument", "That was several lines, so nothing was stored. Pipe it in, or use --from."
        )
    _check_typed(line)
    return os.fsdecode(line)


def _check_typed(typed: bytes) -> None:
    if any(len(line) > _MAX_TYPED for line in typed.splitlines()):
        raise MemoryGuardError(
            "too_large", f"A typed line holds at most {_MAX_TYPED:,} bytes. Give longer content with --from."
        )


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
