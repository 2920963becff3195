"""The ledger: listing and undoing decisions."""

from itertools import islice

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError
from ..governance import undo
from ..memory import records
from ..storage import tables
from ..storage.tables import Row
from .arguments import Limit, Offset


@operation("governance", words="log history 日志 决策 记录 历史")
def decision_list(
    context: Context,
    *,
    memory_id: str | None = None,
    session_id: str | None = None,
    this_project: bool = False,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Row:
    """List changes, newest first: who made each, from which conversation, and why.

    this_project leaves out the changes to other projects' memories.
    """
    matching = context.db.run(
        """SELECT decision_id, memory_id FROM decisions
        WHERE (:session IS NULL OR session_id = :session)
            AND (:memory IS NULL OR memory_id = :memory
                OR decision_id IN (SELECT decision_id FROM changes WHERE row_key = :memory))
            AND (:operator OR share_group_id = :group)
            AND (NOT :narrow OR NOT EXISTS (SELECT 1 FROM memories
                WHERE memory_id = decisions.memory_id AND project_ref != coalesce(:project, '')))
        ORDER BY seq DESC LIMIT :enough""",
        {
            "session": session_id,
            "memory": memory_id,
            "operator": context.caller.operator,
            "group": context.group,
            "narrow": this_project,
            "project": context.project,
            # Which of them an agent may see is known only below.
            "enough": offset + limit + 1 if context.caller.operator else -1,
        },
    )
    subjects = ((row[0], tables.load(context.db, "memories", row[1])) for row in matching)
    allowed = (
        (decision_id, record)
        for decision_id, record in subjects
        if context.caller.operator or (record and records.visible(context, record))
    )
    items = [
        {**entry, "body": record["body"][:200] if record else None}
        for decision_id, record in islice(allowed, offset, offset + limit + 1)
        for entry in tables.select(context.db, "decisions", "decision_id = ?", (decision_id,))
    ]
    return {"items": items[:limit], "next_offset": offset + limit if len(items) > limit else None}


@operation("governance", changes=True, words="revert 撤销 撤回 回退")
def decision_undo(context: Context, *, decision_id: str | None = None, session_id: str | None = None) -> Row:
    """Undo one decision, or all of one conversation's. An agent can undo only its own."""
    if bool(decision_id) == bool(session_id):
        raise MemoryGuardError(
            "invalid_argument", "Give either a decision's id or a conversation's session id."
        )
    sources = context.db.value("SELECT count(*) FROM sources")
    result = (
        undo.undo_decision(context, decision_id)
        if decision_id
        else undo.undo_session(context, session_id or "")
    )
    if context.db.value("SELECT count(*) FROM sources") < sources:
        context.plugins.call("memoryguard_on_source_removed", context=context)
    return result
