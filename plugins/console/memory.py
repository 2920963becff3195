"""Memory: the list, and one memory with its versions and its chain."""

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.kit import Row, page

from . import Page, shared
from .diffing import diff
from .fields import Fields
from .shared import done, on_memory

LIMIT = 30
KINDS = ("fact", "preference", "project", "procedure", "episode", "correction")
_VERSIONS = 10


def _list(context: Context, query: Fields) -> Row:
    filters = {name: query[name] or None for name in ("status", "kind", "agent")}
    paging = {"limit": LIMIT, "offset": query.number("offset")}
    return {
        "found": context.call(
            "memory_list", query=query["q"], all_projects=not context.project, **filters, **paging
        ),
        "filtered": any([query["q"], *filters.values()]),
        "agents": [
            context.caller.agent,
            *(each["agent_instance_id"] for each in context.call("binding_list")),
        ],
        "kinds": KINDS,
        "limit": LIMIT,
    }


def _add(context: Context, form: Fields) -> Row:
    return shared.written(context.call("memory_write", body=form["body"], scope=form["scope"]))


def _merge(context: Context, form: Fields) -> Row:
    ids = form.all("ids")
    if not 2 <= len(ids) <= 20:
        raise MemoryGuardError("invalid_argument", "Tick from 2 to 20 memories, then merge them.")
    if form["anyway"]:
        return done("Merged.", context.call("memory_merge", memory_ids=ids))
    preview = context.call("memory_merge_safe_preview", memory_ids=ids)
    if not preview["safe"]:
        return {"show": {"merging": preview}}
    return done("Merged, with nothing lost.", context.call("memory_merge_safe", memory_ids=ids))


def _item(context: Context, query: Fields) -> Row:
    memory = context.call("memory_read", memory_id=query["id"])
    versions = context.call("memory_versions", memory_id=query["id"])[::-1]
    # After an undone release, an earlier version holds the secret. Deleting the record does not reveal it.
    states = (each["status"] for each in [memory, *versions] if each["status"] != "deleted")
    if next(states, "") == "quarantined":
        versions = []
    for version, before in zip(versions, versions[1:] + versions[-1:], strict=True):
        version["before"] = before
    shown = page(versions, _VERSIONS, query.number("offset"))
    for version in shown["items"]:
        version["diff"] = diff(version["before"]["body"], version["body"])
    return {
        "memory": memory,
        "versions": shown,
        "decisions": context.call("decision_list", memory_id=query["id"], limit=10)["items"],
        "kinds": KINDS,
        "limit": _VERSIONS,
    }


def _edit(context: Context, form: Fields) -> Row:
    fields = {name: form[name] for name in ("body", "kind", "injection_policy")}
    numbers = {"priority": form.number("priority"), "expected_revision": form.number("revision")}
    result = context.call("memory_update", memory_id=form["id"], **fields, **numbers)
    if "mutation_kind" in result:
        return shared.written(result)
    return {**done("Saved.", result), "go": {"page": "memory/item", "id": form["id"]}}


def _roll_back(context: Context, form: Fields) -> Row:
    revisions = {"revision": form.number("to"), "expected_revision": form.number("revision")}
    return done("Rolled back.", context.call("memory_rollback", memory_id=form["id"], **revisions))


_ITEM_ACTIONS = {
    "edit": _edit,
    "roll_back": _roll_back,
    "purge": shared.purge,
    "lock": on_memory("memory_lock", "Locked: agents can no longer change it."),
    "unlock": on_memory("memory_unlock", "Unlocked: agents can change it again."),
    "delete": shared.delete,
    "restore": on_memory("memory_restore", "Restored."),
    "accept": on_memory("memory_accept", "Accepted."),
}
PAGES = [
    Page("memory", "Memory", "console/memory.html", _list, {"add": _add, "merge": _merge}, order=30),
    Page("memory/item", "Details", "console/memory_item.html", _item, _ITEM_ACTIONS),
]
