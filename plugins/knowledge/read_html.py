"""HTML: the text that a reader sees, without scripts and navigation, cited by its line in the source."""

import codecs
import re
from collections import defaultdict
from html.parser import HTMLParser

from .reading import Line, Reading, Unreadable, decoded


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# A reading aid in `rt` stands above its word, and would cut it in pieces.
_UNSEEN = _names("script style template svg nav noscript datalist iframe audio video canvas rp rt")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = _names("""p div pre ul ol dl menu table blockquote section article aside address figure form
    fieldset details dialog center body hr""")
_ROWS = _names("br li tr dt dd caption figcaption summary legend header footer main option textarea")
_BOXES = _names("button select input")  # They stand in a line, but apart from its words.
_EMPTY = _names("area base br col embed hr img input link meta source track wbr")
_CELL_ENDS = _names("td th tr tbody tfoot")
# The elements that need no end tag, with the start tags that end them.
_ENDED_BY = {
    "p": _PARAGRAPHS | _CELL_ENDS | _names("li dt dd header footer main nav") | _LEVELS.keys(),
    "li": {"li"},
    "option": {"option", "optgroup"},
    "optgroup": {"optgroup"},
    "head": {"body"},
    "tr": _CELL_ENDS - {"td", "th"},
    **dict.fromkeys(("rb", "rp", "rt"), _names("rb rp rt")),
    **dict.fromkeys(("dt", "dd"), _names("dt dd")),
    **dict.fromkeys(("td", "th", "caption"), _CELL_ENDS),
    **dict.fromkeys(("thead", "tbody"), _names("tbody tfoot")),
}
_ENDS = {
    tag: [each for each, ends in _ENDED_BY.items() if tag in ends] for tag in set().union(*_ENDED_BY.values())
}
# Such a start tag ends whatever was left open in the element too, unless it stands in one of these.
_WALLS = _UNSEEN - {"nav", "rp", "rt"} | {"table"}
_WALLS_IN = {
    "p": _WALLS | _names("button object select"),
    **dict.fromkeys(("li", "dt", "dd"), _WALLS | _PARAGRAPHS - {"p", "div", "address"} | {"nav"}),
    **dict.fromkeys(("rb", "rp", "rt"), _WALLS | {"ruby"}),
}
_BLANK = Line("", None)
_STYLED_AWAY = re.compile(r"(?i)(?:^|[;\s])(?:display ?: *none|visibility ?: *hidden)")
_DECLARED = re.compile(
    rb"""(?i)<(?:meta\s[^>]{0,200}?charset|\?xml\s[^>]{0,200}?encoding) ?= ?["']?([\w-]{1,30})"""
)
_WEB_ENCODINGS = re.compile(r"cp\d|iso8859|iso2022|koi8|gb|big5|euc|shift_jis|mac-|tis|ascii")
# A browser reads each of these as the larger set that grew out of it.
_SUPERSETS = {"ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "gb2312": "gb18030"}
_SUPERSETS |= {"gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950", "tis-620": "cp874"}
# The names that browsers know and Python does not.
_LABELS = {"windows-31j": "cp932", "windows-874": "cp874", "windows-949": "cp949", "iso-8859-8-i": "hebrew"}


def read(content: bytes) -> Reading:
    page = _Page()
    # A tag that never closes takes the rest, as in a browser. `close` would retry it in quadratic time.
    # A browser takes `<![...]>` for a comment, where this parser gives up.
    page.feed(decoded(_as_utf8(content)).replace("<![", "<! [") + "\n")
    page.end_line()
    return page.reading


def _as_utf8(content: bytes) -> bytes:
    """A page may declare its encoding. One that was since saved as UTF-8 often still declares the old."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace").encode()
    declared = _DECLARED.search(content, 0, 4096)
    if not declared or (content.decode(errors="ignore").encode() == content and b"\x1b$" not in content):
        return content
    label = declared[1].decode()
    try:
        encoding = codecs.lookup(_LABELS.get(label.lower(), label.lower().removeprefix("x-"))).name
        known = _WEB_ENCODINGS.match(encoding)
        return content.decode(_SUPERSETS.get(encoding, encoding)).encode() if known else content
    except (LookupError, UnicodeError) as error:
        raise Unreadable(f"It cannot be read as {label}, which it declares. Save it as UTF-8.") from error


def _is_unseen(tag: str, given: dict[str, str]) -> bool:
    if tag in _UNSEEN or (tag == "div" and given.get("role") in ("navigation", "search")):
        return True
    # A click shows a tab, a search opens `until-found`, and a script shows a page that waits for it.
    if given.get("role") == "tabpanel" or given.get("hidden") == "until-found" or tag in ("html", "body"):
        return False
    closed = tag == "dialog" and "open" not in given
    return closed or "hidden" in given or bool(_STYLED_AWAY.search(given.get("style", "")))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.reading = Reading()
        self._parts: list[str] = []
        self._number = self._level = 0
        self._in_title = self._in_code = False
        # The open elements, where those of each kind stand, and the depth of one being passed over.
        self._open: list[str] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self._skipping = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        for ended in _ENDS.get(tag, ()):
            if self._places[ended] and not self._is_walled(ended):
                self._close_inside(ended)
                self._close()
        if tag not in _EMPTY:
            self._places[tag].append(len(self._open))
            self._open.append(tag)
        if self._skipping:
            return
        if _is_unseen(tag, given):
            self._skipping = 0 if tag in _EMPTY else len(self._open)
        elif tag == "meta" and given.get("name", "").lower() in ("description", "keywords", "author"):
            self.reading.metadata[given["name"].lower()] = given.get("content", "")
        elif tag in ("a", "img"):
            self.reading.link_to(given.get("href") or given.get("src", ""))
        elif tag in ("td", "th") and self._parts:
            self._parts.append(" | ")
        else:
            self._boundary(tag, opening=True)

    def handle_endtag(self, tag: str) -> None:
        seen = not self._skipping
        if self._places[tag]:
            self._close_inside(tag)
            seen = not self._skipping
            self._close()
        if seen:
            self._boundary(tag, opening=False)

    def _is_walled(self, tag: str) -> bool:
        """Whether the innermost such element has a list, a table or the like open in it."""
        walls = (self._places[wall] for wall in _WALLS_IN.get(tag, _WALLS))
        return self._open[-1] != tag and any(each and each[-1] > self._places[tag][-1] for each in walls)

    def _close_inside(self, tag: str) -> None:
        while self._open[-1] != tag:
            self._close()

    def _close(self) -> None:
        if self._skipping == len(self._open):
            self._skipping = 0
        self._places[self._open.pop()].pop()

    def handle_data(self, data: str) -> None:
        if self._skipping:
            return
        data = data.replace("\xad", "")  # A soft hyphen shows only at a line's end.
        if self._in_title:
            self.reading.metadata.setdefault("title", " ".join(data.split()))
            return
        for at, part in enumerate(data.split("\n")):
            if at and self._in_code:
                self.end_line()
            if not self._number and part.strip():
                self._number = self.getpos()[0] + at
            self._parts.append(f" {part}" if at and not self._in_code else part)

    def _boundary(self, tag: str, opening: bool) -> None:
        if tag == "title":
            self._in_title = opening
        elif tag in _BOXES:
            self._parts.append(" ")
        elif tag in _ROWS or tag in _PARAGRAPHS or tag in _LEVELS:
            if self._level and tag == "br":
                self._parts.append(" ")
                return
            self.end_line()
            self._level = _LEVELS.get(tag, 0) if opening else 0
            self._in_code = opening if tag == "pre" else self._in_code
            if tag not in _ROWS and self.reading.lines[-1:] != [_BLANK]:
                self.reading.lines.append(_BLANK)

    def end_line(self) -> None:
        text = "".join(self._parts)
        if self._number:
            text = text if self._in_code else " ".join(text.split()).removeprefix("| ")
            # Generators end a heading with a link to itself.
            text = text.removesuffix("¶").removesuffix(" #") if self._level else text
            self.reading.lines.append(Line(text, self._number, level=self._level, code=self._in_code))
        self._parts, self._number = [], 0
