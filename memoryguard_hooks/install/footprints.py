"""What we remember about an edited file: our footprint in it, for undoing the install, and a few backups."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..hosts.wants import Scalar
from .transaction import Transaction

BACKUPS_PER_FILE = 5

Setting = tuple[Sequence[str], Scalar]
"""A path, and the value that we gave it."""


class Footprint(NamedTuple):
    original: str | None
    """The file without our parts, or None if we made it."""
    written: str
    """The digest of what we last wrote. While it holds, removal can give back `original` whole."""
    parts: list[str]
    """The places we wrote to."""
    folders: list[str]
    """The folders we made for the file."""
    defaults: Sequence[Setting] = ()
    """The Defaults we added."""
    overrides: Sequence[Setting] = ()
    """The Overrides we switched. Their earlier values are in `original`."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def load(state_dir: str, target: Path) -> Footprint | None:
    try:
        return Footprint(**json.loads(_place(state_dir, "receipts", target).read_bytes()))
    except (OSError, ValueError, TypeError):
        # Removal works without a footprint, so a damaged one must not stand in its way.
        return None


def save(transaction: Transaction, state_dir: str, target: Path, footprint: Footprint | None) -> None:
    data = json.dumps(footprint._asdict()).encode() if footprint else None
    transaction.write(_place(state_dir, "receipts", target), data)


def back_up(state_dir: str, target: Path, data: bytes) -> None:
    """Keep a copy that outlives a rollback, since the rollback itself can fail."""
    folder = _place(state_dir, "config-backups", target)
    numbers = sorted(int(path.stem) for path in folder.glob("*.bak") if path.stem.isdecimal())
    Transaction(Path(state_dir)).write(folder / f"{max(numbers, default=0) + 1}.bak", data)
    for number in numbers[: 1 - BACKUPS_PER_FILE]:
        (folder / f"{number}.bak").unlink(missing_ok=True)


def _place(state_dir: str, kind: str, target: Path) -> Path:
    return Path(state_dir, kind, f"{target.name.lstrip('.')}-{digest(str(target))[:16]}")
