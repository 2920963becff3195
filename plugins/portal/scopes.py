"""Which scopes there are, and the walls around a client that holds some."""

import re
from collections.abc import Iterable
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError, Operation
from memoryguard_hooks.memory.context import Caller
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import log_error
from memoryguard_hooks.system.settings import DISABLED, Settings

from . import AUTHOR_PREFIX, Scope

BUILT_IN = [
    Scope(
        "knowledge:read",
        "Search and read the project's active memories and library.",
        ("portal_search", "portal_fetch"),
    ),
    Scope(
        "journal:read", "Read the project's task journal.", ("journal_list", "journal_read", "journal_export")
    ),
    Scope(
        "journal:write",
        "Start tasks, add to them and change their status.",
        ("journal_create", "journal_append", "journal_set_status"),
        needs=("journal:read",),
    ),
]
_OURS = {name for scope in BUILT_IN for name in scope.operations}
_NEVER = ("history", "quarantine", "vault")


def reachable(operation: Operation | None) -> bool:
    """Of MemoryGuard's own operations, only the portal's and the `grantable` are: many others lead on to what
    must stay closed, as `invoke` does, or `memory_list` when it is asked for quarantined records."""
    if not operation or operation.operator or operation.domain in _NEVER:
        return False
    foreign = not operation.run.__module__.startswith("memoryguard_hooks.")
    return operation.name in _OURS or operation.grantable or foreign


def offered(context: Context) -> dict[str, Scope]:
    """The built-in scopes, then the plugins'. A faulty one is logged and left out."""
    operations = context.app.catalog.operations
    scopes = {scope.name: scope for scope in BUILT_IN}
    for given in context.plugins.collect("memoryguard_scopes", Scope):
        if fault := _fault(given, scopes, operations):
            log_error(context.home, "the portal's scopes", MemoryGuardError("plugin_failed", fault))
        else:
            scopes[given.name] = given
    return scopes


def _fault(scope: Scope, known: dict[str, Scope], operations: dict[str, Operation]) -> str:
    if not all(isinstance(each, list | tuple) for each in (scope.operations, scope.needs)):
        return f"The scope {scope.name} must have lists for its operations and needs."
    if not (isinstance(scope.name, str) and re.fullmatch(r"[a-z][a-z0-9_.:-]{0,63}", scope.name)):
        return f"{scope.name!r} is no name for a scope. Use one such as notes:read."
    if scope.name in known:
        return f"There is already a scope {scope.name}."
    if missing := [name for name in map(str, scope.needs) if name not in known]:
        return f"The scope {scope.name} needs {missing[0]}, which must be offered before it."
    if closed := [name for name in map(str, scope.operations) if not reachable(operations.get(name))]:
        return f"The scope {scope.name} names {closed[0]}, which is unknown or closed to the portal."
    return ""


def checked(names: Iterable[str], scopes: dict[str, Scope]) -> list[str]:
    """A choice of scopes in their usual order, if it is whole."""
    chosen = set(names)
    if not chosen or not chosen <= scopes.keys():
        raise MemoryGuardError("invalid_scope", f"Choose one or more of: {', '.join(scopes)}.")
    for name in sorted(chosen):
        for needed in set(scopes[name].needs) - chosen:
            raise MemoryGuardError("invalid_scope", f"{name} needs {needed}. Choose both or leave it out.")
    return [name for name in scopes if name in chosen]


def with_needs(names: Iterable[str], scopes: dict[str, Scope]) -> list[str]:
    """The known ones of these scopes and all that they need, in their usual order."""
    chosen = set(names)
    for scope in reversed(scopes.values()):  # A scope needs only earlier ones.
        chosen |= set(scope.needs) if scope.name in chosen else set()
    return [name for name in scopes if name in chosen]


def switched_off(home: str) -> list[str]:
    """The plugins that are off now, which a server cannot take from its start."""
    return list(Settings(home)[DISABLED])


class Guest(Context):
    """A client's context. Its project and group come from the exposure, so it never needs a binding."""

    def __init__(self, host: Context, grant: Row) -> None:
        session = f"{grant['client_id']}/{grant['grant_id']}"
        # No agent can be bound under a name with a colon, so a client cannot pass for one.
        caller = Caller(AUTHOR_PREFIX + grant["client_name"], "portal", session=session)
        super().__init__(host.app, caller, grant["folder"])
        self.group, self.project = grant["share_group_id"], grant["project_ref"]

    def require_project(self) -> str:
        return str(self.project)

    def take_hint(self, folder: str | None) -> None:
        """The user chose the project."""

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """A plugin's operation is no way round the wall either."""
        catalog = self.app.catalog
        if not reachable(catalog.find(self, operation)):
            raise MemoryGuardError("insufficient_scope", f"{operation} is closed to the portal's clients.")
        return catalog.call(self, operation, arguments)
