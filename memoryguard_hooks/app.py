"""The one place that puts the layers together. A door makes an `App`, and a `Context` for each call."""

from __future__ import annotations

from functools import cached_property

from .extension.manager import Plugins
from .system.hints import TYPE_CHECKING
from .system.settings import DISABLED, Settings

if TYPE_CHECKING:
    from .operations.catalog import Catalog
    from .tasks.register import Tasks


class App:
    """One data directory, with its plugins. A hook needs no more, so the rest loads on first use.

    `rescan` looks for plugins again instead of trusting the last scan.
    """

    def __init__(self, home: str, *, settings: Settings | None = None, rescan: bool = False) -> None:
        self.home = home
        # As they were at the start. A door that outlives one call lets each context read them again.
        self.settings = settings or Settings(home)
        self.plugins = Plugins(home, self.settings[DISABLED], rescan=rescan)

    @cached_property
    def catalog(self) -> Catalog:
        from .operations.catalog import Catalog
        from .operations.core import OPERATIONS

        return Catalog(OPERATIONS, self.plugins)

    def open_tasks(self, patience: float) -> Tasks:
        from .tasks.register import Tasks

        return Tasks(self.home, patience)
