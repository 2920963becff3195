"""What each conversation was given and by which cue, and the cues that the user has called wrong for a note.

The log is runtime state, and holds no prompt, command or output.
"""

import os

from ..storage import tables
from ..storage.database import Database
from ..storage.runtime import DAY, LOG
from ..storage.tables import Row
from ..system.hints import NamedTuple
from .context import Context

WRONG = "wrong: "  # With a cue, the `outcome` of a row of feedback.
AT_A_CALL = 3  # The most notes that one tool call brings, before and after it together.
_CONVERSATIONS, _LAST = f"{LOG}conversations", f"{LOG}last"


class Given(NamedTuple):
    record: Row
    cue: str
    trigger: str = ""  # The one that fired, in a few words.


def record(context: Context, given: list[Given]) -> None:
    context.given += given
    caller, now = context.caller, tables.timestamp()
    whom = {"agent_instance_id": caller.agent, "session_id": caller.session, "project_ref": context.project}
    when = {"subagent_id": caller.subagent, "at": now}
    entries = [
        {"memory_id": note["memory_id"], "cue": cue, "trigger": trigger, **when}
        for note, cue, trigger in given
    ]
    notes = {each.record["memory_id"] for each in given if each.record["injection_policy"] != "always"}
    context.runtime.write(_scope(caller.agent, caller.session), {f"{now}/{os.getpid()}": entries})
    context.runtime.write(_CONVERSATIONS, {f"{caller.agent}/{caller.session}": whom | {"at": now}})
    last = {entry["memory_id"]: entry | whom for entry in entries if entry["memory_id"] in notes}
    context.runtime.write(_LAST, last, seconds=365 * DAY)
    if caller.tool_use_id:
        context.runtime.write(_call_scope(context), dict.fromkeys(notes, True), seconds=DAY)


def at_this_call(context: Context) -> list[str]:
    """The ids of the notes that the caller's tool call has brought so far."""
    return list(context.runtime.read(_call_scope(context)))


def conversations(context: Context) -> list[Row]:
    return list(context.runtime.read(_CONVERSATIONS).values())


def given(context: Context, agent: str, session: str) -> list[Row]:
    return [entry for batch in context.runtime.read(_scope(agent, session)).values() for entry in batch]


def readers(context: Context, memory_id: str) -> list[tuple[str, str]]:
    """The agent and session of each conversation in the log that was given a memory."""
    known = [(each["agent_instance_id"], each["session_id"]) for each in conversations(context)]
    return [each for each in known if any(entry["memory_id"] == memory_id for entry in given(context, *each))]


def last(context: Context, memory_id: str) -> Row | None:
    """When a note last came to any agent, within a year."""
    return context.runtime.read(_LAST).get(memory_id)


def called_wrong(db: Database, cue: str, project: str | None) -> set[str]:
    """The notes that are kept from a kind of cue in a project."""
    called = "SELECT memory_id FROM feedback WHERE outcome = ? AND project_ref IS ?"
    return {row[0] for row in db.run(called, (WRONG + cue, project))}


def _scope(agent: str, session: str) -> str:
    return f"{LOG}given/{agent}/{session}"


def _call_scope(context: Context) -> str:
    return f"brought/{context.caller.conversation}/{context.caller.tool_use_id}"
