"""Edit TOML one statement at a time, finding each by its parsed name however it is spelled.

tomlkit reads the file and writes keys and values. It is not given the whole file to write, because it
regroups scattered tables and deletes the comments that follow a deleted table.
"""

import functools
import re
from collections import Counter
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from .documents import Document, InvalidText, KeyPath, assign, value_at

_TOKEN = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    r"|'''(?:[^']++|'(?!''))*+'{3,5}"
    r'|"(?:[^"\\]++|\\.)*+"'
    r"|'[^']*+'"
    r"|#[^\r\n]*+|[\[\]{}=\n]|[^\s\"'#\[\]{}=]++",
    re.DOTALL,
)


class _Statement(NamedTuple):
    """A header or a `key = value`, as whole lines. Paths number the elements of arrays of tables."""

    path: KeyPath
    table: KeyPath
    start: int
    end: int
    value: slice | None
    comments: list[str]


class TomlDocument(Document):
    def parse(self) -> dict[str, Any]:
        try:
            return tomlkit.parse(self.text).unwrap()
        except TOMLKitError as error:
            line = error.line if isinstance(error, ParseError) else None
            cause = str(error).partition(" at line ")[0].rstrip(".")
            raise InvalidText(cause, "Make it valid TOML", line) from error

    def locate(self, path: KeyPath) -> int:
        return _writing(self._ended(), path)[0].start

    def text_with(self, path: KeyPath, value: Any) -> str:
        return self._as_found(self._with(self._ended(), path, value))

    def text_without(self, path: KeyPath) -> str:
        text, parent = self._without(self._ended(), path), path[:-1]
        # A table without a header of its own would vanish along with its last key.
        if parent and not _writing(text, parent):
            text = self._with(text, parent, [] if isinstance(path[-1], int) else {})
        return self._as_found(text)

    def _with(self, text: str, path: KeyPath, value: Any) -> str:
        for each in _statements(text):
            if each.value and _holds(each, path):
                item = _inline(value)
                if inner := path[len(each.path) :]:
                    whole = tomlkit.value(text[each.value])
                    assign(value_at(whole, inner[:-1]), inner[-1], item)
                    item = whole
                return self._with_value(text, each, item)

        text, parent = self._without(text, path), path[:-1]
        family = [each for each in _statements(text) if _under(each.path, parent)]
        # The parent's own header or keys, as opposed to those of its sub-tables.
        own = [each for each in family if _under(parent, each.table)]
        wants_header = isinstance(value, dict) and len(path) <= 2 and all(e.table == parent for e in own)
        if isinstance(path[-1], int):
            lines = [f"[[{_name(parent)}]]", *_pairs(value)]
        elif wants_header:
            lines = _table(path, value)
        elif own or not parent:
            table, at = (own[-1].table, own[-1].end) if own else ((), 0)
            pair = f"{_name(path[len(table) :])} = {_inline(value).as_string()}"
            return text[:at] + pair + self.newline + text[at:]
        else:
            lines = [f"[{_name(parent)}]", *_pairs({path[-1]: value})]
        # A header inside an array of tables belongs to the element above it, so it cannot go last.
        at = family[-1].end if family and any(isinstance(key, int) for key in path) else len(text)
        return text[:at] + self.newline.join([*([""] if text else []), *lines, ""]) + text[at:]

    def _without(self, text: str, path: KeyPath) -> str:
        for each in reversed(_statements(text)):
            if _under(each.path, path):
                head = text[: each.start]
                if not each.value and head.endswith(("\n\n", "\n\r\n")):
                    head = head[:-1].removesuffix("\r")
                text = head + "".join(comment + self.newline for comment in each.comments) + text[each.end :]
            elif each.value and _holds(each, path):
                whole = tomlkit.value(text[each.value])
                del value_at(whole, path[len(each.path) : -1])[path[-1]]
                return self._with_value(text, each, whole)
        return text

    def _with_value(self, text: str, statement: _Statement, item: Any) -> str:
        span = statement.value
        assert span
        written: str = item.as_string()
        if self.newline != "\n":
            written = re.sub(r"(?<!\r)\n", self.newline, written)
        # Comments inside the part that goes move above the statement.
        lost = _comments(text[span]) - _comments(written)
        above = "".join(comment + self.newline for comment in lost.elements())
        key = text[statement.start : span.start]
        return text[: statement.start] + above + key + written + text[span.stop :]

    def _ended(self) -> str:
        return self.text + self.newline if self._lacks_final_newline() else self.text

    def _as_found(self, text: str) -> str:
        return text.removesuffix("\n").removesuffix("\r") if self._lacks_final_newline() else text

    def _lacks_final_newline(self) -> bool:
        return bool(self.text) and not self.text.endswith("\n")


@functools.lru_cache(maxsize=1)
def _statements(text: str) -> list[_Statement]:
    """Split valid TOML that ends in a newline."""
    statements = []
    table: KeyPath = ()
    last_index: dict[KeyPath, int] = {}
    tokens: list[re.Match[str]] = []
    comments = []
    start = depth = 0
    for token in _TOKEN.finditer(text):
        if token[0].startswith("#"):
            comments.append(token[0])
        elif token[0] != "\n":
            tokens.append(token)
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        elif not depth:
            if tokens and tokens[0][0] == "[":
                table = _header_path(text[tokens[0].start() : tokens[-1].end()], last_index)
                statements.append(_Statement(table, table, start, token.end(), None, comments))
            elif tokens:
                equals = [each[0] for each in tokens].index("=")
                path = table + _keys(text[start : tokens[equals].start()])
                value = slice(tokens[equals + 1].start(), tokens[-1].end())
                statements.append(_Statement(path, table, start, token.end(), value, comments))
            start, tokens, comments = token.end(), [], []
    return statements


def _comments(value: str) -> Counter[str]:
    return Counter(token for token in _TOKEN.findall(value) if token.startswith("#"))


def _header_path(header: str, last_index: dict[KeyPath, int]) -> KeyPath:
    *parents, name = _keys(header.strip("[]"))
    path: KeyPath = ()
    for key in parents:
        path += (key,)
        if path in last_index:
            path += (last_index[path],)
    path += (name,)
    if header.startswith("[["):
        last_index[path] = last_index.get(path, -1) + 1
        path += (last_index[path],)
    return path


@functools.cache
def _keys(name: str) -> KeyPath:
    keys: KeyPath = ()
    table = tomlkit.parse(f"{name} = 0").unwrap()
    while table:
        key, table = table.popitem()
        keys += (key,)
    return keys


def _under(path: KeyPath, prefix: KeyPath) -> bool:
    return path[: len(prefix)] == prefix


def _holds(statement: _Statement, path: KeyPath) -> bool:
    return statement.value is not None and _under(path, statement.path)


def _writing(text: str, path: KeyPath) -> list[_Statement]:
    return [each for each in _statements(text) if _under(each.path, path) or _holds(each, path)]


def _name(path: KeyPath) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in path if isinstance(key, str))


def _table(path: KeyPath, value: dict[str, Any]) -> list[str]:
    if len(value) == 1:
        [(key, only)] = value.items()
        if isinstance(only, dict):
            return _table((*path, key), only)
    return [f"[{_name(path)}]", *_pairs(value)]


def _pairs(table: dict[Any, Any]) -> list[str]:
    return [f"{_name((key,))} = {_inline(value).as_string()}" for key, value in table.items()]


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        return tomlkit.value("{" + ", ".join(_pairs(value)) + "}")
    if isinstance(value, list):
        return tomlkit.value("[" + ", ".join(_inline(each).as_string() for each in value) + "]")
    return tomlkit.item(value)
