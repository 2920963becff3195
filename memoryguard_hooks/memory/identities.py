from ..storage import tables
from ..storage.database import Database


def portable(db: Database, project: str) -> list[str]:
    return sorted(
        r["alias"]
        for r in tables.select(db, "aliases", "project_ref = ? AND alias LIKE 'remote:%'", (project,))
    )


def adopt(db: Database, names: list[str], name: str) -> str:
    with db.transaction():
        if row := tables.load(db, "aliases", names[0]):
            return str(row["project_ref"])
        own = tables.new_id("p")
        tables.insert(db, "projects", {"project_ref": own, "name": name, "created_at": tables.timestamp()})
        tables.insert(db, "aliases", {"alias": names[0], "project_ref": own, "root_commit": None})
        return own
