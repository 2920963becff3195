"""Hiding what a rule quotes, so that the grammar sees one word and never reads inside it."""

import re

QUOTED = r"`[^`]+`"
# ASCII moves to Unicode's private area and back, so a quotation travels with its sentence.
_PRIVATE = 0xE000
_HIDE = {code: _PRIVATE + code for code in range(128)}
_SHOW = {hidden: code for code, hidden in _HIDE.items()}
DASH = f"-|`{'-'.translate(_HIDE)}"  # How a flag begins, bare or quoted.
_SPAN = re.compile(
    r"``(.{1,300}?)``|`([^`\n]+)`|“([^“”`\n]+)”|‘([^‘’`\n]+)’|「([^「」`\n]+)」"
    r"|(?<![^\s(])\"([^\"`\n]+)\"(?!\w)|(?<![^\s(])'([^'`\n]+)'(?!\w)"
)


def hidden(text: str) -> str:
    """`text` with every quotation between backticks, whatever its marks were."""
    text = text.translate(dict.fromkeys(_SHOW, " "))
    text = _SPAN.sub(lambda span: quoted("".join(span.groups("")).strip()), text)
    return re.sub(r"(?<=[^\s]`)'?ing\b", "", text)  # As in "before `git push`ing".


def quoted(text: str) -> str:
    return f"`{text.translate(_HIDE)}`"


def shown(text: str) -> str:
    return text.translate(_SHOW)


def literal(text: str) -> str:
    """What `text` says, without its marks."""
    return shown(text.replace("`", ""))


def is_quoted(text: str) -> bool:
    return re.fullmatch(QUOTED, text) is not None
