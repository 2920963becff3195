"""What waits for the user's yes: proposed memories, and records that ask for more than they were given."""

from ..governance import authorize, checking, disputes, replacing
from ..governance.decide import protected
from ..governance.ledger import Decision, deciding
from ..governance.write import admit
from ..memory import records
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .arguments import Limit, Offset, page
from .catalog import operation


@operation("governance", operator=True)
def proposal_list(
    context: Context, *, all_projects: bool = False, limit: Limit = 50, offset: Offset = 0
) -> Row:
    """List what waits for a yes, newest first. `asks` says what a record in use would become."""
    listed = page(waiting(context, all_projects), limit, offset)
    listed["items"] = [
        records.short(context, each) | {"project_ref": each["project_ref"], "stops": checking.stops(each)}
        for each in listed["items"]
    ]
    return listed


def waiting(context: Context, all_projects: bool) -> list[Row]:
    maybe = "status = 'low_confidence' OR instr(metadata, ?) ORDER BY seq DESC"
    found = tables.select(context.db, "memories", maybe, (records.ASKS,))
    return [
        record for record in found if _waits(record) and (all_projects or records.in_view(context, record))
    ]


@operation("memory", changes=True, previews=True, operator=True)
def memory_accept(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Say yes: put a proposed memory to use, or give a record what it asks for. It is judged anew."""
    with deciding(context, "memory_accept") as decision:
        accept(decision, _waiting_record(context, memory_id, expected_revision))
        detail = "" if decision.outcome == "created" else decision.reason
        decision.explain("accepted", f"Accepted on request. {detail}", decision.memory_id)
    result = decision.result()
    return result | checking.report(result) if result["checks"] else result


def accept(decision: Decision, record: Row) -> None:
    own, asked = record["memory_id"], records.asks(record)
    granted = {**records.undisputed(record), **dict(records.GRANTS[name] for name in asked)}
    granted = records.asking(granted | {"status": "active", "confidence": 1.0}, [])
    # A rule that the user has said yes to is the user's, and its words must not change behind their back.
    granted["locked"] |= granted["injection_policy"] == "always"
    authorize.check_content(granted)
    admit(decision, granted, _named_by(decision, record))
    for earlier in tables.select(decision.db, "memories", "instr(audience, ?)", (own,)):
        # What it had replaced in one project, it now replaces wherever it reaches.
        if "everywhere" in asked and earlier["status"] in records.LIVE and decision.memory_id == own:
            decision.remarks.append(replacing.replace(decision, earlier["memory_id"], own))


@operation("memory", changes=True, previews=True, operator=True)
def memory_decline(context: Context, *, memory_id: str, expected_revision: int | None = None) -> Row:
    """Say no: delete a proposed memory, or leave a record that asks for more as it is."""
    with deciding(context, "memory_decline") as decision:
        record = _waiting_record(context, memory_id, expected_revision)
        if record["status"] == "low_confidence":
            decision.revise(memory_id, status="deleted")
            decision.explain("declined", "Declined, and deleted.", memory_id)
        else:
            declined = checking.made_advice(record) if "checks" in records.asks(record) else record
            decision.put("memories", records.asking(declined, []))
            decision.explain("declined", "Declined: it stays as it is.", memory_id)
    return decision.result()


def _waits(record: Row) -> bool:
    return record["status"] == "low_confidence" or (
        record["status"] in records.LIVE and bool(records.asks(record))
    )


def _waiting_record(context: Context, memory_id: str, expected_revision: int | None) -> Row:
    record = records.get(context, memory_id, expected_revision)
    if not _waits(record):
        raise MemoryGuardError(
            "invalid_argument",
            f"{memory_id} is {record['status']} and asks for nothing, so there is nothing to answer.",
        )
    return record


def _named_by(decision: Decision, record: Row) -> Row | None:
    """The record that a proposal said it supersedes, if its writer could have superseded it."""
    for link in records.links(decision.db, record["memory_id"]):
        if (link["kind"], link["reason"], link["memory_id"]) == (
            "pending",
            disputes.NAMED,
            record["memory_id"],
        ):
            named = decision.record(link["other_id"])
            if record["status"] == "low_confidence" and not protected(named, record, by_user=False):
                return named
    return None
