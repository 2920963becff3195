"""Retiring what has expired, as a decision, so that the log names it and it can be brought back."""

from ..memory import expiry
from ..memory.context import OPERATOR, Caller, Context


def retire_what_is_due(context: Context) -> None:
    """Until this has run, or if the store cannot be written, whoever serves records passes them over."""
    if context.probe or not expiry.due(context.db):
        return
    from .ledger import deciding

    # It is nobody's deed, and a lock does not hold it up.
    clock = Context(context.app, Caller(OPERATOR, "expiry", operator=True), settings=context.settings)
    clock.db = context.db
    with context.db.impatient(), context.db.transaction():
        for record in expiry.due(context.db):
            with deciding(clock, "memory_expire") as decision:
                decision.revise(record["memory_id"], status="deleted")
                reason = f"Its writer said that it ends at {record['expires_at'][:16]}Z."
                decision.explain("expired", reason, record["memory_id"])
