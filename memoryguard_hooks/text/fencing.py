"""Text in a Markdown export. Whatever it holds, a renderer or a terminal shows it as text."""

import re

# Control characters become their pictures, such as ␛, so nothing is lost.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\n\t"} | {127: 0x2421}
_ESCAPED = {code: f"\\x{code:02x}" for code in range(128, 160)}


def fenced(text: str) -> str:
    """In a fence longer than any inside."""
    fence = "`" * max((len(run) + 1 for run in re.findall("`{3,}", text)), default=3)
    return f"{fence}text\n{_shown(text)}\n{fence}"


def heading(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#!~]", r"\\\g<0>", _shown(" ".join(text.split())))


def _shown(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_VISIBLE).translate(_ESCAPED)
