"""Dividing a statute into provisions: its articles, and whatever stands beside them."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from memoryguard_hooks.storage.tables import Row

from . import citing
from .parsing import NOT_A_STATUTE, parse, refusal
from .rendering import inline, lines

_DIVISIONS = ("Part", "Chapter", "Section", "Subsection", "Division")
# What a provision is called if it has no title.
_NAMES = {
    "EnactStatement": "制定文",
    "Preamble": "前文",
    "AppdxTable": "別表",
    "AppdxNote": "別記",
    "AppdxStyle": "様式",
    "AppdxFormat": "書式",
    "AppdxFig": "別図",
    "Appdx": "付録",
}
# e-Gov names a version by the law's id, the day from which it is in force, and the amending law's id.
_VERSION = re.compile(r"(\d{3}[0-9A-Z]{12})(?:_(\d{4})(\d\d)(\d\d)_)?")


class Statute(NamedTuple):
    law: Row
    provisions: list[Row]


class _Part(NamedTuple):
    """The main provisions, or one set of supplementary ones."""

    key: str = ""
    label: str = ""


def read(path: str) -> Statute:
    root = parse(path)
    body = root.find(".//LawBody")
    title = None if body is None else body.find("LawTitle")
    if body is None or title is None or not inline(title) or not (provisions := list(_provisions(body))):
        raise refusal(NOT_A_STATUTE)
    law = {
        "title": inline(title),
        "law_number": inline(root.find(".//Law/LawNum") if root.tag != "Law" else root.find("LawNum")),
        "abbreviations": title.get("Abbrev", ""),
    }
    version = version_of(root.findtext(".//law_revision_id") or os.path.basename(path))
    return Statute(law | version, provisions)


def version_of(name: str) -> Row:
    found = _VERSION.match(name)
    day = "-".join(found.groups()[1:]) if found and found[2] else None
    return {"egov_id": found[1] if found else None, "in_force_from": day}


def _provisions(body: Element) -> Iterator[Row]:
    for element in body:
        if element.tag == "MainProvision":
            yield from _within(element, _Part(), ())
        elif element.tag == "SupplProvision":
            amended_by = element.get("AmendLawNum", "")
            label = citing.SUPPLEMENT + (f"（{amended_by}）" if amended_by else "")
            extract = ("抄",) if element.get("Extract") == "true" else ()
            yield from _within(element, _Part(citing.supplement(amended_by), label), extract)
        elif element.tag in _NAMES:
            yield _appendix(element, _Part())


def _within(element: Element, part: _Part, headings: tuple[str, ...]) -> Iterator[Row]:
    """Only by divisions: an article inside an amendment or a table is another law's."""
    if paragraphs := element.findall("Paragraph"):
        yield _provision(part, "", "", headings, paragraphs)
    for child in element:
        if child.tag in _DIVISIONS:
            yield from _within(child, part, (*headings, inline(child.find(f"{child.tag}Title"))))
        elif child.tag == "Article":
            title = inline(child.find("ArticleTitle"))
            rest = [each for each in child if each.tag != "ArticleTitle"]
            yield _provision(part, child.get("Num", ""), title, headings, rest) | {
                "caption": inline(child.find("ArticleCaption"))
            }
        elif child.tag.startswith("SupplProvisionAppdx"):
            yield _appendix(child, part)


def _appendix(element: Element, part: _Part) -> Row:
    titles = (inline(element.find(tag)) for tag in (f"{element.tag}Title", "ArithFormulaNum"))
    title = next(filter(None, titles), _NAMES.get(element.tag.removeprefix("SupplProvision"), "別表"))
    title = "".join(title.split()).removeprefix(citing.SUPPLEMENT if part.key else "")
    row = _provision(part, "", title, (), [element])
    return row | {"name": citing.name_of(title), "caption": inline(element.find("RelatedArticleNum"))}


def _provision(part: _Part, span: str, title: str, headings: tuple[str, ...], elements: list[Element]) -> Row:
    """`places` has each paragraph's and item's `Num`s, and which lines of the text are its own."""
    text: list[str] = []
    places: list[tuple[str, str, int, int]] = []
    lead = title
    for element in elements:
        if element.tag != "Paragraph":
            text += lines(element)
            continue
        start, number = len(text), element.get("Num", "1")
        text += lines(element, lead)
        places.append((number, "", start, len(text)))
        lead = ""
        for item in element.findall("Item"):
            if own := list(lines(item)):
                start = text.index(own[0], start)
                places.append((number, item.get("Num", ""), start, start + len(own)))
                start += len(own)
    return {
        "part": part.key,
        "span": span,
        "name": "",
        "article": part.label + title or citing.MAIN,
        "caption": "",
        "headings": " ".join(headings),
        "text": "\n".join(text),
        "places": json.dumps(places),
    }
