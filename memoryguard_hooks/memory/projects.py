"""Project identity: a stored id, found by any of the repository's aliases."""

import os
from collections.abc import Callable

from ..storage import tables
from ..storage.database import Database
from ..system import platforms
from ..system.errors import MemoryGuardError
from ..text.tilde import with_home
from .checkouts import Checkout, around, at, locate, stamp

_SEEN = "SELECT alias, project_ref, stamp FROM aliases LEFT JOIN checkouts USING (alias)"


def folder(alias: str) -> str:
    """The folder that an alias names, or "" for any other kind."""
    kind, _, path = alias.partition(":")
    return {"git": path.removesuffix(f"{os.sep}.git"), "folder": path}.get(kind, "")


def folder_of(db: Database, project: str) -> str | None:
    """A checkout of the project that is still there."""
    known = [
        row["alias"] for row in tables.select(db, "aliases", "project_ref = ? ORDER BY alias", (project,))
    ]
    places = [row["path"] for row in tables.select(db, "sources", "project_ref = ?", (project,))]
    places += map(folder, known)
    found = filter(None, map(locate, filter(os.path.isdir, places)))
    return next((checkout.root for checkout in found if checkout.alias in known), None)


def find(db: Database, checkout: Checkout, follow: Callable[[], None] | None = None) -> str | None:
    """The checkout's project, if it has one. What is new about it is learnt when the store is free.

    A checkout changes projects only by a decision in the ledger, which `follow` makes.
    """
    known = _stored(db, checkout)
    if not checkout.git_directory or known[1] == stamp(checkout):
        return known[0]
    from .recognition import Sighting

    sighting = Sighting(db, checkout)
    if follow and (sighting.destination is not None or sighting.ousted):
        follow()
        return find(db, checkout)
    project = sighting.project
    if project and sighting.destination is None:
        _ = sighting.root  # Before the lock is taken, since git can be slow.
        with db.impatient(), db.transaction():
            if (now := _stored(db, checkout)) != known:  # Another process has looked since.
                return now[0]
            sighting.store(create(db, name_of(checkout), project))
    return project


def _stored(db: Database, checkout: Checkout) -> tuple[str | None, str | None]:
    """Its project and its stamp."""
    rows = db.run(f"{_SEEN} WHERE alias = ?", (checkout.alias,))
    return (rows[0]["project_ref"], rows[0]["stamp"]) if rows else (None, None)


def register(db: Database, checkout: Checkout) -> str:
    with db.transaction():
        if project := find(db, checkout):
            return project
        project = create(db, name_of(checkout))
        if checkout.git_directory:
            from .recognition import Sighting

            Sighting(db, checkout).store(project)
        else:
            tables.insert(db, "aliases", {"alias": checkout.alias, "project_ref": project, "root_commit": ""})
        return project


def create(db: Database, name: str, project: str | None = None) -> str:
    project = project or tables.new_id("p")
    row = {"project_ref": project, "name": name, "created_at": tables.timestamp()}
    tables.insert(db, "projects", row, "ON CONFLICT DO NOTHING")
    return project


def name_of(checkout: Checkout) -> str:
    return os.fsencode(checkout.name).decode(errors="replace")


def look_again(db: Database, project: str | None = None) -> None:
    """Learn what has changed in the checkouts of one project, or of all, since an agent was last there."""
    for row in db.run(
        f"{_SEEN} WHERE alias GLOB 'git:*' AND project_ref = coalesce(?, project_ref)", (project,)
    ):
        if (checkout := at(row["alias"])) and row["stamp"] != stamp(checkout):
            find(db, checkout)


def enclosing(db: Database, checkout: Checkout) -> dict[str, str]:
    """The projects around a submodule or a folder without git, nearest first, each with its top folder."""
    return {project: outer.root for outer in around(checkout) if (project := find(db, outer))}


def resolve(db: Database, reference: str) -> str | None:
    """The project with this id, this folder or, if only one has it, this name."""
    if platforms.has_separator(reference) or reference in (".", ".."):
        folder = with_home(reference)
        checkout = locate(folder) if os.path.isdir(folder) else None
        return register(db, checkout) if checkout else None
    matches = db.run("SELECT project_ref FROM projects WHERE ? IN (project_ref, name)", (reference,))
    return str(matches[0][0]) if len(matches) == 1 else None


def require(db: Database, reference: str) -> str:
    if project := resolve(db, reference):
        return project
    raise MemoryGuardError(
        "project_not_found", "No single project has that id, name or folder. See `memoryguard project list`."
    )


def renamed(record: tables.Row, ids: dict[str, str]) -> tables.Row:
    """A row with its projects' ids replaced, in its audience too."""

    def swapped(row: tables.Row) -> tables.Row:
        return row | {key: ids[row[key]] for key in ("project_ref", "target_id") if row.get(key) in ids}

    audience = {"audience": list(map(swapped, record["audience"]))} if "audience" in record else {}
    return swapped(record) | audience
