"""Rules on the length and wording of instruction files."""

import re
from collections.abc import Iterator

from . import Hit, rule
from .survey import Survey
from .text import Section, Text

# What Codex reads of a project's AGENTS.md files together, and near where Claude Code starts to warn.
MAX_BYTES = 32_768
MAX_LINES = 500
_SHORTEST_SECTION = 100
_LONGEST_VAGUE = 10  # Words. A longer sentence usually goes on to say what it means.
_VAGUE = re.compile(
    r"(?i)\b(?:(?:write|keep|produce|ensure) (?:the )?(?:good|clean|nice|better|high.quality|quality) code"
    r"|(?:follow|use|apply) (?:\w+ )?best practices|use common sense|do the right thing|do your best"
    r"|(?:be careful|as (?:appropriate|you see fit)|(?:where|when|if) appropriate|appropriately|properly"
    r"|nicely|reasonably|or something|maybe|somehow)(?=\W*$)|make it (?:good|nice|better)|try to be|maybe)\b"
    r"|尽量|酌情|视情况|适当地|适当处理|いい感じ|適宜|なるべく|よしなに"
)


@rule(
    "instruction.too_long",
    "medium",
    "Every conversation pays for it, agents follow less of a long file, and a host may cut its end.",
    "Keep what applies to every task. Move the rest to skills, to the knowledge library, or to files "
    "that it links to.",
)
def too_long(survey: Survey) -> Iterator[Hit]:
    sizes = {text.path: len(text.text.encode()) for text in survey.instructions}
    for text in survey.instructions:
        size, lines = sizes[text.path], sum(bool(line.strip()) for line in text.lines)
        above = sum(sizes.get(folder / "AGENTS.md", 0) for folder in text.path.parents[1:])
        measure = f"{lines:,} lines, {size:,} bytes"
        if size > MAX_BYTES:
            yield Hit(
                text.name, f"It has {size:,} bytes, over the {MAX_BYTES:,} that hosts cope with.", measure
            )
        elif text.path.name == "AGENTS.md" and above <= MAX_BYTES < above + size:
            summary = f"With the AGENTS.md files above it, it passes {MAX_BYTES:,} bytes, where Codex cuts."
            yield Hit(text.name, summary, f"{measure}, after {above:,} bytes above it")
        elif lines > MAX_LINES:
            yield Hit(
                text.name, f"It has {lines:,} lines of text, over {MAX_LINES}.", measure, severity="low"
            )


@rule(
    "instruction.vague_terms",
    "low",
    "Each agent reads such words its own way, so they take up context and change little.",
    "Name the command, limit or example that you mean, or delete the line.",
)
def vague_terms(survey: Survey) -> Iterator[Hit]:
    for text in survey.instructions:
        headings = {section.line for section in text.sections}
        for block in text.blocks:
            # Code, a link, a number or a list to come all give the reader something to go by.
            is_concrete = block.code or block.links or re.search(r"[\d\"“(]|:\s*$", block.words)
            if is_concrete or block.line in headings:
                continue
            sentences = re.split(r"(?<=[.!?])\s|[。！？]", block.words.strip().rstrip("。"))
            short = [each for each in sentences if len(each.split()) <= _LONGEST_VAGUE and len(each) < 80]
            if len(short) == len(sentences) and any(map(_VAGUE.search, short)):
                summary = "Some instructions give an agent nothing to check its work against."
                yield Hit(text.name, summary, block.text, block.line)


@rule(
    "instruction.duplicate_section",
    "low",
    "An agent reads it twice, and the copies will disagree once only one is edited.",
    "Keep one copy, in the highest file that it applies to.",
)
def duplicate_section(survey: Survey) -> Iterator[Hit]:
    seen: dict[str, list[tuple[Text, Section]]] = {}
    for text in sorted(survey.instructions, key=lambda text: len(text.path.parts)):
        for section in text.sections:
            if len(section.body) < _SHORTEST_SECTION:
                continue
            earlier = seen.setdefault(section.body.casefold(), [])
            for other, first in earlier:
                if _loaded_together(other, text):
                    where = "this file" if other is text else other.name
                    hit = Hit(text.name, f"A section repeats another in {where}.", key=section.heading)
                    yield hit._replace(quote=section.heading, line=section.line)
                    yield hit._replace(quote=first.heading, line=first.line, at=other.name)
                    break
            else:
                earlier.append((text, section))


def _loaded_together(upper: Text, lower: Text) -> bool:
    """A CLAUDE.md that repeats the AGENTS.md beside it is for another host, and no duplicate."""
    same_host = upper.path.name.partition(".")[0] == lower.path.name.partition(".")[0]
    return upper is lower or (same_host and upper.path.parent in lower.path.parents[1:])
