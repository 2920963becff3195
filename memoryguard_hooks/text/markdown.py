"""Cutting a Markdown file, such as CLAUDE.md, into statements that can each stand as a memory."""

import re
from collections.abc import Iterator

from .native_notes import Note, is_index_line, split_front_matter, whole_note

BEGIN = "<!-- BEGIN memoryguard -->"
END = "<!-- END memoryguard -->"
_ITEM = re.compile(r" ?(?:[-*+]|(\d{1,9})[.)])\s+(?:\[[ xX]\] )?")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_PROHIBITION = re.compile(r"(?i)\b(?:never|not?|don.?ts?|avoid|forbidden|banned)\b|禁止|ない|不要|避免")
MAX_LEAD = 120


def statements(text: str) -> list[Note]:
    fields, lines = split_front_matter(text)
    if "type" in fields:  # A host's native note, which holds one fact however it is laid out.
        return list(filter(None, [whole_note(text)]))
    # Headings and a list's lead-in can turn an item's meaning around, so they stay in its text.
    found: list[tuple[str, str]] = []
    headings: dict[int, str] = {}
    lead = previous = ""
    for at, (kind, block) in enumerate(_blocks(_without_comments(lines))):
        if kind == "heading":
            level, title = len(block) - len(block.lstrip("#")), block.strip("# \t:：")
            is_document_title = at == 0 and level == 1 and not _PROHIBITION.search(title)
            headings = {above: each for above, each in headings.items() if above < level}
            headings |= {} if is_document_title else {level: title}
            lead = previous = ""
        elif (kind == "code" and previous) or (
            kind == "step" and (previous == "step" or (lead and previous == "text"))
        ):
            # Commands and numbered steps mean little alone.
            found[-1] = (found[-1][0], f"{found[-1][1]}\n{block}")
            previous = "step" if kind == "step" else previous
        elif _says_something(block):
            if kind != "item":
                short = len(block) <= MAX_LEAD or block.rstrip("*_").endswith((":", "："))
                lead = block if kind == "text" and short else ""
            elif lead:
                found[-1:] = [each for each in found[-1:] if each[1] != lead]
                block = f"{lead} {block}"
            found.append((" > ".join(filter(None, headings.values())), block))
            previous = kind
    return [Note(f"{path}: {block}" if path else block, False, []) for path, block in found]


def _says_something(block: str) -> bool:
    """Not an index line, an `@file` import, or markup such as a row of badges."""
    markup = (block.startswith("<") and block.endswith(">")) or block.startswith(("![", "[!["))
    return any(map(str.isalnum, block)) and not (
        markup or is_index_line(block) or re.fullmatch(r"@\S+", block)
    )


def _without_comments(lines: list[str]) -> Iterator[str]:
    """Drop our own block, and comments, which a host does not show its model either."""
    last = {mark: at for at, line in enumerate(lines) for mark in ("-->", END) if mark in line}
    closer, fenced = "", False
    for at, line in enumerate(lines):
        fenced ^= not closer and bool(_FENCE.match(line))
        if not closer and not fenced and line.lstrip().startswith("<!--"):
            wanted = END if line.strip() == BEGIN else "-->"
            closer = wanted if last.get(wanted, -1) >= at else ""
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
