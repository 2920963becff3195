"""Sources: the project folders whose files the user lets MemoryGuard read."""

import os

from ..governance.ledger import deciding
from ..memory import checkouts, projects
from ..memory.checkouts import Checkout
from ..memory.context import Context
from ..memory.sources import covering
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.platforms import is_within
from ..text.tilde import with_home
from .catalog import operation


@operation("sources", words="folders authorized 来源 目录 授权")
def list_sources(context: Context) -> list[Row]:
    """List the authorized folders of this project; the user sees every project's."""
    found = tables.select(context.db, "sources", "1 ORDER BY path")
    return [
        _as_now(context, row)
        for row in found
        if context.caller.operator or row["project_ref"] == context.project
    ]


@operation("sources", changes=True, operator=True)
def source_add(context: Context, *, path: str) -> Row:
    """Authorize a project's folder."""
    folder = os.path.realpath(with_home(path))
    checkout = checkouts.locate(folder) if os.path.isdir(folder) else None
    if not checkout:
        raise MemoryGuardError(
            "invalid_argument",
            f"{folder} is not a project's folder. Name one that exists, other than your home.",
        )
    with deciding(context, "source_add", unless_idle=True) as decision:
        for source in tables.select(context.db, "sources", "path = ?", (folder,)):
            return {**source, "decision_id": None}
        project = projects.register(context.db, checkout)
        if source_id := _covering(context, checkout, project, folder):
            (source,) = tables.select(context.db, "sources", "source_id = ?", (source_id,))
            return {**_as_now(context, source), "decision_id": None}
        source = {"source_id": tables.new_id("s"), "project_ref": project, "path": folder}
        source["subfolder"] = os.path.relpath(folder, checkout.root)
        source = decision.put("sources", {**source, "created_at": tables.timestamp()})
        decision.explain("authorized", f"Authorized {folder}.")
    return {**source, "decision_id": decision.id}


@operation("sources", changes=True, operator=True)
def source_remove(context: Context, *, source: str) -> Row:
    """Withdraw a folder's authorization, by its id or path."""
    folder = os.path.realpath(with_home(source))
    with context.elsewhere(folder) as there:
        checkout, project = there.checkout, there.project
    with deciding(context, "source_remove") as decision:
        source = _covering(context, checkout, project, folder) or source
        found = tables.select(context.db, "sources", "source_id = ? OR path = ?", (source, folder))
        if not found:
            raise MemoryGuardError(
                "source_not_found", "No source has that id or path. See `memoryguard source list`."
            )
        removed = _as_now(context, found[0])
        decision.remove("sources", removed["source_id"])
        # The source of a clone that has been deleted would take its place.
        while other := _covering(context, checkout, project, folder):
            decision.remove("sources", other)
        decision.explain("withdrawn", f"Withdrew {removed['path']}.")
    context.plugins.call("memoryguard_on_source_removed", context=context)
    with context.elsewhere(removed["path"]) as there:
        above = [each.folder for each in there.sources if is_within(removed["path"], each.folder)]
    return {**removed, "still_read_in": above[0] if above else None, "decision_id": decision.id}


def _covering(context: Context, checkout: Checkout | None, project: str | None, folder: str) -> str | None:
    """The source that is this folder: a worktree or a moved checkout has another path than was added."""
    found = covering(context.db, checkout, project) if checkout else []
    return next((each.id for each in found if each.folder == folder), None)


def _as_now(context: Context, source: Row) -> Row:
    """The source with its present path, if its checkout has moved."""
    root = None if os.path.isdir(source["path"]) else projects.folder_of(context.db, source["project_ref"])
    return {**source, "path": os.path.normpath(os.path.join(root, source["subfolder"]))} if root else source
