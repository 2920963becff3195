"""The one write path: authorize, screen, classify, compare, decide, and commit with the decision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..errors import MemoryGuardError
from ..memory import records, rules
from ..storage import tables
from ..storage.tables import Row, plain
from . import authorize, neighbours, quarantine
from .decide import Neighbour, decide
from .judge import classify
from .ledger import Decision, deciding

if TYPE_CHECKING:
    from ..context import Context

MAX_PROVENANCE = 20
REACH = ("share_group_id", "project_ref", "audience")


def write(
    context: Context,
    body: str,
    *,
    kind: str | None = None,
    scope: str | None = None,
    audience: Sequence[Row] = (),
    injection_policy: str = "relevant",
    priority: int = 0,
    keywords: Sequence[str] = (),
    paths: Sequence[str] = (),
    supersedes: str | None = None,
    propose_only: bool = False,
    metadata: Row | None = None,
) -> Row:
    """Judge and store one text. Its arguments are those of the `memory_write` operation."""
    draft = new_record(context, body.strip(), propose_only=propose_only)
    draft.update(injection_policy=injection_policy, priority=priority, metadata=metadata or {})
    draft.update(keywords=list(keywords), paths=list(paths), audience=list(audience))
    draft["locked"] = context.caller.operator and injection_policy == "always"
    authorize.check_content(draft)
    related: list[Neighbour] = []
    with deciding(context, "memory_write") as decision:
        named = records.get(context, supersedes) if supersedes else None
        if (
            named
            and not scope
            and not audience
            and (context.caller.operator or named["share_group_id"] == context.group)
        ):
            draft.update({name: named[name] for name in REACH})
        else:
            draft.update(authorize.reach(context, scope, audience))
        clean, findings = quarantine.inspect(context.plugins, draft)
        draft["kind"] = kind or classify(clean["body"])[0]
        if not named and injection_policy != "always" and (source := neighbours.echoed(context, body)):
            decision.explain("deduplicated", "This is recalled text, written back.", source["memory_id"])
        elif findings:
            quarantine.hold(decision, draft, clean, findings, supersedes)
        else:
            related = place(decision, draft, named)
    return receipt(decision, related)


def new_record(context: Context, body: str, *, propose_only: bool = False) -> Row:
    caller, now = context.caller, tables.timestamp()
    from_user = caller.operator or caller.door == "prompt"
    return {
        "memory_id": tables.new_id("m"),
        "body": body,
        "status": "low_confidence" if propose_only else "active",
        "confidence": 0.4 if propose_only else 1.0 if from_user else 0.8,
        "locked": False,
        "revision": 1,
        "supersedes": [],
        "superseded_by": None,
        "provenance": [evidence(context)],
        "agent_instance_id": caller.agent,
        "provider": caller.provider,
        "created_at": now,
        "updated_at": now,
    }


def evidence(context: Context) -> Row:
    caller = context.caller
    source = {"agent_instance_id": caller.agent, "provider": caller.provider, "door": caller.door}
    return {**source, "session_id": caller.session, "at": tables.timestamp()}


def place(decision: Decision, draft: Row, named: Row | None) -> list[Neighbour]:
    """Compare, decide and store a screened draft. Returns the close records that it left alone."""
    context = decision.context
    verdict = decide(draft, neighbours.find(context, draft), named, context.caller.operator)
    if named and named["status"] not in records.OPEN:
        # Saying again what already replaced it is a harmless retry.
        if verdict.twin and verdict.twin["memory_id"] == named["superseded_by"]:
            return place(decision, draft, None)
        successor = f" by {named['superseded_by']}" if named["superseded_by"] else ""
        raise MemoryGuardError(
            "revision_conflict",
            f"{named['memory_id']} is already {named['status']}{successor}. Read the current record, "
            "then supersede that one or write without supersedes.",
        )
    record = absorb(decision, verdict.twin, draft) if verdict.twin else decision.put("memories", draft)
    own = record["memory_id"]
    for each in verdict.retired:
        decision.retire(each.id, own)
    for each in verdict.conflicts:
        dispute(decision, own, each.id, each.comparison.reason)
    for each in verdict.related:
        decision.link("pending", own, each.id, each.comparison.reason)
    decision.explain(verdict.mutation_kind, verdict.reason, own)
    return verdict.related


def absorb(decision: Decision, record: Row, duplicate: Row) -> Row:
    """Give `record` what its duplicate adds. Repetition alone adds no confidence."""
    may_change = decision.context.caller.operator or not records.reserved(record)
    reworded = may_change and plain(record["body"]) != plain(duplicate["body"])
    wording = {"wording": duplicate["body"]} if reworded else {}
    sources: dict[str, Row] = {}
    for source in [*record["provenance"], *({**wording, **each} for each in duplicate["provenance"])]:
        sources.setdefault(repr(sorted({**source, "at": ""}.items())), source)
    first, *others = sources.values()
    merged = {**record, "provenance": [first, *others[1 - MAX_PROVENANCE :]]}
    if may_change:
        for name in ("keywords", "paths"):
            merged[name] = list(dict.fromkeys(record[name] + duplicate[name]))[: authorize.MAX_ITEMS]
        if len(metadata := {**duplicate["metadata"], **record["metadata"]}) <= authorize.MAX_ITEMS:
            merged["metadata"] = metadata
        merged["locked"] = record["locked"] or duplicate["locked"]
        if record["injection_policy"] == duplicate["injection_policy"]:
            merged["priority"] = duplicate["priority"] or record["priority"]
        if record["status"] == "low_confidence" and duplicate["status"] == "active":
            merged.update(status="active", confidence=duplicate["confidence"])
    return decision.put("memories", merged)


def dispute(decision: Decision, newcomer: str, other: str, reason: str) -> None:
    """Keep both sides of a conflict, marked. Locked records and mandatory rules stay in force."""
    decision.link("conflict", newcomer, other, reason)
    new, old = decision.record(newcomer), decision.record(other)
    outranked = old["locked"] and not decision.context.caller.operator
    for record, stands in ((new, rules.in_force(new) and not outranked), (old, rules.in_force(old))):
        if record["status"] == "active" and not (stands or record["locked"]):
            decision.revise(record["memory_id"], status="conflicted")


def receipt(decision: Decision, related: list[Neighbour]) -> Row:
    context = decision.context
    record = decision.record(str(decision.memory_id))
    result = {
        "memory_id": record["memory_id"],
        "mutation_kind": decision.outcome,
        "reason": decision.reason,
        "decision_id": decision.id,
        "related": [
            {**records.short(context, each.record), "reason": each.comparison.reason} for each in related
        ],
        "status": record["status"],
        "kind": record["kind"],
        "scope": records.scope(record),
    }
    if rules.in_force(record):
        result["warnings"] = rules.warnings(rules.pack(context.db, context.viewer))
        if not context.caller.operator and decision.outcome != "deduplicated":
            result["notice"] = (
                f"Tell the user about this mandatory rule; `memoryguard undo {decision.id}` undoes it."
            )
    return result
