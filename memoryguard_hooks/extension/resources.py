"""What plugins declare so that `watch` and `storage` can look after their data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..storage.database import Migration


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
