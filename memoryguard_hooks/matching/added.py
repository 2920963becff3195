"""Whether a call adds a text to a file: the file holds it more often after the call than before."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

from .edits import Change
from .stars import pieces

MAX_CHARACTERS = 2**20  # Read for one call. Beyond them, only an edit's own two texts are compared.
_MAX_FILES = 200
_MAX_EDITS = 100
# A method of the same name is another function: `model.eval()`, `pattern.exec(text)`.
_BUILT_IN = ("eval(", "exec(", "print(")
_LIKE_C = (
    "c cc cjs cpp cs cts dart go h hpp java js jsx kt less mjs mts php rs scala scss svelte swift ts tsx vue"
)
_COMMENTS = {
    r"//.*": _LIKE_C,
    r"/\*(?s:.*?)(?:\*/|\Z)": f"{_LIKE_C} css sql",
    r"#.*": "bash ex exs pl py pyi r rb sh tf toml yaml yml",
    r"--.*": "hs lua sql",
}
# One that is not closed ends with its line, so nothing is read twice.
_STRING = "|".join(rf"{mark}(?:\\.|[^{mark}\\\n])*+{mark}?" for mark in "\"'`")


class Rewrite:
    def __init__(self, change: Change, before: str, after: str) -> None:
        self.change, self.before, self.after = change, before, after


def rewrites(writes: list[Change]) -> Iterator[Rewrite]:
    """Each write that shows some text. An edit is made in the file, where its neighbours can complete one."""
    left = MAX_CHARACTERS
    for change in [each for each in writes if each.shown or each.edits][:_MAX_FILES]:
        before = _content(change.path, left + 1)
        whole, left = len(before) <= left, max(0, left - len(before))
        if change.shown is None:
            edited = _edited(before, change.edits) if whole else None
            old, new = ("\n".join(side)[:MAX_CHARACTERS] for side in zip(*change.edits, strict=True))
            yield Rewrite(change, old, new) if edited is None else Rewrite(change, before, edited)
        elif whole:
            yield Rewrite(change, before, change.shown[:MAX_CHARACTERS])


def adds(rewrite: Rewrite, text: str, *, is_code: bool) -> bool:
    """With `is_code`, it does not count in a comment."""
    parts, before, after = pieces(text), rewrite.before, rewrite.after
    if not all(part in after for part in parts):
        return False
    if is_code:
        before, after = (_without_comments(each, rewrite.change.path) for each in (before, after))
    return _count(parts, after) > _count(parts, before)


def _without_comments(content: str, path: str) -> str:
    extension = os.path.splitext(path)[1][1:]
    comment = "|".join(mark for mark, extensions in _COMMENTS.items() if extension in extensions.split())
    # Strings are found too, and put back, since a mark inside one begins no comment.
    return re.sub(rf"({_STRING})|(?<![^\s{{(;,])(?:{comment})", r"\1", content) if comment else content


def _edited(content: str, edits: Sequence[tuple[str, str]]) -> str | None:
    for old, new in edits:
        if not old or old not in content or len(edits) > _MAX_EDITS:
            return None
        content = content.replace(old, new[:MAX_CHARACTERS], 1)[: 2 * MAX_CHARACTERS]
    return content


def _content(path: str, most: int) -> str:
    if os.path.isfile(path):  # Opening a pipe would wait.
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            return file.read(most)
    return ""


def _count(parts: Sequence[str], content: str) -> int:
    sought = list(map(re.escape, parts))
    # Chinese and Japanese have no spaces, so only ASCII letters, digits and `_` join words.
    joining = r"[\w.]" if parts[0].startswith(_BUILT_IN) else r"\w"
    sought[0] += f"(?<!{joining}{sought[0]})" * _joins(parts[0][:1])
    sought[-1] += r"(?!\w)" * _joins(parts[-1][-1:])
    first, *rest = (re.compile(each, re.ASCII) for each in sought if each)
    if not rest:
        return len(first.findall(content))
    return sum(_in_line([first, *rest], line) for line in content.split("\n") if parts[0] in line)


def _joins(character: str) -> bool:
    return character == "_" or (character.isascii() and character.isalnum())


def _in_line(sought: list[re.Pattern[str]], line: str) -> int:
    """Each part is taken where it first comes, so nothing is read twice."""
    count = at = 0
    while True:
        for part in sought:
            if not (match := part.search(line, at)):
                return count
            at = match.end()
        count += 1
