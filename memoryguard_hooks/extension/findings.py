"""What a detector reports."""

from ..system.hints import Literal, NamedTuple


class Finding(NamedTuple):
    """`text[start:end]` must not be stored. `label` says what it is, and never quotes it.

    A `guess` rests on statistics alone. It holds back a memory, but costs a document no text.
    """

    category: Literal["secret", "injection"]
    label: str
    start: int
    end: int
    guess: bool = False
