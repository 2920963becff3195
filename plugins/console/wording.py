"""Template filters: times, numbers and codes as people say them."""

import os
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from memoryguard_hooks import Context
from memoryguard_hooks.memory.notes import age
from memoryguard_hooks.text.times import local

_OUTCOMES = {
    "created": "Remembered",
    "deduplicated": "Already known",
    "superseded": "Replaced",
    "conflicted": "Conflict",
    "updated": "Edited",
    "muted": "Not here",
    "undone": "Undo",
}


def agent_names(context: Context) -> dict[str, str]:
    titles = {name: provider.title for name, provider in context.plugins.providers().items()}
    return {**titles, context.caller.agent: "You"}


def ago(moment: str | float | None) -> str:
    """How long ago an ISO or Unix time was, with the local time as a tooltip."""
    if not moment:
        return "never"
    when = datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)
    exact = when.astimezone().isoformat(timespec="seconds")
    return Markup('<time datetime="{}" title="{}">{}</time>').format(exact, local(exact), age(exact))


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


def outcome(code: str) -> str:
    return _OUTCOMES.get(code) or words(code)


def once(reason: str) -> str:
    """An undo's reason may list every decision by its id."""
    several = re.fullmatch(r"Undoes d_\w+(?:, d_\w+)+\.", reason)
    return f"Undoes {reason.count('d_'):,} decisions of one conversation." if several else reason


def labelled(values: Iterable[str], label: Callable[[str], str] = words) -> list[tuple[str, str]]:
    """Options for `ui.select`."""
    return [(value, label(value)) for value in values]


def tilde(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path


FILTERS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (ago, compact, clip, words, outcome, once, labelled, tilde)},
    "counted": count,
    "number": "{:,}".format,
}
