"""Taking Markdown's marks off a rule, and cutting it into sentences."""

import re
from collections.abc import Iterator

from ...text.pasting import as_typed
from .quoting import hidden, quoted

_FENCE = re.compile(r"(?ms)(?:^[ \t]*|(?<=: ))(`{3,}+)[^\n`]*\n(.*?)(?:^[ \t]*\1|\Z)")
_BULLET = re.compile(r"(?:[-*+•>]|\d+[.)]|#+) +(?:\[[ xX]\] )?")
# Neither `**/*.py` nor `__pycache__` is emphasis.
_EMPHASIS = re.compile(
    r"(?<![\w/*])(\*{1,3}|_{1,2}(?=[A-Z]|[a-z]+ ))(?=[^\s/.*_])(.{1,300}?)(?<![\s/*])\1(?![\w/*])"
)
_SETTING = re.compile(
    r"(?<= )(?:[a-z][\w-]{1,40}: (?:true|false)|(?:# ?)?(?:type|pyright): ?ignore|as any(?! [a-z]+er))\b"
)
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)")
_CITATION = re.compile(rf" \({_LINK.pattern}\)")  # It names a page to read, and no example.
_CROSS = r"[❌🚫⛔✗✘]\ufe0f? ?"
_DECORATION = re.compile(r"[\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f300-\U0001faff]")
_STARTS_A_RULE = re.compile(rf"{_CROSS}|Never|NEVER|Do not|Do NOT|DO NOT|Don't|Always|ALWAYS")
# A dot that stands alone is an operand, as in `git add .`, and `dbg!` is a name.
_FULL_STOP = re.compile(
    r"(?<=[^\s.])(?<!e\.g)(?<!i\.e)(?<! etc)(?<!vs)"
    r"(?:\.(?: |$)|(?:!!|\?)[!?]{0,30}+ |[!?]{1,30}+(?: (?=[A-Z])|$))"
    r"|(?<= \.)\.?(?: (?=[A-Z])|$)|(?<=/\.\.\.)\.(?: |$)|[。！]"
)


def paragraphs(text: str) -> Iterator[list[str]]:
    """The sentences of each paragraph or item, with quotations hidden. An item repeats its list's lead-in."""
    lead = ""
    for line, is_item in _blocks(as_typed(text)):
        if is_item and lead and not line.endswith(":"):
            line = f"{lead} {line}"
        sentences = [sentence.strip() for sentence in _FULL_STOP.split(line) if sentence.strip()]
        if line.endswith(":"):
            lead = sentences[-1]
        elif not is_item:
            lead = ""
        yield sentences


def _blocks(text: str) -> Iterator[tuple[str, bool]]:
    # What a block of code shows is taken as recommended, since that can only lift a check.
    text = _FENCE.sub(lambda code: "".join(f"\n\nUse `{row}`\n\n" for row in code[2].splitlines()), text)
    blocks: list[list[str]] = [[]]
    for line in _SETTING.sub(lambda setting: quoted(setting[0]), hidden(text)).replace("’", "'").splitlines():
        # A table's cell means what its column says.
        line = "" if line.lstrip().startswith("|") else " ".join(line.split())
        if not line or _BULLET.match(line) or _STARTS_A_RULE.match(line):
            blocks.append([])
        blocks[-1].append(f"{line.rstrip(':')}:" if re.match(r"#+ ", line) else line)
    for block in filter(None, (" ".join(lines).strip() for lines in blocks)):
        bullet = _BULLET.match(block)
        line = _EMPHASIS.sub(r"\2", block[bullet.end() if bullet else 0 :])
        line = _LINK.sub(r"\1", _CITATION.sub("", line))
        line = re.sub(rf"(?:^|(?<=: )){_CROSS}", "Never: ", line)
        yield " ".join(_DECORATION.sub("", line).split()), bool(bullet) and not block.startswith("#")
