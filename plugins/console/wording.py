"""Template filters: times, numbers and codes as people say them."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

_SPANS = {"year": 31_536_000, "month": 2_592_000, "day": 86_400, "hour": 3_600, "minute": 60}


def ago(moment: str | float | None) -> str:
    """How long ago an ISO or Unix time was, with the local time as a tooltip."""
    if not moment:
        return "never"
    when = datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)
    seconds = time.time() - when.timestamp()
    spans = (f"{count(int(seconds // size), unit)} ago" for unit, size in _SPANS.items() if seconds >= size)
    exact = f"{when.astimezone():%Y-%m-%d %H:%M}"
    tag = Markup('<time datetime="{}" title="{}">{}</time>')
    return tag.format(when.isoformat(timespec="seconds"), exact, next(spans, "just now"))


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def compact(number: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"


def clip(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def words(code: str) -> str:
    return code.replace("_", " ").capitalize()


def tilde(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path


FILTERS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (ago, compact, clip, words, tilde)},
    "counted": count,
    "number": "{:,}".format,
}
