"""What a provider wants in a host's files. `editing` puts it there and takes it out again."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Scalar = str | int | float | bool


class Entry(NamedTuple):
    """A table that is ours by name. Repair keeps the user's additions to it; removal deletes all of it.

    `replace` says that the table now there is another package's: it is replaced whole instead of merged.
    `unwanted` are paths in it that repair deletes, and `open_lists` are keys whose lists the user may add to.
    """

    path: tuple[str, ...]
    value: dict[str, Any]
    replace: bool = False
    unwanted: tuple[tuple[str, ...], ...] = ()
    open_lists: tuple[str, ...] = ()


class Item(NamedTuple):
    """A table in a list, ours because its `key` field equals ours. Otherwise like Entry."""

    path: tuple[str, ...]
    value: dict[str, Any]
    key: str = "name"
    replace: bool = False


class Member(NamedTuple):
    """One string in a list."""

    path: tuple[str, ...]
    value: str


class Default(NamedTuple):
    """A value that the file needs, set only when missing. It stays while others have come to rely on it."""

    path: tuple[str, ...]
    value: Scalar


class Override(NamedTuple):
    """A user's setting that we switch. Removal switches it back if we changed it and nobody has since."""

    path: tuple[str, ...]
    value: Scalar


class Hooks(NamedTuple):
    """Our handlers in a table of events.

    Each event lists groups of one handler, `{"matcher": ..., "hooks": [handler]}`, or bare handlers.
    `ours` must recognise a handler by its command, outdated ones too: hosts strip marker keys.
    `unwanted` are keys that would keep a handler of ours from working. Repair deletes them.
    """

    path: tuple[str, ...]
    events: dict[str, list[dict[str, Any]]]
    ours: Callable[[dict[str, Any]], bool]
    unwanted: tuple[str, ...] = ()


class Block(NamedTuple):
    """Markdown between our BEGIN and END marker lines. A new file starts with `front_matter`."""

    text: str
    front_matter: str = ""


class Content(NamedTuple):
    """A whole file of ours."""

    text: str
    executable: bool = False


Want = Entry | Item | Member | Default | Override | Hooks | Block | Content


class ConfigFile(NamedTuple):
    """One file and what we want in it: one Block in "markdown", one Content in "text", the rest elsewhere.

    "json" is strict, while "jsonc" allows comments and trailing commas. `lock` is the directory that
    the host creates while it writes the file.
    """

    path: str
    format: Literal["json", "jsonc", "toml", "yaml", "markdown", "text"]
    wants: tuple[Want, ...]
    lock: str | None = None
