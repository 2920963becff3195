"""One record taking another's place: only where it reaches, and with what the other had."""

from __future__ import annotations

from itertools import product

from ..memory import expiry, records, rules
from ..memory.audience import ROLES, Viewer, contexts, imaginable, names, overlap, reaches, unexcepted
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.hints import TYPE_CHECKING
from .authorize import MAX_ITEMS, check_content
from .judge import compare

if TYPE_CHECKING:
    from .ledger import Decision

INHERITS = "It inherits the"


def replace(decision: Decision, loser_id: str, winner_id: str) -> str:
    """Retire the loser or, if it has readers whom the winner lacks, make an exception for the others.

    Returns what was done, or "" if no exception can tell the two sets of readers apart.
    """
    loser, winner = decision.record(loser_id), decision.record(winner_id)
    if _within(decision, loser, winner):
        decision.retire(loser_id, winner_id)
        return f"Supersedes {loser_id}."
    entries = _exceptions(loser, winner)
    return _give_way(decision, loser, winner_id, entries) if entries else ""


def outvote(decision: Decision, loser_id: str, winner_id: str) -> str:
    """Let a rule's repeat take its place, for the repeat's readers and for as long as that lasts."""
    loser, winner = decision.record(loser_id), decision.record(winner_id)
    if expiry.lasts_as_long(winner, loser) and (done := replace(decision, loser_id, winner_id)):
        return done
    if entries := _exceptions(loser, winner):  # Unlike a retirement, it ends when the winner does.
        return _give_way(decision, loser, winner_id, entries)
    # No exception can say "all but one", so each agent is named. One that is unknown yet gets both rules.
    agents = {name: name for name in decision.context.plugins.providers()}
    agents |= {row["agent_instance_id"]: row["provider"] for row in tables.select(decision.db, "bindings")}
    known = [
        viewer._replace(agent=agent, provider=provider)
        for viewer, (agent, provider) in product(imaginable(loser, winner), agents.items())
    ]
    candidates = [
        {"target_type": "agent", "target_id": agent, "project_ref": winner["project_ref"]} for agent in agents
    ]
    entries, left = _parting(candidates, [viewer for viewer in known if reaches(loser, viewer)], winner)
    if any(reaches(winner, viewer) for viewer in left):
        raise MemoryGuardError(
            "invalid_memory_audience",
            f"Nothing was saved. {loser_id} says the same with other checks, and no exception can keep it "
            "from just these readers. Name them with --to instead, or change its audience.",
        )
    return _give_way(decision, loser, winner_id, entries)


def _give_way(decision: Decision, loser: Row, winner_id: str, entries: list[Row]) -> str:
    exempt(decision, loser, [{**entry, "replaced_by": winner_id} for entry in entries])
    own = loser["memory_id"]
    return f"Takes the place of {own} where both applied, as an exception; elsewhere that one stands."


def overrule(decision: Decision, loser_id: str, winner_id: str) -> str:
    """Let the side that was chosen replace the other. A rule that the user replaces leaves a rule."""
    loser = decision.record(loser_id)
    said = [inherit(decision, winner_id, loser, exceptions=False)]
    winner = decision.record(winner_id)
    judged = compare(loser["body"], winner["body"])
    rest = judged.rest if _within(decision, loser, winner) else ""
    if not rest and (besides := judged.besides):
        if not decision.by_user:
            raise MemoryGuardError(
                "invalid_argument",
                f"Nothing was settled. {loser_id} also covers {besides}, which would be lost. Edit the part "
                "that no longer holds out of it instead.",
            )
        said.append(f"It also covered {besides}; to keep that, undo this and edit it instead.")
    if decision.by_user:
        standing = {"locked": winner["locked"] or loser["locked"], "status": "active"}
        # A note that reaches further than the rule did must not become a rule there.
        if rules.in_force(loser) and winner["injection_policy"] != "always":
            if _within(decision, winner, unexcepted(loser)):
                standing["injection_policy"] = "always"
                said.append(f"{winner_id} is now the mandatory rule.")
            else:
                said.append(
                    f"{winner_id} reaches further, so it stays a note: no rule takes this one's place."
                )
        check_content(decision.put("memories", records.asking(winner | standing, records.asks(winner))))
    if rest:
        decision.revise(loser_id, body=rest)
        done = f"Takes back a part of {loser_id}, which keeps the rest."
    elif not (done := replace(decision, loser_id, winner_id)):
        raise MemoryGuardError(
            "invalid_argument",
            f"Nothing was settled. {loser_id} also applies where {winner_id} does not, and no exception can "
            "part the two. Keep both, change the audience of one, or delete it if it is wrong everywhere.",
        )
    return " ".join(filter(None, [done, *said]))


