"""What goes with a tool call: its notes, what an edit affects, and rules that its context lacks."""

from ..hosts.events import Event
from ..hosts.provider import Provider
from ..memory import deliveries, rules
from ..memory.context import Context
from ..memory.deliveries import Given
from ..system.errors import MemoryGuardError, log_error
from .moments import is_guessed
from .packet import MARK, Packet

FETCH_RULES = (
    f"{MARK} You lack this user's mandatory rules, which are too long to give here. Get them with "
    "memoryguard_context_bootstrap before you go on."
)


def text_for(
    context: Context, provider: Provider, event: Event, found: list[Given], extras: list[str]
) -> str:
    with context.runtime.alone():
        packet = Packet(context, provider, event)
        _add_rules(packet)
        packet.offer(extras)
        _add_notes(packet, found)
        return packet.send()


def _add_rules(packet: Packet) -> None:
    """A subagent has no prompts, and an unreliable start may have been lost, so these go with a call."""
    provider, event = packet.provider, packet.event
    delegated = event.subagent and provider.reaches_subagents
    if not delegated and (provider.reliable_start or "rules" in packet.held):
        return
    from .turns import catch_up

    try:
        catch_up(packet)
    except MemoryGuardError as error:  # Whether the call may run has been decided.
        log_error(packet.context.home, "the rules at a call", error)
    if not provider.carries(event.kind, packet.text):
        checksum = packet.news["rules"]
        packet.text = "" if packet.held.get("rules/fetch") == checksum else FETCH_RULES
        packet.news, packet.given = {"rules/fetch": checksum}, []


def _add_notes(packet: Packet, found: list[Given]) -> None:
    if not found:
        return
    from ..memory import notes, records

    context, event = packet.context, packet.event

    def fits(text: str) -> bool:
        short = rules.units(text) <= min(packet.room, notes.PROMPT_CHARACTERS)
        return short and packet.provider.carries(event.kind, f"{packet.text}\n\n{text}")

    fresh = {each.record["memory_id"]: each for each in found if not notes.is_held(each.record, packet.holds)}
    room = deliveries.AT_A_CALL - len(deliveries.at_this_call(context))
    about = " ".join(each.trigger for each in fresh.values())
    unread = [each.record for each in fresh.values()]
    chosen = notes.packed(context, unread, about, room, fits, packet.holds)
    if event.kind == "guard" and event.command and 0 < room == len(chosen.records):
        # The command may fail, and the fix for its error is worth more than a guess in the last place.
        # A sure note keeps its rival, however that was found.
        sure = {memory_id for memory_id, each in fresh.items() if not is_guessed(each)}
        last = chosen.records[-1]
        if sure.isdisjoint(side["memory_id"] for side in [last, *records.rivals(context, last)]):
            chosen = notes.packed(context, unread, about, room - 1, fits, packet.holds)
    cues = list(fresh.values())
    # A rival comes by the cue of the note that it disputes.
    given = [fresh.get(record["memory_id"], cues[0])._replace(record=record) for record in chosen.records]
    packet.add_notes(chosen.text, given)
