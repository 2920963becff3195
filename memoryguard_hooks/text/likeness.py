"""How much of their spelling two texts share, in any script."""

_MAX_PAIRS = 50_000


def likeness(first: str, second: str) -> float:
    """From 0 to 1."""
    return _shared(_pieces(first), _pieces(second))


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many pieces are the same at the start, and how many of the rest at the end."""
    head = _common_start(old, new)
    return head, _common_start(old[head:][::-1], new[head:][::-1])


def _common_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def paired(old: dict[int, str], new: dict[int, str], least: float) -> dict[int, int]:
    """The key of the new text that each old one has become, if any. The likest pair off first."""
    if not 0 < len(old) * len(new) <= _MAX_PAIRS:
        return {}
    before, after = ({key: _pieces(text) for key, text in texts.items()} for texts in (old, new))
    scored = ((_shared(before[was], after[now]), was, now) for was in before for now in after)
    found: dict[int, int] = {}
    for _, was, now in sorted((each for each in scored if each[0] >= least), reverse=True):
        if was not in found and now in after:
            del after[now]
            found[was] = now
    return found


def _pieces(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(max(1, len(text) - 2))}


def _shared(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
