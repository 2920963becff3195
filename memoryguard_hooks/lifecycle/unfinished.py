"""The transcripts whose latest turn has had no stop.

No stop comes after an interruption, a rate limit or a crash. So each prompt notes its transcript, and
whoever follows transcripts looks at these too.
"""

from ..hosts.events import Event
from ..hosts.provider import Provider
from ..memory.context import Context
from ..storage.runtime import LOG

_SCOPE = f"{LOG}unfinished"


def begin(context: Context, provider: Provider, event: Event) -> None:
    if not event.subagent and (path := provider.context_transcript(event)):
        context.runtime.write(_SCOPE, {ascii(path): [path, provider.name, context.workspace]})


def end(context: Context, provider: Provider, event: Event) -> None:
    if path := provider.context_transcript(event):
        context.runtime.write(_SCOPE, {ascii(path): None}, seconds=0)


def turns(context: Context) -> dict[str, list[str]]:
    """Under each one's path, its provider's name and its folder."""
    return {path: place for path, *place in filter(None, context.runtime.read(_SCOPE).values())}
