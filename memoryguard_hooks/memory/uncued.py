"""Notes that came without keywords, and how an agent that is in a conversation anyway is asked for some."""

from itertools import islice

from ..storage import tables
from ..storage.tables import Row
from . import records, team
from .context import Context

AT_ONCE = 5
# The same words every time, so that a host can tell that a resumed conversation has them already.
ASK = (
    "[MemoryGuard] Some notes have no keywords, so they are hard to find. Once, beside other tool calls and "
    "never in place of the user's task, get a few with memoryguard_invoke, operation "
    '"list_pending_enrichments", and answer as its result says.'
)
HOW = (
    'Call memoryguard_invoke with operation "apply_enrichments", confirmed true, a new idempotency_key, and '
    'arguments {"items": [{"memory_id": ..., "keywords": [3 to 8 other words that a task might use]}]}. '
    'An item may also have the "paths", "commands" and "errors" that its note is about.'
)
# The condition of the index `memories_plain`.
_PLAIN = "keywords = '[]' AND injection_policy = 'relevant' AND NOT locked"


def few(context: Context, count: int = AT_ONCE) -> list[Row]:
    """The newest that the caller is served."""
    numbers = context.db.run(
        f"""SELECT seq FROM memories INDEXED BY memories_plain WHERE {_PLAIN} AND {records.IS_LIVE}
        AND (project_ref IS NULL OR project_ref = ?) AND (? OR share_group_id = ?)
        AND agent_instance_id != '{team.TEAM}' ORDER BY seq DESC LIMIT 100""",
        (context.project, context.caller.operator, context.group),
    )
    found = (row for (seq,) in numbers for row in tables.select(context.db, "memories", "seq = ?", (seq,)))
    return list(islice((record for record in found if records.in_view(context, record)), count))
