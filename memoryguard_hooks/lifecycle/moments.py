"""The notes whose moment a tool call is. Every call pays for this module, and most find nothing."""

from __future__ import annotations

from ..matching.calls import Call
from ..matching.cues.moment import Moment
from ..memory import triggers
from ..system.errors import log_error
from ..system.hints import TYPE_CHECKING
from ..system.settings import RECALL

if TYPE_CHECKING:
    from ..hosts.provider import Provider
    from ..memory.context import Context
    from ..memory.deliveries import Given

# Many notes mention a wide folder or a common tool. Each call there would dredge up three more.
_MOST_DERIVED = 6


def notes_of(context: Context, provider: Provider, call: Call) -> list[Given]:
    """Strongest first, whether or not the context holds them."""
    if not context.settings[RECALL]:
        return []
    try:
        return _fired(context, provider, call)
    except Exception as error:  # noqa: BLE001 - the door of triggers: a note must never cost a call
        log_error(context.home, "triggers", error)
        return []


def _fired(context: Context, provider: Provider, call: Call) -> list[Given]:
    event = call.event
    # A note that another event of this call has brought is held by now, so each event may try every kind.
    fired = triggers.fired(context, Moment(call, event.reads, event.output), None, context.project)
    for project, top in context.enclosing.items():  # Its paths start from its own top.
        fired += triggers.fired(context, Moment(Call(event, top), event.reads, event.output), project)
    if not fired:
        return []
    from ..memory import deliveries, notes, origins

    failed = event.output and any(each.kind == "error" for _, each in fired) and provider.has_failed(event)
    wrong = {kind: deliveries.called_wrong(context.db, kind, context.project) for kind in triggers.KINDS}
    found: dict[str, Given] = {}
    for record, trigger in sorted(fired, key=lambda each: each[1].kind != "error"):
        wanted = record["memory_id"] not in wrong[trigger.kind] and (failed or trigger.kind != "error")
        if wanted and notes.is_served(context, record):
            found.setdefault(record["memory_id"], deliveries.Given(record, trigger.kind, trigger.shown))
    guessed = [memory_id for memory_id, each in found.items() if is_guessed(each)]
    kept = [each for memory_id, each in found.items() if memory_id not in guessed[_MOST_DERIVED:]]
    # A folder's instruction file can bring a hundred at once, which must not crowd the others out.
    return sorted(kept, key=lambda each: (not each.record["locked"], bool(origins.only_for(each.record))))


def is_guessed(note: Given) -> bool:
    """Whether only its wording brings it. A locked one is not counted so: no others may keep it out."""
    return not (note.record[f"{note.cue}s"] or note.record["locked"])
