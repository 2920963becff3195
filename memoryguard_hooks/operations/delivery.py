"""Seeing what conversations were given and why, and saying that a note came at the wrong cue."""

from typing import Annotated

from msgspec import Meta

from ..governance.ledger import deciding
from ..governance.update import editable
from ..memory import deliveries, latest, notes, preferences, recall, records, rules, triggers
from ..memory.context import Context
from ..memory.fields import Cue
from ..memory.linked import Projects
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.settings import MODE, RECALL
from .arguments import Limit, Offset, page
from .catalog import operation

_MISSES = 3
_WHEN = {
    "prompt": "with a prompt",
    "path": "at a file",
    "command": "at a command",
    "error": "at an error",
    "start": "at a conversation's start",
}


@operation("delivery", operator=True)
def delivery_list(
    context: Context,
    *,
    session_id: str | None = None,
    all_projects: bool = False,
    limit: Limit = 1,
    offset: Offset = 0,
) -> Row:
    """List the latest conversations of the last 30 days, each with what it was given and what was stopped."""
    stopped = context.db.run(
        """SELECT agent_instance_id, session_id, project_ref, max(created_at) AS at FROM stops
        WHERE created_at > ? GROUP BY 1, 2""",
        (tables.timestamp(-30 * 86_400),),
    )
    known = sorted([*deliveries.conversations(context), *map(dict, stopped)], key=lambda each: each["at"])
    latest = {(each["agent_instance_id"], each["session_id"]): each for each in known}
    projects = Projects(context)
    for each in latest.values():
        each["project_ref"] = each["project_ref"] and projects.now(each["project_ref"])
    found = [
        each
        for each in sorted(latest.values(), key=lambda each: each["at"], reverse=True)
        if (
            each["session_id"] == session_id
            if session_id
            else all_projects or each["project_ref"] == context.project
        )
    ]
    listed = page(found, limit, offset)
    for each in listed["items"]:
        key = (each["agent_instance_id"], each["session_id"])
        given = sorted(deliveries.given(context, *key), key=lambda entry: entry["at"])
        stops = tables.select(
            context.db, "stops", "agent_instance_id = ? AND session_id = ? ORDER BY seq", key
        )
        each["given"] = _with_records(context, given)
        each["stopped"] = _with_records(context, [stop | {"at": stop["created_at"]} for stop in stops])
    return listed


def _with_records(context: Context, entries: list[Row]) -> list[Row]:
    """With each one's text as it is now. What was purged is left out."""
    return [
        entry
        | {"body": record["body"], "rule": record["injection_policy"] == "always", "status": record["status"]}
        for entry in entries
        if (record := tables.load(context.db, "memories", entry["memory_id"]))
    ]


@operation("delivery", operator=True)
def delivery_preview(context: Context, *, prompt: Annotated[str, Meta(min_length=1)]) -> Row:
    """Say which notes a new conversation here would get with a prompt, and which came nearest without."""
    standing = preferences.standing(context)
    held = {record["memory_id"]: record["revision"] for record in standing}
    standing += latest.gather(context, tables.timestamp(), held).records
    found = notes.for_prompt(context, prompt, held).records
    given = {*held, *(record["memory_id"] for record in found)}

    def missed(record: Row) -> bool:
        return notes.is_served(context, record) and record["memory_id"] not in given

    wrong = deliveries.called_wrong(context.db, "prompt", context.project)
    passed = recall.relevant(context, prompt, _MISSES, missed)
    near = [
        (record, "you called it wrong" if record["memory_id"] in wrong else "others took the room")
        for record in passed
    ]
    near += [
        (record, f"it has {share:.0%} of the score that it needs")
        for record, share in recall.misses(context, prompt, _MISSES, missed)
    ]
    return {
        "notes": [records.short(context, record) for record in found],
        "misses": [records.short(context, record) | {"reason": reason} for record, reason in near[:_MISSES]],
        "at_start": [
            records.short(context, each) for each in (*rules.pack(context.db, context.viewer), *standing)
        ],
        "switched_off": context.settings[MODE] == "paused" or not context.settings[RECALL],
    }


@operation("delivery", operator=True)
def delivery_read(context: Context, *, memory_id: str) -> Row:
    """Say when a memory last came to an agent, which calls bring it, and where you called it wrong."""
    record = records.get(context, memory_id)
    called = tables.select(
        context.db, "feedback", "memory_id = ? AND instr(outcome, ?)", (memory_id, deliveries.WRONG)
    )
    found = [] if rules.in_force(record) else triggers.of(record)
    return {
        "last_given": deliveries.last(context, memory_id),
        "triggers": [
            {"cue": cue, "trigger": shown} for cue, shown in dict.fromkeys((t.kind, t.shown) for t in found)
        ],
        "wrong": [
            {"cue": row["outcome"].removeprefix(deliveries.WRONG), "project_ref": row["project_ref"]}
            for row in called
        ],
    }


@operation("delivery", changes=True, previews=True, operator=True)
def memory_wrong(
    context: Context, *, memory_id: str, cue: Cue | None = None, project: str | None = None
) -> Row:
    """Keep a note from one kind of cue in a project. By default: the kind that last brought it, here."""
    with deciding(context, "memory_wrong", unless_idle=True) as decision:
        record = editable(context, memory_id, None)
        if rules.in_force(record):
            raise MemoryGuardError(
                "invalid_argument",
                f"A rule always comes. To exempt this project: `memoryguard rule except {memory_id}`.",
            )
        here = context.require_project() if context.checkout else context.project
        project = Projects(context).require(project) if project else here
        if record["project_ref"] not in (None, project):
            raise MemoryGuardError(
                "invalid_argument", f"{memory_id} is another project's. Say so from there."
            )
        kind = cue or (deliveries.last(context, memory_id) or {}).get("cue", "prompt")
        place = "in this project" if project else "outside projects"
        if known := memory_id in deliveries.called_wrong(context.db, kind, project):
            decision.reason = f"It is already kept from coming {_WHEN[kind]} {place}."
        else:
            report = {
                "feedback_id": tables.new_id("f"),
                "memory_id": memory_id,
                "outcome": deliveries.WRONG + kind,
            }
            report |= {
                "note": "",
                "agent_instance_id": context.caller.agent,
                "created_at": tables.timestamp(),
            }
            decision.put("feedback", {**report, "project_ref": project})
            reason = f"It no longer comes {_WHEN[kind]} {place}. Other cues and searches still find it."
            decision.explain("muted", reason, memory_id)
    return {
        "memory_id": memory_id,
        "cue": kind,
        "reason": decision.reason,
        "decision_id": None if known else decision.id,
    }
