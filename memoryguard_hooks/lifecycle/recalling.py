"""The notes that go with a start or a prompt. If finding them fails, the rules still go."""

import contextlib
from collections.abc import Iterator

from ..memory import rules
from ..memory.context import Context
from ..memory.deliveries import Given
from ..system.errors import log_error
from ..system.settings import RECALL
from .packet import Packet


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
