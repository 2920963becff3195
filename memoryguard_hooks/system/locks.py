"""Taking turns with other processes."""

from contextlib import AbstractContextManager

from .errors import MemoryGuardError


def held(path: str, patience: float, refusal: str, code: str = "busy") -> AbstractContextManager[object]:
    """Lock `path` for a `with` block, or raise `refusal` after `patience` seconds."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(path, mode=0o600).acquire(timeout=patience)
    except Timeout as error:
        raise MemoryGuardError(code, refusal) from error
