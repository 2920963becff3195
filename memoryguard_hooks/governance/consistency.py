"""What must hold after every decision, whichever operation made it."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from ..errors import MemoryGuardError
from ..memory import records, rules
from ..memory.audience import ROLES, Viewer, covers, overlap, reaches
from ..memory.bindings import ANY_GROUP, SHARED
from ..storage import tables
from ..storage.tables import Row
from .judge import compare

if TYPE_CHECKING:
    from .ledger import Decision


def restore(decision: Decision) -> None:
    _close_conflicts(decision)
    if _retire_equivalent_rules(decision):
        _close_conflicts(decision)
    if not decision.context.caller.operator:
        _check_against_locks(decision)
    _check_packs(decision)


def _close_conflicts(decision: Decision) -> None:
    """A link ends when either side retires, and a record with no rival left is active again."""
    db = decision.db
    ids = {after["memory_id"] for _, after in decision.touched("memories") if after}
    for link in (row for pair in decision.touched("links") for row in pair if row):
        ids |= {link["memory_id"], link["other_id"]}
    for link in {link["link_id"]: link for id_ in sorted(ids) for link in records.links(db, id_)}.values():
        ends = {link["memory_id"], link["other_id"]}
        sides = [tables.load(db, "memories", end) for end in ends]
        if any(not side or side["status"] in records.RETIRED for side in sides):
            decision.remove("links", link["link_id"])
            ids |= ends
    for memory_id in sorted(ids):
        record = tables.load(db, "memories", memory_id)
        disputed = any(link["kind"] == "conflict" for link in records.links(db, memory_id))
        if record and record["status"] == "conflicted" and not disputed:
            # A rule that was held back comes into force only by being chosen, not by its rival's going.
            unchosen = record["injection_policy"] == "always" and memory_id != decision.memory_id
            decision.revise(memory_id, status="low_confidence" if unchosen else "active")


def _retire_equivalent_rules(decision: Decision) -> bool:
    """Of two rules with the same words and reach, the locked one stays, or else the one just changed."""
    retired = False
    for _, rule in decision.touched("memories"):
        if not rule or not rules.in_force(rule):
            continue
        same = f"{rules.IN_FORCE} AND digest = ? AND memory_id != ?"
        for other in tables.select(
            decision.db, "memories", same, (tables.digest(rule["body"]), rule["memory_id"])
        ):
            loser, winner = (rule, other) if other["locked"] else (other, rule)
            equivalent = tables.plain(other["body"]) == tables.plain(rule["body"])
            equivalent &= covers(rule, other) and covers(other, rule)
            if equivalent and not loser["locked"] and rules.in_force(decision.record(rule["memory_id"])):
                decision.retire(loser["memory_id"], winner["memory_id"])
                decision.reason += f" The equivalent rule {loser['memory_id']} was retired."
                retired = True
    return retired


def _check_against_locks(decision: Decision) -> None:
    """No agent brings a rule into force against a locked one, even in a project that it cannot see."""
    for before, rule in decision.touched("memories"):
        if not rule or not rules.in_force(rule) or (before and before["revision"] == rule["revision"]):
            continue
        for locked in tables.select(decision.db, "memories", f"{rules.IN_FORCE} AND locked"):
            if overlap(locked, rule) and compare(locked["body"], rule["body"]).relation in (
                "conflict",
                "correction",
            ):
                which = locked["memory_id"] if records.visible(decision.context, locked) else "elsewhere"
                raise MemoryGuardError(
                    "memory_locked",
                    f"As a mandatory rule this would contradict a locked one ({which}). Give it a narrower "
                    "scope, or ask the user to change theirs.",
                )


def _check_packs(decision: Decision) -> None:
    """Refuse a change that takes any pack over its budget. One that only shrinks a pack always passes."""
    changes = [pair for pair in decision.touched("memories") if any(map(rules.in_force, pair))]
    rebound = {after["agent_instance_id"] for _, after in decision.touched("bindings") if after}
    if not rebound and not any(rules.in_force(after) for _, after in changes):
        return
    now = tables.select(decision.db, "memories", rules.IN_FORCE)
    changed = {after["memory_id"] for _, after in changes if after}
    earlier = [rule for rule in now if rule["memory_id"] not in changed]
    earlier += [before for before, _ in changes if before and rules.in_force(before)]
    for viewer in _viewers(decision, now):
        pack = [rule for rule in now if reaches(rule, viewer)]
        before = [] if viewer.agent in rebound else [rule for rule in earlier if reaches(rule, viewer)]
        used, was = rules.budget(pack), rules.budget(before)
        if used["units"] > was["units"] or used["tokens"] > was["tokens"]:
            rules.check(pack, viewer)


def _viewers(decision: Decision, in_force: list[Row]) -> list[Viewer]:
    """Every viewer that these rules can tell apart, those who have yet to join included."""
    entries = [entry for rule in in_force for entry in rule["audience"]]
    bound = tables.select(decision.db, "bindings", "share_group_id IS NOT NULL")
    agents = [(row["agent_instance_id"], row["share_group_id"], row["provider"]) for row in bound]
    groups = {SHARED} | {rule["share_group_id"] for rule in in_force} - {ANY_GROUP}
    providers = {""} | {entry["target_id"] for entry in entries if entry["target_type"] == "provider"}
    agents += product([""], groups, providers)
    projects = {None} | {row["project_ref"] for row in [*in_force, *entries]}
    return [
        Viewer(agent, group, project, provider, role)
        for (agent, group, provider), project, role in product(agents, projects, ROLES)
    ]
