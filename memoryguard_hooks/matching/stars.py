"""Text in which `*` stands for anything, and `\\*` for a star."""

from functools import lru_cache

STAR = "\ue000"  # Stands for `\*` while the shell's grammar reads a pattern.


@lru_cache(1024)
def pieces(pattern: str) -> list[str]:
    """The literal text around each `*`."""
    return [piece.replace(STAR, "*") for piece in pattern.replace("\\*", STAR).split("*")]


def fits(pattern: str, text: str) -> bool:
    """Whether the whole of `text` fits. Each piece is taken where it first comes, so the time is linear."""
    first, *rest = pieces(pattern)
    if not rest:
        return text == first
    at, end = len(first), len(text) - len(rest[-1])
    if end < at or not (text.startswith(first) and text.endswith(rest[-1])):
        return False
    for piece in rest[:-1]:
        if (found := text.find(piece, at, end)) < 0:
            return False
        at = found + len(piece)
    return True
