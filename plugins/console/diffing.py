"""What changed between two versions of a text."""

import re
from difflib import SequenceMatcher

from memoryguard_hooks.text.likeness import common_ends

# Comparing takes quadratic time, so a longer rewrite is shown whole.
_MAX_COMPARED = 400


def diff(old: str, new: str) -> list[tuple[str, str]]:
    """Word by word, as ("same", "del" or "ins", text). Each Chinese or Japanese character is a word."""
    before, after = (re.findall(r"[^\W\u2e80-\u9fff]+|\s+|.", text) for text in (old, new))
    head, tail = common_ends(before, after)
    a, b = before[head : len(before) - tail], after[head : len(after) - tail]
    parts = [("same", before[:head])]
    if max(len(a), len(b)) > _MAX_COMPARED:
        parts += [("del", a), ("ins", b)]
    else:
        for verb, a1, a2, b1, b2 in SequenceMatcher(str.isspace, a, b).get_opcodes():
            parts += [("same", a[a1:a2])] if verb == "equal" else [("del", a[a1:a2]), ("ins", b[b1:b2])]
    parts.append(("same", before[len(before) - tail :]))
    return [(mark, "".join(words)) for mark, words in parts if words]
