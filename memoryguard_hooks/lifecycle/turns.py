"""What a model and its user are told as a context starts, at a prompt, and at a stop."""

import zlib

from ..hosts.events import Event, Reply
from ..hosts.provider import Provider
from ..memory import bindings, rules
from ..memory.context import Context
from ..system.errors import MemoryGuardError, log_error
from ..system.settings import CAPTURE, RECALL
from ..text.framing import inert
from ..text.tilde import MAX_PATH
from . import holding, telling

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
FETCH_RULES = (
    "[MemoryGuard] You lack this user's mandatory rules, which are too long to give here. Get them with "
    "memoryguard_context_bootstrap before you go on."
)


def on_start(context: Context, provider: Provider, event: Event) -> Reply:
    pack = rules.render(rules.checked_pack(context.db, context.viewer))
    held = holding.held(context, provider, event)
    parts = [pack or (NO_RULES if held.get("rules") else ""), _how_to(provider)]
    if held.get("rules") == _checksum(pack):
        parts = []
    extras = context.plugins.call("memoryguard_on_start", context=context, event=event)
    if event.kind == "session" and not context.probe:
        from .housekeeping import keep_house

        keep_house(context)
    shown = telling.due(context, provider.watcher(event) if event.kind == "session" else "nobody")
    news = {"rules": _checksum(pack)} if provider.reliable_start and parts else {}
    text = _fitted(parts, extras, provider)
    holding.gave(context, provider, event, {**news, "folder": context.workspace}, text)
    return Reply(text, shown.text, sent=shown.done)


def on_prompt(context: Context, provider: Provider, event: Event) -> Reply:
    held = holding.held(context, provider, event)
    news: dict[str, object] = {} if held.get("folder") == context.workspace else {"folder": context.workspace}
    parts = _missing_rules(context, provider, held, news)
    whole, event = event.prompt, event._replace(prompt="" if event.machine else provider.typed(event.prompt))
    if not event.prompt:
        holding.gave(context, provider, event, news, text := _fitted(parts, [], provider))
        return Reply(text)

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
    holding.gave(context, provider, event, news, text := _fitted(parts, extras, provider))
    notice = "\n".join(filter(None, [saved, shown.text]))
    return Reply(text, notice, sent=shown.done)


def on_after(context: Context, provider: Provider, event: Event) -> Reply:
    from ..matching.edits import explicit_writes

    parts, extras = [], []
    held = holding.held(context, provider, event)
    news: dict[str, object] = {}
    delegated = event.subagent and provider.reaches_subagents
    if delegated or (not provider.reliable_start and "rules" not in held):
        parts = _missing_rules(context, provider, held, news)
    if paths := [write.path for write in explicit_writes(event) if len(write.path) <= MAX_PATH]:
        extras = context.plugins.call("memoryguard_on_edit", context=context, event=event, paths=paths)
    holding.gave(context, provider, event, news, text := _fitted(parts, extras, provider))
    return Reply(text)


def rules_for_subagent(context: Context, provider: Provider, event: Event) -> str:
    """A subagent has no prompts, so rules that it has lost or that have changed go with a tool call."""
    news: dict[str, object] = {}
    try:
        if bindings.cut_off(context.db, context.caller.agent):
            return ""
        held = holding.held(context, provider, event)
        text = _fitted(_missing_rules(context, provider, held, news), [], provider)
    except MemoryGuardError as error:  # Whether the call may run has been decided.
        log_error(context.home, "a subagent's rules", error)
        return ""
    if not provider.carries(event.kind, text):
        text = "" if held.get("rules/fetch") == news["rules"] else FETCH_RULES
        news = {"rules/fetch": news["rules"]}
    holding.gave(context, provider, event, news, text)
    return text


def on_stop(context: Context, provider: Provider, event: Event) -> Reply:
    holding.held(context, provider, event)  # Reads the turn's rows now, so that the next prompt need not.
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
