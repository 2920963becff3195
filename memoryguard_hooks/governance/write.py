"""The one write path: authorize, screen, classify, compare, decide, and commit with the decision."""

from collections.abc import Container, Sequence

from ..memory import expiry, records, rules, team
from ..memory.bindings import SHARED
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.tables import Row, plain
from ..system.errors import MemoryGuardError
from . import authorize, checking, cueing, disputes, neighbours, quarantine, replacing
from .decide import OUTVOTED, Writer, decide
from .judge import classify
from .ledger import Decision, deciding
from .neighbours import Neighbour

MAX_PROVENANCE = 20
_WAITING = {"everywhere": "holds in this project only", "checks": "stops no calls", "lock": "is unlocked"}


def write(
    context: Context,
    body: str,
    *,
    kind: str | None = None,
    scope: str | None = None,
    audience: Sequence[Row] = (),
    injection_policy: str | None = None,
    priority: int | None = None,
    keywords: Sequence[str] = (),
    paths: Sequence[str] = (),
    commands: Sequence[str] = (),
    errors: Sequence[str] = (),
    expires_at: str = "",
    checks: Sequence[Row] | None = None,
    supersedes: str | None = None,
    propose_only: bool = False,
    metadata: Row | None = None,
    ground: Row | None = None,
    said_in: str = "",
) -> Row:
    """Judge and store one text. Its arguments are those of the `memory_write` operation.

    `ground` names the file that says it, with its author and date, as `memory/origins.py` describes.
    `said_in` is the session in whose prompt the user said what they now save.
    """
    operator = context.caller.operator
    draft = new_record(context, body.strip(), propose_only=propose_only)
    if said_in:
        draft["provenance"] = [evidence(context) | {"door": "prompt", "session_id": said_in}]
    if ground:
        source = evidence(context) | ground
        draft |= {name: source[name] for name in ("agent_instance_id", "provider")}
        draft["confidence"] = draft["confidence"] if source["agent_instance_id"] == OPERATOR else 0.8
        draft.update(provenance=[source], created_at=source["at"], updated_at=source["at"])
    draft.update(
        injection_policy=injection_policy or "relevant", priority=priority or 0, metadata=metadata or {}
    )
    draft |= cueing.normal({"keywords": keywords, "paths": paths, "commands": commands, "errors": errors})
    draft.update(audience=list(audience), expires_at=expiry.moment(expires_at) if expires_at else None)
    draft["checks"] = checking.validated(checks) if checks else []
    authorize.check_content(draft)
    # Before the lock is taken: loading the detectors takes longer than all the rest.
    draft = records.asking(draft, [])
    clean, findings = quarantine.inspect(context.plugins, draft, quarantine.stored_twin(context, draft))
    draft["kind"] = kind or classify(clean["body"])[0]
    related: list[Neighbour] = []
    with deciding(context, "memory_write") as decision:
        decision.lacks_yes = bool(ground)  # An agent can edit a file too.
        named = records.get(context, supersedes) if supersedes else None
        model = named if named and (operator or named["share_group_id"] == context.group) else None
        draft.update(authorize.reach(context, scope, audience or None, model))
        if operator and named and not injection_policy:
            draft["injection_policy"] = named["injection_policy"]
            authorize.check_content(draft)
        rule = draft["injection_policy"] == "always"
        draft["locked"] = operator and (rule or bool(named and named["locked"]))
        draft = authorize.confined(context, checking.checked(draft, checks, by_user=operator))
        if not named and not rule and (echoed := neighbours.echoed(context, body)):
            decision.explain("deduplicated", "This is recalled text, written back.", echoed["memory_id"])
        elif findings:
            quarantine.hold(decision, draft, clean, findings, supersedes)
        else:
            cueing.remark_on_paths(decision, draft["paths"])
            own_checks = operator and rule and checks is not None
            related = place(decision, draft, named, own_priority=priority is not None, own_checks=own_checks)
            if rule and checks is not None and decision.memory_id != draft["memory_id"]:
                _recheck(decision, draft)
    return _answer(decision, related)


def _recheck(decision: Decision, repeat: Row) -> None:
    """The user's checks for a rule that is stored already take the place of its own. An agent's do not."""
    stored = decision.record(str(decision.memory_id))
    if decision.by_user:
        decision.revise(stored["memory_id"], **{name: repeat[name] for name in checking.ADVICE})
    elif any(check not in stored["checks"] for check in repeat["checks"]):
        how = f"`memoryguard rule enforce {stored['memory_id']}`"
        decision.remarks.append(
            f"Your checks were not taken: only the user can change this rule's, with {how}."
        )


