"""The first stage of a write: what may be stored, and whom this caller may address."""

import json
from collections.abc import Sequence

from ..memory import projects, records
from ..memory.bindings import ANY_GROUP, SHARED
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError

MAX_BODY = {"relevant": 16_000, "always": 2_000}
MAX_ITEMS = 50
MAX_FIELD = 8_000
MAX_NESTING = 20
_OPERATORS_ONLY = ("provider", "runtime_role", "system")


def check_content(record: Row) -> None:
    body, limit = record["body"], MAX_BODY[record["injection_policy"]]
    if not body.strip():
        raise MemoryGuardError("memory_body_required", "The text is empty. Say what should be remembered.")
    if len(body) > limit:
        what = "A rule" if record["injection_policy"] == "always" else "A memory"
        raise _invalid(f"{what} holds {limit:,} characters at most, not {len(body):,}. Shorten or split it.")
    if "\0" in body or any("\ud800" <= character <= "\udfff" for character in set(body)):
        raise _invalid("The text holds a NUL or bytes that are not UTF-8. Remove them and try again.")
    if _nests(record["metadata"], MAX_NESTING):
        raise _invalid(f"metadata nests {MAX_NESTING} deep at most. Flatten it.")
    for name in (*tables.CUES, "metadata", "audience"):
        if len(record[name]) > MAX_ITEMS or len(json.dumps(record[name], ensure_ascii=False)) > MAX_FIELD:
            raise _invalid(f"{name} holds {MAX_ITEMS} items and {MAX_FIELD:,} characters at most. Send less.")


def _nests(value: object, depth: int) -> bool:
    """Whether a JSON value has more than `depth` levels."""
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_nests(each, depth - 1) for each in inner)


def reach(
    context: Context, scope: str | None, audience: Sequence[Row] | None, current: Row | None = None
) -> Row:
    """A record's group, project and audience. What is not given comes from `current`, its earlier self.

    An audience narrows the scope. It stands in for one only where it names projects or the whole system.
    """
    if current and audience is None:
        project = _place(context, scope, current)
        group = current["share_group_id"] if context.group == SHARED else context.group
        return {"share_group_id": group, "project_ref": project, "audience": current["audience"]}
    entries = [target(context, entry) for entry in (audience or [])[: MAX_ITEMS + 1]]
    included = [entry for entry in entries if entry["effect"] == "include"]
    named = {entry["project_ref"] for entry in included}
    if scope == "project" and included and not named & {context.require_project(), None}:
        raise _misaddressed("The audience names only other projects. Leave the scope out.")
    says_where = any(entry["project_ref"] or entry["target_type"] == "system" for entry in included)
    if scope == "user" or (says_where and not scope):
        project = next(iter(named)) if len(named) == 1 else None
    else:
        project = _place(context, scope, current)
    group = _group(context, included, current)
    return {"share_group_id": group, "project_ref": project, "audience": _excepted(context, entries, current)}


def _place(context: Context, scope: str | None, current: Row | None) -> str | None:
    if scope == "user":
        return None
    return current["project_ref"] if current and not scope else context.require_project()


def _group(context: Context, included: list[Row], current: Row | None) -> str:
    if not context.caller.operator or context.group != SHARED:
        return context.group
    # An operator who names no group may address agents wherever they are. A role only narrows a record.
    narrowing = {"project", "runtime_role"} if current else {"project"}
    if {entry["target_type"] for entry in included} <= narrowing:
        return str(current["share_group_id"]) if current else SHARED
    groups = {entry["target_id"] if entry["target_type"] == "group" else ANY_GROUP for entry in included}
    return str(groups.pop()) if len(groups) == 1 else ANY_GROUP


def _excepted(context: Context, entries: list[Row], current: Row | None) -> list[Row]:
    """The entries with a record's exceptions. Each exclusion of the user's is one, until revoked."""
    operator = context.caller.operator
    kept = [
        entry
        for entry in (current["audience"] if current else [])
        if entry["effect"] == "exclude" and (operator or "exception_id" in entry)
    ]
    excluded = [whom(entry) for entry in kept]
    if any(entry["effect"] == "include" and whom(entry) in excluded for entry in entries):
        raise _misaddressed("It has an exception for just that audience. End the exception first.")
    return [
        {"exception_id": tables.new_id("x"), **entry} if operator and entry["effect"] == "exclude" else entry
        for entry in [*(entry for entry in entries if whom(entry) not in excluded), *kept]
    ]


def whom(entry: Row) -> tuple[str, str, str | None]:
    return entry["target_type"], entry["target_id"], entry["project_ref"]


def confined(context: Context, draft: Row) -> Row:
    """An agent's rule for every project holds in its own at once, and in others after the user's yes."""
    if context.caller.operator or draft["injection_policy"] != "always" or draft["project_ref"]:
        return draft
    if not context.checkout:
        return {**draft, "status": "low_confidence"}
    return records.asking(
        {**draft, "project_ref": context.require_project()}, [*records.asks(draft), "everywhere"]
    )


def as_note(record: Row) -> Row:
    """The record as an unlocked note, which asks to be what it was."""
    wishes = [name for name in ("rule", "lock") if record[records.GRANTS[name][0]] == records.GRANTS[name][1]]
    note = {**record, "injection_policy": "relevant", "locked": False, "checks_approved": False}
    return records.asking(note, [*records.asks(record), *wishes])


def target(context: Context, entry: Row) -> Row:
    """An audience entry with its blanks filled in, if the caller may use it."""
    kind, name, project = entry["target_type"], entry.get("target_id") or "", entry.get("project_ref")
    if kind in _OPERATORS_ONLY and not context.caller.operator:
        raise MemoryGuardError(
            "admin_scope_required", f"Only the user can address a {kind}: `memoryguard rule add --to`."
        )
    if kind == "project":
        name = project = _project(context, project or name)
    elif project or kind == "agent_project":
        project = _project(context, project)
    if kind in ("agent", "agent_project", "group"):
        name = name or (context.group if kind == "group" else context.caller.agent)
    if kind != "project" and name not in (known := _known(context, kind)):
        raise _misaddressed(f"That {kind} cannot be addressed. Use one of: {', '.join(known) or 'no id'}.")
    return {
        "target_type": kind,
        "target_id": name,
        "project_ref": project,
        "effect": entry.get("effect", "include"),
    }


def _project(context: Context, reference: str | None) -> str:
    if not reference:
        return context.require_project()
    project = projects.resolve(context.db, reference)
    if not project or not (context.caller.operator or project == context.project):
        raise _misaddressed("That project cannot be addressed. Leave it out to mean the current one.")
    return project


def _known(context: Context, kind: str) -> list[str]:
    if kind == "provider":
        return sorted(context.plugins.providers())
    if kind in _OPERATORS_ONLY:
        return ["main", "subagent"] if kind == "runtime_role" else [""]
    bound = tables.select(context.db, "bindings", "share_group_id IS NOT NULL")
    bound = [row for row in bound if context.caller.operator or row["share_group_id"] == context.group]
    if kind == "group":
        return sorted({context.group, *(row["share_group_id"] for row in bound)})
    return sorted(row["agent_instance_id"] for row in bound)


def _invalid(message: str) -> MemoryGuardError:
    return MemoryGuardError("invalid_argument", message)


def _misaddressed(message: str) -> MemoryGuardError:
    return MemoryGuardError("invalid_memory_audience", message)
