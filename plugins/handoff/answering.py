"""The hand-off that goes with a prompt."""

from contextlib import suppress

from memoryguard_hooks import Context, Event, Turn

from . import left_unfinished, own_id, turns_scope
from .asking import Wish, alludes, means, wish

# With less room than this a digest would say too little, so the agent is sent for it.
_LEAST_ROOM = 1_200


def answer(context: Context, event: Event, room: int) -> str | None:
    providers = context.plugins.providers().values()
    hosts = {word.lower(): each.name for each in providers for word in (each.name, each.title)}
    wanted = wish(event.prompt, hosts) or _allusion(context, event.prompt)
    if not wanted or not (wanted.plain or _is_new(context, event)):
        return None
    from .finding import TooSlow
    from .handing import OFF, hand_over
    from .pointing import HOW
    from .rights import is_on

    if not is_on(context):
        return f"[MemoryGuard] {OFF}" if wanted.plain else None
    if room >= _LEAST_ROOM:
        with suppress(TooSlow):
            result = hand_over(context, wanted.provider, wanted.session_id, room)
            return result["text"] if result["candidates"] or wanted.plain else None
    return f"[MemoryGuard] For the work that the user means, call {HOW}."


def _allusion(context: Context, prompt: str) -> Wish | None:
    """Looser words will do when a turn here was just cut off, if they are about that one."""
    if not (alludes(prompt) and (waiting := left_unfinished(context))):
        return None
    from .finding import TooSlow, Worktree
    from .rights import is_on
    from .tasks import present_request

    with suppress(TooSlow):
        for each in Worktree(context).named(waiting[0]) if is_on(context) else []:
            if means(prompt, present_request(each.found)):
                return Wish(each.provider.name, plain=False, session_id=each.session_id)
    return None


def _is_new(context: Context, event: Event) -> bool:
    """Whether this is a conversation's first prompt. Its transcript tells of those that no hook saw."""
    provider = context.plugins.provider(context.caller.provider)
    if not provider or own_id(context) in context.runtime.read(turns_scope(context)):
        return False
    from .finding import read

    own = (read(provider, path)[1] for path in provider.transcripts_of(event)[:1])
    return not any(not isinstance(each, Turn) or each.role == "assistant" for found in own for each in found)
