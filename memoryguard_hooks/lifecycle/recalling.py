"""The notes that go with a start or a prompt. If finding them fails, the rules still go."""

import contextlib
from collections.abc import Iterator

from ..memory import rules, uncued
from ..memory.context import Context
from ..memory.deliveries import Given
from ..storage import tables
from ..system.errors import log_error
from ..system.settings import RECALL
from .packet import Packet

# A line in an opening list is easily overlooked, so it is held apart: the note still comes at its moment.
_LISTED = "latest/"


def add_preferences(packet: Packet) -> None:
    if not packet.context.settings[RECALL]:
        return
    with _logged(packet.context, "standing preferences"):
        from ..memory import preferences

        standing = preferences.standing(packet.context)
        chosen = [each for each in standing if packet.holds.get(each["memory_id"]) != each["revision"]]
        while chosen and rules.units(preferences.render(packet.context, chosen)) > packet.room:
            chosen.pop()
        packet.add_notes(
            preferences.render(packet.context, chosen), [Given(each, "start") for each in chosen]
        )


def ask_for_keywords(packet: Packet) -> None:
    with _logged(packet.context, "notes without keywords"):
        if packet.context.settings[RECALL] and uncued.few(packet.context, 1):
            packet.offer([uncued.ASK])


def add_latest_at_start(packet: Packet) -> None:
    """Another machine's may still be on their way, so the first prompt looks again."""
    began = tables.timestamp()
    packet.context.runtime.write(_began_scope(packet.context), {"at": began})
    if packet.provider.reliable_start:
        # A host leaves out a text that a resumed conversation has, so its own notes must not change that.
        _add_latest(packet, began, besides=packet.event.session if packet.event.resumed else "")


def add_latest_at_prompt(packet: Packet) -> None:
    runtime, scope = packet.context.runtime, _began_scope(packet.context)
    if began := runtime.read(scope).get("at"):
        runtime.take(scope)
        _add_latest(packet, began)
    elif not packet.provider.reliable_start and "rules" not in packet.held:
        _add_latest(packet, tables.timestamp())


def _began_scope(context: Context) -> str:
    return f"began/{context.caller.conversation}"


def _add_latest(packet: Packet, before: str, besides: str = "") -> None:
    if not packet.context.settings[RECALL]:
        return
    with _logged(packet.context, "the latest notes"):
        from ..memory import latest

        held = {key.removeprefix(_LISTED): revision for key, revision in packet.holds.items()}
        listed = {key.removeprefix(_LISTED) for key in packet.holds if key.startswith(_LISTED)}
        found = latest.gather(packet.context, before, held, packet.room, besides=besides, listed=listed)
        packet.add(found.text)
        packet.given += [Given(record, "start") for record in found.records]
        packet.news |= {_LISTED + record["memory_id"]: record["revision"] for record in found.records}


def add_for_prompt(packet: Packet) -> None:
    if not packet.context.settings[RECALL]:
        return
    with _logged(packet.context, "recall"):
        from ..memory.notes import for_prompt

        found = for_prompt(packet.context, packet.event.prompt, packet.holds, packet.room)
        packet.add_notes(found.text, [Given(record, "prompt") for record in found.records])


@contextlib.contextmanager
def _logged(context: Context, work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the door of recall
        log_error(context.home, work, error)
