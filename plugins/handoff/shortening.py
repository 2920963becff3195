"""Making texts fit, and keeping of each what the next agent needs most."""

import re
from collections.abc import Callable, Sequence

GAP = " … "
# Gives a text in at most so many characters.
Cut = Callable[[str, int], str]
# These only rank what is kept, so a miss costs little.
_CONSTRAINT = re.compile(
    r"(?i)\b(?:not|no|never|dont|must|only|always|without|instead|keep|leave|avoid|stop|wrong|actually|"
    r"unless|except|rather|make sure|should)\b|n['’]t\b|ないで|必ず|禁止|だけ|ではなく|不要|不能|必须|别|只"
)
_ERROR = re.compile(r"(?i)error|fail|fatal|panic|exception|assert|denied|not found|no such|^E\s")


def constrains(text: str) -> bool:
    return bool(_CONSTRAINT.search(text))


def start(text: str, size: int) -> str:
    return text if len(text) <= size else text[: max(0, size - 1)].rstrip() + "…"[:size]


def ends(text: str, size: int) -> str:
    """A reply or a command: how it begins, and how it ends."""
    half = (size - len(GAP)) // 2
    return start(text, size) if len(text) <= size or half < 20 else f"{text[:half]}{GAP}{text[-half:]}"


def request(text: str, size: int) -> str:
    """Its first sentence, then those that constrain, then the last and the rest."""
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", text)
    return _chosen(text, sentences, size, lambda number, each: (not constrains(each), number))


def output(text: str, size: int) -> str:
    """Its first line, which has the exit code, then the last lines that name an error, then the last."""
    return _chosen(text, text.splitlines(), size, lambda number, each: (not _ERROR.search(each), -number))


def _chosen(text: str, pieces: list[str], size: int, rank: Callable[[int, str], tuple[bool, int]]) -> str:
    if len(text) <= size:
        return text
    pieces = list(dict.fromkeys(filter(None, map(str.strip, pieces))))
    order = sorted(range(len(pieces)), key=lambda number: (number > 0, rank(number, pieces[number])))
    kept, room = {}, size
    for number in order:
        piece = ends(pieces[number], max(size // 2, 80) if len(pieces) > 1 else size - len(GAP))
        if len(piece) + len(GAP) <= room:
            kept[number] = piece
            room -= len(piece) + len(GAP)
    last = len(pieces) - 1
    joined = "".join(
        kept[n] + ("\n" if n + 1 in kept or n == last else f"{GAP[:-1]}\n") for n in sorted(kept)
    )
    return joined.strip() or start(text, size)


def shares(lengths: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    """Divide the room by weight. What a short text leaves goes to the others."""
    sizes, weight = [0] * len(lengths), sum(weights)
    for number in sorted(range(len(lengths)), key=lambda number: lengths[number] / weights[number]):
        sizes[number] = min(lengths[number], max(0, room) * weights[number] // weight)
        room, weight = room - sizes[number], weight - weights[number]
    return sizes
