"""Edit JSON by splicing its text, so that every other byte stays."""

import json
import re
from typing import Any, NamedTuple, NoReturn

from ..text import jsonc
from .documents import Document, InvalidText, KeyPath, dotted, skip

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'\n([ \t]++)"')
_LINE_END = re.compile(r"[ \t]*+(?=\r?\n)")
_COMMA = re.compile(r"\s*+,")
# Only finds where values end. Not keeping their objects makes that much faster on a large file.
_DECODER = json.JSONDecoder(object_pairs_hook=len)


class _Item(NamedTuple):
    """The offsets of a list's element, or of an object's key and value."""

    key: str | int
    start: int
    value: int
    end: int


class JsonDocument(Document):
    syntax = "strict JSON, without comments or trailing commas"
    _scanned: str | None = None

    def parse(self) -> dict[str, Any]:
        self._scan()
        if not self._plain or self._plain.isspace():
            return {}
        try:
            data = json.loads(self._plain, parse_constant=_refuse_constant)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise InvalidText(cause, f"Make it {self.syntax}", error.lineno) from error
        except ValueError as error:
            raise InvalidText(str(error), f"Make it {self.syntax}") from error
        if not isinstance(data, dict):
            raise InvalidText("the top level is not an object", "Make it one: {...}", 1)
        return data

    def locate(self, path: KeyPath) -> int:
        self._scan()
        offset = skip(_BETWEEN_VALUES, self._plain, 0)
        for depth in range(len(path)):
            item = self._find(offset, path[: depth + 1])
            assert item
            offset = item.value
        return offset

    def text_with(self, path: KeyPath, value: Any) -> str:
        text, opener = self.text, self.locate(path[:-1])
        if opener == len(text):
            gap = self.newline if text and not text.endswith("\n") else ""
            return text + gap + self._render({path[0]: value}, "") + self.newline
        if item := self._find(opener, path):
            indent = self.indent_at(item.start) if "\n" in text[item.value : item.end] else None
            line_break = self.newline + self.indent_at(item.start)
            above = "".join(comment + line_break for comment in jsonc.comments(text[item.value : item.end]))
            key = text[item.start : item.value]
            return text[: item.start] + above + key + self._render(value, indent) + text[item.end :]

        items, closer = self._items(opener)
        label = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
        if items and "\n" not in text[opener : items[0].start]:
            end = items[-1].end
            return f"{text[:end]}, {label}{self._render(value, None)}{text[end:]}"
        if not items and path[:-1] and "\n" not in text.strip():
            return text[: opener + 1] + label + self._render(value, None) + text[opener + 1 :]

        indent = self.indent_at(items[-1].start) if items else self.indent_at(opener) + self._step()
        added = self.newline + indent + label + self._render(value, indent)
        # Go below the last item's comments, which are about that item.
        at = len(text[:closer].rstrip())
        if line_end := _LINE_END.match(text, at):
            at = line_end.end()
        elif not items:
            added += self.newline + self.indent_at(opener)
        if not items:
            return text[:at] + added + text[at:]
        end = items[-1].end
        if _COMMA.match(self._bare, end):
            return f"{text[:at]}{added},{text[at:]}"
        return f"{text[:end]},{text[end:at]}{added}{text[at:]}"

    def text_without(self, path: KeyPath) -> str:
        text, opener = self.text, self.locate(path[:-1])
        items, closer = self._items(opener)
        item = self._find(opener, path)
        assert item
        position = items.index(item)
        head, tail = text[opener + 1 : item.start], text[item.end : closer]
        if comma := _COMMA.match(self._bare, item.end):
            tail = text[item.end : comma.end() - 1] + text[comma.end() : closer]
        elif position:
            at = self._bare.index(",", items[position - 1].end)
            head = text[opener + 1 : at] + text[at + 1 : item.start]

        line_break = self.newline + self.indent_at(item.start)
        ends_line = _LINE_END.match(tail)
        if comments := jsonc.comments(text[item.start : item.end]):
            head += line_break.join(comments) + ("" if ends_line else line_break)
        elif not ends_line and (not position or head.rstrip(" \t").endswith("\n")):
            tail = tail.lstrip(" \t")
        else:
            head = head.rstrip(" \t").removesuffix("\n").removesuffix("\r")
        return text[: opener + 1] + ("" if (head + tail).isspace() else head + tail) + text[closer:]

    def _blanked(self) -> tuple[str, str]:
        """Return the text with spaces for comments, and then for trailing commas too. Offsets hold."""
        return self.text, self.text

    def _scan(self) -> None:
        if self._scanned is not self.text:
            self._scanned = self.text
            self._bare, self._plain = self._blanked()
            self._containers: dict[int, tuple[list[_Item], int]] = {}

    def _items(self, opener: int) -> tuple[list[_Item], int]:
        """Return the items of the container that opens here, and where it closes."""
        if opener not in self._containers:
            plain = self._plain
            items: list[_Item] = []
            end = opener + 1
            while plain[start := skip(_BETWEEN_VALUES, plain, end)] not in "]}":
                key, end = _DECODER.raw_decode(plain, start) if plain[opener] == "{" else (len(items), start)
                value = skip(_BETWEEN_VALUES, plain, end)
                end = _DECODER.raw_decode(plain, value)[1]
                items.append(_Item(key, start, value, end))
            self._containers[opener] = items, start
        return self._containers[opener]

    def _find(self, opener: int, path: KeyPath) -> _Item | None:
        found = [item for item in self._items(opener)[0] if item.key == path[-1]]
        if len(found) > 1:
            line = self.line_at(found[1].start)
            raise InvalidText(f"{dotted(path)} is written twice", "Merge the two into one", line)
        return found[0] if found else None

    def _step(self) -> str:
        found = _FIRST_INDENT.search(self._plain)
        return found[1] if found else "  "

    def _render(self, value: Any, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value)
        return json.dumps(value, indent=self._step()).replace("\n", self.newline + indent)


class JsoncDocument(JsonDocument):
    syntax = "valid JSON (comments are allowed)"

    def _blanked(self) -> tuple[str, str]:
        return jsonc.blanked(self.text)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
