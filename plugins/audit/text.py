"""A file as the rules see it: front matter, prose, code and sections, each with its line."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memoryguard_hooks.text import front_matter

_PARSER = MarkdownIt("commonmark").enable("table")


class Block(NamedTuple):
    """A paragraph, list item, table cell or heading. `words` is its text without the `code` in it.

    `lead` is what introduces it: its heading, and the last line that ended in a colon. A cell or a
    heading is not prose.
    """

    line: int
    text: str
    words: str
    code: list[str]
    links: list[str]
    lead: str
    is_prose: bool


class Section(NamedTuple):
    line: int
    heading: str
    body: str


class Text:
    """`name` is what findings call the file. `top` is the folder beyond which its links are not checked."""

    def __init__(self, path: Path, name: str, top: Path, text: str) -> None:
        self.path, self.name, self.top, self.text = path, name, top, text
        self.lines = text.split("\n")
        fields, self._head = front_matter.split(self.lines)
        # Hosts read no TOML there.
        self.front_matter = fields if self._head and text.lstrip().startswith("---") else None

    @cached_property
    def _tokens(self) -> list[Token]:
        return _PARSER.parse("\n" * self._head + "\n".join(self.lines[self._head :]))

    @cached_property
    def blocks(self) -> list[Block]:
        blocks, heading, opening = [], "", ""
        for before, token in zip(self._tokens, self._tokens[1:], strict=False):
            if token.type != "inline" or not token.map:
                continue
            parts = token.children or []
            words = "".join(
                part.content if part.type == "text" else " " * (not part.nesting) for part in parts
            )
            code = [part.content for part in parts if part.type == "code_inline"]
            links = [
                str(target) for part in parts if (target := part.attrs.get("href") or part.attrs.get("src"))
            ]
            if before.type == "heading_open":
                heading = token.content[:200]
            if not before.level:
                opening = ""
            lead, is_prose = f"{heading}\n{opening}", before.type == "paragraph_open"
            blocks.append(Block(token.map[0] + 1, token.content, words, code, links, lead, is_prose))
            if words.rstrip().endswith((":", "：")):
                opening = token.content[-200:]
        return blocks

    @cached_property
    def sections(self) -> list[Section]:
        headings = [
            (opening.map, title.content)
            for opening, title in zip(self._tokens, self._tokens[1:], strict=False)
            if opening.type == "heading_open" and opening.map
        ]
        ends = [*(start for (start, _), _ in headings[1:]), len(self.lines)]
        return [
            Section(start + 1, title, " ".join(" ".join(self.lines[body:end]).split()))
            for ((start, body), title), end in zip(headings, ends, strict=False)
        ]

    @cached_property
    def code(self) -> list[tuple[int, str, str]]:
        """Each command that could be run, with its line and the words around it."""
        return sorted(self._code())

    def _code(self) -> Iterator[tuple[int, str, str]]:
        if self.path.suffix.lower() != ".md":
            yield from _commands(self.lines, 1, "")
            return
        for block in self.blocks:
            around = f"{block.lead}\n{self.lines[block.line - 1][:500]}\n{block.words[:500]}"
            yield from ((self.line_of(block, code), code, around) for code in block.code)
        lead = ""
        for token in self._tokens:
            if token.type == "inline":
                lead = token.content[-300:]
            elif token.type in ("fence", "code_block") and token.map:
                first = token.map[0] + 1 + (token.type == "fence")
                yield from _commands(token.content.split("\n"), first, lead)

    def line_of(self, block: Block, part: str) -> int:
        return block.line + block.text.count("\n", 0, max(0, block.text.find(part, 0, 5_000)))


def _commands(lines: list[str], first: int, lead: str) -> Iterator[tuple[int, str, str]]:
    comment, parts = "", []
    for number, line in enumerate(lines, first):
        if line.lstrip().startswith(("#", "//")):
            comment = line[:300]
        elif line.endswith("\\"):
            parts.append(line[:-1])
        elif line.strip():
            command, _, remark = " ".join([*parts, line]).partition(" # ")
            yield number - len(parts), command, f"{lead}\n{comment}\n{remark[:300]}"
            parts = []
        else:
            comment = ""


def composed(text: str) -> str:
    """One spelling of an accented name, whichever system saved it."""
    return unicodedata.normalize("NFC", text)
