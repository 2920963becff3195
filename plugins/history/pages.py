"""The console's pages: searching archived conversations, reading them, and extracting memories."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.operations.arguments import nearest_page, paged
from memoryguard_hooks.storage.tables import Row

LIMIT = 20


def _history(context: Context, query: Any) -> Row:
    wanted = query["q"].strip()[:1000]
    filters = {
        "project": context.project or "all",
        "provider": query["host"] or None,
        "status": query["status"] or "active",
    }
    listing = (
        partial(context.call, "history_search", query=wanted)
        if wanted
        else partial(context.call, "history_list_sessions")
    )
    status = context.call("history_status")
    switches = {each["project_ref"]: each["on"] for each in status["by_project"]}
    return {
        "found": nearest_page(partial(listing, **filters), LIMIT, query.number("offset")),
        "searching": bool(wanted),
        "status": status,
        "on": switches.get(context.project, status["on"]),
        "exceptions": [
            each["project"]
            for each in status["by_project"]
            if not context.project and each["on"] != status["on"]
        ],
        "hosts": list(context.plugins.providers()),
        "limit": LIMIT,
    }


def _import(context: Context, form: Any) -> Row:
    context.call("history_import", background=True)
    return {}


def _switch(context: Context, form: Any) -> str:
    on = form["state"] == "on"
    context.call("history_switch", on=on, project=context.project or "all")
    return "Archiving is on." if on else "Archiving is off. What is archived stays, and is closed to agents."


def _conversation(context: Context, query: Any) -> Row:
    """Both views have the same pages, and `turn` opens the one that holds it."""
    session_id, offset = query["session"], query.number("offset")
    if turn_id := query.number("turn"):
        place = context.call("history_timeline", session_id=session_id, turn_id=turn_id, limit=1)["offset"]
        offset = place - place % LIMIT
    view = (
        partial(_whole_turns, context)
        if query["view"] == "read"
        else partial(context.call, "history_timeline")
    )
    turns = nearest_page(partial(view, session_id=session_id), LIMIT, offset)
    preview = None
    if query["extract"]:
        part = {"turn_id": query.number("only") or None, "offset": query.number("from")}
        preview = context.call("history_extract_preview", session_id=query["session"], **part)
    return {"turns": turns, "session": turns["session"], "preview": preview, "limit": LIMIT}


def _whole_turns(context: Context, session_id: str, limit: int, offset: int) -> Row:
    """A read ends early at long turns. Pages of one length are what makes Previous exact."""
    turns: list[Row] = []
    while True:
        part = context.call(
            "history_read", session_id=session_id, limit=limit - len(turns), offset=offset + len(turns)
        )
        turns += part["items"]
        if len(turns) == limit or part["next_offset"] is None:
            return dict(part) | paged(turns, part["total"], offset)


def _accept(context: Context, form: Any) -> Row:
    results = context.call("accept_candidates", candidate_ids=form.ticked(), scope=form["scope"])
    place = {name: form[name] for name in ("session", "view", "offset")}
    return {"saved": results, "go": {"page": "history/conversation", **place}}


def _delete(context: Context, form: Any) -> Row:
    result = context.call(
        "history_delete", session_id=form["session"], expected_turns=form.number("turns") or None
    )
    kept = [f"{memory_id} was extracted from it, and stays." for memory_id in result.get("memories", [])]
    kept += [
        f"{each['turns']} of its turns stay with a fork, which has them too."
        for each in result.get("forks", [])
    ]
    return {
        "message": "Deleted from the archive. The host's own transcript is untouched.",
        "details": [*kept, *result.get("may_remain_in", [])],
        "go": {"page": "history"},
    }


def _restore(context: Context, form: Any) -> str:
    context.call("history_restore", session_id=form["session"])
    return "Agents can find it again."


def links(context: Context, session_id: str) -> list[dict[str, str]]:
    try:
        archived = context.call("history_timeline", session_id=session_id, limit=1)["session"]
    except MemoryGuardError:  # The archive may not hold it.
        return []
    return [
        {"label": "Read it in History", "page": "history/conversation", "session": archived["session_id"]}
    ]


_ACTIONS = {"accept": _accept, "delete": _delete, "restore": _restore}
PAGES = [
    SimpleNamespace(
        name="history",
        title="History",
        template="history/history.html",
        view=_history,
        actions={"import": _import, "switch": _switch},
        order=60,
        commands={"history list|history search": "History"},
        errors={"session_not_found": "That conversation is not in the archive. It may have been deleted."},
    ),
    SimpleNamespace(
        name="history/conversation",
        title="Conversation",
        template="history/conversation.html",
        view=_conversation,
        actions=_ACTIONS,
    ),
]
