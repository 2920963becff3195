"""What agents got: each conversation's notes by their cues, what was stopped, and a box to try a prompt."""

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row

from . import Page
from .fields import Fields
from .shared import done

LIMIT = 5


def _given(context: Context, query: Fields) -> Row:
    wanted = {"session_id": query["session"] or None, "all_projects": not context.project}
    found = context.call("delivery_list", **wanted, limit=LIMIT, offset=query.number("offset"))
    return {"found": found, "limit": LIMIT, "tried": None}


def _try(context: Context, form: Fields) -> Row:
    return {"show": {"tried": context.call("delivery_preview", prompt=form["prompt"])}}


def _wrong(context: Context, form: Fields) -> Row:
    result = context.call("memory_wrong", memory_id=form["id"], cue=form["cue"], project=form["in"] or None)
    return done(result["reason"], result)


_TITLE, _ACTIONS = "What agents got", {"try": _try, "wrong": _wrong}
PAGES = [Page("given", _TITLE, "console/given.html", _given, _ACTIONS, order=35, commands={"why": _TITLE})]
