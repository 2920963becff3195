"""The one way in which stored text is set into what a model reads, so that it stays text."""

import re

# What a reader takes for structure: our own headings and labels, and the tags that hosts wrap context in.
_OUR_LABEL = r"(?i)[\[［]\s{0,9}(memory\s?guard|m_[0-9a-f]{4})"
_TAG = r"(?i)[<＜](?=\s?/\s?[^\W\d]|\||system|(?:assistant|developer|human|user)>|\w{1,20}[-_]instructions)"
_CONTROLS = dict.fromkeys((*range(9), *range(14, 28), 31, *range(127, 133), *range(134, 160)), "\ufffd")


def inert(text: str) -> str:
    """`text` on one line, with nothing in it that passes for a heading, a label or a host's tag."""
    return _defused(" ".join(text.split()))


def framed(label: str, body: str, *, compact: bool = False) -> str:
    """One item of a list. The body keeps its lines, indented under the label.

    With `compact`, one paragraph of plain prose is left as it was written, since that can start nothing new.
    """
    first, *rest = _defused(body).splitlines() or [""]
    lines, fence = [f"- [{inert(label).replace(']', ')')}] {first}"], _fence(first)
    if compact and not fence and all(line[:1].isalpha() and ":" not in line for line in rest):
        return "\n".join([*lines, *rest])
    for line in rest:
        start = line.lstrip()
        if not fence and (start.startswith("#") or (start and not start.strip("=- "))):
            line = "\\" + start  # Even indented, it would be a Markdown heading.
        elif mark := _fence(line):
            fence = "" if fence and mark.startswith(fence) else fence or mark
        lines.append(line)
    # A fence left open would swallow the items after it.
    return "\n  ".join([*lines, fence] if fence else lines)


def _fence(line: str) -> str:
    start = line.lstrip()
    if not start.startswith(("```", "~~~")):
        return ""
    rest = start.lstrip(start[0])
    return "" if "`" in rest else start.removesuffix(rest)


def _defused(text: str) -> str:
    text = text.translate(_CONTROLS)
    # Most texts have no bracket, and compiling a pattern is a part of a hook's time.
    if "[" in text or "［" in text:
        text = re.sub(_OUR_LABEL, r"(\1", text)
    return re.sub(_TAG, "‹", text) if "<" in text or "＜" in text else text
