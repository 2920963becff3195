"""From comparisons to a verdict. Hiding a true memory is far worse than keeping two."""

from typing import NamedTuple

from ..memory.audience import covers, overlap
from ..memory.rules import in_force
from ..storage.tables import Row, plain
from .judge import Comparison, compare

MAX_LINKS = 3


class Neighbour(NamedTuple):
    record: Row
    comparison: Comparison

    @property
    def id(self) -> str:
        return str(self.record["memory_id"])


class Verdict(NamedTuple):
    mutation_kind: str
    reason: str
    twin: Row | None  # The record that already says this.
    retired: list[Neighbour]
    conflicts: list[Neighbour]
    related: list[Neighbour]


def protected(old: Row, new: Row) -> bool:
    """A write never weakens a locked record, and an ordinary write never weakens a mandatory rule."""
    return bool(old["locked"] or (in_force(old) and new["injection_policy"] != "always"))


def decide(draft: Row, neighbours: list[Neighbour], named: Row | None, operator: bool) -> Verdict:
    """`named` is the record that the writer says this one supersedes."""
    twin = next((each for each in neighbours if _absorbs(each, draft, operator)), None)
    settled = twin is not None and twin.record["status"] != "low_confidence"
    # The very same words again are no news, whatever else they seem to touch.
    repeated = twin is not None and settled and plain(twin.record["body"]) == plain(draft["body"])
    fates: dict[str, list[Neighbour]] = {"retire": [], "conflict": [], "related": [], "": []}
    for each in neighbours:
        if each is not twin and each.record != named and not repeated:
            fates[_fate(each, draft)].append(each)
    if _ambiguous(fates["retire"]):
        fates["related"][:0], fates["retire"] = fates["retire"], []
    if settled:
        # Its conflicts and close calls were raised when it was first written.
        fates["conflict"], fates["related"] = [], []
    if named and not (twin and twin.record == named):
        fate, reason = "retire", "The writer named it as replaced."
        if protected(named, draft) and not operator:
            fate = "conflict"
        elif not operator and not covers(draft, named):
            fate, reason = "related", "It was named as replaced, but stays: it applies where this does not."
        request = Neighbour(named, Comparison("correction", reason, True))
        fates["related" if draft["status"] == "low_confidence" else fate].insert(0, request)
    retired, conflicts, related = fates["retire"], fates["conflict"][:MAX_LINKS], fates["related"][:MAX_LINKS]
    kind, reason = _summary(draft, twin, retired, conflicts)
    return Verdict(kind, reason, twin.record if twin else None, retired, conflicts, related)


def _absorbs(neighbour: Neighbour, draft: Row, operator: bool) -> bool:
    """Whether the old record already does everything that the new one would."""
    old = neighbour.record
    if neighbour.comparison.relation != "duplicate" or not covers(old, draft):
        return False
    if draft["injection_policy"] == "always":
        return in_force(old) or (old["injection_policy"] == "always" and not operator)
    # An ordinary write must not put a proposed rule into force by agreeing with it.
    return (old["injection_policy"], old["status"]) != ("always", "low_confidence")


def _fate(neighbour: Neighbour, draft: Row) -> str:
    old, (relation, _, close) = neighbour
    if relation == "new":
        return "related" if close else ""
    if relation == "duplicate" and in_force(draft) and covers(draft, old) and not old["locked"]:
        return "retire"
    if relation == "duplicate" or "low_confidence" in (draft["status"], old["status"]):
        return "related"
    if protected(old, draft) and overlap(old, draft):
        return "conflict"
    # With different reach both can be true: a project may differ from a general habit.
    if not (covers(old, draft) and covers(draft, old)):
        return "related"
    return "retire" if relation == "correction" else "conflict"


def _ambiguous(retired: list[Neighbour]) -> bool:
    """A correction that fits two unrelated records does not say which it means."""
    bodies = [each.record["body"] for each in retired if each.comparison.relation == "correction"]
    return any(compare(bodies[0], body).relation == "new" for body in bodies[1:])


def _summary(
    draft: Row, twin: Neighbour | None, retired: list[Neighbour], conflicts: list[Neighbour]
) -> tuple[str, str]:
    replaced = "".join(f" Supersedes {each.id}. {each.comparison.reason}" for each in retired)
    if conflicts:
        rival = conflicts[0]
        what = "locked record" if rival.record["locked"] else "mandatory rule"
        standing = f"the {what} {rival.id}, which stands" if protected(rival.record, draft) else rival.id
        return "conflicted", f"Conflicts with {standing}; both are kept. {rival.comparison.reason}{replaced}"
    if retired:
        return "superseded", replaced.strip()
    if twin:
        return "deduplicated", f"Already stored as {twin.id}. {twin.comparison.reason}"
    return "created", "Nothing stored says the same or the opposite."
