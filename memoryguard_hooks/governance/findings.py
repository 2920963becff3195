"""What a detector reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """`text[start:end]` must not be stored. `label` says what it is, and never quotes it."""

    category: Literal["secret", "injection"]
    label: str
    start: int
    end: int
