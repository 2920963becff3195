"""What the user is told at an event: the ledger's notices, and warnings that the hooks have met."""

from ..governance.notices import Notices, waiting
from ..hosts.events import Event, Reply, Watcher
from ..hosts.provider import Provider
from ..memory import records
from ..memory.context import Context
from ..memory.rules import units
from ..storage.runtime import DAY
from ..system.errors import MemoryGuardError, log_error
from ..system.settings import SHOW_NOTES
from ..text.framing import inert

# Runtime state will do for warnings, since whatever causes one causes it again.
_UNSHOWN, _SHOWN = "warnings", "warnings/shown"
_ROOM = 3_000


def warn(context: Context, text: str, *, again: bool = False) -> None:
    """Keep a warning until the user can be told. The same one is given once a day, unless `again`."""
    if text and (again or text not in context.runtime.read(_SHOWN)):
        context.runtime.write(_UNSHOWN, {text: True})


def with_notes_line(context: Context, provider: Provider, event: Event, reply: Reply) -> Reply:
    """`reply` with one line on the notes that it gives, where the host can show one."""
    notes = [each for each in context.given if each.record["injection_policy"] != "always"]
    if not (notes and context.settings[SHOW_NOTES] and provider.watcher(event) == "host"):
        return reply
    first, more = notes[0], f" and {len(notes) - 1} more" * (len(notes) > 1)
    cue = f" at {first.trigger[:40]}" * bool(first.trigger)
    line = inert(f"MemoryGuard recalled {records.quoted(first.record)}{cue}{more} (memoryguard why)")
    return reply._replace(notice="\n".join(filter(None, [reply.notice, line])))


def due(context: Context, watcher: Watcher, relay_room: int = 0) -> Notices:
    """What the user can be told now. A model passes it on only with a prompt, where it has room."""
    for failure in context.plugins.failures.values():
        warn(context, f"MemoryGuard: {failure}" * (failure.code == "settings_invalid"))
    room = {"host": _ROOM, "chat": min(relay_room, _ROOM), "nobody": 0}[watcher]
    if room <= 0 or context.probe:
        return Notices()
    warnings = [text for text in context.runtime.read(_UNSHOWN) if units(text) < room // 3][:2]
    try:
        news = waiting(context, relayed=watcher == "chat", room=room - units("\n".join(warnings)) - 1)
    except MemoryGuardError as error:  # A damaged ledger must not cost the rules.
        log_error(context.home, "notices", error)
        news = Notices()

    def done() -> None:
        if news.done:
            news.done()
        if warnings:
            with context:  # The hook has closed it by now.
                context.runtime.write(_UNSHOWN, dict.fromkeys(warnings), seconds=0)
                context.runtime.write(_SHOWN, dict.fromkeys(warnings), seconds=DAY)

    return Notices("\n".join(filter(None, [*map(inert, warnings), news.text])), done)
