"""The console's pages: an audit's findings, and how to mend one."""

import time
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.operations.arguments import page
from memoryguard_hooks.storage.tables import Row

FINDINGS, KEPT_FINDINGS = 30, 1000
# The latest audit of each (data directory, project). One can take seconds, so its pages are cut from this.
LATEST: dict[tuple[str, str | None], Row] = {}


def _audit(context: Context, query: Any) -> Row:
    report = LATEST.get((context.home, context.project))
    found = report and page(report["findings"], FINDINGS, query.number("offset"))
    return {"report": report, "found": found, "limit": FINDINGS}


def _run_audit(context: Context, form: Any) -> Row:
    LATEST[context.home, context.project] = context.call("audit", limit=KEPT_FINDINGS) | {"at": time.time()}
    return {"go": {"page": "risks/audit"}}


def _finding(context: Context, query: Any) -> Row:
    """Explaining runs a rule again, so its advice is kept for the rule's other findings."""
    kept = LATEST.get((context.home, context.project), {}).get("findings", [])
    finding: Row = next((each for each in kept if each["finding_id"] == query["id"]), {})
    if "repair" not in finding or len(finding["evidence"]) < finding["evidence_total"]:
        finding = context.call("explain", finding_id=query["id"])
        for each in kept:
            if each["rule_id"] == finding["rule_id"]:
                each.update(impact=finding["impact"], repair=finding["repair"])
    return {"finding": finding}


PAGES = [
    SimpleNamespace(
        name="risks/audit",
        title="Audit",
        template="audit/audit.html",
        view=_audit,
        actions={"run": _run_audit},
        order=110,
        tab=True,
    ),
    SimpleNamespace(name="risks/finding", title="Finding", template="audit/finding.html", view=_finding),
]
