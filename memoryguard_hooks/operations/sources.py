"""Sources: the project folders whose files the user lets MemoryGuard read."""

import os

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError
from ..governance.ledger import deciding
from ..memory import checkouts, projects
from ..storage import tables
from ..storage.tables import Row


@operation("sources", words="folders authorized 来源 目录 授权")
def list_sources(context: Context) -> list[Row]:
    """List the authorized folders of this project; the user sees every project's."""
    found = tables.select(context.db, "sources", "1 ORDER BY path")
    return [row for row in found if context.caller.operator or row["project_ref"] == context.project]


@operation("sources", changes=True, operator=True)
def source_add(context: Context, *, path: str) -> Row:
    """Authorize a project's folder."""
    folder = os.path.realpath(os.path.expanduser(path))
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
        source = {"source_id": tables.new_id("s"), "project_ref": project, "path": folder}
        source["subfolder"] = os.path.relpath(folder, checkout.root)
        source = decision.put("sources", {**source, "created_at": tables.timestamp()})
        decision.explain("authorized", f"Authorized {folder}.")
    return {**source, "decision_id": decision.id}


@operation("sources", changes=True, operator=True)
def source_remove(context: Context, *, source: str) -> Row:
    """Withdraw a folder's authorization, by its id or path."""
    with deciding(context, "source_remove") as decision:
        folder = os.path.realpath(os.path.expanduser(source))
        # A worktree or a moved checkout has another path than the one that was added.
        with context.elsewhere(folder) as there:
            source = next((each.id for each in there.sources if each.folder == folder), source)
        found = tables.select(context.db, "sources", "source_id = ? OR path = ?", (source, folder))
        if not found:
            raise MemoryGuardError(
                "source_not_found", "No source has that id or path. See `memoryguard source list`."
            )
        decision.remove("sources", found[0]["source_id"])
        decision.explain("withdrawn", f"Withdrew {found[0]['path']}.")
    context.plugins.call("memoryguard_on_source_removed", context=context)
    return {**found[0], "decision_id": decision.id}
