"""Reading a citation as people type it: 第一条の二, 1条の2, 1-2, 附則第３条第２項, 別表第一."""

import re
import unicodedata
from typing import NamedTuple

SUPPLEMENT, MAIN = "附則", "本則"
_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_UNITS = {"十": 10, "百": 100, "千": 1000}
_LINK = "[-_‐‑–—−ーのノ之]"
_NUMBER = rf"\d{{1,6}}(?:{_LINK}\d{{1,6}})*"
_BRANCHES = rf"(?:{_LINK}\d{{1,6}})*"
_PLACE = re.compile(
    rf"(?:(?:第|article|art\.?|§)?(?P<article>{_NUMBER}(?:[条條]{_BRANCHES}|$)))?"
    r"(?:第?(?P<paragraph>\d{1,6})項)?"
    rf"(?:第?(?P<item>{_NUMBER}号{_BRANCHES}))?"
)
# The amending law's number stands in brackets after the word, or before it.
_SUPPLEMENT = re.compile(r"[附付]則(?:\((?P<after>[^()]+)\))?抄?|(?P<before>.+号)[附付]則")


class Citation(NamedTuple):
    """`part` is empty for the main provisions. `name` is what has no number, such as 別表第1."""

    part: str
    article: str = ""
    paragraph: str = ""
    item: str = ""
    name: str = ""


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def plain(text: str) -> str:
    """One spelling for a name or a number: Arabic digits, one width, no case and no spaces."""
    text = folded(text).replace("元年", "1年")
    text = re.sub("[〇一二三四五六七八九十百千]+", lambda found: _arabic(found[0]), text)
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.split()))  # "1 2" must not become 12.


def _arabic(numeral: str) -> str:
    digits = numeral.translate(_DIGITS)
    if digits.isdecimal():
        return digits
    terms = re.findall(r"(\d?)([十百千])|(\d)", digits)
    return str(sum(int(ones) if ones else int(times or 1) * _UNITS[unit] for times, unit, ones in terms))


def law_number(text: str) -> str:
    """A law's number is cited with its day of promulgation and without."""
    return re.sub(r"(?<=年)\d+月\d+日(?=.*号)", "", plain(text))


def supplement(amended_by: str) -> str:
    """The `part` of the supplementary provisions that came with an amending law, or with the law itself."""
    return SUPPLEMENT + law_number(amended_by)


def name_of(title: str) -> str:
    """An appendix is cited without the articles that it belongs to, which follow in brackets."""
    return re.sub(r"(?<=.)\([^()]*関係\)$", "", plain(title))


def parse(text: str) -> Citation:
    rest, part = plain(text).removeprefix(MAIN), ""
    if found := _SUPPLEMENT.match(rest):
        part, rest = supplement(found["after"] or found["before"] or ""), rest[found.end() :]
    # Deleted articles are titled together, and the first of them finds the title.
    if place := _PLACE.fullmatch(re.sub(r"(から.{1,99}まで|(?:及|乃至).{1,99}条.*)$", "", rest)):
        return Citation(part, *("_".join(map(str, numbers(each or ""))) for each in place.groups()))
    return Citation(part, name=name_of(rest))


def numbers(text: str) -> tuple[int, ...]:
    """A number and its branches, in a form that sorts."""
    return tuple(map(int, re.findall(r"\d{1,9}", text)))


def covers(span: str, number: str) -> bool:
    """Whether a `Num` of the XML, such as 1_2, or 38:84 for several that were deleted, takes a number in."""
    first, _, last = span.partition(":")
    start, end, wanted = numbers(first), numbers(last or first), numbers(number)
    return start <= wanted <= end and len(wanted) <= max(len(start), len(end))
