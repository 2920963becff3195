"""What a model and its user are told as a context starts, at a prompt, and at a stop.

A conversation's runtime scope records what that context holds: the rules' checksum under "rules", the
project's folder under "folder", and a revision under each memory's id.
"""

import zlib

from ..hosts.events import Event, Reply
from ..hosts.provider import Provider
from ..memory import rules
from ..memory.context import Context
from ..system.errors import log_error
from ..system.settings import CAPTURE, RECALL
from ..text.framing import inert
from ..text.tilde import MAX_PATH
from . import telling

RECALL_ITEMS = 5
RECALL_CHARACTERS = 2_500
RELAYED = 700
_MARK = "[MemoryGuard]"
_RELAY = f"{_MARK} Tell the user: "

HOW_TO = (
    "[MemoryGuard] This user's coding agents share one memory. Save lasting facts, decisions, corrections "
    "and preferences with memoryguard_memory_write, never in native memory files, and look things up with "
    "memoryguard_memory_search. Do not save secrets or passing details."
)
NO_RULES = "[MemoryGuard] The mandatory rules given earlier are withdrawn; none apply now."


def on_start(context: Context, provider: Provider, event: Event) -> Reply:
    pack = rules.render(rules.checked_pack(context.db, context.viewer))
    held = context.runtime.read(context.caller.conversation)
    parts = [pack or (NO_RULES if held.get("rules") else ""), _how_to(provider)]
    extras = context.plugins.call("memoryguard_on_start", context=context, event=event)
    if event.kind == "session" and not context.probe:
        from .housekeeping import keep_house

        keep_house(context)
    shown = telling.due(context, provider.watcher(event) if event.kind == "session" else "nobody")
    news = {"rules": _checksum(pack)} if provider.reliable_start else {}
    context.runtime.write(context.caller.conversation, {**news, "folder": context.workspace})
    return Reply(_fitted(parts, extras, provider), shown.text, sent=shown.done)


def on_prompt(context: Context, provider: Provider, event: Event) -> Reply:
    held = context.runtime.read(context.caller.conversation)
    news: dict[str, object] = {} if held.get("folder") == context.workspace else {"folder": context.workspace}
    parts = _missing_rules(context, provider, held, news)
    whole, event = event.prompt, event._replace(prompt="" if event.machine else provider.typed(event.prompt))
    if not event.prompt:
        context.runtime.write(context.caller.conversation, news)
        return Reply(_fitted(parts, [], provider))

    def room() -> int:
        return provider.context_limit - rules.units(_fitted(parts, [], provider)) - 2

    watcher = provider.watcher(event)
    told = saved = ""
    if context.settings[CAPTURE]:
        from .remembering import capture

        told, saved = capture(context, provider, event.prompt, whole, watcher, news)
    parts += [told, _RELAY + inert(saved)[:RELAYED] if saved and watcher == "chat" else ""]
    shown = telling.due(context, watcher, relay_room=room() - len(_RELAY))
    parts.append(_RELAY + shown.text if shown.text and watcher == "chat" else "")
    parts.append(_recall(context, event.prompt, room(), {**held, **news}, news))
    extras = context.plugins.call("memoryguard_on_prompt", context=context, event=event)
    context.runtime.write(context.caller.conversation, news)
    notice = "\n".join(filter(None, [saved, shown.text]))
    return Reply(_fitted(parts, extras, provider), notice, sent=shown.done)


def on_after(context: Context, provider: Provider, event: Event) -> Reply:
    from ..matching.edits import explicit_writes

    parts, extras = [], []
    if not provider.reliable_start and "rules" not in context.runtime.read(context.caller.conversation):
        news: dict[str, object] = {}
        parts = _missing_rules(context, provider, {}, news)
        context.runtime.write(context.caller.conversation, news)
    if paths := [write.path for write in explicit_writes(event) if len(write.path) <= MAX_PATH]:
        extras = context.plugins.call("memoryguard_on_edit", context=context, event=event, paths=paths)
    return Reply(_fitted(parts, extras, provider))


def on_stop(context: Context, provider: Provider, event: Event) -> Reply:
    context.plugins.call("memoryguard_on_stop", context=context, event=event)
    shown = telling.due(context, provider.watcher(event))
    return Reply(notice=shown.text, sent=shown.done)


def _missing_rules(
    context: Context, provider: Provider, held: dict[str, object], news: dict[str, object]
) -> list[str]:
    """The rules, if this context never got them or they have changed."""
    pack = rules.render(rules.checked_pack(context.db, context.viewer))
    parts = [pack or NO_RULES] if held.get("rules", 0) != _checksum(pack) else []
    if held.get("rules") != _checksum(pack):
        news["rules"] = _checksum(pack)
    return [*parts, _how_to(provider)] if provider.redirect_by_hook and "rules" not in held else parts


def _how_to(provider: Provider) -> str:
    if not provider.redirect_by_hook:
        return HOW_TO
    from ..system.shipped import template

    return f"{_MARK}\n{template('redirect.md').strip()}"


def _recall(
    context: Context, prompt: str, room: int, held: dict[str, object], news: dict[str, object]
) -> str:
    if not context.settings[RECALL]:
        return ""
    try:
        from ..memory.notes import gather

        limit = min(room, RECALL_CHARACTERS)
        found = gather(context, prompt, RECALL_ITEMS, lambda text: rules.units(text) <= limit, held)
    except Exception as error:  # noqa: BLE001 - recall failing must not cost the rules
        log_error(context.home, "recall", error)
        return ""
    news.update({record["memory_id"]: record["revision"] for record in found.records})
    return found.text


def _fitted(parts: list[str], extras: list[object], provider: Provider) -> str:
    """All of `parts`, and those of the plugins' `extras` that stay under the host's cap."""
    text = "\n\n".join(filter(None, parts))
    for extra in filter(None, extras):
        longer = f"{text}\n\n{extra}".strip()
        if rules.units(longer) <= provider.context_limit:
            text = longer
    return text


def _checksum(pack: str) -> int:
    return zlib.crc32(pack.encode())
