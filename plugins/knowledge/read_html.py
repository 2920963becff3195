"""HTML: the text that a reader sees, without scripts and navigation, cited by its line in the source."""

from html.parser import HTMLParser

from .reading import Line, Reading, decoded

_UNSEEN = {"script", "style", "template", "svg", "nav", "noscript"}
_PARAGRAPHS = {"p", "div", "pre", "ul", "ol", "dl", "table", "blockquote", "section", "article", "body", "hr"}
_ROWS = {"br", "li", "tr", "dt", "dd", "caption", "figcaption", "summary", "header", "footer", "main"}
_LEVELS = {f"h{level}": level for level in range(1, 7)}


def read(content: bytes) -> Reading:
    page = _Page()
    # A tag that never closes takes the rest, as in a browser. `close` would retry it in quadratic time.
    # A browser takes `<![...]>` for a comment, where this parser gives up.
    page.feed(decoded(content).replace("<![", "<! [") + "\n")
    page.end_line()
    return page.reading


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.reading = Reading()
        self._parts: list[str] = []
        self._number = self._level = 0
        self._in_title = self._in_code = False
        # The element being passed over, once for each of its kind that is open.
        self._skipping: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if self._skipping:
            self._skipping += [tag] * (tag == self._skipping[0])
        elif tag in _UNSEEN or (tag == "div" and given.get("role") in ("navigation", "search")):
            self._skipping = [tag]
        elif tag == "meta" and given.get("name", "").lower() in ("description", "keywords", "author"):
            self.reading.metadata[given["name"].lower()] = given.get("content", "")
        elif tag in ("a", "img"):
            self.reading.link_to(given.get("href") or given.get("src", ""))
        elif tag in ("td", "th") and self._parts:
            self._parts.append(" | ")
        else:
            self._boundary(tag, opening=True)

    def handle_endtag(self, tag: str) -> None:
        if not self._skipping:
            self._boundary(tag, opening=False)
        elif tag == self._skipping[0]:
            self._skipping.pop()

    def handle_data(self, data: str) -> None:
        if self._skipping:
            return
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
        elif tag in _ROWS or tag in _PARAGRAPHS or tag in _LEVELS:
            if self._level and tag == "br":
                self._parts.append(" ")
                return
            self.end_line()
            self._level = _LEVELS.get(tag, 0) if opening else 0
            self._in_code = opening if tag == "pre" else self._in_code
            if tag not in _ROWS:
                self.reading.lines.append(Line("", None))

    def end_line(self) -> None:
        text = "".join(self._parts)
        if self._number:
            text = text if self._in_code else " ".join(text.split()).removeprefix("| ")
            # Generators end a heading with a link to itself.
            text = text.removesuffix("¶").removesuffix(" #") if self._level else text
            self.reading.lines.append(Line(text, self._number, level=self._level, code=self._in_code))
        self._parts, self._number = [], 0
