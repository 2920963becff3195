"""Markdown, with front matter and Obsidian's links."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memoryguard_hooks.text import front_matter

from .reading import Line, Link, Reading, decoded

_PARSER = MarkdownIt("commonmark", {"store_labels": True})
_MYST_LABEL = re.compile(r"\(([^()\s]{1,200})\)= *")
_WIKI_LINK = re.compile(r"\[\[([^\[\]\n]{1,300})\]\]")


def read(content: bytes) -> Reading:
    source = decoded(content).split("\n")
    fields, skipped = front_matter.split(source)
    metadata = {name: value for name, value in fields.items() if value}
    source[:skipped] = [""] * skipped
    aliases = metadata.get("aliases") or metadata.get("alias", [])
    reading = Reading(names=aliases.split(",") if isinstance(aliases, str) else aliases, metadata=metadata)
    reading.names = [*reading.names, *(label[1] for label in map(_MYST_LABEL.fullmatch, source) if label)]
    _note_wiki_links(reading, str(metadata))
    lines = {at: Line(text, at + 1) for at, text in enumerate(source)}
    tokens = _PARSER.parse("\n".join(source))
    for at, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and not token.level:
            lines[start] = Line(_plain(tokens[at + 1]), start + 1, level=int(token.tag[1]))
            lines |= {row: Line("", row + 1) for row in range(start + 1, end)}
        elif token.type == "fence":
            lines |= {row: lines[row]._replace(code=True) for row in range(start, min(end, len(source)))}
        for child in token.children or []:
            # To CommonMark, a footnote of one word is a link to that word.
            if child.type in ("link_open", "image") and not child.meta.get("label", "").startswith("^"):
                reading.link_to(str(child.attrs.get("href") or child.attrs.get("src", "")))
            elif child.type == "text":
                _note_wiki_links(reading, child.content)
    reading.lines = list(lines.values())
    return reading


def _plain(inline: Token) -> str:
    parts = (
        child.content or " " * (child.type == "softbreak")
        for child in inline.children or []
        if child.type != "html_inline"
    )
    return "".join(parts)


def _note_wiki_links(reading: Reading, text: str) -> None:
    """`[[Note]]`, `[[Note#Heading|shown]]` and `![[picture.png]]`."""
    names = (re.split(r"[#|^]", inside)[0].strip() for inside in _WIKI_LINK.findall(text))
    reading.links += [Link("name", name) for name in names if name]
