"""Merging records that are already stored."""

from ..memory import expiry, records, rules
from ..memory.audience import covers
from ..memory.context import Context
from ..storage.tables import Row, plain
from ..system.errors import MemoryGuardError
from .checking import lacking
from .judge import compare
from .ledger import Decision
from .write import absorb


def members(context: Context, memory_ids: list[str], keep: str | None = None) -> tuple[Row, list[Row]]:
    """The record to keep and the others. Unless named, it is the one that best stands for them all."""
    found = [records.get(context, memory_id) for memory_id in dict.fromkeys(memory_ids)]
    if len(found) < 2 or any(record["status"] not in records.OPEN for record in found):
        raise MemoryGuardError("invalid_argument", "A merge takes two or more different, current memories.")
    if keep not in (None, *memory_ids):
        raise MemoryGuardError("invalid_argument", "The memory to keep must be one of those merged.")

    def losses(keeper: Row) -> tuple[bool, int]:
        others = (other for other in found if other is not keeper)
        return keeper["memory_id"] != keep, sum(bool(loss(keeper, other)) for other in others)

    keeper = min(found, key=losses)
    return keeper, [record for record in found if record is not keeper]


def loss(keeper: Row, other: Row) -> str:
    """What, besides its words, would be lost if `keeper` replaced `other`."""
    if records.reserved(other):
        return f"{other['memory_id']} is locked, or addressed to several groups."
    if rules.in_force(other) and not rules.in_force(keeper):
        return f"{other['memory_id']} is a mandatory rule, and {keeper['memory_id']} is not."
    if records.OPEN.index(other["status"]) < records.OPEN.index(keeper["status"]):
        return f"{other['memory_id']} is {other['status']}, and {keeper['memory_id']} is {keeper['status']}."
    if not covers(keeper, other):
        return f"{keeper['memory_id']} does not reach everybody that {other['memory_id']} does."
    if not expiry.lasts_as_long(keeper, other):
        return f"{keeper['memory_id']} ends before {other['memory_id']} does."
    if lacking(keeper, records.stopping(other)):
        return f"{other['memory_id']} stops calls that {keeper['memory_id']} does not."
    return ""


def objections(keeper: Row, others: list[Row]) -> list[str]:
    """Why the merge would not be safe; none if it is."""
    found = [loss(keeper, other) for other in others]
    for other in others:
        comparison = compare(keeper["body"], other["body"])
        if comparison.relation != "duplicate" and plain(keeper["body"]) != plain(other["body"]):
            found.append(f"{other['memory_id']} is not a clear duplicate. {comparison.reason}")
    return list(filter(None, found))


def merge(decision: Decision, keeper: str, other: Row) -> None:
    kept = decision.record(keeper)
    if decision.by_user and rules.in_force(other) and not rules.in_force(kept):
        decision.remarks.append(f"{other['memory_id']} was a mandatory rule, and {keeper} is not.")
    absorb(decision, kept, {**other, "priority": max(kept["priority"], other["priority"])})
    decision.retire(other["memory_id"], keeper)
