"""The gate that every decision ends in, whichever operation made it: one judging, and one set of checks."""

from __future__ import annotations

from ..memory import expiry, linked, projects, records, rules, team
from ..memory.audience import contexts, covers, reaches
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.hints import TYPE_CHECKING
from . import checking, disputes

if TYPE_CHECKING:
    from .ledger import Decision


def close(decision: Decision) -> None:
    _follow_links(decision)
    _outlive_expiry(decision)
    disputes.review(decision)
    disputes.set_statuses(decision)
    if _retire_equivalent_rules(decision):
        disputes.review(decision)
        disputes.set_statuses(decision)
    checking.settle(decision)
    _leave_words_to_files(decision)
    if not decision.context.caller.operator:
        for before, after in decision.touched("memories"):
            _check_powers(decision, before, after)
    _check_packs(decision)


def _follow_links(decision: Decision) -> None:
    """An undo can put a record back into a project that has since been merged into another."""
    for record in decision.changed_records():
        included = [entry for entry in record["audience"] if entry["effect"] == "include"]
        for project in {each["project_ref"] for each in (record, *included)} - {None}:
            if not decision.db.value("SELECT 1 FROM aliases WHERE project_ref = ?", (project,)):
                now = {project: linked.Projects(decision.context).now(project)}
                decision.put("memories", projects.renamed(decision.record(record["memory_id"]), now))


def _outlive_expiry(decision: Decision) -> None:
    """What is brought back after its end is meant to stay."""
    for before, after in decision.touched("memories"):
        revived = (
            before and after and before["status"] not in records.OPEN and after["status"] in records.OPEN
        )
        if revived and after and expiry.is_over(after) and decision.context.caller.door != "import":
            decision.revise(after["memory_id"], expires_at=None)
            decision.remarks.append(f"{after['memory_id']} no longer expires.")


def _retire_equivalent_rules(decision: Decision) -> bool:
    """Of two rules with the same words and reach, the locked one stays, or else the one just changed."""
    retired = False
    for _, rule in decision.touched("memories"):
        # An undo puts back what stood together before.
        if not rule or not rules.in_force(rule) or decision.operation == "decision_undo":
            continue
        same = f"{rules.IN_FORCE} AND digest = ? AND memory_id != ?"
        for other in tables.select(
            decision.db, "memories", same, (tables.digest(rule["body"]), rule["memory_id"])
        ):
            loser, winner = (rule, other) if other["locked"] else (other, rule)
            equivalent = tables.plain(other["body"]) == tables.plain(rule["body"])
            equivalent &= covers(rule, other) and covers(other, rule) and decision.may_change(loser)
            equivalent &= expiry.lasts_as_long(winner, loser)
            equivalent &= not checking.lacking(winner, records.stopping(loser))
            if equivalent and not loser["locked"] and rules.in_force(decision.record(rule["memory_id"])):
                decision.retire(loser["memory_id"], winner["memory_id"])
                decision.remarks.append(f"The equivalent rule {loser['memory_id']} was retired.")
                retired = True
    return retired


def _leave_words_to_files(decision: Decision) -> None:
    """A change to the team's record would be lost with the next change of its file."""
    fields = ("body", "injection_policy", "locked", "checks", "priority", "expires_at", *tables.CUES)
    for before, after in decision.touched("memories"):
        if not (before and after and team.owns(before)):
            continue
        if not after["project_ref"] or any(before[name] != after[name] for name in fields):
            raise MemoryGuardError(
                "memory_locked",
                f"That would change {after['memory_id']}, which is the team's. Edit "
                f"{before['provenance'][0].get('file', 'its file')}, or delete the memory to do without it.",
            )


def _check_powers(decision: Decision, before: Row | None, after: Row | None) -> None:
    """By no route does an agent change a locked record, set a lock, or alter other projects' rules."""
    if not after or _weight(before) == _weight(after):
        return
    if after["locked"] or (before and records.reserved(before)):
        raise MemoryGuardError(
            "memory_locked", f"That would change {after['memory_id']}, which only the user may. Ask them."
        )
    here = decision.context.project

    def elsewhere(record: Row | None) -> Row | None:
        if not record or not rules.in_force(record) or (here and record["project_ref"] == here):
            return None
        entries = [
            entry
            for entry in record["audience"]
            if not (here and entry["project_ref"] == here and entry["effect"] == "exclude")
        ]
        return _weight({**record, "audience": entries})

    if elsewhere(before) != elsewhere(after):
        raise MemoryGuardError(
            "admin_scope_required",
            f"That would change the rule {after['memory_id']} beyond this project, which needs the user's "
            "yes. Ask them, or write a rule for this project that supersedes it.",
        )


def _weight(record: Row | None) -> Row | None:
    """What of a record bears on agents. Repeating it, or disputing it, takes nothing away."""
    return records.substance(record and records.undisputed(record), "provenance", "supersedes")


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
    for viewer in contexts(tables.select(decision.db, "bindings"), now):
        pack = [rule for rule in now if reaches(rule, viewer)]
        before = [] if viewer.agent in rebound else [rule for rule in earlier if reaches(rule, viewer)]
        used, was = rules.budget(rules.render(pack)), rules.budget(rules.render(before))
        if used["units"] > was["units"] or used["tokens"] > was["tokens"]:
            rules.check(used, viewer)
