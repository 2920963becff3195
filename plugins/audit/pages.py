"""The console's pages: an audit's findings, and how to mend one."""

import time
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.operations.arguments import page, pages
from memoryguard_hooks.storage.tables import Row

FINDINGS, AT_ONCE = 30, 1000
# The latest audit of each (data directory, project). One can take seconds, so its pages are cut from this.
LATEST: dict[tuple[str, str | None], Row] = {}


def _last_purge(context: Context) -> str | None:
    query = "SELECT decision_id FROM decisions WHERE operation = 'memory_purge' ORDER BY seq DESC LIMIT 1"
    purge: str | None = context.db.value(query)
    return purge


def _books(context: Context) -> set[str]:
    """The ids of the books that are not erased. None is known while the library is off or damaged."""
    found: set[str] = set()
    with suppress(MemoryGuardError):
        for trash in (False, True):
            for listing in pages(context, "knowledge_list", all_projects=True, trash=trash):
                found |= {book["book_id"] for book in listing["items"]}
    return found


def _latest(context: Context) -> Row:
    """The kept audit, unless some process has since erased what it may quote."""
    report = LATEST.get(key := (context.home, context.project), {})
    if report and (report["purge"] != _last_purge(context) or report["books"] - _books(context)):
        LATEST.pop(key, None)
        return {}
    return report


def _audit(context: Context, query: Any) -> Row:
    report = _latest(context)
    found = report and page(report["findings"], FINDINGS, query.number("offset"))
    gaps = report and page(report["coverage"]["not_covered"], FINDINGS, query.number("places"))
    return {"report": report, "found": found, "gaps": gaps, "limit": FINDINGS}


def _run_audit(context: Context, form: Any) -> Row:
    before = {"purge": _last_purge(context), "books": _books(context)}
    report, *rest = pages(context, "audit", limit=AT_ONCE)
    report["findings"] += [finding for each in rest for finding in each["findings"]]
    LATEST[context.home, context.project] = report | before | {"at": time.time()}
    return {"go": {"page": "risks/audit"}}


def _finding(context: Context, query: Any) -> Row:
    """Explaining runs a rule again, so its advice is kept for the rule's other findings."""
    kept = _latest(context).get("findings", [])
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
