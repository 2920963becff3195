"""Text that came by way of a web page or autocorrection, as its writer would have typed it."""

import re

_SPACES = (0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)
_UNSEEN = (0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF)
_TYPED = dict.fromkeys(_SPACES, " ") | dict.fromkeys(_UNSEEN, "") | {0x2011: "-"}
# Before these a dash is meant, and opens a remark.
_REMARK = r"(?i:it|this|that|they|we|you|the|and|but|or|so|because|not|never|ever|use|ask|see)\b(?!-)"
_FLAG = rf"(?:(?<=[^`,.:;]\s)|(?<=\s[`\"“'‘]))([–—])(?!(?<=—){_REMARK})([A-Za-z][\w-]*)"


def as_typed(text: str) -> str:
    """With plain spaces, nothing invisible, and hyphens where a flag's were made a dash."""
    return text if text.isascii() else re.sub(_FLAG, _flag, text.translate(_TYPED))


def _flag(found: re.Match[str]) -> str:
    is_short = found[1] == "–" and len(found[2]) <= 3  # Word makes this dash of a single hyphen too.
    return ("-" if is_short else "--") + found[2]
