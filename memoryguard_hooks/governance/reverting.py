"""Taking one change out of a record that may have changed again since, field by field."""

from itertools import permutations

from ..memory import records
from ..memory.audience import REACH, unexcepted
from ..storage.tables import CUES, Row

# Later changes to these build on a write. A repeat or a dispute changes none of them.
_BUILT_ON = ("body", "injection_policy", "locked", "supersedes", *REACH)
_COLLECTED = ("provenance", *CUES, "supersedes", "audience")
# A repeat can set these, and in a conversation's undo the later value simply stays.
_MINOR = ("priority", "confidence", "metadata", "expires_at")


def reverted(before: Row | None, after: Row, current: Row, conversation: bool, by_user: bool) -> Row | None:
    """`current` without the change from `before` to `after`, or None if later changes depend on that."""
    if not before:
        return _unwritten(after, current, conversation, by_user)
    record = dict(current)
    if records.substance(current) == records.substance(after):
        return before
    before, after, current = map(records.undisputed, (before, after, current))
    # What has replaced it since, or been replaced by it, did so for what it said and whom it reached then.
    replaced = current["status"] == "superseded" != after["status"]
    if is_other_claim(before, after) and (replaced or {*current["supersedes"]} - {*after["supersedes"]}):
        return None
    # Checks were made for certain words, so neither goes back alone once the other has moved on.
    for own, other in permutations(("body", "checks")):
        if before[own] != after[own] and current[other] != after[other]:
            return None
    for name in before.keys() - {"revision", "updated_at"}:
        was, became, now = before[name], after[name], current[name]
        if was in (became, now) or (name in ("status", "superseded_by") and _deleted_since(after, current)):
            continue
        if now == became:
            record[name] = was
        elif name in _COLLECTED and (
            name != "audience" or unexcepted(before)[name] == unexcepted(after)[name]
        ):
            record[name] = carried(now, became, was)
        elif not (conversation and name in _MINOR):
            return None
    if record["injection_policy"] != current["injection_policy"] and record["status"] in records.LIVE:
        # `conflicted` means one thing for a note, and another for a rule.
        record["status"] = before["status"]
    if not record["provenance"]:  # It had stayed only for this repeat.
        return record | {"provenance": current["provenance"], "status": "deleted"}
    return record


def is_other_claim(first: Row, second: Row) -> bool:
    """Whether two states of a record differ in what is served, or to whom."""
    first, second = records.undisputed(first), records.undisputed(second)
    return any(first[name] != second[name] for name in ("body", "status", "injection_policy", *REACH))


def carried(items: list[object], start: list[object], end: list[object]) -> list[object]:
    """`items` with the additions and removals that lead from `start` to `end`."""
    kept = [item for item in items if item in end or item not in start]
    return kept + [item for item in end if item not in start and item not in kept]


def _deleted_since(after: Row, current: Row) -> bool:
    return bool(current["status"] == "deleted" != after["status"])


def _unwritten(written: Row, current: Row, conversation: bool, by_user: bool) -> Row | None:
    gone = {**current, "status": "deleted", "supersedes": []}
    if current["status"] == "deleted":
        return gone
    if current["status"] == "superseded" != written["status"]:
        # What it had replaced must not come back from behind its successor.
        return gone if conversation and not written["supersedes"] else None
    speakers = [_speaker(source) for source in written["provenance"]]
    others = [source for source in current["provenance"] if _speaker(source) not in speakers]
    # Somebody else has said it since. Only the user, pointing at this very write, undoes their word too.
    if others and (conversation or not by_user) and current["body"] == written["body"]:
        author = {name: others[0][name] for name in ("agent_instance_id", "provider")}
        supersedes = [other for other in current["supersedes"] if other not in written["supersedes"]]
        return {**current, **author, "provenance": others, "supersedes": supersedes}
    return None if any(current[name] != written[name] for name in _BUILT_ON) else gone


def _speaker(source: Row) -> tuple[str, str]:
    return source["agent_instance_id"], source["session_id"]
