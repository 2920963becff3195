"""Memories that came from a person's own files in a project, and so are nothing for a teammate."""

import shutil
from collections.abc import Iterable

from ..memory import origins, projects
from ..storage.database import Database
from ..storage.tables import Row
from ..system import git

_PERSONAL = (".local.md", ".override.md")


def only_from_them(db: Database, project: str, found: Iterable[Row]) -> dict[str, str]:
    """The ids of those that only such files gave, each with a file: CLAUDE.local.md, or one that git ignores.

    An agent that repeats a file adds nothing, but the user who says it does.
    """
    files = {
        record["memory_id"]: [source["file"] for source in record["provenance"] if "file" in source]
        for record in found
        if "file" in record["provenance"][0] and not any(map(origins.is_users_word, record["provenance"]))
    }
    names = {name for some in files.values() for name in some if origins.is_in_project(name)}
    root = projects.folder_of(db, project)
    private = {name for name in names if name.endswith(_PERSONAL) or (root and _is_ignored(root, name))}
    return {memory_id: some[0] for memory_id, some in files.items() if private.issuperset(some)}


def _is_ignored(root: str, name: str) -> bool:
    """Git is asked, since the patterns may be in the user's own config, and spare what is tracked."""
    status = git.ask(root, "check-ignore", "--quiet", "--", name, seconds=30)[0]
    # Without git, nothing is. If git is there and gives no answer, the file stays private.
    return status == 0 or (status is None and bool(shutil.which("git")))
