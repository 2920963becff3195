"""Memory: the list, and one memory with its versions and its chain."""

import re
from difflib import SequenceMatcher

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.kit import Row, page

from . import Page, shared
from .fields import Fields
from .shared import done, on_memory

LIMIT = 30
KINDS = ("fact", "preference", "project", "procedure", "episode", "correction")
_VERSIONS = 10
# Comparing takes quadratic time, so a longer rewrite is shown whole.
_MAX_COMPARED = 400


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


def diff(old: str, new: str) -> list[tuple[str, str]]:
    """Word by word, as ("same", "del" or "ins", text). Each Chinese or Japanese character is a word."""
    before, after = (re.findall(r"[^\W\u2e80-\u9fff]+|\s+|.", text) for text in (old, new))
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    a, b = before[head : len(before) - tail], after[head : len(after) - tail]
    parts = [("same", before[:head])]
    if max(len(a), len(b)) > _MAX_COMPARED:
        parts += [("del", a), ("ins", b)]
    else:
        for verb, a1, a2, b1, b2 in SequenceMatcher(str.isspace, a, b).get_opcodes():
            parts += [("same", a[a1:a2])] if verb == "equal" else [("del", a[a1:a2]), ("ins", b[b1:b2])]
    parts.append(("same", before[len(before) - tail :]))
    return [(mark, "".join(words)) for mark, words in parts if words]


def _shared(first: list[str], second: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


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