def inherit(decision: Decision, heir_id: str, old: Row, *, exceptions: bool, priority: bool = True) -> str:
    """Give a successor what it was not given. Returns a sentence that says what that was."""
    heir = decision.record(heir_id)
    if not decision.may_change(heir):
        return ""
    got = {name: old[name] for name in tables.CUES if old[name] and not heir[name]}
    if priority and old["priority"] and not heir["priority"]:
        got["priority"] = old["priority"]
    if exceptions:
        readers = [viewer for viewer in imaginable(heir, old) if reaches(heir, viewer)]
        telling = [
            entry
            for entry in old["audience"]
            if entry["effect"] == "exclude" and 0 < sum(names(entry, each) for each in readers) < len(readers)
        ]
        if telling:
            got["audience"] = [*heir["audience"], *telling]
    if not got:
        return ""
    decision.revise(heir_id, **got)
    return f"{INHERITS} {', '.join(got).replace('audience', 'exceptions')}."


def exempt(decision: Decision, record: Row, entries: list[Row]) -> str:
    """Keep a record from those whom the entries name, and return the id of that exception."""
    exception = {"effect": "exclude", "exception_id": tables.new_id("x")}
    audience = [*record["audience"], *(entry | exception for entry in entries)]
    if len(audience) > MAX_ITEMS:
        raise MemoryGuardError(
            "invalid_argument",
            f"{record['memory_id']} has {MAX_ITEMS} exceptions, the most allowed. End one, or delete it.",
        )
    decision.revise(record["memory_id"], audience=audience)
    return exception["exception_id"]


def end_exceptions(decision: Decision, winner_id: str) -> None:
    """Give back to their readers the records whose place it took as an exception."""
    for old, way in ways_back(decision.db, winner_id):
        if "exception_id" in way:
            rest = [entry for entry in old["audience"] if entry.get("replaced_by") != winner_id]
            decision.revise(old["memory_id"], audience=rest)
            decision.remarks.append(f"{old['memory_id']} holds again where this took its place.")


def ways_back(db: Database, winner_id: str) -> list[tuple[Row, Row]]:
    """What a record took the place of, with the text that it had, and how that comes back.

    The way is empty for a restore, or has the `exception_id` to revoke, or the revision to `rollback_to`.
    """
    retired = tables.select(db, "memories", "superseded_by = ? AND status = 'superseded'", (winner_id,))
    found: list[tuple[Row, Row]] = [(old, {}) for old in retired]
    excepted = f"{records.IS_LIVE} AND instr(audience, ?)"
    for old in tables.select(db, "memories", excepted, (winner_id,)):
        ids = {entry["exception_id"] for entry in old["audience"] if entry.get("replaced_by") == winner_id}
        found += [(old, {"exception_id": exception_id}) for exception_id in ids]
    trimmed = """row_key != :id AND json_extract(before, '$.body') != json_extract(after, '$.body')
        AND decision_id IN (SELECT decision_id FROM changes WHERE row_key = :id AND before IS NULL)"""
    for change in tables.select(db, "changes", trimmed, {"id": winner_id}):
        now, then = tables.load(db, "memories", change["row_key"]), change["before"]
        if now and now["body"] == change["after"]["body"] and now["status"] in records.LIVE:
            found.append((now | {"body": then["body"]}, {"rollback_to": then["revision"]}))
    return found


def _within(decision: Decision, narrow: Row, wide: Row) -> bool:
    """Whether `narrow` has no project or present agent that `wide` lacks."""
    everybody = contexts(tables.select(decision.db, "bindings"), [narrow, wide])
    return all(reaches(wide, viewer) for viewer in everybody if reaches(narrow, viewer))


def _exceptions(loser: Row, winner: Row) -> list[Row]:
    """The fewest entries that keep the loser from all the winner's readers, and from nobody else."""
    here = winner["project_ref"]
    targets = [("project", here), ("group", winner["share_group_id"])]
    targets += product(["runtime_role"], ROLES)
    candidates = [
        {"target_type": kind, "target_id": name, "project_ref": here} for kind, name in targets if name
    ]
    candidates += [
        {
            "target_type": e["target_type"],
            "target_id": e["target_id"],
            "project_ref": e["project_ref"] or here,
        }
        for e in winner["audience"]
        if e["effect"] == "include"
    ]
    readers = [viewer for viewer in imaginable(loser, winner) if reaches(loser, viewer)]
    chosen, _ = _parting(candidates, readers, winner)
    return [] if overlap({**loser, "audience": loser["audience"] + chosen}, winner) else chosen


def _parting(candidates: list[Row], left: list[Viewer], winner: Row) -> tuple[list[Row], list[Viewer]]:
    """As exclusions, the candidates that name only the winner's readers; and the viewers that they leave."""
    chosen = []
    for entry in candidates:
        losing = [viewer for viewer in left if names(entry, viewer)]
        if losing and all(reaches(winner, viewer) for viewer in losing):
            chosen.append(entry | {"effect": "exclude"})
            left = [viewer for viewer in left if viewer not in losing]
    return chosen, left
