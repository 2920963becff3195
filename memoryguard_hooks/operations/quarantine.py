"""Quarantine: listing what was held back, and revealing, releasing or moving an original."""

from collections.abc import Callable
from functools import partial

from ..governance import authorize, disputes, quarantine
from ..governance.ledger import deciding
from ..governance.screen import masked
from ..governance.write import admit, new_record
from ..memory import records, versions
from ..memory.audience import REACH
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .arguments import Limit, Offset
from .catalog import operation
from .curation import memory_purge, memory_versions
from .reading import memory_list


@operation("governance", words="secrets 隔离 敏感 密钥")
def quarantine_list(
    context: Context, *, all_projects: bool = False, limit: Limit = 50, offset: Offset = 0
) -> Row:
    """List what was held back as a secret or an injection, masked."""
    return dict(
        memory_list.run(context, status="quarantined", all_projects=all_projects, limit=limit, offset=offset)
    )


# Declared as a change, so that no door takes it for a harmless read.
@operation("governance", changes=True, operator=True)
def quarantine_reveal(context: Context, *, memory_id: str) -> Row:
    """Show a quarantined record's unmasked text. It stays in quarantine."""
    _quarantined(context, memory_id)
    original = _original(context, memory_id)
    return {"memory_id": memory_id, **{name: original[name] for name in quarantine.TEXT_FIELDS}}


@operation("governance", changes=True, previews=True, operator=True)
def quarantine_release(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Store a quarantined record's original text after all. It gets no power that its writer lacked."""
    with deciding(context, "quarantine_release") as decision:
        records.get(context, memory_id, expected_revision)
        record = _quarantined(context, memory_id)
        original = _original(context, memory_id)
        named = tables.load(context.db, "memories", original.pop("replaces"))
        named = named if named and named["status"] in records.OPEN else None
        draft = records.asking({**record, **original, "status": "active"}, records.asks(record))
        source = record["provenance"][0]
        decision.by_user = record["agent_instance_id"] == OPERATOR and source["door"] != "import"
        if decision.by_user:
            draft["locked"] |= bool(named and named["locked"])
        else:
            draft = authorize.as_note(draft)
        rewritten = named if named and _rewritten_since(context, named, record) else None
        admit(decision, draft, None if rewritten else named)
        if rewritten and decision.memory_id == memory_id:
            disputes.dispute(decision, memory_id, rewritten["memory_id"], disputes.NAMED)
            decision.reason = f"{rewritten['memory_id']} has been edited since it was held, so both are kept."
        wish = " It is a note until you accept it as a rule." * ("rule" in records.asks(draft))
        decision.explain("released", f"Released from quarantine.{wish} {decision.reason}", decision.memory_id)
        context.db.after_commit.append(partial(quarantine.discard, context.home, memory_id))
    return decision.result()


def move_quarantined(context: Context, memory_id: str, keep: Callable[[Row], str]) -> Row:
    """Hand a quarantined original to `keep`, then put a reference in the record's place.

    `keep` stores the text fields for good, and returns the reference's body. Nothing is erased until it
    has, so an interrupted move can be run again. This is no operation: a door must not carry the text.
    """
    if not context.caller.operator:
        raise MemoryGuardError("admin_scope_required", "Only the user can move a quarantined record.")
    record = _quarantined(context, memory_id)
    original = _original(context, memory_id)
    body = masked(context.plugins, keep({name: original[name] for name in quarantine.TEXT_FIELDS}))
    with deciding(context, "quarantine_move", unless_idle=True) as decision:
        left = "status = 'active' AND body = ? AND json_extract(metadata, '$.moved_from') = ?"
        if earlier := tables.select(context.db, "memories", left, (body, memory_id)):
            reference = earlier[0]
        else:
            # Not judged: references differ only in their ids, and none replaces another.
            reference = new_record(context, body) | {name: record[name] for name in REACH}
            reference.update(kind="fact", injection_policy="relevant", priority=0)
            reference["metadata"] = {"moved_from": memory_id}
            authorize.check_content(reference)
            decision.put("memories", reference)
            decision.explain("created", "Says where a quarantined record went.", reference["memory_id"])
    # The masked text goes too: screening may have missed a second secret in it.
    erased = memory_purge.run(context, memory_id=memory_id)
    return {"memory_id": reference["memory_id"], "body": body, "may_remain_in": erased["may_remain_in"]}


def _rewritten_since(context: Context, named: Row, held: Row) -> bool:
    holding = context.db.value(
        "SELECT decision_id FROM changes WHERE row_key = ? AND before IS NULL", (held["memory_id"],)
    )
    then = versions.as_of(context.db, named["memory_id"], holding)
    return bool(then and then["body"] != named["body"])


def _quarantined(context: Context, memory_id: str) -> Row:
    record = records.get(context, memory_id)
    if record["status"] != "quarantined":
        raise MemoryGuardError("invalid_argument", f"{memory_id} is {record['status']}, not quarantined.")
    return record


def _original(context: Context, memory_id: str) -> Row:
    """The unmasked text: from its file or, after a release that was undone, from the ledger."""
    if original := quarantine.original(context.home, memory_id):
        return original
    for version in memory_versions.run(context, memory_id=memory_id):
        if version["status"] not in ("quarantined", "deleted"):
            texts = {name: version[name] for name in quarantine.TEXT_FIELDS}
            return {**records.asking(texts, []), "replaces": None}
    raise MemoryGuardError(
        "original_missing",
        f"The original of {memory_id} is gone: exports and backups never hold it. Write it again, "
        "or purge the masked record.",
    )
