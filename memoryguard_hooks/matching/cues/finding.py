"""A note's triggers: those that its writer gave, and those that its words imply."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence

from ...system.errors import MemoryGuardError
from .. import stating
from ..operand_writes import braced
from . import making, of_commands, of_errors, of_paths
from .sentences import sentences
from .trigger import Trigger
from .words import stems

MAX_DERIVED = 12  # Of each kind.
_DERIVED = {"path": of_paths.derived, "command": of_commands.derived, "error": of_errors.derived}


def triggers(
    body: str, paths: Sequence[str] = (), commands: Sequence[str] = (), errors: Sequence[str] = ()
) -> list[Trigger]:
    """A kind is derived unless one of it was given that makes sense."""
    given = {"path": paths, "command": commands, "error": errors}
    found = {kind: list(dict.fromkeys(_given(kind, texts))) for kind, texts in given.items()}
    note = sentences(body) if not all(found.values()) else []
    for kind, derived in _DERIVED.items():
        if not found[kind]:
            distinct = {(each.needle, each.pattern): each for each in derived(note)}
            found[kind] = list(distinct.values())[:MAX_DERIVED]
    return [trigger for some in found.values() for trigger in some]


def validated(kind: str, text: str) -> str:
    """The normal form of a trigger that someone gives."""
    if not isinstance(text, str) or not text.strip():
        raise _refusal(f"A note's {kind} is empty or is not text. Give one, or leave it out.")
    if kind == "error":
        text = " ".join(text.split())
        if len(text) > stating.MAX_LENGTH or not text.isprintable():
            raise _refusal(
                f"An error must be at most {stating.MAX_LENGTH} printable characters. Give its telling part."
            )
        if len("".join(stems(text))) < 3:
            raise _refusal(
                f"`{text}` is too short to tell an error by. Give its code, or words from its message."
            )
        return text
    try:
        return str(stating.validated({kind: text})[kind])
    except MemoryGuardError as error:
        said = str(error).replace("A check's", "A note's").replace("Make a check for each", "List each")
        raise _refusal(said.replace("use a path check", "give a path")) from None


def _refusal(message: str) -> MemoryGuardError:
    return MemoryGuardError("invalid_argument", message)


def _given(kind: str, texts: Iterable[str]) -> Iterator[Trigger]:
    for text in texts:
        with contextlib.suppress(MemoryGuardError):
            if kind == "path":
                yield from (making.glob(validated(kind, one), given=True) for one in braced(_file_of(text)))
            elif kind == "command":
                yield making.run(validated(kind, text), given=True)
            else:
                yield making.message(validated(kind, text), given=True)


def _file_of(text: str) -> str:
    """Without the symbol or line that may follow it, and with forward slashes."""
    if not isinstance(text, str):
        return ""
    return re.sub(r"::.*|(?::\d+(?:-\d+)?)+$|#L\d.*", "", re.sub(r"\\(?=\w)", "/", text.strip()))
