"""What the user has allowed: one row for each project of ours, MCP server and project of that server's.

A row says where the server's entry is, and holds none of it.
"""

import os
from contextlib import closing

from memoryguard_hooks import Context, Database, Restoring
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row

MIGRATIONS = [
    (
        """CREATE TABLE allowances (
            allowance_id TEXT PRIMARY KEY, project_ref TEXT NOT NULL, connection TEXT NOT NULL,
            project TEXT NOT NULL COLLATE NOCASE,  -- a repository, or a Backlog project's key
            tracker TEXT NOT NULL, file TEXT NOT NULL, folder TEXT NOT NULL,
            salt TEXT NOT NULL, fingerprint TEXT NOT NULL, allowed_at TEXT NOT NULL,
            UNIQUE (project_ref, connection, project)
        )""",
    )
]


def path(context: Context) -> str:
    return os.path.join(context.home, "tickets.db")


def opened(context: Context) -> closing[Database]:
    return closing(Database(path(context), MIGRATIONS, patience=context.patience))


def everything(context: Context) -> list[Row]:
    if not os.path.exists(path(context)):
        return []
    with opened(context) as db:
        rows = db.run("SELECT * FROM allowances ORDER BY connection, project, allowed_at DESC")
    projects = Projects(context)
    return [dict(row) | {"project_ref": projects.now(row["project_ref"])} for row in rows]


def here(context: Context) -> list[Row]:
    return [row for row in everything(context) if row["project_ref"] == context.project]


def delete(db: Database, allowance_id: str) -> None:
    db.run("DELETE FROM allowances WHERE allowance_id = ?", (allowance_id,))


def prepare(restoring: Restoring) -> None:
    """No restore gives back what the user took away."""
    with opened(restoring.backup) as theirs, theirs.transaction():
        for (allowance_id,) in theirs.run("SELECT allowance_id FROM allowances"):
            if allowance_id in restoring.erased:
                delete(theirs, allowance_id)


def merge(restoring: Restoring) -> dict[str, int]:
    with opened(restoring.here) as ours, opened(restoring.backup) as theirs, ours.transaction():
        rows = theirs.run("SELECT * FROM allowances")
        return {"allowed projects": sum(tables.add_new(ours, "allowances", row) for row in rows)}
