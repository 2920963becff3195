"""Times as they are stored, and as the user's own calendar and clock give them."""

from ..system.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import UTC
    from datetime import datetime as datetime
else:
    from _datetime import UTC, datetime  # For hooks: Python 3.11's module first defines it all in Python.


def stored(moment: datetime) -> str:
    """One that has no zone is local."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local(moment: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(moment).astimezone().strftime(form) if moment else "never"


def clock(moment: str) -> str:
    return local(moment, "%H:%M")
