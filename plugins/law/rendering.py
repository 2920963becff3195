"""A statute's elements as lines of text, laid out as statutes are printed."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

GAP = "\u3000"
_INDENTATION = re.compile(r"(?<![ \t])[ \t]*[\r\n][ \t\r\n]*")
# What stands before a sentence, on its line.
_LEADS = re.compile(r"ParagraphNum|(?:Item|Subitem\d+|Class)Title")
_INDENTED = re.compile(r"Item|Subitem\d+|Class|List|Sublist\d|NewProvision")
_ONE_LINE = re.compile(r".*(?:Sentence|Title|Caption|Label|Num)|Column|Fig")
_MAX_SPAN = 100


def inline(element: Element | None) -> str:
    return "" if element is None else _inline(element).strip()


def _inline(element: Element) -> str:
    match element.tag:
        case "Rt":  # A reading in the middle of a word would keep a search from finding it.
            return ""
        case "Fig":
            return f"［図 {element.get('src', '')}］"
        case "Table":
            return "".join(f"\n{row}" for row in _rows(element)) + "\n"
    text = _own(element.text)
    for child in element:
        text += (GAP if text and child.tag == "Column" else "") + _inline(child) + _own(child.tail)
    # Run together, ten to the third would read as 103.
    return {"Sup": "^{%s}", "Sub": "_{%s}"}.get(element.tag, "%s") % text


def _own(text: str | None) -> str:
    return _INDENTATION.sub("", text or "")


def lines(element: Element, lead: str = "") -> Iterator[str]:
    """`lead` begins the first line of sentences, as an article's title does."""
    if element.tag == "Table":
        yield from _rows(element)
    elif _ONE_LINE.fullmatch(element.tag) or _own(element.text) or any(_own(each.tail) for each in element):
        yield from inline(element).splitlines()
    else:
        indent = GAP if _INDENTED.fullmatch(element.tag) else ""
        yield from (indent + line for line in _lines_within(element, lead))


def _lines_within(element: Element, lead: str) -> Iterator[str]:
    if element.tag == "Paragraph" and not lead and (number := element.get("Num", "1")) != "1":
        lead = inline(element.find("ParagraphNum")) or number  # Old laws print no numbers.
    for child in element:
        if _LEADS.fullmatch(child.tag) or child.tag == "ArticleTitle":
            lead = lead or inline(child)
        elif child.tag.endswith("Sentence"):
            yield from GAP.join(filter(None, [lead, inline(child)])).splitlines()
            lead = ""
        elif child.tag == "Paragraph":
            yield from lines(child, lead)
            lead = ""
        else:
            yield from lines(child)
    if lead:
        yield lead


def _rows(table: Element) -> Iterator[str]:
    """A cell that spans rows or columns leaves the others empty, so that columns stay in line."""
    taken_until: dict[int, int] = {}
    for at, row in enumerate(table):
        cells: list[str] = []
        for cell in row:
            while taken_until.get(len(cells), 0) > at:
                cells.append("")
            for text in [GAP.join(map(str.strip, lines(cell))), *[""] * (_span(cell, "colspan") - 1)]:
                taken_until[len(cells)] = at + _span(cell, "rowspan", len(table))
                cells.append(text)
        yield f"| {' | '.join(cells)} |"


def _span(cell: Element, name: str, most: int = _MAX_SPAN) -> int:
    given = cell.get(name, "")
    return max(1, min(int(given[:9]), most)) if given.isdecimal() else 1
