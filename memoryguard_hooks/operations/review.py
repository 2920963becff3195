"""What waits for somebody's judgement: conflicts and close calls."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..governance import cueing, disputes, merge, replacing
from ..governance.decide import protected
from ..governance.ledger import Decision, deciding
from ..memory import notes, records, rules, uncued
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .arguments import Limit, Note, Offset, Revisions, check_revisions, page
from .catalog import operation
from .proposals import waiting


def _list_links(context: Context, kind: str, all_projects: bool, limit: int, offset: int) -> Row:
    shown = records.visible if all_projects else records.in_view
    pairs = []
    for link in tables.select(context.db, "links", "kind = ? ORDER BY created_at DESC, link_id", (kind,)):
        sides = [tables.load(context.db, "memories", link[end]) for end in ("other_id", "memory_id")]
        if all(side and shown(context, side) for side in sides):
            pairs.append(
                {f"{kind}_id": link["link_id"], "reason": link["reason"], "old": sides[0], "new": sides[1]}
            )
    listed = page(pairs, limit, offset)
    for pair in listed["items"]:
        pair.update({side: records.short(context, pair[side]) for side in ("old", "new")})
    return listed


def _open_link(decision: Decision, kind: str, link_id: str) -> tuple[Row, Row]:
    """Close a link, and return its old and its new record."""
    link = tables.load(decision.db, "links", link_id)
    if not link or link["kind"] != kind:
        raise MemoryGuardError(
            f"{kind}_not_found", "That pair is unknown or already settled. List them again."
        )
    decision.remove("links", link_id)
    return records.get(decision.context, link["other_id"]), records.get(decision.context, link["memory_id"])


def _users_call(context: Context, record: Row) -> None:
    if not context.caller.operator:
        raise MemoryGuardError(
            "admin_scope_required",
            f"{record['memory_id']} is locked or mandatory, so only the user can settle this. Tell them.",
        )


@operation("governance", operator=True)
def review_counts(context: Context, *, all_projects: bool = False) -> Row:
    """Count the memories and rules in use, and what waits for a judgement."""
    here = "(:everywhere OR {0}.project_ref IS NULL OR {0}.project_ref = :project)"
    values = {"everywhere": all_projects, "project": context.project}
    (held,) = context.db.run(
        f"""SELECT total({records.IS_LIVE}) AS memories, total({rules.IN_FORCE}) AS rules,
            total(status = 'quarantined') AS quarantined
        FROM memories WHERE {here.format("memories")}""",
        values,
    )
    (pairs,) = context.db.run(
        f"""SELECT total(links.kind = 'conflict') AS conflicts, total(links.kind = 'pending') AS close_calls
        FROM links JOIN memories new USING (memory_id) JOIN memories old ON old.memory_id = other_id
        WHERE {here.format("new")} AND {here.format("old")}""",
        values,
    )
    counts = {**held, **pairs, "proposed": len(waiting(context, all_projects))}
    return {name: int(count) for name, count in counts.items()}


@operation("governance", words="contradictions 冲突 矛盾 列出")
def conflict_list(
    context: Context, *, all_projects: bool = False, limit: Limit = 20, offset: Offset = 0
) -> Row:
    """List pairs of memories that contradict each other."""
    return _list_links(context, "conflict", all_projects, limit, offset)


@operation("governance", changes=True, previews=True, words="contradictions 冲突 解决")
def conflict_resolve(
    context: Context,
    *,
    conflict_id: str,
    keep: str,
    reason: Note = "",
    expected_revisions: Revisions | None = None,
) -> Row:
    """Settle a conflict. keep is "old", "new", either one's id, or "both" if they do not really disagree.

    The other side stays wherever the kept one does not reach.
    """
    with deciding(context, "conflict_resolve") as decision:
        old, new = _open_link(decision, "conflict", conflict_id)
        check_revisions(context, expected_revisions)
        for side in (old, new):
            if not disputes.agents_may_rule(side):
                _users_call(context, side)
        winner = {"old": old, "new": new, "both": new, old["memory_id"]: old, new["memory_id"]: new}.get(keep)
        if not winner:
            raise MemoryGuardError("invalid_argument", "keep must be old, new, both, or the id of one side.")
        if keep == "both":
            decision.agreeing.add(frozenset((old["body"], new["body"])))
            for side in (old, new):
                decision.revise(side["memory_id"], status="active")
            summary = f"{old['memory_id']} and {new['memory_id']} both stand."
        else:
            loser = old if winner is new else new
            summary = replacing.overrule(decision, loser["memory_id"], winner["memory_id"])
        decision.explain("resolved", summary, winner["memory_id"], note=reason)
    return decision.result() | {"reason": " ".join(dict.fromkeys([summary, *decision.remarks]))}


@operation("governance", words="close calls related keywords 待处理 待确认 相似")
def list_pending_enrichments(
    context: Context, *, all_projects: bool = False, limit: Limit = 20, offset: Offset = 0
) -> Row:
    """List close calls: pairs that were both kept because their relation was unclear. needs_keywords has a
    few notes that came without keywords. apply_enrichments answers both."""
    plain = [
        {"memory_id": each["memory_id"], "body": notes.excerpt(each["body"])} for each in uncued.few(context)
    ]
    asked = {"needs_keywords": plain} | ({"how": uncued.HOW} if plain else {})
    return _list_links(context, "pending", all_projects, limit, offset) | asked


class Enrichment(msgspec.Struct, forbid_unknown_fields=True):
    pending_id: str | None = None
    relation: Literal["new", "duplicate", "correction", "conflict"] | None = None
    memory_id: str | None = None
    keywords: list[str] | None = None
    paths: list[str] | None = None
    commands: list[str] | None = None
    errors: list[str] | None = None


@operation(
    "governance", changes=True, previews=True, words="close calls settle related keywords 确认 处理 相似"
)
def apply_enrichments(
    context: Context,
    *,
    items: Annotated[list[Enrichment], Meta(min_length=1, max_length=50)],
    expected_revisions: Revisions | None = None,
) -> Row:
    """Settle close calls and give notes keywords, all or nothing. An item is a pending_id with how that
    pair's new memory relates to its old one; or a memory_id with 3-8 keywords, and any paths, commands and
    errors that it is about."""
    cued = [(item.memory_id, _cues(item)) for item in items if item.memory_id]
    ruled = [(item.pending_id, item.relation) for item in items if item.pending_id and item.relation]
    if any(bool(item.memory_id) == bool(item.pending_id and item.relation) for item in items):
        raise MemoryGuardError(
            "invalid_argument",
            "Each item has either a pending_id and a relation, or a memory_id and keywords.",
        )
    with deciding(context, "apply_enrichments") as decision:
        pairs = [(_open_link(decision, "pending", link_id), relation) for link_id, relation in ruled]
        check_revisions(context, expected_revisions)
        for memory_id, cues in cued:
            cueing.enrich(decision, memory_id, cues)
        for (old, new), relation in pairs:
            _apply(decision, decision.record(old["memory_id"]), decision.record(new["memory_id"]), relation)
        rulings = [f"{new['memory_id']} to {old['memory_id']}: {relation}" for (old, new), relation in pairs]
        said = [f"Close calls settled ({'; '.join(rulings)})."] * bool(pairs)
        said += [f"Gave keywords or triggers to {', '.join(each[0] for each in cued)}."] * bool(cued)
        subject = pairs[0][0][1]["memory_id"] if pairs else cued[0][0]
        decision.explain("settled" if pairs else "enriched", " ".join(said), subject)
    changed = [
        records.short(context, each) for each in decision.changed_records() if records.visible(context, each)
    ]
    return {"decision_id": decision.id, "reason": decision.reason, "settled": len(items), "records": changed}


def _cues(item: Enrichment) -> Row:
    return {name: getattr(item, name) for name in tables.CUES}


def _apply(decision: Decision, old: Row, new: Row, relation: str) -> None:
    context = decision.context
    if relation == "new" or any(side["status"] in records.RETIRED for side in (old, new)):
        return
    if relation == "conflict":
        disputes.dispute(
            decision, new["memory_id"], old["memory_id"], f"{context.caller.agent} {disputes.RULED}"
        )
    elif relation == "duplicate":
        keeper, (other,) = merge.members(context, [old["memory_id"], new["memory_id"]])
        if loss := merge.loss(keeper, other):
            raise MemoryGuardError("merge_unsafe", f'Nothing was settled. {loss} Use "new" to keep both.')
        merge.merge(decision, keeper["memory_id"], other)
    else:
        proposed = new["status"] == "low_confidence"
        if protected(old, new, by_user=False) or (rules.in_force(old) and not rules.in_force(new)):
            _users_call(context, old)
        if proposed and new["injection_policy"] == "always":
            _users_call(context, new)
        if proposed:
            decision.revise(new["memory_id"], status="active")
        decision.remarks.append(replacing.overrule(decision, old["memory_id"], new["memory_id"]))
