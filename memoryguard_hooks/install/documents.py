"""A config's text and its parsed data, edited in step. A format adds the four abstract methods."""

import copy
import json
import re
from abc import ABC, abstractmethod
from typing import Any, TypeVar

SPACES = re.compile(r"[ \t]*+")

KeyPath = tuple[str | int, ...]
Container = TypeVar("Container", dict[str, Any], list[Any])


class InvalidText(Exception):
    """Text that cannot be edited safely. Whoever read the file adds its path."""

    def __init__(self, cause: str, remedy: str, line: int | None = None) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.line = line


class Document(ABC):
    null_is_empty = False
    """Whether a key without a value stands for an empty table or list."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = newline_of(text)
        self.data = self.parse()

    @abstractmethod
    def parse(self) -> dict[str, Any]:
        """Return the text as plain data, or raise InvalidText."""

    @abstractmethod
    def locate(self, path: KeyPath) -> int:
        """Return the offset of an existing value, or raise InvalidText if it is written twice."""

    @abstractmethod
    def text_with(self, path: KeyPath, value: Any) -> str:
        """Return the text with one value replaced, or added to the end of its existing parent."""

    @abstractmethod
    def text_without(self, path: KeyPath) -> str:
        """Return the text with one existing value taken out, and every comment kept."""

    def get(self, path: KeyPath, kind: type[Container]) -> Container:
        """Return the table or list at `path`, which is empty when absent."""
        if path and path[-1] not in self._keys(path[:-1], path[-1]):
            return kind()
        offset = self.locate(path) if path else 0
        value = value_at(self.data, path)
        if value is None and self.null_is_empty:
            return kind()
        if not isinstance(value, kind):
            expected = "a list" if kind is list else "a table of names and values"
            raise InvalidText(
                f"{dotted(path)} is not {expected}", "Correct or delete that value", self.line_at(offset)
            )
        return value

    def put(self, path: KeyPath, value: Any) -> None:
        """Set a value, making its parents. The index just past a list's end appends."""
        while len(path) > 1 and value_at(self.data, path[:-1]) is None:
            path, value = path[:-1], [value] if isinstance(path[-1], int) else {path[-1]: value}
        self.text = self.text_with(path, value)
        assign(value_at(self.data, path[:-1]), path[-1], copy.deepcopy(value))

    def drop(self, path: KeyPath) -> None:
        self.text = self.text_without(path)
        del value_at(self.data, path[:-1])[path[-1]]

    def verify(self) -> None:
        """Refuse edited text that does not say exactly what was meant."""
        try:
            parsed = self.parse()
        except InvalidText:
            parsed = None
        if parsed != self.data and not same(parsed, self.data):
            raise InvalidText(
                "its layout cannot be edited safely", "Delete MemoryGuard's entries from it by hand"
            )

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def indent_at(self, offset: int) -> str:
        """Return the blanks that this offset's line starts with."""
        start = self.text.rfind("\n", 0, offset) + 1
        return self.text[start : skip(SPACES, self.text, start)]

    def _keys(self, parent: KeyPath, key: str | int) -> range | dict[str, Any]:
        return range(len(self.get(parent, list))) if isinstance(key, int) else self.get(parent, dict)


def value_at(data: Any, path: KeyPath) -> Any:
    """Return the value at `path`, or None."""
    try:
        for key in path:
            data = data[key]
    except (LookupError, TypeError):
        return None
    return data


def has(data: Any, path: KeyPath) -> bool:
    """Tell whether a table has the key at `path`, even with a null value."""
    parent = value_at(data, path[:-1])
    return isinstance(parent, dict) and path[-1] in parent


def holds(data: Any, path: KeyPath, value: Any) -> bool:
    return has(data, path) and same(value_at(data, path), value)


def assign(parent: Any, key: str | int, value: Any) -> None:
    if key == len(parent):
        parent.append(value)
    else:
        parent[key] = value


def same(left: Any, right: Any) -> bool:
    """Compare as a host would: unlike `==`, true is not 1, and nan is nan."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return json.dumps(left, default=str, skipkeys=True) == json.dumps(right, default=str, skipkeys=True)


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def newline_of(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
