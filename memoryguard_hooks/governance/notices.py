"""Word for the user of what agents have decided."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..memory.records import substance
from ..memory.rules import in_force

if TYPE_CHECKING:
    from .ledger import Decision


def leave(decision: Decision) -> None:
    """Leave word for the next hook when an agent makes, changes or removes a mandatory rule."""
    context = decision.context
    news = []
    for before, after in decision.touched("memories"):
        rule = after if in_force(after) else before
        if rule and in_force(rule) and substance(before, "provenance") != substance(after, "provenance"):
            verb = "removed" if rule is before else "changed" if in_force(before) else "made"
            news.append((context.caller.agent, verb, rule["memory_id"]))
    if news:  # Ids only: runtime state is beyond a purge's reach.
        decision.db.before_commit.append(
            partial(context.runtime.write, f"notices/{context.caller.agent}", {decision.id: news})
        )
