"""Routing a decoded event to its handler."""

import json
import zlib

from ..hosts.events import Event, Reply
from ..hosts.provider import Provider
from ..memory import bindings
from ..memory.context import Context


def handle(context: Context, provider: Provider, event: Event) -> Reply:
    caller, folder = context.caller, context.workspace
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
    if event.kind == "guard":
        from .guard import on_guard

        reply = on_guard(context, provider, event)
        if event.subagent and provider.reaches_subagents and not reply.deny and not event.machine:
            from .turns import rules_for_subagent

            return reply._replace(context=rules_for_subagent(context, provider, event))
        return reply
    if event.kind == "compact":
        return Reply()
    if bindings.cut_off(context.db, caller.agent):
        from .requests import explicit

        asked = event.kind == "prompt" and not event.machine and explicit(provider.typed(event.prompt))
        return Reply(notice="MemoryGuard did not save that: you have cut this agent off." if asked else "")
    from . import turns

    handlers = {"prompt": turns.on_prompt, "stop": turns.on_stop, "after": turns.on_after}
    return handlers.get(event.kind, turns.on_start)(context, provider, event)


def call_scope(agent: str, mark: object) -> str:
    """Where a `call` hook leaves the conversation for the server: by tool-use id, or else by arguments."""
    key = mark if isinstance(mark, str) else zlib.crc32(json.dumps(mark, sort_keys=True).encode())
    return f"call/{agent}/{key}"
