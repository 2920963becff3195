"""Taking a checkout out of its project and into another, with memories."""

from collections.abc import Collection
from functools import partial

from ..memory import checkouts, projects, recognition, records, remotes
from ..memory.checkouts import Checkout
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from .ledger import Decision


def saved_in(db: Database, checkout: Checkout, project: str) -> list[str]:
    """The project's memories that are known to have been said in the checkout."""
    query = """SELECT memory_id FROM saved_in JOIN memories USING (memory_id)
        WHERE alias = ? AND project_ref = ? ORDER BY seq"""
    return [row[0] for row in db.run(query, (checkout.alias, project))]


def move_checkout(decision: Decision, checkout: Checkout, source: str, target: str) -> None:
    """Its remote goes too, if the checkouts that stay have remotes and none has that one."""
    db, context = decision.db, decision.context
    others = recognition.seen(db, "project_ref = ? AND alias != ?", source, checkout.alias)
    remote, in_use = remotes.own(checkout), set(map(recognition.remote_now, others)) - {""}
    for row in tables.select(db, "aliases", "project_ref = ?", (source,)):
        its_remote = row["alias"] == f"remote:{remote}" or row["alias"].endswith(f" {remote}")
        if row["alias"] == checkout.alias or (its_remote and in_use and remote not in in_use):
            decision.put("aliases", row | {"project_ref": target})
    if remote and remote not in in_use and in_use and not recognition.owner(db, remote):
        decision.put("aliases", {"alias": f"remote:{remote}", "project_ref": target, "root_commit": None})
    db.before_commit.append(
        partial(context.plugins.call, "memoryguard_on_split", context=context, source=source, target=target)
    )
    for row in tables.select(db, "sources", "project_ref = ?", (source,)):
        if decision.operation != "project_split" and _holds(checkout, row["path"]):
            decision.put("sources", row | {"project_ref": target})
    # A project is named after its first checkout, which may be the one that leaves.
    if staying := next(filter(None, (checkouts.at(row["alias"]) for row in others)), None):
        names = (projects.name_of(staying), source, projects.name_of(checkout))
        if remote not in in_use:
            db.run("UPDATE projects SET name = ? WHERE project_ref = ? AND name = ?", names)


def move_memories(decision: Decision, checkout: Checkout, ids: Collection[str], target: str) -> int:
    """One that was said in another checkout too is copied. Returns how many live ones the target gains."""
    db, moved, gained = decision.db, set(), 0
    for record in map(decision.record, ids):
        own, source = record["memory_id"], record["project_ref"]
        gained += record["status"] in records.LIVE
        there = projects.renamed(record, {source: target})
        elsewhere = """SELECT 1 FROM saved_in JOIN aliases USING (alias)
            WHERE memory_id = ? AND project_ref = ? AND alias != ?"""
        if not db.value(elsewhere, (own, source, checkout.alias)):
            decision.put("memories", there)
            moved.add(own)
        elif record["status"] in records.LIVE:
            fresh = {"memory_id": tables.new_id("m"), "supersedes": [], "revision": 1}
            decision.put("memories", records.undisputed(there) | fresh)
            db.run("INSERT INTO saved_in VALUES (?, ?)", (fresh["memory_id"], checkout.alias))
    for own in sorted(moved):
        _cut_ties(decision, decision.record(own), target)
    return gained


def _cut_ties(decision: Decision, record: Row, target: str) -> None:
    """What replaced or contradicted a memory of the other project no longer does."""

    def is_apart(other: str) -> bool:
        found = tables.load(decision.db, "memories", other)
        return bool(found and found["project_ref"] not in (None, target))

    own = record["memory_id"]
    for link in tables.select(decision.db, "links", "? IN (memory_id, other_id)", (own,)):
        if is_apart(link["memory_id"]) or is_apart(link["other_id"]):
            decision.remove("links", link["link_id"])
    pairs = [(old, own) for old in record["supersedes"] if is_apart(old)]
    if record["superseded_by"] and is_apart(record["superseded_by"]):
        pairs.append((own, record["superseded_by"]))
    for old, new in pairs:
        decision.revise(new, supersedes=[each for each in decision.record(new)["supersedes"] if each != old])
        if decision.record(old)["status"] == "superseded":
            decision.revise(old, status="active", superseded_by=None)


def _holds(checkout: Checkout, folder: str) -> bool:
    there = checkouts.locate(folder)
    return bool(there and there.alias == checkout.alias)
