"""The ledger: listing and undoing decisions."""

import json
import re
from functools import partial
from itertools import islice
from typing import Annotated

from msgspec import Meta

from ..governance import quarantine, undo
from ..governance.screen import masked
from ..memory import records, versions
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .arguments import Limit, Offset
from .catalog import operation


@operation("governance", words="log history 日志 决策 记录 历史")
def decision_list(
    context: Context,
    *,
    memory_id: str | None = None,
    session_id: str | None = None,
    decision_ids: Annotated[list[str], Meta(max_length=1000)] | None = None,
    this_project: bool = False,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Row:
    """List changes, newest first: who made each, from which conversation, and why.

    body_then is the memory's text as it was. this_project leaves out changes to other projects' memories.
    """
    matching = context.db.run(
        """SELECT decision_id, memory_id FROM decisions
        WHERE (:session IS NULL OR session_id = :session)
            AND (:memory IS NULL OR memory_id = :memory
                OR decision_id IN (SELECT decision_id FROM changes WHERE row_key = :memory))
            AND (:operator OR share_group_id = :group)
            AND (:ids IS NULL OR decision_id IN (SELECT value FROM json_each(:ids)))
            AND (NOT :narrow OR NOT EXISTS (SELECT 1 FROM memories
                WHERE memory_id = decisions.memory_id AND project_ref != coalesce(:project, '')))
            AND (NOT :narrow OR memory_id IS NOT NULL OR NOT EXISTS (SELECT 1 FROM changes
                WHERE decision_id = decisions.decision_id GROUP BY decision_id
                HAVING min(coalesce(
                    json_extract(coalesce(after, before), '$.project_ref') != coalesce(:project, ''), 0))))
        ORDER BY seq DESC LIMIT :enough""",
        {
            "session": session_id,
            "memory": memory_id,
            "ids": None if decision_ids is None else json.dumps(decision_ids),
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
        {
            **entry,
            "body": record and record["body"][:200],
            "body_then": record and _text_then(context, record, decision_id),
        }
        for decision_id, record in islice(allowed, offset, offset + limit + 1)
        for entry in tables.select(context.db, "decisions", "decision_id = ?", (decision_id,))
    ]
    for item in items:
        item["reason"] = readable_reason(context, item["reason"])
    return {"items": items[:limit], "next_offset": offset + limit if len(items) > limit else None}


def readable_reason(context: Context, reason: str) -> str:
    """A reason was written for whoever decided. An agent gets none that speaks of what it may not read."""
    if context.caller.operator:
        return reason
    named = (tables.load(context.db, "memories", each) for each in re.findall(r"m_[0-9a-f]{16}", reason))
    if any(record and not records.visible(context, record) for record in named):
        return "It concerns a memory that you cannot read."
    return masked(context.plugins, reason)


def _text_then(context: Context, record: Row, decision_id: str) -> str:
    then = versions.as_of(context.db, record["memory_id"], decision_id)
    # After a release that was undone, the ledger holds a text that nobody is to be shown.
    shown = then and records.visible(context, then) and not versions.withheld(context.db, record)
    body = (then if then and shown else record)["body"]
    if not context.caller.operator:  # An earlier release's screen may have let a secret through.
        body = quarantine.inspect(context.plugins, {"body": body}, record)[0]["body"]
    return str(body[:200])


@operation("governance", changes=True, previews=True, words="revert 撤销 撤回 回退")
def decision_undo(
    context: Context,
    *,
    decision_id: str | None = None,
    session_id: str | None = None,
    skip_blocked: bool = False,
    expected_decisions: list[str] | None = None,
    preview: bool = False,
) -> Row:
    """Undo one decision, or all of one conversation's. An agent can undo only its own.

    If later changes depend on some of a conversation's, it is refused; skip_blocked undoes the rest.
    """
    if bool(decision_id) == bool(session_id):
        raise MemoryGuardError(
            "invalid_argument", "Give either a decision's id or a conversation's session id."
        )
    sources = context.db.value("SELECT count(*) FROM sources")
    if decision_id:
        result = undo.undo_decision(context, decision_id, skip_blocked=preview)
    else:
        result = undo.undo_session(context, session_id or "", skip_blocked=skip_blocked or preview)
    if expected_decisions is not None and set(expected_decisions) != set(result["undone"]):
        raise MemoryGuardError(
            "revision_conflict", "Nothing was undone: what there is to undo has changed. Look at it again."
        )
    if context.db.value("SELECT count(*) FROM sources") < sources:
        context.db.after_commit.append(
            partial(context.plugins.call, "memoryguard_on_source_removed", context=context)
        )
    return result
