"""Project identity: a stored id, found by any of the repository's aliases."""

import os

from ..storage import tables
from ..storage.database import Database
from ..system.errors import MemoryGuardError
from ..text.tilde import with_home
from .checkouts import Checkout, locate, root_commit


def aliases(checkout: Checkout) -> list[str]:
    """The names a checkout goes by, strongest first. Its own alias is always the first."""
    named = [("git", checkout.git_directory), ("remote", checkout.remote), ("folder", checkout.root)]
    return [f"{kind}:{os.fsencode(name).decode(errors='backslashreplace')}" for kind, name in named if name]


def folder(alias: str) -> str:
    """The folder that an alias names, or "" for a remote."""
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
    return next((checkout.root for checkout in found if aliases(checkout)[0] in known), None)


def find(db: Database, checkout: Checkout) -> str | None:
    """The checkout's project, if it has one. What is new about it is learnt when the store is free."""
    known = {alias: tables.load(db, "aliases", alias) for alias in aliases(checkout)}
    if replaced := _replaced(checkout, known):
        known[replaced] = None
        with db.impatient(), db.transaction():
            tables.delete(db, "aliases", replaced)
    project: str | None = next((row["project_ref"] for row in known.values() if row), None)
    moved_from = []
    if not project and checkout.git_directory and not checkout.remote and (vanished := _vanished(db)):
        commit = root_commit(checkout)
        moved_from = [row for row in vanished if row["root_commit"] == commit]
        # Registering a stranger too spares its next event from starting git again.
        project = moved_from[0]["project_ref"] if moved_from else tables.new_id("p")
    if project and (news := _news(checkout, known)):
        with db.impatient(), db.transaction():
            for row in moved_from[:1]:
                tables.delete(db, "aliases", row["alias"])
            project = _store(db, checkout, project, news)
    return project


def register(db: Database, checkout: Checkout) -> str:
    with db.transaction():
        return find(db, checkout) or _store(db, checkout, tables.new_id("p"), _news(checkout, {}))


def _replaced(checkout: Checkout, known: dict[str, tables.Row | None]) -> str | None:
    """The checkout's own alias, if an unrelated repository has taken its path. A new remote is the sign."""
    own, remote, *_ = [*known.values(), None]
    suspect = own and own["root_commit"] and checkout.remote and not remote
    return own["alias"] if own and suspect and root_commit(checkout) not in ("", own["root_commit"]) else None


def _vanished(db: Database) -> list[tables.Row]:
    rows = tables.select(db, "aliases", "root_commit != '' ORDER BY rowid DESC")
    return [row for row in rows if not os.path.exists(row["alias"].removeprefix("git:"))]


def _news(checkout: Checkout, known: dict[str, tables.Row | None]) -> dict[str, str | None]:
    """Aliases to add or complete, with their root commits."""
    own, *others = aliases(checkout)
    news: dict[str, str | None] = {a: None for a in others if a.startswith("remote:") and not known.get(a)}
    row = known.get(own)
    if not row or row["root_commit"] is None:
        commit = root_commit(checkout) if checkout.git_directory else ""
        if not row or commit is not None:
            news[own] = commit
    return news


def _store(db: Database, checkout: Checkout, project: str, news: dict[str, str | None]) -> str:
    # Another process may have registered this checkout since we looked.
    project = db.value("SELECT project_ref FROM aliases WHERE alias = ?", aliases(checkout)[:1]) or project
    tables.insert(db, "projects", describe(checkout, project), "ON CONFLICT DO NOTHING")
    for alias, commit in news.items():
        row = {"alias": alias, "project_ref": project, "root_commit": commit}
        tables.insert(db, "aliases", row, "ON CONFLICT DO UPDATE SET root_commit = excluded.root_commit")
    return project


def describe(checkout: Checkout, project: str) -> tables.Row:
    name = os.fsencode(checkout.name).decode(errors="replace")
    return {"project_ref": project, "name": name, "created_at": tables.timestamp()}


def resolve(db: Database, reference: str) -> str | None:
    """The project with this id, this folder or, if only one has it, this name."""
    if os.sep in reference or reference in (".", ".."):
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
