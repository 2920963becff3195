"""reStructuredText, and plain text, whose underlined headings are the same. Sphinx reads `.txt` too."""

import re
import string

from .reading import Line, Link, Reading, decoded

_LABEL = re.compile(r"\.\. _([^:]{1,200}):")
_FIELD = re.compile(r":([\w -]{1,60}): (.+)")
_FILE = re.compile(r"\.\. (?:image|figure|include|literalinclude):: +([^\s<]+)")
_ROLE = re.compile(r":(doc|ref|download):`([^`]{1,300})`")
_HYPERLINK = re.compile(r"<([^<>`\s]{1,300})(?<!_)>`_")
_MARKUP = re.compile(r":[\w:]{1,30}:`~?|[`*]")


def read(content: bytes) -> Reading:
    text = decoded(content)
    source = [line.rstrip() for line in text.split("\n")]
    reading = Reading(_with_headings(source))
    contents = False
    for at, line in enumerate(source):
        if label := _LABEL.fullmatch(line):
            reading.names.append(label[1])
            reading.lines[at] = Line("", at + 1)
        elif at < 20 and (field := _FIELD.fullmatch(line)):
            reading.metadata[field[1].lower()] = field[2].strip()
        elif file := _FILE.fullmatch(line):
            reading.link_to(file[1])
        elif contents and line[:1].isspace() and not line.lstrip().startswith(":"):
            reading.link_to("" if line.strip() == "self" else _target(line))
        contents = line == ".. toctree::" or (contents and not line[:1].strip())
    for role, inside in _ROLE.findall(text):
        if role == "ref":
            reading.links.append(Link("label", _target(inside)))
        else:
            reading.link_to(_target(inside))
    for url in _HYPERLINK.findall(text):
        reading.link_to(url)
    return reading


def _target(reference: str) -> str:
    """Of `target` or `shown words <target>`."""
    return reference.rpartition("<")[2].strip().removesuffix(">")


def _with_headings(source: list[str]) -> list[Line]:
    """A heading's level is the order in which its kind of underline first appears."""
    lines = [Line(text, at + 1) for at, text in enumerate(source)]
    levels: dict[tuple[str, bool], int] = {}
    for at in range(len(source) - 1):
        title, under = source[at], source[at + 1]
        above = lines[at - 1].text if at else ""
        if not title or _is_rule(title) or not _is_rule(under) or len(under) < min(4, len(title)):
            continue
        if (
            above == under
            or not (above or title[0].isspace())
            or _LABEL.fullmatch(above)
            or lines[at - 1].level
        ):
            level = levels.setdefault((under[0], above == under), len(levels) + 1)
            lines[at : at + 2] = Line(_MARKUP.sub("", title).strip(), at + 1, level=level), Line("", at + 2)
            if above == under:
                lines[at - 1] = Line("", at)
    return lines


def _is_rule(line: str) -> bool:
    return len(line) > 1 and line[0] in string.punctuation and not line.strip(line[0]) and line != "```"
