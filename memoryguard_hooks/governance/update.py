"""Editing records in place, under the same checks as a write."""

from ..memory import expiry, records
from ..memory.context import Context
from ..storage.tables import CUES, Row
from ..system.errors import MemoryGuardError
from . import authorize, checking, cueing, quarantine, replacing
from .ledger import Decision, deciding
from .write import new_record, notice

_PLAIN_FIELDS = ("body", "kind", "injection_policy", "priority")
_FIELDS = (*_PLAIN_FIELDS, *CUES, "scope", "audience", "checks", "expires_at")


def update(context: Context, edits: list[Row], note: str) -> Row:
    """Apply every edit or none. A field that is None stays as it is."""
    ids = [edit["memory_id"] for edit in edits]
    if len(set(ids)) < len(ids):
        raise MemoryGuardError("invalid_argument", "A memory is named twice. Give each one a single edit.")
    with deciding(context, "memory_update") as decision:
        pairs = [_edited(decision, edit) for edit in edits]
        flagged = []
        for (record, draft), edit in zip(pairs, edits, strict=True):
            given = {name: draft[name] for name in (*CUES, "checks") if edit[name]}
            clean, findings = quarantine.inspect(context.plugins, {"body": draft["body"], **given}, record)
            if findings:
                # The record keeps its true text; the new one waits beside it, and inherits cues if released.
                proposal: Row = _copy(context, draft) | {name: given.get(name, []) for name in CUES}
                proposal |= {name: draft[name] for name in ("locked", "checks_approved")}
                flagged.append(quarantine.hold(decision, proposal, clean, findings, draft["memory_id"]))
        if not flagged:
            cueing.remark_on_paths(decision, [path for edit in edits for path in edit["paths"] or ()])
            ids = [_store(decision, record, draft) for record, draft in pairs]
            decision.explain("updated", "Edited on request.", ids[0], note=note)
    main, *others = (records.full(context, decision.record(memory_id)) for memory_id in ids)
    result = {**main, "reason": decision.reason, "decision_id": decision.id, "related_updates": others}
    if flagged:
        reason = f"Nothing was updated; the new text is {flagged[0]['memory_id']}. {decision.reason}"
        return result | {"mutation_kind": "quarantined", "reason": reason}
    if main["injection_policy"] == "always":
        result |= checking.report(main)
    return result | notice(decision, main)


def editable(context: Context, memory_id: str, expected_revision: int | None) -> Row:
    """A record whose text may be changed. An edit of one that is not served would be lost without a word."""
    record = records.changeable(context, memory_id)
    if record["status"] not in records.OPEN:
        successor = record["superseded_by"]
        remedies = {
            "superseded": f"Edit {successor}, which replaced it, or restore it first.",
            "deleted": "Restore it first, or save the text as a new memory.",
            "quarantined": "Save the text as a new memory, or have it released first.",
        }
        raise MemoryGuardError(
            "memory_retired", f"{memory_id} is {record['status']}. {remedies[record['status']]}"
        )
    return records.get(context, memory_id, expected_revision)


def _edited(decision: Decision, edit: Row) -> tuple[Row, Row]:
    context = decision.context
    record = editable(context, edit["memory_id"], edit["expected_revision"])
    if all(edit[name] is None for name in _FIELDS):
        raise MemoryGuardError("invalid_argument", f"Give one of these to change: {', '.join(_FIELDS)}.")
    draft = {**record, **{name: edit[name] for name in _PLAIN_FIELDS if edit[name] is not None}}
    draft["body"] = draft["body"].strip()
    draft |= cueing.normal({name: edit[name] for name in CUES})
    if edit["expires_at"] is not None:
        draft["expires_at"] = expiry.moment(edit["expires_at"])
    if edit["scope"] or edit["audience"] is not None:
        draft.update(authorize.reach(context, edit["scope"], edit["audience"], record))
    # What was said for one project goes into the others only with the user's yes.
    widened = record["project_ref"] and not draft["project_ref"] and not context.caller.operator
    draft["project_ref"] = record["project_ref"] if widened else draft["project_ref"]
    authorize.check_content(draft)
    if draft["injection_policy"] == "always" != record["injection_policy"]:
        # As a note it may have been in conflict, which for a rule would mean held back.
        draft.update(status=records.undisputed(record)["status"], locked=context.caller.operator)
    if edit["checks"] is not None or draft["injection_policy"] != record["injection_policy"]:
        draft = checking.checked(draft, edit["checks"], by_user=decision.by_user)
    else:
        draft = checking.reworded(decision, record, draft)
    answered = {"everywhere"} if edit["scope"] else set()
    if draft["body"] != record["body"] and not context.caller.operator:
        answered = {*records.GRANTS}  # The user was asked about other words.
    return record, records.asking(
        draft, {*records.asks(record)} - answered | ({"everywhere"} if widened else set())
    )


def _copy(context: Context, draft: Row) -> Row:
    """An edit as a record of its own. Like any successor, it has none of the other's metadata."""
    kept = {name: draft[name] for name in (*CUES, "checks", "expires_at")}
    fresh = {**new_record(context, draft["body"]), **kept, "metadata": {}}
    return records.asking(draft | fresh, records.asks(draft))


def _store(decision: Decision, record: Row, draft: Row) -> str:
    """An agent's edit of what other projects get as a rule, or would, is a new record for its own."""
    context = decision.context
    if record["project_ref"]:
        draft = authorize.confined(context, draft)
    if draft == record or (decision.may_change(record) and decision.may_change(draft)):
        return str(decision.put("memories", draft)["memory_id"])
    local = _copy(context, draft)
    if local["injection_policy"] != "always":
        local["project_ref"] = context.require_project()
    own = decision.put("memories", local := authorize.confined(context, local))["memory_id"]
    if local["status"] == "active":
        replacing.replace(decision, record["memory_id"], own)
    decision.remarks.append(f"Other projects keep {record['memory_id']} as it was.")
    return str(own)
