"""What can be wrong inside a SQLite file. No check changes one."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from ..extension.resources import StoreFile
from ..memory.context import Context
from ..storage.database import Database, Migration
from ..storage.schema import MIGRATIONS
from ..storage.tables import JSON, Row
from ..system.errors import MemoryGuardError
from . import files

_EXAMPLES = 5
_OBJECTS = "SELECT type, name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'"
_DRIFT = {(True, True): "altered", (True, False): "missing", (False, True): "extra"}
_MEMORIES = "(SELECT memory_id FROM memories)"
_PROJECTS = "(SELECT project_ref FROM projects)"
_DECISIONS = "(SELECT decision_id FROM decisions)"
# A chain keeps the id of a purged member. In a backup, only the erased reason tells of the purge.
_ONCE_KEPT = """(SELECT memory_id FROM memories UNION SELECT memory_id FROM decisions
    WHERE memory_id NOT NULL AND (operation = 'memory_purge' OR reason = 'Erased by a purge.'))"""
# What came from another machine may name a member that stayed there, such as the text that it corrects.
_ARRIVED = "(SELECT row_key FROM decisions JOIN changes USING (decision_id) WHERE door = 'import')"
# Undo puts rows back one at a time, so the memory file has no foreign keys. These stand in for them.
_REFERENCES = {
    "memories whose successor is gone": f"""SELECT memory_id FROM memories
        WHERE superseded_by NOT NULL AND superseded_by NOT IN {_ONCE_KEPT} AND memory_id NOT IN {_ARRIVED}""",
    "memories whose predecessor is gone": f"""SELECT memory_id
        FROM memories, json_each(supersedes)
        WHERE value NOT IN {_ONCE_KEPT} AND memory_id NOT IN {_ARRIVED}""",
    "memories of an unknown project": f"""SELECT memory_id FROM memories
        WHERE project_ref NOT NULL AND project_ref NOT IN {_PROJECTS}""",
    "memories that no search can find": """SELECT memory_id FROM memories
        WHERE seq NOT IN (SELECT number FROM memory_index_entries)""",
    "index entries without a memory": """SELECT number FROM memory_index_entries
        WHERE number NOT IN (SELECT seq FROM memories)""",
    "conflicts with a missing side": f"""SELECT link_id FROM links
        WHERE memory_id NOT IN {_MEMORIES} OR other_id NOT IN {_MEMORIES}""",
    "feedback on a missing rule": f"SELECT feedback_id FROM feedback WHERE memory_id NOT IN {_MEMORIES}",
    "changes without their decision": f"SELECT row_key FROM changes WHERE decision_id NOT IN {_DECISIONS}",
    "decisions whose undo is gone": f"""SELECT decision_id FROM decisions
        WHERE undone_by NOT NULL AND undone_by NOT IN {_DECISIONS}""",
    "aliases of an unknown project": f"SELECT project_ref FROM aliases WHERE project_ref NOT IN {_PROJECTS}",
    "sources of an unknown project": f"SELECT source_id FROM sources WHERE project_ref NOT IN {_PROJECTS}",
}


def audit(context: Context, *, thorough: bool) -> Row:
    described, problems = [], []
    declared = files.declared(context)
    for done, file in enumerate(declared):
        context.progress(done, len(declared))
        facts = files.describe(context, file)
        found: list[Row] = []
        if facts["state"] in ("ok", "outdated"):
            try:
                found += _inside(context, file, facts["format"], thorough)
            except MemoryGuardError as error:
                facts |= files.failed(error)
        described.append(facts)
        problems += [{"file": facts["name"], "derived": file.derived} | each for each in found + _of(facts)]
    return {"healthy": not problems, "files": described, "problems": problems}


def verify_store(db: Database) -> None:
    """Raise `store_corrupt` for whatever damage would make ordinary use of a memory file fail."""
    db.verify(thorough=True)
    if not (version := db.value("PRAGMA user_version")):
        raise db.corrupt("it holds no store")
    if version > len(MIGRATIONS):
        return
    present = _listed(db.run(_OBJECTS))
    for (kind, name), sql in _made_by(MIGRATIONS[:version]).items():
        if kind == "table" and not present.get((kind, name), "-").startswith(sql.rstrip(" )")):
            raise db.corrupt(f"the table {name} is missing or altered")
    _verify_records(db)


def _verify_records(db: Database) -> None:
    """SQLite checks its own structures, but not the bytes of a value."""
    lists = JSON & {row["name"] for row in db.run("PRAGMA table_info(memories)")}
    valid = " AND ".join(f"json_valid({column})" for column in lists)
    if garbled := sum(not row[0] for row in db.stream(f"SELECT {valid}, * FROM memories")):
        raise db.corrupt(f"{garbled:,} of its records cannot be read")
    sides = " AND ".join(f"json_valid(coalesce({side}, 'null'))" for side in ("before", "after"))
    for _ in db.stream("SELECT * FROM decisions"):
        pass  # Reading them finds bytes that are no text.
    if garbled := db.value(f"SELECT count(*) FROM changes WHERE NOT ({sides})"):
        raise db.corrupt(f"{garbled:,} entries of its ledger cannot be read")


def _problem(check: str, message: str, examples: Sequence[object] = (), count: int = 1) -> Row:
    return {"check": check, "message": message, "count": count, "examples": [*map(str, examples[:_EXAMPLES])]}


def _of(facts: Row) -> list[Row]:
    if facts["state"] == "too_new":
        message = f"A newer MemoryGuard wrote it (format {facts['format']}). Upgrade the package."
        return [_problem("schema_drift", message)]
    checks = {"missing": "missing_database", "damaged": "integrity_check", "unreadable": "integrity_check"}
    return [_problem(checks[facts["state"]], facts["error"])] if facts["state"] in checks else []


def _inside(context: Context, file: StoreFile, version: int, thorough: bool) -> Iterator[Row]:
    with files.as_it_is(file.path, context.patience) as db:
        db.verify(thorough=thorough)
        wanted, present = _made_by(file.migrations[:version]), _listed(db.run(_OBJECTS))
        drift = [
            " is ".join([" ".join(key), _DRIFT[key in wanted, key in present]])
            for key in sorted(wanted.keys() | present.keys())
            if wanted.get(key) != present.get(key)
        ]
        if drift:
            yield _problem("schema_drift", f"Its schema is not that of format {version}.", drift, len(drift))
        if any(wanted[key] != present.get(key) for key in wanted if key[0] == "table"):
            return  # The queries below would not fit it.
        if orphans := [f"{row[0]} -> {row[2]}" for row in db.run("PRAGMA foreign_key_check")]:
            message = "It has rows whose parent row is gone."
            yield _problem("foreign_key_check", message, sorted(set(orphans)), len(orphans))
        if file.path != context.store_path or version != len(file.migrations):
            return
        _verify_records(db)
        for what, query in _REFERENCES.items():
            if ids := [row[0] for row in db.run(query)]:
                # The ids may belong to any group.
                shown = ids if context.caller.operator else []
                yield _problem("dangling_logical_reference", f"It has {what}.", shown, len(ids))


def _made_by(migrations: Sequence[Migration]) -> dict[tuple[str, str], str]:
    with closing(sqlite3.connect(":memory:")) as model:
        for migration in migrations:
            for statement in migration:
                model.execute(statement)
        return _listed(model.execute(_OBJECTS))


def _listed(rows: Iterable[sqlite3.Row]) -> dict[tuple[str, str], str]:
    """The SQL of each object. That of a text index's own tables, with quoted names, is SQLite's business."""
    return {(kind, name): "" if f"'{name}'" in sql else " ".join(sql.split()) for kind, name, sql in rows}
