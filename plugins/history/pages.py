"""The console's pages: searching archived conversations, reading them, and extracting memories."""

from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row

LIMIT = 20


def _history(context: Context, query: Any) -> Row:
    scope = {"project": context.project or "all", "provider": query["host"] or None}
    paging = {"limit": LIMIT, "offset": query.number("offset")}
    if wanted := query["q"].strip():
        found = context.call("history_search", query=wanted[:1000], **scope, **paging)
    else:
        found = context.call("history_list_sessions", status=query["status"] or "active", **scope, **paging)
    status = context.call("history_status")
    switches = {each["project_ref"]: each["on"] for each in status["by_project"]}
    return {
        "found": found,
        "searching": bool(wanted),
        "status": status,
        "on": switches.get(context.project, status["on"]),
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
    place = {"session_id": query["session"], "limit": LIMIT, "offset": query.number("offset")}
    if query["view"] == "read":
        turns = context.call("history_read", **place) | {"offset": place["offset"]}
    else:
        turns = context.call("history_timeline", **place, turn_id=query.number("turn") or None)
    preview = None
    if query["extract"]:
        part = {"turn_id": query.number("only") or None, "offset": query.number("from")}
        preview = context.call("history_extract_preview", session_id=query["session"], **part)
    return {"turns": turns, "session": turns["session"], "preview": preview, "limit": LIMIT}


def _accept(context: Context, form: Any) -> Row:
    results = context.call("accept_candidates", candidate_ids=form.ticked(), scope=form["scope"])
    return {"saved": results, "go": {"page": "history/conversation", "session": form["session"]}}


def _delete(context: Context, form: Any) -> Row:
    result = context.call(
        "history_delete", session_id=form["session"], expected_turns=form.number("turns") or None
    )
    kept = [f"{memory_id} was extracted from it, and stays." for memory_id in result.get("memories", [])]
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
