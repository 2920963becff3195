"""A rough search of many vectors by their sign bits, with no Python loop over the vectors."""

from collections.abc import Sequence

_BIT_COUNTS = bytes(value.bit_count() for value in range(256))
_EVERY_BYTE = int.from_bytes(bytes(range(256)))
_ONES = int.from_bytes(b"\1" * 256)


def pack(flags: Sequence[bool]) -> bytes:
    return int("".join("01"[flag] for flag in flags), 2).to_bytes(-(-len(flags) // 8))


def of(vector: Sequence[int]) -> bytes:
    return pack([value > 0 for value in vector])


def nearest(vector: Sequence[int], packed: bytes, count: int) -> list[int]:
    """Positions of the `count` vectors in `packed` whose signs differ least from `vector`'s."""
    # The signs of small values are noise. Keeping 255 at most also lets a byte hold each distance.
    strongest = sorted(range(len(vector)), key=lambda at: -abs(vector[at]))[: min(255, len(vector) * 2 // 3)]
    chosen = set(strongest)
    signs, masks = of(vector), pack([at in chosen for at in range(len(vector))])
    total = 0
    for column, (sign, mask) in enumerate(zip(signs, masks, strict=True)):
        differing = ((_EVERY_BYTE ^ sign * _ONES) & mask * _ONES).to_bytes(256).translate(_BIT_COUNTS)
        total += int.from_bytes(packed[column :: len(signs)].translate(differing))
    distances = total.to_bytes(len(packed) // len(signs))
    found: list[int] = []
    for distance in range(256):
        at = -1
        while len(found) < count and (at := distances.find(distance, at + 1)) >= 0:
            found.append(at)
    return found
