"""The user's operations: choosing whose tickets a project may read."""

import os
from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, note_erased, operation
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row

from . import store
from .reading import Name

Names = Annotated[list[Name], Meta(max_length=100)]


@operation("tickets", changes=True, operator=True)
def tickets_allow(context: Context, *, connection: Name, projects: Names, file: str | None = None) -> Row:
    """Let this project read some repositories or Backlog projects through one of the hosts' MCP servers.
    Each is tried first."""
    from memoryguard_hooks.install.servers import named

    from .connecting import fingerprint, read

    if not context.checkout:
        raise MemoryGuardError("project_required", "Tickets are allowed to one project. Work in its folder.")
    if not (wanted := [_identified(each) for each in projects]):
        raise MemoryGuardError("invalid_argument", "Name a repository or a Backlog project.")
    server, salt = named(context, connection, file), os.urandom(16).hex()
    entry = {"connection": connection, "file": server.file, "folder": context.checkout.root, "salt": salt}
    entry |= {"fingerprint": fingerprint(server, salt), "allowed_at": tables.timestamp()}
    for each in wanted:
        try:
            read(context, entry | each, lambda tracker: tracker.listed("all", 1, None))
        except MemoryGuardError as error:
            raise MemoryGuardError(error.code, f"Nothing was allowed. {each['project']}: {error}") from None
    entry["project_ref"] = context.require_project()
    # The projects that the connection had go on, through the entry as it is now. They keep their ids, by
    # which a restore knows that one was removed.
    held = [row for row in store.here(context) if row["connection"] == connection]
    with store.opened(context) as db, db.transaction():
        for row in held:
            store.delete(db, row["allowance_id"])
        for each in [*held, *({"allowance_id": tables.new_id("a"), **new} for new in wanted)]:
            tables.add_new(db, "allowances", each | entry)
    return {"items": _shown(context, [row for row in store.here(context) if row["connection"] == connection])}


def _identified(project: str) -> Row:
    from .connecting import TRACKERS

    for kind, tracker in TRACKERS.items():
        if tracker.project_shape.fullmatch(project):
            return {"tracker": kind, "project": project.upper() if kind == "backlog" else project}
    raise MemoryGuardError(
        "invalid_argument", "Name a GitHub repository as acme/shop, or a Backlog project by its key, as SHOP."
    )


@operation("tickets", operator=True)
def tickets_allowed(context: Context) -> Row:
    """List what every project may read."""
    return {"items": _shown(context, store.everything(context))}


@operation("tickets", changes=True, operator=True)
def tickets_remove(
    context: Context, *, connection: Name, projects: Names | None = None, project_ref: str | None = None
) -> Row:
    """Stop this project, or the one that project_ref names, reading some projects or all of a connection."""
    owner = Projects(context).require(project_ref) if project_ref else context.project
    rows = [
        row
        for row in store.everything(context)
        if (row["project_ref"], row["connection"]) == (owner, connection)
    ]
    named = {each.lower() for each in projects or []}
    if not rows or named - {row["project"].lower() for row in rows}:
        raise MemoryGuardError(
            "tickets_not_allowed",
            "Nothing was removed: this project does not have that. See `memoryguard tickets list`.",
        )
    rows = [row for row in rows if not named or row["project"].lower() in named]
    note_erased(context.home, [row["allowance_id"] for row in rows])
    with store.opened(context) as db, db.transaction():
        for row in rows:
            store.delete(db, row["allowance_id"])
    return {"items": _shown(context, rows)}


def _shown(context: Context, rows: list[Row]) -> list[Row]:
    projects = Projects(context)
    names = ("project_ref", "connection", "tracker", "project", "file", "allowed_at")
    return [
        {name: row[name] for name in names} | {"allowed_to": projects.describe(row["project_ref"])["project"]}
        for row in rows
    ]
