"""Retiring what has expired, as a decision, so that the log names it and it can be brought back."""

from ..memory import expiry
from ..memory.context import OPERATOR, Caller, Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError


def retire_what_is_due(context: Context) -> None:
    """Until this has run, or if the store cannot be written, whoever serves records passes them over."""
    if context.probe or not expiry.due(context.db):
        return
    # It is nobody's deed, and a lock does not hold it up.
    clock = Context(context.app, Caller(OPERATOR, "expiry", operator=True), settings=context.settings)
    clock.db = context.db
    with context.db.impatient(), context.db.transaction():
        for record in expiry.due(context.db):
            try:
                _retire(clock, record, give_back=True)
            except MemoryGuardError as error:  # It must end even if a pack has no room for what comes back.
                if error.code != "mandatory_budget_exceeded":
                    raise
                _retire(clock, record, give_back=False)


def _retire(clock: Context, record: Row, *, give_back: bool) -> None:
    from .ledger import deciding
    from .replacing import end_exceptions, ways_back

    own = record["memory_id"]
    with deciding(clock, "memory_expire") as decision:
        decision.revise(own, status="deleted")
        decision.explain("expired", f"Its writer said that it ends at {record['expires_at'][:16]}Z.", own)
        if give_back:
            end_exceptions(decision, own)
        if gone := {old["memory_id"] for old, _ in ways_back(clock.db, own)}:
            decision.remarks.append(f"What it had replaced does not come back: {', '.join(sorted(gone))}.")
