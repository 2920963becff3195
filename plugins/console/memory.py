"""Memory: the list, and one memory with its versions and its chain."""

import re
from functools import partial

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.memory.records import LIVE, last_successor
from memoryguard_hooks.memory.versions import withheld
from memoryguard_hooks.operations.arguments import nearest_page, page
from memoryguard_hooks.storage.tables import CUES, Row, load

from . import Page, shared
from .confirming import Question, confirmed, if_others_lose
from .diffing import diff
from .fields import Fields
from .shared import done, on_memory
from .wording import agent_names

LIMIT = 30
KINDS = ("fact", "preference", "project", "procedure", "episode", "correction")
_VERSIONS = 10


def _list(context: Context, query: Fields) -> Row:
    filters = {name: query[name] or None for name in ("status", "kind", "agent")}
    wanted = {"query": query["q"], "all_projects": not context.project, **filters}
    bindings = context.call("binding_list")
    return {
        "found": nearest_page(partial(context.call, "memory_list", **wanted), LIMIT, query.number("offset")),
        "filtered": any([query["q"], *filters.values()]),
        "agents": [context.caller.agent, *(each["agent_instance_id"] for each in bindings)],
        "groups": _groups(context, bindings),
        "kinds": KINDS,
        "limit": LIMIT,
    }


def _groups(context: Context, bindings: list[Row]) -> list[tuple[str, str]]:
    """The groups to write to, each with its agents. The shared one comes first, unless it has none."""
    names = agent_names(context)
    members: dict[str, list[str]] = {context.group: []}
    for each in bindings:
        if group := each["share_group_id"]:
            agent: str = each["agent_instance_id"]
            members.setdefault(group, []).append(names.get(agent, agent))
    return [
        (group, f"For the group {group}: {', '.join(agents) or 'no agent'}")
        for group, agents in sorted(members.items(), key=lambda pair: not pair[1])
    ]


def _add(context: Context, form: Fields) -> Row:
    context.choose_group(form["group"] or context.group)
    return shared.written(context.call("memory_write", body=form["body"], scope=form["scope"]))


def _merge(context: Context, form: Fields) -> Row:
    ids = form.all("ids")
    if not 2 <= len(ids) <= 20:
        raise MemoryGuardError("invalid_argument", "Tick from 2 to 20 memories, then merge them.")
    wanted = {"memory_ids": ids, "keep": form["keep"] or None}

    def ask(preview: Row) -> Question:
        advice, known = context.call("memory_merge_safe_preview", **wanted), shared.by_ids(context, ids)
        sides = {"keep": known.pop(keep := preview["memory_id"]), "retire": list(known.values())}
        button = "Merge" if advice["safe"] else "Merge anyway"
        lines = advice["objections"]
        return Question(
            "Merge these?", button, preview["effects"], lines, "console/asking_merge.html", sides, [keep]
        )

    seen = {memory_id: revision for memory_id, revision in form.revisions.items() if memory_id in ids}
    return done("Merged.", confirmed(context, form, "memory_merge", ask, **wanted, expected_revisions=seen))


def _item(context: Context, query: Fields) -> Row:
    memory = context.call("memory_read", memory_id=query["id"])
    # After an undone release, an earlier version holds the secret.
    is_withheld = withheld(context.db, memory)
    versions = [] if is_withheld else context.call("memory_versions", memory_id=query["id"])[::-1]
    for version, before in zip(versions, versions[1:] + versions[-1:], strict=True):
        version["before"] = before
    shown = page(versions, _VERSIONS, query.number("offset"))
    for version in shown["items"]:
        version["diff"] = diff(version["before"]["body"], version["body"])
    return {
        "memory": memory,
        "successor": _successor(context, memory),
        "versions": shown,
        "decisions": context.call(
            "decision_list", memory_id=query["id"], limit=_VERSIONS, offset=query.number("decisions")
        ),
        "delivery": context.call("delivery_read", memory_id=query["id"]),
        "kinds": KINDS,
        "limit": _VERSIONS,
    }


def _successor(context: Context, memory: Row) -> Row | None:
    """The memory in use that replaced this one, however many came between."""
    last = last_successor(memory, partial(load, context.db, "memories"))
    if last and last is not memory and last["status"] in LIVE:
        return dict(context.call("memory_read", memory_id=last["memory_id"]))
    return None


def _edit(context: Context, form: Fields) -> Row:
    fields: Row = {name: form[name] for name in ("body", "kind", "injection_policy")}
    # Only those that were typed in: an agent's cues come with no new revision, and must not be taken back.
    typed = {name: form[name] for name in (*CUES, "expires_at") if form[name] != form[f"was_{name}"]}
    fields |= {name: text if name == "expires_at" else _lines(text) for name, text in typed.items()}
    stored = context.call("memory_read", memory_id=form["id"])["body"]
    if fields["body"] == re.sub(r"\r\n?", "\n", stored):  # A browser gives back no text's own line ends.
        fields["body"] = stored
    numbers = {"priority": form.number("priority"), "expected_revision": form.revision}
    ask = if_others_lose("Save it, and lose another memory?", "Save it", form["id"])
    result = confirmed(context, form, "memory_update", ask, memory_id=form["id"], **fields, **numbers)
    if result.get("mutation_kind") == "quarantined":
        return shared.written(result)
    go = {"page": "memory/item", "id": form["id"]}
    return {**shared.judged("Saved.", result), "go": go}


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


_ITEM_ACTIONS = {
    "edit": _edit,
    **shared.DELETING,
    "purge": shared.purge,
    "lock": on_memory("memory_lock", "Lock", "Locked: agents can no longer change it."),
    "unlock": on_memory("memory_unlock", "Unlock", "Unlocked: agents can change it again."),
    "accept": shared.accept,
    "decline": shared.decline,
}
PAGES = [
    Page("memory", "Memory", "console/memory.html", _list, {"add": _add, "merge": _merge}, order=30),
    Page("memory/item", "Details", "console/memory_item.html", _item, _ITEM_ACTIONS),
]
