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
    if _fence(first):  # It opens a block only on a line of its own.
        first, rest = "", [first, *rest]
    lines, fence = [f"- [{inert(label).replace(']', ')')}] {first}"], ""
    if compact and all(line[:1].isalpha() and ":" not in line for line in rest):
        return "\n".join([*lines, *rest])
    for line in rest:
        if not fence and line.strip() and (line[0] == "#" or not line.strip("=- ")):
            line = "\\" + line.lstrip()  # Under our indent alone, it would still be a Markdown heading.
        elif mark := _fence(line):
            fence = "" if fence and mark.startswith(fence) and mark == line.rstrip() else fence or mark
        lines.append(line)
    # A fence left open would swallow the items after it.
    return "\n  ".join([*lines, fence] if fence else lines)


def _fence(line: str) -> str:
    if not line.startswith(("```", "~~~")):
        return ""
    rest = line.lstrip(line[0])
    return "" if "`" in rest else line.removesuffix(rest)


def _defused(text: str) -> str:
    text = text.translate(_CONTROLS)
    # Most texts have no bracket, and compiling a pattern is a part of a hook's time.
    if "[" in text or "［" in text:
        text = re.sub(_OUR_LABEL, r"(\1", text)
    return re.sub(_TAG, "‹", text) if "<" in text or "＜" in text else text
