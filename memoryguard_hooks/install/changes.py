"""One file's planned or finished change, and how it is shown."""

import difflib
import re
from typing import NamedTuple

_CONTEXT = 3


class Change(NamedTuple):
    """`before` and `after` are None for an absent file, and equal when only the executable bit changes."""

    path: str
    before: bytes | None
    after: bytes | None
    notes: tuple[str, ...] = ()

    def diff(self) -> str:
        old, new = ((data or b"").splitlines(keepends=True) for data in (self.before, self.after))
        # difflib is too slow for a file of many megabytes, so it sees only the part that differs.
        skipped = max(_shared(old, new) - _CONTEXT, 0)
        old, new = old[skipped:], new[skipped:]
        cut = max(_shared(old[::-1], new[::-1]) - _CONTEXT, 0)
        lines = difflib.unified_diff(
            [line.decode() for line in old[: len(old) - cut]],
            [line.decode() for line in new[: len(new) - cut]],
            "/dev/null" if self.before is None else self.path,
            "/dev/null" if self.after is None else self.path,
            n=_CONTEXT,
        )
        shown = []
        for line in lines:
            if line.startswith("@@"):
                line = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + skipped), line)
            shown.append(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n")
        return "".join(shown)


def _shared(old: list[bytes], new: list[bytes]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
