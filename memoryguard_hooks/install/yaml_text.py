"""Edit YAML by splicing its text, so that every other byte stays.

ruamel.yaml reads the file and says where its values are. It is not given the file to write, because it
re-indents lists and mixes line endings.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from .documents import SPACES, Document, InvalidText, KeyPath, dotted, skip

_GAP = re.compile(r"(?:\s|#[^\r\n]*+)*+")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
# Strings that no version of YAML reads as anything else.
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[A-Za-z_/][A-Za-z0-9_./-]*")

_Edit = tuple[int, int, str]


@dataclass
class _Node:
    start: int
    end: int
    items: list["_Item"] = field(default_factory=list)
    flow: bool = False
    special: bool = False
    """It is an alias, or has an anchor, a tag or a merge key."""
    ends_in_text: bool = False
    """It ends in a `|` or `>` text, whose value includes the line break after it."""


class _Item(NamedTuple):
    """A list's element or a table's pair. `lead` is just past its dash or colon."""

    key: str | int | None
    start: int
    lead: int
    value: _Node


class YamlDocument(Document):
    null_is_empty = True
    _scanned: str | None = None

    def parse(self) -> dict[str, Any]:
        if lone := re.search(r"\r(?!\n)", self.text):
            raise InvalidText(
                "a line ends in CR alone", "Save it with LF or CRLF", self.line_at(lone.start())
            )
        try:
            documents = list(YAML(typ="safe", pure=True).load_all(self.text))
        except MarkedYAMLError as error:
            # The rest of a duplicate key's message quotes its values, which may be secret.
            cause = str(error.problem).partition(" with value ")[0]
            raise InvalidText(cause, "Make it valid YAML", error.problem_mark.line + 1) from error
        except (YAMLError, ValueError) as error:
            raise InvalidText(str(error).partition("\n")[0], "Make it valid YAML") from error
        if len(documents) > 1:
            raise InvalidText("it holds several YAML documents", "Keep one, and delete the `---` after it")
        if documents in ([], [None]):
            return {}
        if not isinstance(documents[0], dict):
            raise InvalidText("the top level is not a table of names and values", "Make it one", 1)
        return documents[0]

    def locate(self, path: KeyPath) -> int:
        return self._find(path).start

    def text_with(self, path: KeyPath, value: Any) -> str:
        parent = self._find(path[:-1]).value
        if any(item.key == path[-1] for item in parent.items):
            return self._edited(self._replace(self._find(path), value, flow=parent.flow))
        added = [value] if isinstance(path[-1], int) else {path[-1]: value}
        if parent.flow:
            return self._edited(self._add_to_flow(parent, _inline(added)[1:-1]))
        if parent.items:
            return self._edited(self._add_to_block(parent, added))
        lines = self._block(added, 0)
        if self.text and not self.text.endswith("\n"):
            return self.text + lines
        return self.text + lines.removeprefix(self.newline) + self.newline

    def text_without(self, path: KeyPath) -> str:
        holder, item = self._find(path[:-1]), self._find(path)
        items = holder.value.items
        position = items.index(item)
        if holder.value.flow:
            return self._edited(self._drop_from_flow(item, items[position - 1] if position else None))
        if len(items) == 1 and path[:-1]:
            return self._edited(self._replace(holder, [] if isinstance(path[-1], int) else {}, flow=False))
        if self._starts_line(item.start):
            after_text = position > 0 and items[position - 1].value.ends_in_text
            return self._edited([self._drop_lines(item.start, item.value.end, keep_break=after_text)])
        # The next key moves up beside the dash.
        return self._edited(self._splice(item.start, items[position + 1].start, ""))

    def _replace(self, item: _Item, value: Any, *, flow: bool) -> list[_Edit]:
        old = item.value
        if flow or (value is not None and (old.flow or not _is_block(value))):
            beside, below = " " + _inline(value), ""
        else:
            beside, below = "", self._below(value, self._column(item.start))
        end = self._line_end(old.end)
        if old.items and not old.flow and self._starts_line(old.start):
            edits = [(item.lead, item.lead, beside), self._drop_lines(old.start, old.end)]
        elif beside and old.start < old.end:
            edits = self._splice(old.start, old.end, beside[1:])
        else:
            edits = self._splice(item.lead, old.end, beside)
        return [*edits, (end, end, below)]

    def _add_to_block(self, parent: _Node, added: Any) -> list[_Edit]:
        column, last = self._column(parent.items[0].start), parent.items[-1].value
        if last.ends_in_text and self._line_end(last.end) == len(self.text):
            # A line break after that text would change it.
            if isinstance(added, list) or len(parent.items) == 1:
                raise InvalidText("its last line is not ended", "Add a line break", self.line_at(last.end))
            last = parent.items[-2].value
        # Go below the comments that are indented under the last item.
        at = skip(re.compile(rf"(?:\r?\n {{{column + 1},}}#[^\r\n]*)*"), self.text, self._line_end(last.end))
        return [(at, at, self._block(added, column))]

    def _add_to_flow(self, parent: _Node, added: str) -> list[_Edit]:
        if not parent.items:
            return [(parent.start + 1, parent.start + 1, added)]
        last = parent.items[-1]
        end, at = last.value.end, self._line_end(last.value.end)
        if not self._starts_line(last.start) or at >= parent.end:
            return [(end, end, f", {added}")]
        line = self.newline + self.indent_at(last.start) + added
        comma = self._comma_after(last)
        if comma is None:
            return [(end, end, ","), (at, at, line)]
        return [(at, at, line + ",")] if comma < at else [(end, end, f", {added}")]

    def _drop_from_flow(self, item: _Item, previous: _Item | None) -> list[_Edit]:
        start, end = item.start, item.value.end
        comma = self._comma_after(item)
        if comma is None and previous:
            comma = self._comma_after(previous)
        edits: list[_Edit] = []
        if comma == skip(SPACES, self.text, end):
            end = skip(SPACES, self.text, comma + 1)
        elif comma is not None:
            edits = [(comma, comma + 1, "")]
        rest = self.text[end : self._line_end(end)].lstrip()
        if self._starts_line(start) and rest[:1] in ("", "#"):
            return [*edits, self._drop_lines(start, end)]
        if not self._starts_line(start) and (end == item.value.end or rest[:1] in ("", "#")):
            start, end = len(self.text[:start].rstrip(" \t")), len(self.text[:end].rstrip(" \t"))
        return [*edits, *self._splice(start, end, "")]

    def _splice(self, start: int, end: int, new: str) -> list[_Edit]:
        """Replace a span. The comments in it move above its first line."""
        at = start - self._column(start)
        above = "".join(self.indent_at(start) + each + self.newline for each in self._comments(start, end))
        return [(at, at, above), (start, end, new)]

    def _drop_lines(self, start: int, end: int, *, keep_break: bool = False) -> _Edit:
        """Delete the lines of a span, except for their comments."""
        first, end = start - self._column(start), self._line_end(end)
        if comments := self._comments(start, end):
            return first, end, self.newline.join(self.indent_at(start) + each for each in comments)
        if first and not keep_break:
            return len(self.text[: first - 1].removesuffix("\r")), end, ""
        return first, self.text.find("\n", end) + 1 or end, ""

    def _edited(self, edits: list[_Edit]) -> str:
        text = self.text
        # From the end, so that offsets hold, and insertions at one offset keep their order.
        for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
            text = text[:start] + new + text[end:]
        return text

    def _block(self, value: Any, column: int) -> str:
        """Write a table or a list, with a line break before each line."""
        margin = self.newline + " " * column
        if isinstance(value, dict):
            return "".join(f"{margin}{_inline(key)}:{self._below(value[key], column)}" for key in value)
        elements = (self._block(each, column + 2) if _is_block(each) else _inline(each) for each in value)
        return "".join(f"{margin}- {element.lstrip()}" for element in elements)

    def _below(self, value: Any, column: int) -> str:
        """Write what follows the colon of a key, indented as the file's first value of that kind is."""
        if not _is_block(value):
            return "" if value is None else " " + _inline(value)
        return self._block(value, column + next(self._steps(self._root, isinstance(value, list)), 2))

    def _steps(self, node: _Node, of_lists: bool) -> Iterator[int]:
        for item in () if node.flow else node.items:
            inner = item.value.items
            nested = isinstance(item.key, str) and inner and not item.value.flow
            if nested and isinstance(inner[0].key, int) == of_lists:
                yield self._column(inner[0].start) - self._column(item.start)
            yield from self._steps(item.value, of_lists)

    def _find(self, path: KeyPath) -> _Item:
        if self._scanned is not self.text:
            self._scanned, self._scalars = self.text, list[range]()
            stream = YAML(typ="safe", pure=True).parse(self.text)
            first = next((event for event in stream if isinstance(event, events.NodeEvent)), None)
            self._root = self._read(first, stream, 0) if first else _Node(0, 0)
        item = _Item(None, self._root.start, 0, self._root)
        for depth in range(len(path) + 1):
            if item.value.special:
                cause = f"{dotted(path[:depth]) or 'the top level'} uses a YAML anchor, alias, merge or tag"
                raise InvalidText(cause, "Write its value out in full", self.line_at(item.start))
            if depth < len(path):
                item = next(each for each in item.value.items if each.key == path[depth])
        return item

    def _read(self, event: Any, stream: Iterator[Any], lead: int) -> _Node:
        """Read the node that starts with `event`. An unwritten value is placed at `lead`."""
        node = _Node(event.start_mark.index, event.end_mark.index)
        node.special = bool(event.anchor or event.tag)
        if isinstance(event, events.CollectionStartEvent):
            self._read_items(node, event, stream)
        elif isinstance(event, events.ScalarEvent) and event.style in ("|", ">"):
            header, written = self._line_end(node.start), self.text[node.start : node.end]
            # "+" makes the blank lines below part of the text, and "-" leaves out its last line break.
            signs = self.text[node.start : header].partition("#")[0]
            written = re.sub(r"\r?\n *\Z", "", written) if "+" in signs else written.rstrip()
            node.end, node.ends_in_text = node.start + len(written), "-" not in signs
            self._scalars.append(range(header, node.end))
        elif node.start == node.end:
            node.start = node.end = lead
        else:
            self._scalars.append(range(node.start, node.end))
        return node

    def _read_items(self, node: _Node, opening: Any, stream: Iterator[Any]) -> None:
        node.flow = bool(opening.flow_style)
        # Only a list that is not indented opens after its first dash rather than before it.
        if not node.flow and self.text[node.end - 1 : node.end] == "-":
            node.end -= 1
        while not isinstance(event := next(stream), events.CollectionEndEvent):
            key: str | int | None = len(node.items)
            start = lead = event.start_mark.index
            if isinstance(opening, events.MappingStartEvent):
                key, lead = getattr(event, "value", None), self._read(event, stream, start).end
                if self.text.startswith(":", colon := skip(_GAP, self.text, lead)):
                    lead = colon + 1
                node.special |= key == "<<"
                event = next(stream)
            elif not node.flow:
                start = skip(_GAP, self.text, node.end)
                lead = start + 1
            value = self._read(event, stream, lead)
            node.items.append(_Item(key, start, lead, value))
            node.end, node.ends_in_text = value.end, value.ends_in_text
        if node.flow and event.start_mark.index < event.end_mark.index:
            node.end = event.end_mark.index

    def _comments(self, start: int, end: int) -> list[str]:
        comments = []
        while (start := self.text.find("#", start, end)) >= 0:
            if not any(start in scalar for scalar in self._scalars):
                comments.append(self.text[start : self._line_end(start)])
                start = self._line_end(start)
            start += 1
        return comments

    def _comma_after(self, item: _Item) -> int | None:
        at = skip(_GAP, self.text, item.value.end)
        return at if self.text[at] == "," else None

    def _column(self, offset: int) -> int:
        return offset - self.text.rfind("\n", 0, offset) - 1

    def _starts_line(self, offset: int) -> bool:
        return len(self.indent_at(offset)) == self._column(offset)

    def _line_end(self, offset: int) -> int:
        return skip(_REST_OF_LINE, self.text, offset)


def _is_block(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
