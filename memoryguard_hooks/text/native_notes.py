"""Telling a whole note from the index and front matter that native memory files also hold."""

import re
from typing import NamedTuple

_INDEX_LINE = re.compile(r"(?:[-*+]|\d+\.)?[\s*_]{0,4}\[[^\]]*\]\([^)]*\.md\)")
_FIELD = re.compile(r"(type|description):(.*)")


class Note(NamedTuple):
    body: str
    personal: bool
    keywords: list[str]


def whole_note(text: str) -> Note | None:
    fields, lines = split_front_matter(text)
    if lines[:1] == ["---"]:  # Front matter that never closes.
        return None
    content = [line.strip() for line in lines if any(map(str.isalnum, line)) and not re.match(r"#+ ", line)]
    if 3 * sum(map(is_index_line, content)) >= len(content):
        return None
    description = fields.get("description", "")[:500].strip(">|-")
    return Note("\n".join(lines).strip(), fields.get("type") == "user", [description] if description else [])


def is_index_line(line: str) -> bool:
    return bool(_INDEX_LINE.match(line))


def split_front_matter(text: str) -> tuple[dict[str, str], list[str]]:
    """The front matter's `type` and `description`, at any depth, and the lines after it."""
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").strip().splitlines()]
    if lines[:1] != ["---"] or "---" not in lines[1:]:
        return {}, lines
    end = lines.index("---", 1)
    # Two plain fields are all we want, and a YAML parser costs as much as the whole hook.
    matches = filter(None, (_FIELD.match(line.strip()) for line in lines[1:end]))
    return {match[1]: match[2].strip().strip("\"'") for match in matches}, lines[end + 1 :]
