"""What a provider wants in a host's files. `editing` puts it there and takes it out again."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple


class Entry(NamedTuple):
    """A table that is ours by name. Repair keeps the user's additions to it; removal deletes all of it."""

    path: tuple[str, ...]
    value: dict[str, Any]


class Member(NamedTuple):
    """One string in a list."""

    path: tuple[str, ...]
    value: str


class Hooks(NamedTuple):
    """Our handlers in a table of events.

    Each event lists groups of one handler, `{"matcher": ..., "hooks": [handler]}`, or bare handlers.
    `ours` must recognise a handler by its command, outdated ones too: hosts strip marker keys.
    """

    path: tuple[str, ...]
    events: dict[str, list[dict[str, Any]]]
    ours: Callable[[dict[str, Any]], bool]


class Block(NamedTuple):
    """Markdown between our BEGIN and END marker lines."""

    text: str


class Content(NamedTuple):
    """A whole file of ours."""

    text: str
    executable: bool = False


Want = Entry | Member | Hooks | Block | Content


class ConfigFile(NamedTuple):
    """One file and what we want in it: one Block in "markdown", one Content in "text", the rest elsewhere.

    "json" is strict, while "jsonc" allows comments and trailing commas. `lock` is the directory that
    the host creates while it writes the file.
    """

    path: str
    format: Literal["json", "jsonc", "toml", "markdown", "text"]
    wants: tuple[Want, ...]
    lock: str | None = None
