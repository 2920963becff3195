"""Telling a whole note from the index and front matter that native memory files also hold."""

import re
from typing import NamedTuple

from . import front_matter

INDEX_LINK = r"(?:[-*+]|\d+\.)?[\s*_]{0,4}\[[^\]]*\]\([^)]*\.md\)"


class Note(NamedTuple):
    body: str
    personal: bool
    keywords: list[str]
    headings: str = ""  # Those that the body starts with.


def whole_note(text: str) -> Note | None:
    fields, lines = split_note(text)
    content = [line.strip() for line in lines if any(map(str.isalnum, line)) and not re.match(r"#+ ", line)]
    body = "\n".join(lines).strip()
    never_closes = body.partition("\n")[0] == "---" and lines.count("---") == 1
    if never_closes or 3 * sum(bool(re.match(INDEX_LINK, line)) for line in content) >= len(content):
        return None
    return Note(body, fields.get("type") == "user", description(fields))


def description(fields: front_matter.Fields) -> list[str]:
    """What front matter says that the text is about, as keywords."""
    described = fields.get("description", "")
    text = (described if isinstance(described, str) else ", ".join(described))[:500]
    return [text] if text else []


def repeats(described: str, body: str) -> bool:
    """Whether a description only says the note again, whole or cut short, as in one that we handed back."""
    text = " ".join(body.split())
    opening, cut, _ = described.removeprefix("Rule: ").partition("…")
    return text.startswith(opening) if cut else f"{opening} (".startswith(f"{text} (")


def split_note(text: str) -> tuple[front_matter.Fields, list[str]]:
    """The front matter, and the lines, of which those that it took are empty."""
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").splitlines()]
    fields, taken = front_matter.split(lines, quick=True)
    return fields, [""] * taken + lines[taken:]
