"""Conflicts. Live records that contradict each other, and can reach one reader, are linked and so marked."""

from __future__ import annotations

from ..memory import records, rules, team, versions
from ..memory.audience import REACH, covers, overlap
from ..memory.context import OPERATOR
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.hints import TYPE_CHECKING
from . import neighbours, siblings
from .neighbours import Neighbour

if TYPE_CHECKING:
    from .ledger import Decision

# Reasons for conflicts that somebody declared. The judge did not see them, so it cannot see them end.
NAMED = "The writer named it as replaced."
RULED = "judged that they disagree."
RESTORED = "One had replaced the other."
DIVERGED = "It was edited in two places."
RULINGS = ("conflict_resolve", "apply_enrichments")


def mark(decision: Decision, record: Row, found: list[Neighbour]) -> list[Neighbour]:
    """Link a record with those of its neighbours that still contradict it, and return them."""
    decision.judged[record["memory_id"]] = _claim(record)
    rivals = []
    for each in (each for each in found if each.opposed and each.id != record["memory_id"]):
        other = decision.record(each.id)
        standing = other["body"] == each.record["body"] and _together(record, other)
        standing = standing and not team.apart(decision.db, record, other)
        if standing and not _both_stand(decision, record, other):
            dispute(decision, record["memory_id"], each.id, each.comparison.reason)
            rivals.append(each)
    return rivals


def dispute(decision: Decision, newcomer: str, other: str, reason: str) -> None:
    if not any(link["kind"] == "conflict" for link in records.links_between(decision.db, newcomer, other)):
        decision.link("conflict", newcomer, other, reason)


def diverged_id(memory_id: str, body: str) -> str:
    """The id under which another store's text for a record is kept beside it. It is the same each time."""
    from hashlib import sha256

    return "m_" + sha256(f"{memory_id}{body}".encode()).hexdigest()[:16]


def review(decision: Decision) -> None:
    """End the links that a decision left without ground, and judge all that it made live or changed."""
    for link in _links_around(decision):
        _reconsider(decision, link)
    for before, after in decision.touched("memories"):
        if after and _claim(after) not in (None, _claim(before), decision.judged.get(after["memory_id"])):
            known = records.all_rivals(decision.db, after)
            rivals = mark(decision, after, neighbours.find(decision.context, after))
            _remark(decision, after, [each for each in rivals if each.record not in known])
    # Taking a link away does not make its two sides agree.
    for gone, kept in decision.touched("links"):
        if gone and not kept and gone["kind"] == "conflict":
            new, old = records.sides(decision.db, gone)
            if new and old and _together(new, old):
                judged = decision.judged.get(new["memory_id"])
                mark(decision, new, [neighbours.beside(old, new)])
                decision.judged[new["memory_id"]] = judged


def set_statuses(decision: Decision) -> None:
    """A note is `conflicted` while all its readers get a rival too. So is a rule that is held back."""
    ids = {record["memory_id"] for record in decision.changed_records()}
    links = [*_links_around(decision), *(row for pair in decision.touched("links") for row in pair if row)]
    ids |= {link[end] for link in links if link["kind"] == "conflict" for end in ("memory_id", "other_id")}
    for memory_id in sorted(ids):
        record = tables.load(decision.db, "memories", memory_id)
        if record and record["status"] in records.LIVE:
            status = _status(decision, record, records.all_rivals(decision.db, record))
            if status != record["status"]:
                decision.revise(memory_id, status=status)


def _status(decision: Decision, record: Row, rivals: list[Row]) -> str:
    own = record["memory_id"]
    if record["injection_policy"] != "always":
        disputed = not record["locked"] and any(covers(rival, record) for rival in rivals)
        return "conflicted" if disputed else "active"
    if not rules.in_force(record):
        # A rule that was held back comes into force only by being chosen, not by its rival's going.
        if rivals or own == decision.memory_id:
            return "conflicted" if rivals else "active"
        decision.remarks.append(f"The rule {own}, which was held back, now waits for the user's yes.")
        return "low_confidence"
    before = decision.before("memories", own)
    locked = next((rival for rival in rivals if rival["locked"]), None)
    if decision.by_user:
        return "conflicted" if any(_overrules(decision, rival, record) for rival in rivals) else "active"
    if not locked or (
        before and _claim(before) == _claim(record) and before["priority"] >= record["priority"]
    ):
        return "active"
    if not before:
        return "conflicted"
    which = locked["memory_id"] if records.visible(decision.context, locked) else "elsewhere"
    raise MemoryGuardError(
        "memory_locked",
        f"As a rule this would contradict a locked record ({which}). Ask the user to change theirs.",
    )


