"""Reading Markdown, and cutting a file such as CLAUDE.md into statements that can each stand as a memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .native_notes import INDEX_LINK, Note, split_note, whole_note

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

BEGIN = "<!-- BEGIN memoryguard -->"
END = "<!-- END memoryguard -->"
_BULLET = re.compile(r"\A[-*+]\s*(?:\[[ xX]\] )?")
_INDEX_LINE = re.compile(rf"{INDEX_LINK}[*_ ]*+(?:[-–—:：(（]|\.?\Z)")
PROHIBITION = re.compile(r"(?i)\b(?:never|not?|don.?ts?|avoid|forbidden|banned)\b|禁止|ない|不要|避免")
# Tags that only stress or group what they hold. Others, such as <bad-example>, change its meaning.
_TAG = "(?i:important|critical|instructions?|rules?|guidelines?|context)"
_WRAPPER = re.compile(rf"\A {{0,3}}(?:</?{_TAG}>|<{_TAG}>(.*)</{_TAG}>)\s*\Z")
_KINDS = {"heading_open": "heading", "fence": "code"}
MAX_LEAD = 120
# The lines at which something other than a statement starts, by what that is.
LeftOut = dict[str, list[int]]
FRONT_MATTER, INCLUDE = "front matter", "an @ that names no file"


class _Block(NamedTuple):
    kind: str  # "heading", "text", "code", a list's "item", or a numbered "step".
    line: int
    text: str
    level: int = 0


def parse(lines: list[str]) -> list[Token]:
    """The blocks, as a model would take them: neither a tag nor an indent hides the Markdown within."""
    text = "\n".join(lines).replace("\r", " ").replace("\xa0", " ")
    return _parser().parse(text, {"last closer": text.rfind("-->")})


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        at = state.bMarks[start] + state.tShift[start]
        is_closed = state.src.startswith("<!--", at) and at < state.env["last closer"]
        return is_closed and html_block(state, start, end, silent)

    parser = MarkdownIt().disable(["code", "reference", "inline"])
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def statements(text: str, left_out: LeftOut | None = None) -> list[Note]:
    """What is passed over is added to `left_out`."""
    left_out = {} if left_out is None else left_out
    fields, lines = split_note(text)
    if "type" in fields and (note := whole_note(text)):  # A host's note: one fact, however it is laid out.
        return [note]
    if fields:
        left_out[FRONT_MATTER] = [1]
    # Headings and a list's lead-in can turn an item's meaning around, so they stay in its text.
    found: list[tuple[str, str]] = []
    headings: dict[int, tuple[int, str]] = {}  # The line and the title at each level.
    unused: set[int] = set()
    lead = previous = ""
    source = list(_without_comments(_unwrapped(lines, left_out), left_out))
    for at, (kind, line, block, level) in enumerate(_blocks(source)):
        if kind == "heading":
            is_document_title = at == 0 and level == 1 and not PROHIBITION.search(block)
            headings = {above: each for above, each in headings.items() if above < level}
            headings[level] = line, "" if is_document_title else block
            if is_document_title:
                left_out["the title"] = [line]
            else:
                unused.add(line)
            lead = previous = ""
        elif (kind == "code" and previous) or (
            kind == "step" and (previous == "step" or (lead and previous == "text"))
        ):
            # Commands and numbered steps mean little alone.
            found[-1] = (found[-1][0], f"{found[-1][1]}\n{block}")
            previous = "step" if kind == "step" else previous
        elif what := _no_statement(block):
            left_out.setdefault(what, []).append(line)
        else:
            if kind != "item":
                short = len(block) <= MAX_LEAD or block.rstrip("*_").endswith((":", "："))
                lead = block if kind == "text" and short else ""
            elif lead:
                found[-1:] = [each for each in found[-1:] if each[1] != lead]
                block = f"{lead} {block}"
            found.append((" > ".join(title for _, title in headings.values() if title), block))
            unused -= {line for line, _ in headings.values()}
            previous = kind
    if unused:
        left_out["a heading with no statement under it"] = sorted(unused)
    return [Note(f"{path}: {block}" if path else block, False, [], path) for path, block in found]


def _no_statement(block: str) -> str:
    """What the block is, if it says nothing."""
    if _INDEX_LINE.match(block):
        return "a link to another note"
    if block.startswith("@") and all(word[0] == "@" for word in block.replace("\\ ", "").split()):
        return INCLUDE
    if block.startswith(("<", "![", "[![")):
        # A fold's label is no statement, and a badge's address is often given elsewhere.
        inlined = re.sub(r"<summary>[^<]*</summary>", "", block)
        inlined = re.sub(r"\](?:\[[^\[\]]*\]|(?!\())", "]()", inlined)
        parts = _parser().inline.parse(inlined, _parser(), {}, [])
        block = "".join(part.content for part in parts if part.type not in ("html_inline", "image"))
    is_version = re.fullmatch(r"v\d+", block)  # Of the file's format, as in Codex's summary.
    return "" if any(map(str.isalnum, block)) and not is_version else "markup"


def _unwrapped(lines: list[str], left_out: LeftOut) -> list[str]:
    """Without the tags that wrap statements, which in a memory would pose as a host's own."""
    bare = [_WRAPPER.sub(r"\1", line) for line in lines]
    if bare != lines:
        for start, end in (each.map for each in parse(lines) if each.type == "fence" and each.map):
            bare[start:end] = lines[start:end]
        if emptied := [at + 1 for at, line in enumerate(lines) if line.strip() and not bare[at].strip()]:
            left_out.setdefault("markup", []).extend(emptied)
    return bare


