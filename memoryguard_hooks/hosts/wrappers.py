"""Taking off the tagged blocks that hosts and editors put around what a person typed."""

import re

# What a paste from a file or a page can begin with: a byte order mark, zero-width spaces, direction marks.
_UNSEEN = "\ufeff\u200b\u2060\u200e\u200f"


def unwrapped(text: str, added: tuple[str, ...], own: str) -> str:
    """`text` without the blocks tagged `added` at its two ends, or else the inside of its `own` block.

    A tag in the middle of a text, or one that is never closed, was typed.
    """
    text = text.strip().lstrip(_UNSEEN).lstrip()
    if "</" not in text:
        return text
    blocks = _blocks(text, (*added, own) if own else added)
    start, end = 0, len(text)
    for block in blocks:
        if text[start : block[0]].strip():
            break
        if block[2] == own:
            return _inside(text, block)
        start = block[1]
    for block in reversed(blocks):
        # Where the host's blocks are not all known, its wrapper still begins a line of a tagged text.
        if block[2] == own and text.startswith("<") and text[block[0] - 1] in "\n>":
            return _inside(text, block)
    for block in reversed(blocks):
        if block[0] < start or text[block[1] : end].strip() or block[2] == own or _in_a_sentence(text, block):
            break
        end = block[0]
    return text[start:end].strip()


def _blocks(text: str, tags: tuple[str, ...]) -> list[tuple[int, int, str]]:
    """The start, end and tag of each outermost block."""
    blocks: list[tuple[int, int, str]] = []
    opened: tuple[int, str] | None = None
    for match in re.finditer(r"<(/?)([\w-]{1,40})(?:\s[^<>]{0,500})?>(?!`)", text) if tags else ():
        closes, tag = match.groups()
        if tag not in tags:
            continue
        if not closes:
            opened = opened or (match.start(), tag)
        elif opened and opened[1] == tag:
            blocks.append((opened[0], match.end(), tag))
            opened = None
        elif not opened and blocks and blocks[-1][2] == tag and text[match.end() : match.end() + 1] != " ":
            # The earlier end was a part of what the block quotes, such as selected code.
            blocks[-1] = (blocks[-1][0], match.end(), tag)
    return blocks


def _inside(text: str, block: tuple[int, int, str]) -> str:
    return text[text.index(">", block[0]) + 1 : text.rindex("<", 0, block[1])].strip()


def _in_a_sentence(text: str, block: tuple[int, int, str]) -> bool:
    start, end, _ = block
    return text[start - 1] not in "\n>" and "\n" not in text[start:end]
