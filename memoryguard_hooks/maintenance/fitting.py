"""Fitting an unpacked backup to this machine: its projects' ids, its checkouts and its followed files."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..memory import followed, naming, projects
from ..memory.context import Context
from ..storage import tables
from ..storage.database import Database
from ..text.tilde import with_home
from ..transfer.incoming import Incoming, may_be_here
from ..transfer.spool import spooled
from . import files


def add_projects(backup: Context, store: Database) -> list[str]:
    """Give the backup the projects of `store` that it lacks. Returns those that it has under other ids."""
    with spooled() as content, backup.db.transaction():
        for table in ("projects", "aliases"):
            for row in tables.select(store, table):
                content[table].add(row)
        incoming = Incoming(backup, content, accept_rules=False)
        incoming.match_projects()
    return [own for own, there in incoming.project_ids.items() if own != there]


def rename_projects(path: str, ids: dict[str, str]) -> None:
    with files.as_it_is(path) as db, db.transaction():
        for table in _naming_projects(db):
            for pair in ids.items():
                db.run(f"UPDATE OR IGNORE {table} SET project_ref = ?2 WHERE project_ref = ?1", pair)


def names_any(path: str, ids: list[str]) -> bool:
    """Whether a file has a row of one of these projects."""
    query = "SELECT 1 FROM {} WHERE project_ref IN (SELECT value FROM json_each(?)) LIMIT 1"
    with files.as_it_is(path) as db:
        return any(db.value(query.format(table), (json.dumps(ids),)) for table in _naming_projects(db))


def _naming_projects(db: Database) -> list[str]:
    """The quoted names of the tables that have a project's id."""
    query = """SELECT printf('"%w"', t.name) FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name = 'project_ref'"""
    return [table for (table,) in db.run(query)]


def drop_others_checkouts(backup: Context) -> None:
    """Where this machine has another repository at a path, that is neither the project nor authorized."""
    db = backup.db
    names = naming.of_all(db)
    for row in tables.select(db, "aliases"):
        if not may_be_here(row, names.get(row["project_ref"], [])):
            for table in ("aliases", "checkouts"):
                db.run(f"DELETE FROM {table} WHERE alias = :alias", row)
            for source in tables.select(db, "sources", "project_ref = :project_ref", row):
                if Path(source["path"]).is_relative_to(projects.folder(row["alias"])):
                    tables.delete(db, "sources", source["source_id"])


def stop_following_others(backup: Context) -> Iterator[str]:
    """Another machine's file of the same name is no edit of the one imported, and must retire no memory."""
    for row in backup.db.run("SELECT * FROM followed"):
        path = os.path.normpath(os.path.join(row["root"], with_home(row["file"])))
        if followed.stamp(path) != row["stamp"]:
            backup.db.run("DELETE FROM followed WHERE seq = ?", (row["seq"],))
            yield f"No longer followed, as it is missing or differs here: {path}. Import it to follow it."
