"""What a reader of any format makes of a file."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import unquote

from memoryguard_hooks.text.decoding import NOT_TEXT, decode
from memoryguard_hooks.text.front_matter import Fields


class Unreadable(Exception):
    """The cause and the remedy. `lasting` says that only a change to the file can help."""

    def __init__(self, cause: str, *, lasting: bool = True) -> None:
        super().__init__(cause)
        self.lasting = lasting


class Line(NamedTuple):
    """`level` is above 0 for a heading. A blank line in `code` does not end a paragraph."""

    text: str
    number: int | None
    page: int | None = None
    level: int = 0
    code: bool = False


class Link(NamedTuple):
    """A `path` is a URL's, a `name` is Obsidian's, and a `label` is Sphinx's, which may lie elsewhere."""

    kind: Literal["path", "name", "label"]
    target: str


@dataclass
class Reading:
    """`names` are what links may call the document, besides its path."""

    lines: list[Line] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    metadata: Fields = field(default_factory=dict)

    def link_to(self, url: str) -> None:
        """Only links to files are kept: no address, and no template or pattern."""
        path = unquote(url.strip().partition("#")[0].partition("?")[0])
        remote = ":" in path.partition("/")[0] or path.startswith("//")
        if path and not remote and set("{*").isdisjoint(path):
            self.links.append(Link("path", path))


def decoded(content: bytes) -> str:
    try:
        return decode(content).replace("\xa0", " ")
    except UnicodeError as error:
        raise Unreadable(NOT_TEXT) from error
