"""What plugins declare for the core's commands: `setup`, `status`, `watch` and `storage`."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from ..storage.database import Migration


class Taken(NamedTuple):
    """What an offer did. `skipped` names each file that it could not read, and says why."""

    summary: str
    skipped: Sequence[str] = ()
    notes: Sequence[str] = ()


class Offer(NamedTuple):
    """Something that `setup` found. Without `take` it is only shown, as when it was taken in before."""

    title: str
    found: str
    question: str = ""
    take: Callable[[], Taken] | None = None
    default: bool = True  # The answer that Enter and `--yes` give.
    skipped: Sequence[str] = ()


class Tally(NamedTuple):
    """A line of `status`. Agents may see it, so it is a number with fixed words, and never stored text."""

    section: Literal["waiting", "week"]
    name: str  # Its key under `--json`.
    number: int
    label: str
    command: str = ""  # What to run next, without `memoryguard`.


class Watch(NamedTuple):
    """`catch_up` runs after changes in `folder`, and returns counts to show. On `busy` it is tried again."""

    folder: str
    catch_up: Callable[[], dict[str, Any]]


class StoreFile(NamedTuple):
    """A SQLite file that exists or is `expected` to. A `derived` one can be made again."""

    path: str
    migrations: Sequence[Migration]
    derived: bool = False
    expected: bool = False
