"""Who is calling, from where, and the resources that one call needs."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property

from ..extension.manager import Plugins
from ..storage.database import Database
from ..storage.schema import STORE_FILE, open_store
from ..storage.tables import timestamp
from ..system.errors import MemoryGuardError, log_error
from ..system.hints import TYPE_CHECKING, Any, NamedTuple
from ..system.settings import MODE, Setting, Settings
from ..text.tilde import with_home
from . import bindings, checkouts, projects, team
from .audience import Viewer

if TYPE_CHECKING:
    from typing import Protocol, Self

    from ..storage.runtime import Runtime
    from .deliveries import Given
    from .sources import Source

    class Services(Protocol):
        """What a context is handed by its `App`. The catalog and tasks belong to higher layers."""

        home: str
        plugins: Plugins

        @property
        def catalog(self) -> Any: ...

        def open_tasks(self, patience: float) -> Any: ...


OPERATOR = "operator"
Progress = Callable[[int, int], None]


class Caller(NamedTuple):
    """An identity, which always comes from the door and never from arguments."""

    agent: str
    door: str
    provider: str = ""
    session: str = ""
    subagent: str = ""
    tool_use_id: str = ""
    operator: bool = False

    @property
    def conversation(self) -> str:
        """Names one model context: a subagent shares its parent's session but not what it has read."""
        return f"{self.agent}/{self.session}/{self.subagent}"


class Context:
    """Everything opens on first use and closes with the `with` block."""

    def __init__(
        self,
        app: Services,
        caller: Caller,
        workspace: str = "",
        *,
        settings: Settings | None = None,
        patience: float = 10.0,
        probe: bool = False,
    ) -> None:
        self.app, self.home, self.plugins = app, app.home, app.plugins
        self.caller = caller
        self.workspace = workspace
        self.folder = ""  # Where in it the host was started, if a hook says.
        self.loaded: dict[str, set[str]] = {}  # By path, the lines that the host loads from a file itself.
        self.patience = patience
        self.probe = probe
        self.began = timestamp()
        # Long work reports here, and is stopped by what this raises.
        self.progress: Progress = lambda done, total: None
        self.given: list[Given] = []  # What this call has given a model.
        self.settings = settings or Settings(app.home)

    @cached_property
    def db(self) -> Database:
        # Only an operator makes the first store: one made by a hook would hide that the rules are gone.
        return open_store(self.home, create=self.caller.operator, patience=self.patience)

    @property
    def store_path(self) -> str:
        return os.path.join(self.home, STORE_FILE)

    @cached_property
    def runtime(self) -> Runtime:
        from ..storage.runtime import Runtime

        return Runtime(self.home, keep=not self.probe)

    @cached_property
    def tasks(self) -> Any:
        return self.app.open_tasks(self.patience)

    @cached_property
    def sources(self) -> list[Source]:
        """The folders of this checkout whose files may be read."""
        from .sources import covering

        return covering(self.db, self.checkout, self.project) if self.checkout else []

    def configure(self, setting: Setting, value: object) -> None:
        if setting is MODE and self.settings[MODE] == "paused":
            self.runtime.sweep(everything=True)  # Contexts may have been compacted while no hook was looking.
        self.settings.set(setting, value)
        self.plugins.call("memoryguard_on_switch", context=self)

    def elsewhere(self, workspace: str) -> Context:
        """The same caller in another folder."""
        return Context(self.app, self.caller, workspace, settings=self.settings, patience=self.patience)

    @cached_property
    def group(self) -> str:
        return bindings.SHARED if self.caller.operator else bindings.group_of(self.db, self.caller.agent)

    def choose_group(self, name: str) -> None:
        """Have an operator work in another group than the shared one."""
        if not self.caller.operator or not bindings.exists(self.db, name):
            raise MemoryGuardError(
                "invalid_argument", "There is no such group. See `memoryguard groups list`."
            )
        self.group = name

    @cached_property
    def checkout(self) -> checkouts.Checkout | None:
        return checkouts.locate(self.workspace)

    @cached_property
    def project(self) -> str | None:
        """The current project's id, or None when there is none or nothing was ever stored for it."""
        return projects.find(self.db, self.checkout, self._follow_checkout) if self.checkout else None

    def _follow_checkout(self) -> None:
        """The user changed the repository, whoever happens to notice."""
        if self.probe or not self.checkout:
            return
        user = Context(self.app, Caller(OPERATOR, "git", operator=True), self.checkout.root)
        user.db, user.runtime, user.settings = self.db, self.runtime, self.settings
        user.project = None  # Until the operation has worked it out.
        try:
            with self.db.waiting_at_most(0.5):
                user.call("project_follow")
        except MemoryGuardError as error:  # It must not cost the rules, and the next reader tries again.
            if error.code not in ("busy", "store_unwritable"):
                log_error(self.home, "project", error)

    @cached_property
    def enclosing(self) -> dict[str, str]:
        """The projects whose memories reach the current one too, each with its top folder."""
        found = projects.enclosing(self.db, self.checkout) if self.checkout else {}
        return {project: top for project, top in found.items() if project != self.project}

    @property
    def projects(self) -> tuple[str | None, ...]:
        """The values of `project_ref` that are in view: None for every project's, this one, and those."""
        return (None, self.project, *self.enclosing)

    def require_project(self) -> str:
        """The current project's id, registered if need be."""
        if not self.checkout:
            ways = 'pass its path as project_hint, or use scope "user"'
            ways = 'or use scope "user" (--scope user)' if self.caller.operator else ways
            raise MemoryGuardError(
                "project_required",
                f"No project is open: the home directory is not one. Work in a project's folder, "
                f"{ways} for every project.",
            )
        _ = self.project  # Which follows a checkout that has changed projects.
        # Not cached: a rehearsal takes back the project that it registered.
        vars(self).pop("project", None)
        return projects.register(self.db, self.checkout)

    def take_hint(self, folder: str | None) -> None:
        """Use a caller's word for the project, but only where the host named none."""
        if folder and not self.checkout:
            folder = with_home(folder)
            if not (os.path.isabs(folder) and os.path.isdir(folder)):
                raise MemoryGuardError("invalid_argument", "project_hint must be a folder's absolute path.")
            self.workspace, self.checkout = folder, checkouts.locate(folder)
            for name in ("project", "enclosing", "sources"):
                vars(self).pop(name, None)

    @property
    def viewer(self) -> Viewer:
        role = "subagent" if self.caller.subagent else "main"
        caller = self.caller
        where = (*self.enclosing,), team.Holdings(self)
        return Viewer(caller.agent, self.group, self.project, caller.provider, role, *where)

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """Run a catalog operation as this caller."""
        return self.app.catalog.call(self, operation, arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for name in ("db", "runtime", "tasks"):
            if opened := vars(self).pop(name, None):
                opened.close()
