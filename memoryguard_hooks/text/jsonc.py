"""JSON with comments and trailing commas, as editors write their settings."""

import re

# A string or comment that is never closed runs to the end, so that nothing is scanned twice.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*+|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")


def blanked(text: str) -> tuple[str, str]:
    """The text with spaces for comments, and then for trailing commas too, which is JSON. Offsets hold."""
    bare = _COMMENT.sub(_blank, text)
    return bare, _TRAILING_COMMA.sub(_blank, bare)


def comments(text: str) -> list[str]:
    return [comment for comment in _COMMENT.findall(text) if comment]


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]
