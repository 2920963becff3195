"""Telling a whole note from the index and front matter that native memory files also hold."""

import re
from typing import NamedTuple

_INDEX_LINE = re.compile(r"(?:[-*+]|\d+\.)?\s?\[[^\]]*\]\([^)]*\.md\)")
_FIELD = re.compile(r"(type|description):(.*)")


class Note(NamedTuple):
    body: str
    personal: bool
    keywords: list[str]


def whole_note(text: str) -> Note | None:
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").strip().splitlines()]
    fields = {}
    if lines[:1] == ["---"]:
        if "---" not in lines[1:]:
            return None
        end = lines.index("---", 1)
        # Two plain fields are all we want, and a YAML parser costs as much as the whole hook.
        matches = filter(None, (_FIELD.match(line.strip()) for line in lines[1:end]))
        fields = {match[1]: match[2].strip().strip("\"'") for match in matches}
        lines = lines[end + 1 :]
    content = [line.strip() for line in lines if any(map(str.isalnum, line)) and not re.match(r"#+ ", line)]
    if 2 * sum(bool(_INDEX_LINE.match(line)) for line in content) >= len(content):
        return None
    description = fields.get("description", "")[:500].strip(">|-")
    return Note("\n".join(lines).strip(), fields.get("type") == "user", [description] if description else [])
