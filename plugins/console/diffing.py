"""What changed between two versions of a text."""

import re
from difflib import SequenceMatcher

# Comparing takes quadratic time, so a longer rewrite is shown whole.
_MAX_COMPARED = 400


def diff(old: str, new: str) -> list[tuple[str, str]]:
    """Word by word, as ("same", "del" or "ins", text). Each Chinese or Japanese character is a word."""
    before, after = (re.findall(r"[^\W\u2e80-\u9fff]+|\s+|.", text) for text in (old, new))
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    a, b = before[head : len(before) - tail], after[head : len(after) - tail]
    parts = [("same", before[:head])]
    if max(len(a), len(b)) > _MAX_COMPARED:
        parts += [("del", a), ("ins", b)]
    else:
        for verb, a1, a2, b1, b2 in SequenceMatcher(str.isspace, a, b).get_opcodes():
            parts += [("same", a[a1:a2])] if verb == "equal" else [("del", a[a1:a2]), ("ins", b[b1:b2])]
    parts.append(("same", before[len(before) - tail :]))
    return [(mark, "".join(words)) for mark, words in parts if words]


def _shared(first: list[str], second: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
