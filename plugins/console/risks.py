"""Risks: conflicts, close calls, quarantine, stale memories and audit findings."""

import time
from functools import partial

from memoryguard_hooks import Context
from memoryguard_hooks.kit import Row, page

from . import Page, shared
from .fields import Fields
from .shared import AUDITS, done, on_memory

LIMIT, FINDINGS, KEPT_FINDINGS = 10, 30, 1000


def _counts(context: Context) -> Row:
    return {"counts": context.call("review_counts", all_projects=not context.project), "limit": LIMIT}


def _listed(operation: str, context: Context, query: Fields) -> Row:
    listing = partial(context.call, operation, all_projects=not context.project, limit=LIMIT)
    found = listing(offset=query.number("offset"))
    if found["total"] and not found["items"]:  # The last one on this page has just been settled.
        found = listing() | {"offset": 0}
    return {**_counts(context), "found": found}


def _pairs(operation: str, context: Context, query: Fields) -> Row:
    values = _listed(operation, context, query)
    sides = [pair[side] for pair in values["found"]["items"] for side in ("old", "new")]
    with_projects = shared.by_ids(context, [side["memory_id"] for side in sides])
    for side in sides:
        side.update(with_projects.get(side["memory_id"], {}))
    return values


def _resolve(context: Context, form: Fields) -> Row:
    result = context.call("conflict_resolve", conflict_id=form["id"], keep=form["keep"])
    return done("Both stand." if form["keep"] == "both" else "Settled. The other one is superseded.", result)


def _settle(context: Context, form: Fields) -> Row:
    ruling = {"pending_id": form["id"], "relation": form["relation"]}
    return done("Settled.", context.call("apply_enrichments", items=[ruling]))


def _reveal(context: Context, form: Fields) -> Row:
    return {"show": {"original": context.call("quarantine_reveal", memory_id=form["id"])}}


def _stale(context: Context, query: Fields) -> Row:
    found = context.call("memory_list_stale", offset=query.number("offset")) if context.sources else None
    return {**_counts(context), "found": found}


def _audit(context: Context, query: Fields) -> Row:
    report = AUDITS.get((context.home, context.project))
    found = report and page(report["findings"], FINDINGS, query.number("offset"))
    return {**_counts(context), "report": report, "found": found, "limit": FINDINGS}


def _run_audit(context: Context, form: Fields) -> Row:
    AUDITS[context.home, context.project] = context.call("audit", limit=KEPT_FINDINGS) | {"at": time.time()}
    return {"go": {"page": "risks/audit"}}


def _finding(context: Context, query: Fields) -> Row:
    """Explaining runs a rule again, so its advice is kept for the rule's other findings."""
    kept = AUDITS.get((context.home, context.project), {}).get("findings", [])
    finding: Row = next((each for each in kept if each["finding_id"] == query["id"]), {})
    if "repair" not in finding or len(finding["evidence"]) < finding["evidence_total"]:
        finding = context.call("explain", finding_id=query["id"])
        for each in kept:
            if each["rule_id"] == finding["rule_id"]:
                each.update(impact=finding["impact"], repair=finding["repair"])
    return {"finding": finding}


_QUARANTINE = {
    "reveal": _reveal,
    "release": on_memory("quarantine_release", "Released. Agents can now recall it."),
    "purge": shared.purge,
}
PAGES = [
    Page(
        "risks",
        "Risks",
        "console/conflicts.html",
        partial(_pairs, "conflict_list"),
        {"resolve": _resolve},
        order=70,
    ),
    Page(
        "risks/close-calls",
        "Close calls",
        "console/close_calls.html",
        partial(_pairs, "list_pending_enrichments"),
        {"settle": _settle},
    ),
    Page(
        "risks/quarantine",
        "Quarantine",
        "console/quarantine.html",
        partial(_listed, "quarantine_list"),
        _QUARANTINE,
    ),
    Page("risks/stale", "Stale memories", "console/stale.html", _stale, {"delete": shared.delete}),
    Page("risks/audit", "Audit", "console/audit.html", _audit, {"run": _run_audit}),
    Page("risks/finding", "Finding", "console/finding.html", _finding),
]
