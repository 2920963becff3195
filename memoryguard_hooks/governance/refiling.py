"""What an undo must mind when it takes folders back to an earlier project.

`moves` are the changes to aliases of the decision that is undone.
"""

from ..memory import checkouts, projects, records, remotes
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row


def learnt_since(db: Database, moves: list[Row]) -> list[Row]:
    """What goes back too: clones found by a remote that moves, and moving folders' new remotes."""
    ways = {move["row_key"]: move for move in moves if move["before"]}
    others = {row["alias"]: row for row in tables.select(db, "aliases") if ways and row["alias"] not in ways}
    used = {alias: _remote(alias) for alias in (*ways, *others)}
    in_use = {used[alias] for alias in others}
    leaders = {alias: used[alias] for alias in others}
    leaders |= {used[alias]: alias for alias in ways if used[alias] not in in_use}
    return [
        row | {"project_ref": move["before"]["project_ref"]}
        for alias, row in others.items()
        if (move := ways.get(leaders[alias])) and move["after"]["project_ref"] == row["project_ref"]
    ]


def _remote(alias: str) -> str:
    """The alias of a folder's remote, or ""."""
    checkout = checkouts.locate(projects.folder(alias))
    return f"remote:{remote}" if checkout and (remote := remotes.own(checkout)) else ""


def stranded(db: Database, moves: list[Row]) -> dict[str, str]:
    """The memories that were saved since, in a project that would be left with no folder, by decision."""
    leaving = {row["alias"] for row in (*learnt_since(db, moves), *(move["after"] for move in moves))}
    aliases = tables.select(db, "aliases") if moves else []
    staying = {row["project_ref"] for row in aliases if row["alias"] not in leaving}
    later = f"""SELECT decision_id, row_key FROM memories JOIN changes ON row_key = memory_id
        WHERE project_ref = :project AND {records.IS_LIVE}
            AND changes.seq > (SELECT max(seq) FROM changes WHERE decision_id = :decision_id)
            AND json_extract(before, '$.project_ref') IS NOT :project ORDER BY changes.seq DESC LIMIT 10"""
    return {
        decision_id: memory_id
        for project in {move["after"]["project_ref"] for move in moves} - staying
        for decision_id, memory_id in db.run(
            later, {"project": project, "decision_id": moves[0]["decision_id"]}
        )
    }
