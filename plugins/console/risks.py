"""Risks: conflicts, close calls, quarantine and stale memories."""

from collections.abc import Callable

from memoryguard_hooks import Context, Row

from . import Page, changes
from .changes import done, on_memory
from .fields import Fields

LIMIT = 10


def counts(context: Context) -> Row:
    return {"counts": context.call("review_counts", all_projects=not context.project), "limit": LIMIT}


def _listing(operation: str) -> Callable[[Context, Fields], Row]:
    def view(context: Context, query: Fields) -> Row:
        paging = {"limit": LIMIT, "offset": query.number("offset")}
        return {
            **counts(context),
            "found": context.call(operation, all_projects=not context.project, **paging),
        }

    return view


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
    return {**counts(context), "found": found}


_QUARANTINE = {
    "reveal": _reveal,
    "release": on_memory("quarantine_release", "Released. Agents can now recall it."),
    "purge": changes.purge,
}
_DELETE = {"delete": on_memory("memory_delete", "Deleted. It is no longer recalled.")}
PAGES = [
    Page(
        "risks", "Risks", "console/conflicts.html", _listing("conflict_list"), {"resolve": _resolve}, order=70
    ),
    Page(
        "risks/close-calls",
        "Close calls",
        "console/close_calls.html",
        _listing("list_pending_enrichments"),
        {"settle": _settle},
    ),
    Page(
        "risks/quarantine", "Quarantine", "console/quarantine.html", _listing("quarantine_list"), _QUARANTINE
    ),
    Page("risks/stale", "Stale memories", "console/stale.html", _stale, _DELETE),
]
