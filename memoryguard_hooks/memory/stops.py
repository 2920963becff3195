"""What became of the calls that broke a rule's check, and which rules the user has lifted for a while.

A stop holds no text of the call, which may have had a secret in it. The host's transcript has the call.
"""

import time
import zlib

from ..storage import tables
from ..storage.tables import Row
from ..system.hints import Literal
from . import records
from .context import Context
from .rules import Breach

# `asked` is a question put to the user, and `observed` what would have been stopped in `observe` mode.
Outcome = Literal["denied", "asked", "observed", "lifted"]
_LIFTED = "rules/lifted"


def record(context: Context, broken: list[Breach], outcome: Outcome) -> None:
    caller = context.caller
    call = {
        "outcome": outcome,
        "agent_instance_id": caller.agent,
        "project_ref": context.project,
        "session_id": caller.session,
        "subagent_id": caller.subagent,
        "tool_use_id": caller.tool_use_id,
        "created_at": tables.timestamp(),
    }
    with context.db.transaction():
        for rule, check in broken:
            which = {"revision": rule["revision"], "position": rule["checks"].index(check)}
            tables.insert(context.db, "stops", {"memory_id": rule["memory_id"], **which, **call})


def tally(context: Context, memory_id: str) -> Row:
    """How often a rule has stopped a call, what became of all that broke it, and when it last did."""
    rows = context.db.run(
        "SELECT outcome, count(*), max(created_at) FROM stops WHERE memory_id = ? GROUP BY 1", (memory_id,)
    )
    outcomes = {outcome: count for outcome, count, _ in rows}
    return {
        "fired": outcomes.get("denied", 0) + outcomes.get("asked", 0),
        "outcomes": outcomes,
        "last_fired": max((at for outcome, _, at in rows if outcome in ("denied", "asked")), default=None),
    }


def lift(context: Context, rule: Row, seconds: float) -> None:
    """Runtime state will do: if it is lost, the rule holds again a little early."""
    context.runtime.write(_LIFTED, {_key(rule): time.time() + seconds}, seconds=seconds)


def lifted_until(context: Context, rule: Row) -> str | None:
    end = context.runtime.read(_LIFTED).get(_key(rule)) if records.stopping(rule) else None
    return tables.time_of(end) if end else None


def ends_a_lift(context: Context, before: Row, after: Row) -> bool:
    return _key(before) != _key(after) and lifted_until(context, before) is not None


def _key(rule: Row) -> str:
    """The user lifted these words and these checks, and no others that the rule may be given."""
    return f"{rule['memory_id']}/{zlib.crc32(ascii([rule['body'], rule['checks']]).encode())}"