def new_record(context: Context, body: str, *, propose_only: bool = False) -> Row:
    caller, now = context.caller, tables.timestamp()
    from_user = caller.operator or caller.door == "prompt"
    return {
        "memory_id": tables.new_id("m"),
        "body": body,
        "status": "low_confidence" if propose_only else "active",
        "confidence": 0.4 if propose_only else 1.0 if from_user else 0.8,
        "locked": False,
        **checking.ADVICE,
        **{name: [] for name in tables.CUES},
        "expires_at": None,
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


def place(
    decision: Decision,
    draft: Row,
    named: Row | None,
    *,
    own_priority: bool = False,
    own_checks: bool = False,
    peers: Container[str] = (),
) -> list[Neighbour]:
    """Compare, decide and store a screened draft. Returns the close records that it left alone.

    `peers` came with the draft: they are not merged with it, but a contradiction is marked all the same.
    """
    found = neighbours.find(decision.context, draft)
    known = [
        each for each in found if each.id not in peers and records.visible(decision.context, each.record)
    ]
    if decision.context.caller.door == "import":
        # A file does not say when it was written, so it cannot be known to be the later word.
        known = [each for each in known if not each.opposed]
    verdict = decide(draft, known, named, Writer(decision.by_user, decision.may_change, own_checks))
    if named and named["status"] not in records.OPEN:
        # Saying again what already replaced it is a harmless retry.
        if verdict.twin and verdict.twin.id == named["superseded_by"]:
            return place(decision, draft, None)
        successor = f" by {named['superseded_by']}" if named["superseded_by"] else ""
        raise MemoryGuardError(
            "revision_conflict",
            f"{named['memory_id']} is already {named['status']}{successor}. Read the current record, "
            "then supersede that one or write without supersedes.",
        )
    record = absorb(decision, verdict.twin.record, draft) if verdict.twin else decision.put("memories", draft)
    own, done, rivals = record["memory_id"], [], list(verdict.defied)
    for each in verdict.replaced:
        if outcome := _succeed(decision, own, each, own_priority):
            done.append(outcome)
        elif each.record == named:
            rivals.append(each)
    for each in rivals:
        disputes.dispute(decision, own, each.id, each.comparison.reason)
    if not verdict.twin:  # A twin has other words, which the gate judges if it is only now being served.
        rivals += disputes.mark(decision, decision.record(own), found)
    for each in verdict.related:
        if not (team.owns(each.record) or records.links_between(decision.db, own, each.id)):
            decision.link("pending", own, each.id, each.comparison.reason)
    if rivals:
        rival = disputes.describe(decision, decision.record(own), rivals[0])
        decision.explain("conflicted", " ".join([f"Conflicts with {rival}", *done]), own)
    elif done:
        decision.explain("superseded", " ".join(done), own)
    elif verdict.twin:
        decision.explain("deduplicated", f"Already stored as {own}. {verdict.twin.comparison.reason}", own)
    else:
        decision.explain("created", "Nothing stored says the same or the opposite.", own)
    return verdict.related


def admit(decision: Decision, record: Row, named: Row | None = None, peers: Container[str] = ()) -> None:
    """Place a record that has an id already. If another says the same, it goes into that one's chain."""
    place(decision, record, named, peers=peers)
    if decision.memory_id != record["memory_id"]:
        decision.put("memories", record)
        decision.retire(record["memory_id"], str(decision.memory_id))


def _succeed(decision: Decision, own: str, old: Neighbour, own_priority: bool) -> str:
    """Let a write take an old record's place, or that of the part which it takes back."""
    is_new = not decision.before("memories", own) and old.comparison.reason not in (disputes.NAMED, OUTVOTED)
    heir = decision.record(own)
    inherited = replacing.inherit(decision, own, old.record, exceptions=is_new, priority=not own_priority)
    if rest := old.comparison.rest:
        decision.revise(old.id, body=rest)
        outcome = f"Takes back a part of {old.id}, which keeps the rest."
    elif old.comparison.reason == OUTVOTED:
        outcome = replacing.outvote(decision, old.id, own)
    elif not (outcome := replacing.replace(decision, old.id, own)):
        decision.put("memories", heir)  # It replaces nothing, so it inherits nothing.
        return ""
    elif old.comparison.besides:
        outcome += f" That also covered {old.comparison.besides}: save that again if it still holds."
    demoted = not rest and rules.in_force(old.record) and not rules.in_force(decision.record(own))
    warning = "That was a mandatory rule, and this is not." * demoted
    return " ".join(filter(None, [outcome, old.comparison.reason, inherited, warning]))


def absorb(decision: Decision, record: Row, duplicate: Row) -> Row:
    """Give `record` what its duplicate adds. Repetition alone adds no confidence."""
    may_change = decision.may_change(record)
    # One that is stored keeps its own wording, so that purging it later leaves no copy here.
    stored = tables.load(decision.db, "memories", duplicate["memory_id"])
    reworded = may_change and not stored and plain(record["body"]) != plain(duplicate["body"])
    wording = {"wording": duplicate["body"]} if reworded else {}
    sources: dict[str, Row] = {}
    for source in [*record["provenance"], *({**wording, **each} for each in duplicate["provenance"])]:
        sources.setdefault(repr(sorted({**source, "at": ""}.items())), source)
    first, *others = sources.values()
    merged = {**record, "provenance": [first, *others[1 - MAX_PROVENANCE :]]}
    if may_change:
        for name, cues in cueing.joined(decision, record, duplicate).items():
            merged[name] = cues[: authorize.MAX_ITEMS]
        if len(metadata := {**duplicate["metadata"], **record["metadata"]}) <= authorize.MAX_ITEMS:
            merged["metadata"] = metadata
        merged |= checking.absorbed(record, duplicate, stored=bool(stored))
        ends = (record["expires_at"], duplicate["expires_at"])
        merged["expires_at"] = max(ends) if all(ends) else None
        merged["locked"] = record["locked"] or duplicate["locked"]
        if record["injection_policy"] == duplicate["injection_policy"]:
            merged["priority"] = duplicate["priority"] or record["priority"]
        if record["status"] == "low_confidence" and duplicate["status"] == "active":
            merged.update(status="active", confidence=duplicate["confidence"])
        merged = records.asking(merged, [*records.asks(record), *records.asks(duplicate)])
    if merged["expires_at"] != record["expires_at"] or not expiry.lasts_as_long(duplicate, merged):
        end = f"ends at {merged['expires_at'][:16]}Z" if merged["expires_at"] else "has no end"
        decision.remarks.append(f"The later end holds, so {record['memory_id']} {end}.")
    return decision.put("memories", merged)


def _answer(decision: Decision, related: list[Neighbour]) -> Row:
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
        "injection_policy": record["injection_policy"],
        "scope": records.scope(record),
    }
    warnings = _unreached(context, record) if context.caller.operator else []
    if rules.in_force(record):
        warnings += rules.warnings(rules.pack(context.db, context.viewer))
    if warnings or rules.in_force(record):
        result["warnings"] = warnings
    if record["injection_policy"] == "always":
        result |= checking.report(record)
    return result | notice(decision, record)


