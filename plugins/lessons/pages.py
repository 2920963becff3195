"""The console's Lessons page."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.operations.arguments import nearest_page
from memoryguard_hooks.storage.tables import Row

LIMIT = 10


def _view(context: Context, query: Any) -> Row:
    listing = partial(context.call, "lesson_list", all_projects=not context.project)
    return {"found": nearest_page(listing, LIMIT, query.number("offset")), "limit": LIMIT}


def _decide(context: Context, form: Any) -> Row:
    if form["as"] == "dismiss":
        context.call("lesson_dismiss", lesson_id=form["id"])
        return {"message": "Dismissed. It will not be offered again."}
    how = {"rule": form["as"] == "rule", "scope": form["scope"] or None}
    return {"saved": [context.call("lesson_accept", lesson_id=form["id"], text=form["body"], **how)]}


def _find(context: Context, form: Any) -> Row:
    context.call("lesson_find", all_projects=not context.project, background=True)
    return {}


PAGES = [
    SimpleNamespace(
        name="lessons",
        title="Lessons",
        template="lessons/lessons.html",
        view=_view,
        actions={"decide": _decide, "find": _find},
        order=25,
        commands={"review(?: --all)?": "Lessons"},
        errors={
            "lesson_not_found": "That lesson is no longer waiting: it has been saved or dismissed.",
            "busy": "Other work is under way, such as an earlier search. Try again when it has ended.",
        },
    )
]
