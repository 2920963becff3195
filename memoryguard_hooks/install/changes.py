"""One file's planned or finished change, and how it is shown."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.likeness import common_ends

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_TOKEN = re.compile(r""""(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'|[^\s"'{}\[\],:=]++|\r?\n|[ \t]++|.""")
# A neighbour gains or loses these when a line is added or removed below it.
_SEPARATOR = re.compile(r",(?=\s*(?://|/\*|#|\Z))|\r?\n")
_AROUND = 40
_PUNCTUATION = re.compile(rf"[\s{{}}\[\],]{{0,{_AROUND}}}")
_LAST_KEY = re.compile(r"""(?:"[\w-]+"\s*:|(?<![^\s{,])[\w-]+(?::(?!\S)| =))?[\s{}\[\],]*\Z""")


class Change(NamedTuple):
    """`before` and `after` are None for an absent file, and equal when only the executable bit changes."""

    path: str
    before: bytes | None
    after: bytes | None
    notes: tuple[str, ...] = ()

    def diff(self) -> str:
        """Show only what changes, since anything beside it may be a secret. For reading, not for `patch`."""
        old, new = (_LINE.findall((data or b"").decode()) for data in (self.before, self.after))
        shown = []
        for gone, come in _differences(*([_SEPARATOR.sub("", line) for line in each] for each in (old, new))):
            shown.append(f"@@ -{_numbers(gone)} +{_numbers(come)} @@")
            for sign, text in zip("-+", _shortened("".join(old[gone]), "".join(new[come])), strict=True):
                shown += [sign + line.rstrip("\r\n") for line in _LINE.findall(text)]
        source, target = ("/dev/null" if data is None else self.path for data in (self.before, self.after))
        return "\n".join([f"--- {source}", f"+++ {target}", *shown, ""]) if shown else ""


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    # difflib is too slow for a file of many megabytes, so it sees only the part that differs.
    head, tail = common_ends(old, new)
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            yield slice(head + old_start, head + old_end), slice(head + new_start, head + new_end)


def _numbers(lines: slice) -> str:
    count = lines.stop - lines.start
    return f"{lines.start + bool(count)},{count}"


def _shortened(before: str, after: str) -> tuple[str, str]:
    """Return changed lines without the values that they have in common."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    before, after, at = "", "", 0
    for gone, come in _differences(old, new):
        common = _outline(old[at : gone.start])
        before += common + "".join(old[gone])
        after += common + "".join(new[come])
        at = gone.stop
    common = _outline(old[at:])
    return before + common, after + common


def _outline(tokens: list[str]) -> str:
    """Keep each line's outer punctuation, and the key that leads up to a change."""
    outline = ""
    for line in _LINE.findall("".join(tokens)):
        head, tail = _PUNCTUATION.match(line), _LAST_KEY.search(line, max(len(line) - _AROUND, 0))
        assert head and tail
        outline += line if head.end() >= tail.start() else f"{head[0]}...{tail[0]}"
    return outline
