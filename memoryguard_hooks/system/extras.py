"""Optional dependencies."""

from .errors import MemoryGuardError


def extra_missing(extra: str) -> MemoryGuardError:
    return MemoryGuardError(
        "extra_missing",
        f'This needs the extra "{extra}". Install MemoryGuard again with it; in its clone, run '
        f'`pip install ".[{extra}]"`, or the same with `pipx install --force` or `uv tool install`.',
    )
