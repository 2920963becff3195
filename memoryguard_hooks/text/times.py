"""Stored times, as the user's own calendar and clock give them."""

from datetime import datetime


def local(moment: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(moment).astimezone().strftime(form) if moment else "never"


def clock(moment: str) -> str:
    return local(moment, "%H:%M")
