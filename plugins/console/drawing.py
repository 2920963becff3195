"""Laying a small graph out in columns, so that every label can be read and no two overlap."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .wording import clip

_GAP, _MARGIN, _TOP, _SPACING = 64, 20, 34, 8
_LETTER = 7  # The width of a usual letter.


class Node(NamedTuple):
    """`kind` is its style classes, and `query` what a click changes in the page's address."""

    id: str
    label: str
    detail: str
    kind: str
    query: dict[str, str]


class Box(NamedTuple):
    node: Node
    label: str
    detail: str
    x: int
    y: int
    width: int
    height: int


class Edge(NamedTuple):
    """`start` and `end` are places in `Drawing.boxes`."""

    start: int
    end: int
    kind: str
    arrow: bool
    path: str


class Drawing(NamedTuple):
    width: int
    height: int
    headings: list[tuple[str, int]]
    boxes: list[Box]
    edges: list[Edge]


def draw(given: Iterable[Sequence[Any]], links: Iterable[Sequence[Any]]) -> Drawing:
    """A column is (heading, nodes, width), a node is like `Node`, and a link is (from, to, kind, arrow)."""
    columns = [(heading, [Node(*each) for each in nodes], width) for heading, nodes, width in given if nodes]
    heights = [sum(_height(node) + _SPACING for node in nodes) for _, nodes, _ in columns]
    tallest = max(heights, default=0)
    boxes, headings, x = [], [], _MARGIN
    for (heading, nodes, width), height in zip(columns, heights, strict=True):
        headings.append((heading, x))
        # A short column sits beside the middle of the others, but within the first screenful.
        y, room = _TOP + max(0, min(tallest, 560) - height) // 2, width - 30
        for node in nodes:
            label, detail = _fitted(node.label, room), _fitted(node.detail, room * 1.1)
            boxes.append(Box(node, label, detail, x, y, width, _height(node)))
            y += _height(node) + _SPACING
        x += width + _GAP
    place = {box.node.id: number for number, box in enumerate(boxes)}
    edges = [
        Edge(start, end, kind, arrow, _path(boxes[start], boxes[end]))
        for source, target, kind, arrow in links
        if (start := place[source]) != (end := place[target])
    ]
    return Drawing(x - _MARGIN, _TOP + tallest + _MARGIN, headings, boxes, edges)


def _height(node: Node) -> int:
    return 40 if node.detail else 28


def _fitted(text: str, room: float) -> str:
    line = clip(text, 200)
    for length, letter in enumerate(line):
        wide = unicodedata.east_asian_width(letter) in "WF"
        room -= _LETTER * (1.85 if wide else 1.3 if letter.isupper() or letter in "mw@" else 0.95)
        if room < 0:
            return clip(line, max(1, length))
    return line


def _path(start: Box, end: Box) -> str:
    y1, y2 = start.y + start.height // 2, end.y + end.height // 2
    if start.x == end.x:  # An arc beside the column.
        x, bulge = start.x + start.width, min(_GAP - 10, 18 + abs(y2 - y1) // 6)
        return f"M{x} {y1}C{x + bulge} {y1} {x + bulge} {y2} {x} {y2}"
    x1, x2 = (start.x + start.width, end.x) if start.x < end.x else (start.x, end.x + end.width)
    return f"M{x1} {y1}C{(x1 + x2) // 2} {y1} {(x1 + x2) // 2} {y2} {x2} {y2}"
