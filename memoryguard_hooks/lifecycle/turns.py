"""What a model and its user are told as a context starts, at a prompt, and at a stop."""

from ..hosts.events import Event, Reply
from ..hosts.provider import Provider
from ..memory.context import Context
from ..system.settings import CAPTURE
from ..text.framing import inert
from . import holding, recalling, telling, unfinished
from .packet import MARK, Packet

RELAYED = 700
_RELAY = f"{MARK} Tell the user: "


def on_start(context: Context, provider: Provider, event: Event) -> Reply:
    before = context.runtime.read(context.caller.conversation) if event.resumed else {}
    packet = Packet(context, provider, event)
    watcher = provider.watcher(event) if event.kind == "session" else "nobody"
    if packet.add_rules():
        packet.add_how_to()
    recalling.add_preferences(packet)
    if packet.text and watcher != "nobody":  # Acting on this would change a script's result.
        recalling.ask_for_keywords(packet)
    packet.offer(context.plugins.call("memoryguard_on_start", context=context, event=event))
    if watcher != "nobody":  # A script or a subagent has its errand, and follows on from no conversation.
        recalling.add_latest_at_start(packet)
    if event.kind == "session" and not context.probe:
        from .housekeeping import keep_house

        keep_house(context, provider)
    if provider.skips_repeats and packet.news.items() <= before.items():
        packet.given = []
    if not provider.reliable_start:
        packet.news, packet.given = {}, []
    packet.news["folder"] = context.workspace
    shown = telling.due(context, watcher)
    return Reply(packet.send(), shown.text, sent=shown.done)


def on_prompt(context: Context, provider: Provider, event: Event) -> Reply:
    whole, event = event.prompt, event._replace(prompt="" if event.machine else provider.typed(event.prompt))
    unfinished.begin(context, provider, event)
    packet = Packet(context, provider, event)
    if packet.held.get("folder") != context.workspace:
        packet.news["folder"] = context.workspace
    catch_up(packet)
    if not event.prompt:
        return Reply(packet.send())
    watcher = provider.watcher(event)
    saved = ""
    if context.settings[CAPTURE]:
        from .remembering import capture

        told, saved = capture(context, provider, event.prompt, whole, watcher, packet.news)
        packet.add(told)
    packet.add(_RELAY + inert(saved)[:RELAYED] if saved and watcher == "chat" else "")
    shown = telling.due(context, watcher, relay_room=packet.room - len(_RELAY))
    packet.add(_RELAY + shown.text if shown.text and watcher == "chat" else "")
    recalling.add_for_prompt(packet)
    packet.offer(
        context.plugins.call("memoryguard_on_prompt", context=context, event=event, room=packet.room)
    )
    if watcher != "nobody":
        recalling.add_latest_at_prompt(packet)
    return Reply(packet.send(), "\n".join(filter(None, [saved, shown.text])), sent=shown.done)


def catch_up(packet: Packet) -> None:
    """Add the rules if they are due, and in a host whose start may have been lost, the rest of a start."""
    packet.add_rules()
    if "rules" not in packet.held:
        if packet.provider.redirect_by_hook:
            packet.add_how_to()
        if not packet.provider.reliable_start:
            recalling.add_preferences(packet)


def on_stop(context: Context, provider: Provider, event: Event) -> Reply:
    holding.held(context, provider, event)  # Reads the turn's rows now, so that the next prompt need not.
    context.plugins.call("memoryguard_on_stop", context=context, event=event)
    unfinished.end(context, provider, event)
    shown = telling.due(context, provider.watcher(event))
    return Reply(notice=shown.text, sent=shown.done)
