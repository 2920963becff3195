"""The files that a note's keywords name: `db/orders.ts` for a note on orders."""

from collections.abc import Iterable, Iterator

from . import making
from .of_areas import names_a_subject
from .trigger import Trigger
from .words import name_stems


def derived(body: str, keywords: Iterable[str]) -> Iterator[Trigger]:
    """Only those that the note itself uses: with the others, far more files bring a note than should."""
    for keyword in keywords:
        is_its_own = keyword.isascii() and len(keyword) > 3 and keyword.lower() in body.lower()
        if is_its_own and names_a_subject(words := name_stems(keyword)):
            yield making.name(words, f"files named {keyword}")
