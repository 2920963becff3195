"""All that a new conversation is told unasked: that there is work to pick up, and none of its text."""

from memoryguard_hooks import Context, Step
from memoryguard_hooks.storage.tables import time_of
from memoryguard_hooks.text.times import local

from .rights import is_on, readable

HOW = "memoryguard_invoke with the operation handoff_read"


def pointer(context: Context, session_id: str, prompted_at: float) -> str | None:
    name, _, session = session_id.partition(":")
    provider, at = context.plugins.provider(name), time_of(prompted_at)
    if not (provider and any(session in path for path in provider.transcripts()) and is_on(context)):
        return None
    notes = {"session": session, "folder": context.workspace, "changed_at": at}
    if not readable(context, provider, notes, [Step("prompt", at, "call", "")]):
        return None
    return (
        f"[MemoryGuard] A turn that {provider.title} began here at {local(at)} has not ended: it was cut "
        f"off, or is still running. Only if the user asks you to carry on with earlier work, call {HOW}."
    )