def _without_comments(lines: list[str], left_out: LeftOut) -> Iterator[str | None]:
    """None for each line of our own block, and of a comment, which a host does not show its model either."""
    comments = {each.map[0]: each.map[1] for each in parse(lines) if each.type == "html_block" and each.map}
    last_end = max((at for at in comments if END in lines[at]), default=0)
    hidden_until, ours = 0, False
    for at, line in enumerate(lines):
        if at in comments and line.lstrip().startswith("<!--"):
            hidden_until, was_ours = comments[at], ours
            ours = END not in line and (ours or (line.strip() == BEGIN and at < last_end))
            if not (ours or was_ours):
                left_out.setdefault("a comment", []).append(at + 1)
        if ours or at < hidden_until:
            yield None if ours or "-->" not in line else line.partition("-->")[2]
        else:
            yield line


def _blocks(source: list[str | None]) -> Iterator[_Block]:
    """Each heading, paragraph, list item and fenced block, in the words of its source."""
    numbers = [number for number, line in enumerate(source, 1) if line is not None]
    lines = [line for line in source if line is not None]
    tokens = parse(lines)
    spans: list[tuple[str, int, int, int]] = []
    for at, token in enumerate(tokens):
        is_item = token.type == "list_item_open"
        if not token.map or token.level != is_item or token.type.endswith("list_open") or token.type == "hr":
            continue
        (start, end), indent = token.map, _indent(lines[token.map[0]])
        kind = ("step" if token.info else "item") if is_item else _KINDS.get(token.type, "text")
        if spans and spans[-1][0] in ("item", "step") and indent > _indent(lines[spans[-1][2]]) + 1:
            kind, at, start, _ = spans.pop()  # People indent an item's parts less than CommonMark asks.
        elif kind == "heading" and (end - start > 2 or indent > 3):
            kind = "text"  # A paragraph above a rule, or a comment in indented code.
        spans.append((kind, at, start, end))
    for kind, at, start, end in spans:
        text = "\n".join(lines[start:end]).strip()
        if kind == "heading":
            yield _Block(kind, numbers[start], tokens[at + 1].content.strip(" :："), int(tokens[at].tag[1]))
        else:
            yield _Block(kind, numbers[start], _BULLET.sub("", text) if kind == "item" else text)


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