def _unreached(context: Context, record: Row) -> list[str]:
    """The user writes to the shared group unless they name another, and may not know who has left it."""
    bound = tables.select(context.db, "bindings", "share_group_id IS NOT NULL ORDER BY agent_instance_id")
    apart = [row for row in bound if row["share_group_id"] != SHARED]
    if not apart or record["share_group_id"] != SHARED or record["status"] not in records.LIVE:
        return []
    who = ", ".join(f"{row['agent_instance_id']} (group {row['share_group_id']})" for row in apart)
    nobody = "No agent gets this: it" if apart == bound else "It"
    return [
        f"{nobody} is saved in the group shared, so it does not reach {who}. To write there, use --group."
    ]


def notice(decision: Decision, record: Row) -> Row:
    """What an agent should pass on about a rule that it has made."""
    if decision.by_user or record["injection_policy"] != "always" or record["status"] == "quarantined":
        return {}
    accept = f"`memoryguard memory accept {record['memory_id']}`, in their own terminal"
    if record["status"] == "low_confidence":
        return {"notice": f"Tell the user: this rule is in force nowhere until they run {accept}."}
    if rules.in_force(record) and (asks := records.asks(record)):
        waiting = " and ".join(words for name, words in _WAITING.items() if name in asks)
        return {"asks": asks, "notice": f"Tell the user: this rule {waiting} until they run {accept}."}
    if rules.in_force(record) and decision.outcome != "deduplicated":
        return {
            "notice": f"Tell the user about this mandatory rule; `memoryguard undo {decision.id}` undoes it."
        }
    return {}
