"""Carrying unfinished work from one conversation to the next, in any host.

Every start, prompt and stop imports this module, so all else is imported only when it is needed.
"""

from __future__ import annotations

import time

from memoryguard_hooks import hookimpl, hookspec
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Event, Operation, Provider, ShellCommand, Step, Turn

# The most that a hand-off takes, in UTF-16 units.
LIMIT = 2_500
# How long work that stopped in mid-turn counts as waiting for someone.
WAITING_SECONDS = 86_400
# Only a prompt's opening can ask for a hand-off, and only if it holds one of these.
OPENING = 300
_SIGNS = (
    *("continue", "resume", "carry on", "go on", "keep going", "keep working", "take over", "finish "),
    *("pick up", "pickup", "pick it", "pick th", "pick back", "handoff", "hand-off", "hand off"),
    *("what was", "where did", "where were", "where are", "the rest"),
    *("続", "再開", "引き継", "继续", "繼續", "接着", "接手"),
)


class Specs:
    @hookspec
    def memoryguard_readable(
        self, context: Context, provider: Provider, notes: dict[str, Any], found: list[Turn | Step]
    ) -> list[Turn | Step] | None:
        """Return those of a transcript's turns and steps that the caller may be shown."""

    @hookspec
    def memoryguard_on_handoff(self, context: Context, provider: Provider, path: str, folder: str) -> None:
        """Take note that some of this transcript, of a conversation begun in `folder`, has been shown."""


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


def turns_scope(context: Context) -> str:
    """Under each of this worktree's conversations: when its last prompt or stop came, and which it was."""
    return f"handoff/turns/{context.workspace!a}"


def own_id(context: Context) -> str:
    return f"{context.caller.provider}:{context.caller.session}"


def may_ask(prompt: str) -> bool:
    opening = prompt[:OPENING].lower()
    return any(sign in opening for sign in _SIGNS)


def left_unfinished(context: Context) -> tuple[str, float] | None:
    """For a new conversation: whose turn here came last, and when, if it has not ended."""
    turns = context.runtime.read(turns_scope(context))
    if not turns or own_id(context) in turns:
        return None
    latest = max(turns, key=turns.__getitem__)
    at, working = turns[latest]
    return (latest, at) if working and time.time() - at <= WAITING_SECONDS else None


def _note(context: Context, *, working: bool) -> None:
    context.runtime.write(turns_scope(context), {own_id(context): [time.time(), working]})


@hookimpl
def memoryguard_on_start(context: Context, event: Event) -> str | None:
    if event.kind != "session" or event.resumed or not context.checkout:
        return None
    if not (waiting := left_unfinished(context)):
        return None
    from .pointing import pointer

    return pointer(context, *waiting)


@hookimpl(tryfirst=True)  # Before other plugins take of the room.
def memoryguard_on_prompt(context: Context, event: Event, room: int = LIMIT) -> str | None:
    if context.probe or not context.checkout:
        return None
    try:
        if not may_ask(event.prompt):
            return None
        from .answering import answer

        return answer(context, event, min(room, LIMIT))
    finally:
        _note(context, working=True)


@hookimpl
def memoryguard_on_stop(context: Context) -> None:
    if context.checkout:
        _note(context, working=False)


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from .operations import handoff_read

    return [handoff_read]


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import handoff

    return help_section("Code, documents and conversations", handoff)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    from memoryguard_hooks import ShellCommand

    # Not safe in an agent's shell: the command reads as the user does, in every group.
    return [ShellCommand("handoff", tool="handoff_read")]
