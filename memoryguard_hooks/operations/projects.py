"""Seeing and mending project identity."""

from ..governance.ledger import Decision, deciding
from ..memory import checkouts, deliveries, projects, records, rules
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .catalog import operation


@operation("projects", operator=True)
def project_list(context: Context) -> list[Row]:
    """List the projects, each with the names it is known by and, if one is still there, its folder."""
    db, current = context.db, context.project
    tally = db.run("SELECT project_ref, count(*) FROM memories WHERE status != 'deleted' GROUP BY 1")
    counts = {row[0]: row[1] for row in tally}
    listed = [
        {
            **project,
            "aliases": [row["alias"] for row in _aliases(context, project["project_ref"])],
            "folder": projects.folder_of(db, project["project_ref"]),
            "memories": counts.get(project["project_ref"], 0),
            "current": project["project_ref"] == current,
        }
        for project in tables.select(db, "projects", "1 ORDER BY name, created_at")
    ]
    return [project for project in listed if project["aliases"] or project["memories"]]


@operation("projects", changes=True, previews=True, operator=True)
def project_link(context: Context, *, project: str) -> Row:
    """Merge the current project, memories and all, into another: its id, name or folder."""
    with deciding(context, "project_link") as decision:
        target = projects.require(context.db, project)
        source = context.require_project()
        if source == target:
            raise MemoryGuardError("invalid_argument", "This folder is already part of that project.")
        for alias in _aliases(context, source):
            decision.put("aliases", {**alias, "project_ref": target})
        _end_mutings(decision, source)
        for table in ("sources", "feedback"):
            for row in tables.select(context.db, table, "project_ref = ?", (source,)):
                decision.put(table, {**row, "project_ref": target})
        _part_exceptions(decision, source, target)
        moved = _move_memories(decision, source, target)
        old, new = (
            context.db.value("SELECT name FROM projects WHERE project_ref = ?", (each,))
            for each in (source, target)
        )
        decision.explain("linked", f"Merged the project {old} into {new}.")
    return {"project_ref": target, "moved": moved, "reason": decision.reason, "decision_id": decision.id}


@operation("projects", changes=True, previews=True, operator=True)
def project_split(context: Context) -> Row:
    """Make the current checkout a new, empty project. The memories stay with the old one."""
    with deciding(context, "project_split") as decision:
        source, checkout = context.require_project(), context.checkout
        assert checkout
        target = tables.new_id("p")
        tables.insert(context.db, "projects", projects.describe(checkout, target))
        own = {"alias": projects.aliases(checkout)[0], "root_commit": checkouts.root_commit(checkout)}
        decision.put("aliases", {**own, "project_ref": target})
        kept = tables.select(context.db, "memories", f"project_ref = ? AND {records.IS_LIVE}", (source,))
        counts = f"{len(kept)}, of which rules: {sum(map(rules.in_force, kept))}"
        left = f"The old one keeps its memories ({counts}), which no longer reach it."
        decision.explain("split", f"This checkout is now a new, empty project. {left}")
    return {
        "project_ref": target,
        "split_from": source,
        "reason": decision.reason,
        "decision_id": decision.id,
    }


def _aliases(context: Context, project: str) -> list[Row]:
    return tables.select(context.db, "aliases", "project_ref = ? ORDER BY alias", (project,))


def _part_exceptions(decision: Decision, source: str, target: str) -> None:
    """An exception for one project must not take a rule from the other."""
    wide = "project_ref IS NULL AND (instr(audience, :source) OR instr(audience, :target))"
    for record in tables.select(decision.db, "memories", wide, {"source": source, "target": target}):
        excluded = [entry for entry in record["audience"] if entry["effect"] == "exclude"]
        ended = [entry for entry in excluded if entry["project_ref"] == source]
        if ended:
            decision.revise(record["memory_id"], audience=[e for e in record["audience"] if e not in ended])
        inherited = any(entry["project_ref"] == target for entry in excluded)
        if record["status"] in records.LIVE and bool(ended) != inherited:
            change = (
                "This folder's exception ends" if ended else "That project's exception now holds here too"
            )
            decision.remarks.append(f"{change}, for {record['memory_id']}, {records.quoted(record)}.")


def _end_mutings(decision: Decision, source: str) -> None:
    """Nor must the other lose an every-project note that was called wrong in this one."""
    wide = """project_ref = ? AND instr(outcome, ?) = 1
        AND memory_id IN (SELECT memory_id FROM memories WHERE project_ref IS NULL)"""
    for report in tables.select(decision.db, "feedback", wide, (source, deliveries.WRONG)):
        decision.remove("feedback", report["feedback_id"])
        decision.remarks.append(f"{report['memory_id']}, which was called wrong here, comes again.")


def _move_memories(decision: Decision, source: str, target: str) -> int:
    found = tables.select(
        decision.db, "memories", "project_ref = :id OR instr(audience, :id)", {"id": source}
    )
    for record in found:
        decision.put("memories", projects.renamed(record, {source: target}))
    return len(found)