def _overrules(decision: Decision, rival: Row, rule: Row) -> bool:
    """Whether a locked record has just come to contradict an agent's rule, for all of that rule's readers."""
    chosen = (
        rule["locked"] or rule["agent_instance_id"] == OPERATOR or rule["memory_id"] == decision.memory_id
    )
    met = frozenset((rival["memory_id"], rule["memory_id"])) in decision.linked
    met |= decision.operation == "memory_lock" and decision.memory_id == rival["memory_id"]
    return met and rival["locked"] and not chosen and covers(rival, rule)


def _claim(record: Row | None) -> object:
    """What a record says, to whom, and how strongly. None if it is not served."""
    if not record or record["status"] not in records.LIVE:
        return None
    reach = [record[name] for name in REACH]
    return record["body"], rules.in_force(record), record["locked"], reach, siblings.footing(record)


def _together(first: Row, second: Row) -> bool:
    return first["status"] in records.LIVE and second["status"] in records.LIVE and overlap(first, second)


def _links_around(decision: Decision) -> list[Row]:
    changed = [record["memory_id"] for record in decision.changed_records()]
    found = [link for memory_id in changed for link in records.links(decision.db, memory_id)]
    found += [after for _, after in decision.touched("links") if after]
    return list({link["link_id"]: link for link in found}.values())


def _reconsider(decision: Decision, link: Row) -> None:
    new, old = records.sides(decision.db, link)
    if (
        not new
        or not old
        or not {new["status"], old["status"]} <= {*records.OPEN}
        or (link["kind"] == "conflict" and not overlap(new, old))
    ):
        decision.remove("links", link["link_id"])
    elif link["kind"] == "conflict" and decision.before("links", link["link_id"]):
        earlier = [decision.before("memories", side["memory_id"]) for side in (new, old)]
        if [side and side["body"] for side in earlier] == [new["body"], old["body"]]:
            return
        now = neighbours.beside(old, new)
        declared = link["reason"].endswith((NAMED, RULED, RESTORED, DIVERGED))
        # An undo brings back the words that a conflict was declared of, however alike they look.
        agree = now.comparison.relation == "duplicate" and decision.operation != "decision_undo"
        if agree or not (now.opposed or declared):
            decision.remove("links", link["link_id"])
            decision.remarks.append("That settles a conflict.")
            if now.comparison.close:
                decision.link("pending", new["memory_id"], old["memory_id"], now.comparison.reason)


def agents_may_rule(*sides: Row) -> bool:
    """An agent's ruling on two notes also lapses when one of them becomes a rule or is locked."""
    return not any(records.reserved(side) or side["injection_policy"] == "always" for side in sides)


def _both_stand(decision: Decision, first: Row, second: Row) -> bool:
    """Whether somebody has ruled that these two, as they now read, do not really disagree."""
    if frozenset((first["body"], second["body"])) in decision.agreeing:
        return True
    stored = all(decision.before("memories", side["memory_id"]) for side in (first, second))
    return stored and ruled_to_stand(decision.db, first, second)


def ruled_to_stand(db: Database, first: Row, second: Row) -> bool:
    """The same, by this store's ledger alone."""
    ids = (first["memory_id"], second["memory_id"])
    rulings = db.run(
        """SELECT decision_id FROM decisions CROSS JOIN changes USING (decision_id)
        WHERE operation IN (?, ?) AND undone_by IS NULL AND table_name = 'links' AND after IS NULL
            AND instr(before, ?) AND instr(before, ?) AND (? OR agent_instance_id = ?)""",
        (*RULINGS, *ids, agents_may_rule(first, second), OPERATOR),
    )
    for (ruling,) in rulings:
        then = [versions.as_of(db, memory_id, ruling) for memory_id in ids]
        left = [side for side in then if side and side["status"] in records.LIVE]
        declared = db.value(
            """SELECT 1 FROM changes WHERE decision_id = ? AND table_name = 'links'
            AND instr(after, ?) AND instr(after, ?)""",
            (ruling, *ids),
        )
        if [side["body"] for side in left] == [first["body"], second["body"]] and not declared:
            return overlap(*left)
    return False


def _remark(decision: Decision, record: Row, rivals: list[Neighbour]) -> None:
    if rivals and records.visible(decision.context, record):
        decision.remarks.append(
            f"{record['memory_id']} conflicts with {describe(decision, record, rivals[0])}"
        )


def describe(decision: Decision, record: Row, rival: Neighbour) -> str:
    """The end of a sentence that says what a record conflicts with."""
    if not records.visible(decision.context, rival.record):
        return "a memory that you cannot read; both are kept, and marked where they meet."
    name = rival.id
    if records.outranks(rival.record, record):
        name = f"the {'locked record' if rival.record['locked'] else 'mandatory rule'} {name}, which stands"
    return f"{name}; both are kept. {rival.comparison.reason}"
