"""Cutting a Markdown file, such as CLAUDE.md, into statements that can each stand as a memory."""

import re
from collections.abc import Iterator

from ..lifecycle.native_notes import Note, is_index_line, split_front_matter, whole_note

_ITEM = re.compile(r" ?(?:[-*+]|(\d{1,9})[.)])[ \t]+(?:\[[ xX]\] )?")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_OURS = ("<!-- BEGIN memoryguard -->", "<!-- END memoryguard -->")


def statements(text: str) -> list[Note]:
    fields, lines = split_front_matter(text)
    if "type" in fields:  # A host's native note, which holds one fact however it is laid out.
        return list(filter(None, [whole_note(text)]))
    found: list[Note] = []
    headings: dict[int, str] = {}
    lead = previous = ""
    for kind, block in _blocks(_without_comments(lines)):
        if kind == "heading":
            level = len(block) - len(block.lstrip("#"))
            headings = {at: title for at, title in headings.items() if at < level} | {
                level: block.strip("# \t")
            }
            lead = previous = ""
        elif (kind == "code" and previous) or (kind == "step" and (lead or previous == "step")):
            # Commands and numbered steps mean little alone.
            found[-1] = found[-1]._replace(body=f"{found[-1].body}\n{block}")
            lead, previous = "", "step" if kind == "step" else previous
        elif any(map(str.isalnum, block)) and not is_index_line(block) and not re.fullmatch(r"@\S+", block):
            if kind == "item" and lead:
                # "Never do these:" turns each item's meaning around, so it goes with every one.
                found[-1:] = [note for note in found[-1:] if note.body != lead]
                block = f"{lead} {block}"
            elif kind != "item":
                lead = block if kind == "text" and block.rstrip("*_").endswith((":", "：")) else ""
            # A heading can do the same, as "Don't" does, so the nearest one is kept in the text.
            title = headings[max(headings)] if headings and max(headings) > 1 else ""
            body = block if not title or block == lead else f"{title.rstrip(':：')}: {block}"
            found.append(
                Note(body, False, [each[:200] for each in headings.values() if each and each != title])
            )
            previous = kind
    return found


def _without_comments(lines: list[str]) -> Iterator[str]:
    """Drop our own block, and comments, which a host does not show its model either."""
    closer, fenced = "", False
    for line in lines:
        start = line.strip()
        fenced ^= not closer and bool(_FENCE.match(line))
        if not closer and not fenced and start.startswith("<!--"):
            closer = _OURS[1] if start == _OURS[0] else "-->"
        if not closer:
            yield line
        elif closer in line:
            yield line.partition(closer)[2]
            closer = ""


def _blocks(lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Each heading, paragraph ("text"), list item, numbered step and fenced block."""
    kind, held, fence = "", [], ""
    for line in (*lines, "# "):
        opener = _FENCE.match(line)
        if fence and line != "# ":
            held.append(line)
            fence = "" if opener and opener[1].startswith(fence) else fence
            continue
        if kind == "text" and len(held) == 1 and re.fullmatch(r"=+|--+", line):
            kind, held = "heading", [("# " if "=" in line else "## ") + held[0]]
            continue
        item = _ITEM.match(line)
        starts = "heading" if _HEADING.match(line) else "code" if opener else "text"
        starts = ("step" if item[1] else "item") if item else starts
        nested = kind in ("item", "step") and not item and (not line or line[0] in " \t")
        continues = starts == "text" and line and kind in ("text", "item", "step") and held[-1]
        if not (nested or continues):
            if held:
                yield kind, "\n".join(held).strip()
            kind, held = starts if line else "", []
            line = line[item.end() :] if item and starts == "item" else line
        held += [line] if kind else []
        fence = opener[1] if opener else ""
