"""When a memory ends. Only its writer says so: nothing is retired for its age."""

from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError

# The condition of the index `memories_ending`, which makes asking cost nothing.
_ENDING = "expires_at IS NOT NULL AND status IN ('active', 'conflicted', 'low_confidence')"


def moment(text: str) -> str | None:
    """A date or a time in the store's form, or None for "". A day ends at its local midnight."""
    from datetime import datetime, timedelta

    from ..text import times

    if not (text := text.strip()):
        return None
    try:
        end = datetime.fromisoformat(text) + timedelta(days=len(text) <= len("2027-01-31"))
        stored = times.stored(end)
    except (ValueError, OverflowError):
        raise MemoryGuardError(
            "invalid_argument",
            "expires_at must be a date or a time, such as 2027-01-31 or 2027-01-31T09:30Z.",
        ) from None
    if stored <= (now := tables.timestamp()):
        raise MemoryGuardError(
            "invalid_argument",
            f"expires_at is past: it is now {now[:16]}Z. Give a later time, or leave it out.",
        )
    return stored


def is_over(record: Row) -> bool:
    return bool(record["expires_at"] and record["expires_at"] <= tables.timestamp())


def lasts_as_long(record: Row, other: Row) -> bool:
    """Whether `record` is there for as long as `other` is."""
    own, others = record["expires_at"], other["expires_at"]
    return not own or bool(others and own >= others)


def due(db: Database) -> list[Row]:
    """The records in use whose time is over."""
    return tables.select(db, "memories", f"{_ENDING} AND expires_at <= ?", (tables.timestamp(),))
