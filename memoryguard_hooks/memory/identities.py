"""A project's identity between machines: the names that it sends, and the project that others' names mean."""

from ..storage import tables
from ..storage.database import Database
from ..system.errors import MemoryGuardError
from . import naming, projects


def portable(db: Database, project_ref: str) -> list[str]:
    """Its names, sorted. It has none without git, or with neither a remote nor a history of its own."""
    projects.look_again(db, project_ref)
    return naming.of(db, project_ref)


def adopt(db: Database, names: list[str], name: str) -> str:
    """The project that those names mean here. It is made if need be, for a later clone to find."""
    names = sorted(filter(naming.is_name, names))
    roots = [each for each in names if each.startswith("root:")]
    if not (roots or naming.addresses(names)):
        raise MemoryGuardError(
            "invalid_argument", "Its project has no name such as remote:github.com/acme/shop. Give it one."
        )
    with db.transaction():
        projects.look_again(db)
        project = naming.match(names, naming.of_all(db), name)
        if not project and not naming.addresses(names):
            # A name that fits several projects here has got one of its own before.
            row = tables.load(db, "aliases", max(roots, key=len))
            project = row["project_ref"] if row else None
        project = project or projects.create(db, name or "unnamed")
        naming.learn(db, project, names)
        return project
