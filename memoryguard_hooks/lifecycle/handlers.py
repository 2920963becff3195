"""Routing a decoded event to its handler."""

import contextlib
import json
import os
import zlib

from ..context import Caller, Context
from ..manager import Plugins
from ..memory import bindings, checkouts
from ..provider import Provider
from .events import Event, Reply
from .process import SAVING_PATIENCE

_DOORS = {"guard": "native_memory"}


def handle(home: str, plugins: Plugins, provider: Provider, event: Event, *, probe: bool) -> Reply:
    if not probe:
        _note_arrival(home, provider)
    door = _DOORS.get(event.kind, event.kind)
    caller = Caller(provider.name, door, provider.name, event.session, event.subagent, event.tool_use_id)
    folder = checkouts.workspace(event.launch_folder, event.cwd)
    patience = SAVING_PATIENCE if event.kind == "prompt" else 2.0
    with Context(home, caller, folder, plugins=plugins, patience=patience, probe=probe) as context:
        if event.kind == "call":
            origin = {"session": event.session, "subagent": event.subagent, "tool_use_id": event.tool_use_id}
            for scope in (
                call_scope(caller.agent, event.tool_use_id),
                call_scope(caller.agent, event.arguments),
            ):
                context.runtime.write(scope, {"origin": origin | {"folder": folder}}, seconds=600)
            return Reply()
        if event.kind in ("session", "subagent", "compact") and not event.resumed:
            # First of all, so that if the rest fails, the next prompt knows the rules never arrived.
            context.runtime.take(caller.conversation)
        if event.kind == "guard":
            from .guard import on_guard

            return on_guard(context, provider, event)
        if event.kind == "compact" or bindings.cut_off(context.db, caller.agent):
            return Reply()
        from . import turns

        handlers = {"prompt": turns.on_prompt, "stop": turns.on_stop, "after": turns.on_after}
        return handlers.get(event.kind, turns.on_start)(context, provider, event)


def call_scope(agent: str, mark: object) -> str:
    """Where a `call` hook leaves the conversation for the server: by tool-use id, or else by arguments."""
    key = mark if isinstance(mark, str) else zlib.crc32(json.dumps(mark, sort_keys=True).encode())
    return f"call/{agent}/{key}"


def arrival_path(home: str, provider: Provider) -> str:
    """A file whose time is that of the last real event from the host's current config folder."""
    folder = zlib.crc32(os.fsencode(os.path.realpath(provider.config_folder())))
    return os.path.join(home, f"{provider.name}-{folder:08x}.event")


def _note_arrival(home: str, provider: Provider) -> None:
    with contextlib.suppress(OSError), open(arrival_path(home, provider), "wb") as file:
        os.utime(file.name)
