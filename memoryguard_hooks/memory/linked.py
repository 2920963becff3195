"""Project ids as files other than the store hold them."""

from ..storage.tables import Row
from . import projects
from .context import Context


class Projects:
    """Today's view of stored project ids. A link, or a split's undo, moves no rows of other files."""

    def __init__(self, context: Context) -> None:
        self._db = context.db
        self._names: dict[str, str] = {row[0]: row[1] for row in self._db.run("SELECT * FROM projects")}
        self._linked: dict[str, str] = {}
        for operation, was, became in self._db.run(
            """SELECT operation, json_extract(before, '$.project_ref') AS was,
                json_extract(after, '$.project_ref') AS became
            FROM aliases CROSS JOIN changes ON row_key = alias CROSS JOIN decisions USING (decision_id)
            WHERE operation = 'project_link' AND undone_by IS NULL
                OR operation = 'project_split' AND undone_by NOT NULL AND was NOT NULL
                    AND became NOT IN (SELECT project_ref FROM aliases)
            ORDER BY decisions.seq"""
        ):
            old, new = (was, became) if operation == "project_link" else (became, was)
            self._linked = {each: new if now == old else now for each, now in self._linked.items()} | {
                old: new
            }

    def now(self, project: str) -> str:
        return self._linked.get(project, project)

    def ids(self, project: str) -> list[str]:
        """The ids under which a project's rows may be stored."""
        return [project, *(old for old, new in self._linked.items() if new == project)]

    def describe(self, project: str) -> Row:
        return {"project_ref": self.now(project) or None, "project": self._names.get(self.now(project))}

    def require(self, reference: str) -> str:
        """The project with this id, name or folder."""
        return self.now(projects.require(self._db, reference))
