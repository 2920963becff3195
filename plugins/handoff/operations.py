"""`handoff_read`."""

from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.storage.tables import Row

Name = Annotated[str, Meta(min_length=1, max_length=200)]


@operation("handoff", words="continue resume unfinished left off pick up previous work 继续 交接 引き継ぎ")
def handoff_read(context: Context, *, session_id: Name | None = None, provider: Name | None = None) -> Row:
    """Get a digest of the last work in this worktree, when the user asks you to carry on with it.

    If several conversations could be meant, they are listed: call again with one's session_id.
    """
    from .handing import hand_over

    if provider and provider not in (known := context.plugins.providers()):
        raise MemoryGuardError("invalid_argument", f"Name one of these providers: {', '.join(known)}.")
    return hand_over(context, provider, session_id)
