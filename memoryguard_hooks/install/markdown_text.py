"""Keep one marked block in a Markdown file."""

import re
from itertools import accumulate

from ..text.markdown import BEGIN, END, parse
from .documents import InvalidText, newline_of

_MARKER = re.compile(rf"[ \t]*+(?P<marker>{BEGIN}|{END})[ \t]*+\r?(?:\n|\Z)")


def with_block(text: str, body: str) -> str:
    markers = _markers(text)
    newline = newline_of(markers[0][0] if markers else text)
    body = "".join(line + newline for line in re.split(r"\r?\n", body.strip("\r\n")))
    if markers:
        return text[: markers[0].end()] + body + text[markers[1].start() :]
    text += (newline if text else "") + BEGIN + newline + body + END + newline
    if len(_outside_fences(text)) != 2:
        raise InvalidText("a code fence is never closed", "Close it")
    return text


def without_block(text: str) -> str:
    markers = _markers(text)
    if not markers:
        return text
    head, tail = text[: markers[0].start()], text[markers[1].end() :]
    # Take back the line break that came with the block, unless that would join two lines.
    if not tail or head.endswith(("\n\n", "\n\r\n")):
        head = head.removesuffix(newline_of(markers[0][0]))
    return head + tail


def _markers(text: str) -> list[re.Match[str]]:
    """Return our two marker lines, or none."""
    markers = _outside_fences(text)
    for position, marker in enumerate(markers):
        if position > 1 or marker["marker"] != (BEGIN, END)[position]:
            cause = f"{marker['marker']} is repeated" if position else f"{END} has no {BEGIN} before it"
        elif len(markers) == 1:
            cause = f"{BEGIN} has no {END} after it"
        else:
            continue
        remedy = "Leave one pair of markers around MemoryGuard's text, or delete that text and its markers"
        raise InvalidText(cause, remedy, text.count("\n", 0, marker.start()) + 1)
    return markers


def _outside_fences(text: str) -> list[re.Match[str]]:
    """Return the marker lines, except those quoted in a closed code fence: they are the user's text."""
    lines = text.split("\n")
    # Only a fence that is never closed takes in a line that we add.
    fences = [token.map for token in parse([*lines, "", "."]) if token.type == "fence" and token.map]
    quoted = {line for start, end in fences if end < len(lines) + 2 for line in range(start, end)}
    starts = accumulate((len(line) + 1 for line in lines[:-1]), initial=0)
    return [
        found for line, at in enumerate(starts) if line not in quoted and (found := _MARKER.match(text, at))
    ]
