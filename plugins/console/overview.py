"""Overview: what needs attention, what was decided lately, and each host's state."""

from memoryguard_hooks import Context, Tally
from memoryguard_hooks.storage.tables import Row, timestamp

from . import Page
from .fields import Fields


def _overview(context: Context, query: Fields) -> Row:
    everywhere = not context.project
    tallies = context.plugins.collect("memoryguard_status", Tally, context=context, since=timestamp())
    return {
        "waiting": [each for each in tallies if each.section == "waiting" and each.number],
        "counts": context.call("review_counts", all_projects=everywhere),
        "decisions": context.call("decision_list", this_project=not everywhere, limit=8),
        "hosts": context.call("provider_list"),
        "tasks": context.call("task_list", limit=10)["items"],
    }


def _decisions(context: Context, query: Fields) -> Row:
    paging = {"limit": 30, "offset": query.number("offset")}
    filters: Row = {"this_project": bool(context.project), "session_id": query["session"] or None}
    if query["id"]:
        filters = {"decision_ids": [query["id"]]}
    links: list[Row] = []
    if query["session"]:
        asked: Row = {"context": context, "session_id": query["session"]}
        links = context.plugins.collect("memoryguard_conversation_links", dict, **asked)
    return {"decisions": context.call("decision_list", **filters, **paging), "links": links, **paging}


PAGES = [
    Page("overview", "Overview", "console/overview.html", _overview, order=10),
    Page(
        "overview/decisions", "Decisions", "console/decisions.html", _decisions, commands={"log": "Decisions"}
    ),
]
