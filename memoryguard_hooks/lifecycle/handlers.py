"""Routing a decoded event to its handler."""

import json
import zlib

from ..hosts.events import TOOL_KINDS, Event, Reply
from ..hosts.provider import Provider
from ..memory import bindings, team
from ..memory.context import Context
from ..system.errors import log_error
from ..text.tilde import MAX_PATH


def handle(context: Context, provider: Provider, event: Event) -> Reply:
    caller, folder = context.caller, context.workspace
    context.folder = event.launch_folder or event.cwd
    if event.kind == "call":
        origin = {"session": event.session, "subagent": event.subagent, "tool_use_id": event.tool_use_id}
        for scope in (
            call_scope(caller.agent, event.tool_use_id),
            call_scope(caller.agent, event.arguments),
        ):
            context.runtime.write(scope, {"origin": origin | {"folder": folder}}, seconds=600)
        return Reply()
    if event.kind in ("session", "subagent", "compact") and not event.resumed:
        from .holding import begin

        # First of all, so that if the rest fails, the next prompt knows the rules never arrived.
        begin(context, provider, event)
    if event.kind == "compact":
        return Reply()
    reply = (
        _at_tool_call(context, provider, event)
        if event.kind in TOOL_KINDS
        else _at_turn(context, provider, event)
    )
    if context.given:
        from .telling import with_notes_line

        return with_notes_line(context, provider, event, reply)
    return reply


def _at_turn(context: Context, provider: Provider, event: Event) -> Reply:
    if bindings.cut_off(context.db, context.caller.agent):
        from .requests import explicit

        asked = event.kind == "prompt" and not event.machine and explicit(provider.typed(event.prompt))
        return Reply(notice="MemoryGuard did not save that: you have cut this agent off." if asked else "")
    from ..governance.upkeep import bring_up_to_date
    from ..memory import followed
    from . import turns

    bring_up_to_date(context)
    if event.kind != "stop":
        team.keep_up(context)
        followed.keep_up(context)
    handlers = {"prompt": turns.on_prompt, "stop": turns.on_stop}
    return handlers.get(event.kind, turns.on_start)(context, provider, event)


def _at_tool_call(context: Context, provider: Provider, event: Event) -> Reply:
    from ..matching import calls
    from .moments import notes_of

    call, reply = calls.read(event, context.checkout.root if context.checkout else ""), Reply()
    team.keep_up(context)  # The call before this one may have switched branches.
    if event.kind == "guard":
        from .guard import on_guard

        reply = on_guard(context, provider, call)
        if reply.deny or not provider.context_at_guard:
            return reply
    if event.machine or bindings.cut_off(context.db, context.caller.agent):
        return reply
    found = notes_of(context, provider, call)
    edited = [write.path for write in call.writes if len(write.path) <= MAX_PATH]
    extras = []
    if event.kind == "after" and edited and not event.command:
        extras = context.plugins.call("memoryguard_on_edit", context=context, event=event, paths=edited)
    may_lack_rules = event.subagent or not provider.reliable_start
    if not (found or any(extras) or may_lack_rules):
        return reply
    try:
        from .beside_calls import text_for

        return reply._replace(context=text_for(context, provider, event, found, extras))
    except Exception as error:  # noqa: BLE001 - whether the call may run has been decided
        log_error(context.home, "the notes at a call", error)
        return reply


def call_scope(agent: str, mark: object) -> str:
    """Where a `call` hook leaves the conversation for the server: by tool-use id, or else by arguments."""
    key = mark if isinstance(mark, str) else zlib.crc32(json.dumps(mark, sort_keys=True).encode())
    return f"call/{agent}/{key}"
