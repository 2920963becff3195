"""Seeing and mending project identity."""

from ..governance import parting
from ..governance.ledger import Decision, deciding
from ..lifecycle import telling
from ..memory import deliveries, projects, records, rules
from ..memory.context import Context
from ..memory.recognition import Sighting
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
        moved = _link(decision, source, target)
    return {"project_ref": target, "moved": moved, "reason": decision.reason, "decision_id": decision.id}


def _link(decision: Decision, source: str, target: str) -> int:
    _end_mutings(decision, source)
    for table in ("aliases", "sources", "feedback"):
        for row in tables.select(decision.db, table, "project_ref = ?", (source,)):
            decision.put(table, {**row, "project_ref": target})
    _part_exceptions(decision, source, target)
    moved = _move_memories(decision, source, target)
    old, new = _name(decision.context, source), _name(decision.context, target)
    decision.explain("linked", f"Merged the project {old} into {new}.")
    return moved


@operation("projects", changes=True, previews=True, operator=True)
def project_split(context: Context, *, with_memories: bool = False, take: list[str] | None = None) -> Row:
    """Make the current checkout a new project. Memories stay with the old one, unless they are asked for.

    `with_memories` takes those known to have been saved in this checkout, and `take` those with these ids.
    """
    with deciding(context, "project_split") as decision:
        db, source, checkout = context.db, context.require_project(), context.checkout
        assert checkout
        ids = parting.saved_in(db, checkout, source) if with_memories else []
        for record in (records.get(context, each) for each in take or []):
            if record["project_ref"] != source:
                raise MemoryGuardError(
                    "invalid_argument", f"{record['memory_id']} is not this project's own."
                )
            ids.append(record["memory_id"])
        target = projects.create(db, projects.name_of(checkout))
        parting.move_checkout(decision, checkout, source, target)
        moved = parting.move_memories(decision, checkout, dict.fromkeys(ids), target)
        db.run("UPDATE checkouts SET inherited = 0 WHERE alias = ?", (checkout.alias,))
        made = f"a new project, with memories: {moved}" if moved else "a new, empty project"
        decision.explain("split", f"This checkout is now {made}. {_left(context, source)}")
    return {
        "project_ref": target,
        "split_from": source,
        "moved": moved,
        "reason": decision.reason,
        "decision_id": decision.id,
    }


@operation("projects", changes=True, operator=True)
def project_follow(context: Context) -> Row:
    """Follow a checkout that has become another repository. This happens by itself at its next use."""
    db, checkout = context.db, context.checkout
    if not (checkout and checkout.git_directory):
        return {"reason": "", "decision_id": None}
    with db.transaction():
        sighting = Sighting(db, checkout)
        source, target, reason, decision_id = sighting.project, sighting.destination, "", None
        if source and target is not None:
            decision = _leave(context, sighting, source, target)
            reason, decision_id = (
                f"{decision.reason} To take it back: memoryguard undo {decision.id}",
                decision.id,
            )
        elif sighting.ousted:
            old = sighting.ousted["project_ref"]
            projects.register(db, checkout)
            if db.value(f"SELECT 1 FROM memories WHERE project_ref = ? AND {records.IS_LIVE}", (old,)):
                reason = (
                    f"{checkout.root} is another repository than before, so it does not get the earlier "
                    f"one's memories. If it should: memoryguard project link {old}"
                )
    telling.warn(context, reason and f"MemoryGuard: {reason}")
    return {"reason": reason, "decision_id": decision_id}


def _leave(context: Context, sighting: Sighting, source: str, target: str) -> Decision:
    checkout, is_whole = sighting.checkout, bool(target) and sighting.is_whole_project
    context.project = target = target or projects.create(context.db, projects.name_of(checkout))
    with deciding(context, "project_link" if is_whole else "project_follow") as decision:
        sighting.store(source, leaving=True)
        if is_whole:
            _link(decision, source, target)
        else:
            ids = parting.saved_in(context.db, checkout, source)
            parting.move_checkout(decision, checkout, source, target)
            moved = parting.move_memories(decision, checkout, ids, target)
            now = f"With its new remote, {checkout.root} is the project {_name(context, target)}"
            decision.explain(
                "split", f"{now}, and keeps what was saved in it ({moved}). {_left(context, source)}"
            )
        for alias in sighting.aliases[1:]:
            if not tables.load(context.db, "aliases", alias):
                decision.put("aliases", {"alias": alias, "project_ref": target, "root_commit": None})
    return decision


def _left(context: Context, source: str) -> str:
    kept = tables.select(context.db, "memories", f"project_ref = ? AND {records.IS_LIVE}", (source,))
    counts = f"{len(kept)}, of which rules: {sum(map(rules.in_force, kept))}"
    left = f"The old one keeps its memories ({counts}), which no longer reach it."
    return left + " To fetch one: `memoryguard memory edit ID --scope project`." * bool(kept)


def _name(context: Context, project: str) -> str:
    return str(context.db.value("SELECT name FROM projects WHERE project_ref = ?", (project,)))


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
