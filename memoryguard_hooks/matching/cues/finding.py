"""A note's triggers: those that its writer gave, and those that its words imply."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence

from ...system.errors import MemoryGuardError
from .. import stating
from ..operand_writes import braced
from . import making, of_commands, of_errors, of_keywords, of_paths
from .sentences import sentences
from .trigger import Trigger
from .words import stems

MAX_DERIVED = 12  # Of each kind.
# A check tells these apart, but a note about one is about both.
_SPELLINGS = (("gradle", "gradlew"), ("mvn", "mvnw"), ("docker-compose", "docker compose"))
# A name in brackets, as web frameworks have in `app/[id]/page.tsx`. Its brackets are no glob's.
_ROUTE = r"\[\[?(?:\.\.\.)?[A-Za-z_]\w[\w=-]*\]\]?"
_DERIVED = {"path": of_paths.derived, "command": of_commands.derived, "error": of_errors.derived}


def triggers(
    body: str,
    paths: Sequence[str] = (),
    commands: Sequence[str] = (),
    errors: Sequence[str] = (),
    keywords: Sequence[str] = (),
) -> list[Trigger]:
    """A kind is derived unless one of it was given that makes sense."""
    given = {"path": paths, "command": commands, "error": errors}
    found = {kind: list(dict.fromkeys(_given(kind, texts, body))) for kind, texts in given.items()}
    note = sentences(body) if not all(found.values()) else []
    for kind, derived in _DERIVED.items():
        if not found[kind]:
            implied = [*derived(note), *(of_keywords.derived(body, keywords) if kind == "path" else ())]
            distinct = {(each.needle, each.pattern): each for each in implied}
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


def unusable(paths: Iterable[str]) -> Iterator[str]:
    """Why each path that can bring no note cannot."""
    for text in paths:
        try:
            list(_of_path(text))
        except MemoryGuardError as error:
            yield str(error)


def _given(kind: str, texts: Iterable[str], body: str) -> Iterator[Trigger]:
    for text in texts:
        with contextlib.suppress(MemoryGuardError):
            if kind == "path":
                yield from _of_path(text)
            elif kind == "command":
                yield from (making.run(each, given=True) for each in _spelt(validated(kind, text), body))
            else:
                yield making.message(validated(kind, text), given=True)


def _of_path(text: str) -> Iterator[Trigger]:
    for glob in braced(_file_of(text)):
        yield making.glob(validated("path", glob), given=True)
        literal = re.sub(rf"(?<!\\){_ROUTE}", lambda name: re.sub(r"[][]", r"\\\g<0>", name[0]), glob)
        if literal != glob:
            yield making.glob(validated("path", literal), given=True)._replace(shown=glob)


def _spelt(pattern: str, body: str) -> list[str]:
    """With the program's other name, unless the note has that too: "use ./gradlew, not gradle"."""
    name = pattern.removeprefix("./")
    others = [other for pair in _SPELLINGS if name in pair for other in pair if other != name]
    return [pattern, *(other for other in others if not re.search(rf"\b{other}\b", body))]


def _file_of(text: str) -> str:
    """Without the symbol or line that may follow it, and with forward slashes."""
    if not isinstance(text, str):
        return ""
    return re.sub(r"::.*|(?::\d+(?:-\d+)?)+$|#L\d.*", "", re.sub(r"\\(?=\w)", "/", text.strip()))
