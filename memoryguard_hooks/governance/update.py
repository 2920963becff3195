"""Editing records in place, under the same checks as a write."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import MemoryGuardError
from ..memory import records
from ..storage.tables import Row
from . import authorize, quarantine
from .ledger import deciding
from .write import new_record

if TYPE_CHECKING:
    from ..context import Context

_PLAIN_FIELDS = ("body", "kind", "injection_policy", "priority")


def update(context: Context, edits: list[Row], note: str) -> Row:
    """Apply every edit or none. A field that is None stays as it is."""
    ids = [edit["memory_id"] for edit in edits]
    if len(set(ids)) < len(ids):
        raise MemoryGuardError("invalid_argument", "A memory is named twice. Give each one a single edit.")
    with deciding(context, "memory_update") as decision:
        drafts = [_edited(context, edit) for edit in edits]
        flagged = []
        for edit, draft in zip(edits, drafts, strict=True):
            clean, findings = quarantine.inspect(context.plugins, {"body": edit["body"]})
            if findings:
                # The record keeps its true text; the new one waits beside it.
                proposal = {**draft, **new_record(context, draft["body"])}
                flagged.append(quarantine.hold(decision, proposal, clean, findings, draft["memory_id"]))
        if not flagged:
            for draft in drafts:
                decision.put("memories", draft)
            decision.explain("updated", "Edited on request.", ids[0], note=note)
    main, *others = (records.full(context, decision.record(memory_id)) for memory_id in ids)
    result = {**main, "decision_id": decision.id, "related_updates": others}
    if flagged:
        reason = f"Nothing was updated; the new text is {flagged[0]['memory_id']}. {decision.reason}"
        result.update(mutation_kind="quarantined", reason=reason)
    return result


def _edited(context: Context, edit: Row) -> Row:
    record = records.changeable(context, edit["memory_id"])
    if edit["expected_revision"] not in (None, record["revision"]):
        raise MemoryGuardError(
            "revision_conflict",
            f"{record['memory_id']} is at revision {record['revision']}, not {edit['expected_revision']}. "
            f"Check your edit against its present text, then try again: {record['body']}",
        )
    if all(edit[name] is None for name in (*_PLAIN_FIELDS, "audience")):
        raise MemoryGuardError(
            "invalid_argument", f"Give one of {', '.join(_PLAIN_FIELDS)} or audience to change."
        )
    draft = {**record, **{name: edit[name] for name in _PLAIN_FIELDS if edit[name] is not None}}
    draft["body"] = draft["body"].strip()
    if edit["audience"] is not None:
        draft.update(authorize.reach(context, None, edit["audience"], record))
        # Exceptions are the user's, and only revoking one removes it.
        draft["audience"] += [entry for entry in record["audience"] if "exception_id" in entry]
    authorize.check_content(draft)
    if context.caller.operator:
        draft["locked"] |= draft["injection_policy"] == "always" != record["injection_policy"]
    return draft
