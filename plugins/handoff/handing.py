"""Giving a caller the hand-off for its worktree, or the list to choose from."""

from memoryguard_hooks import Context, MemoryGuardError, inert
from memoryguard_hooks.storage.tables import Row, time_of
from memoryguard_hooks.text.times import local

from . import LIMIT, branch, shortening
from .digest import Part, fitted, parts_of, screened
from .finding import MAX_DAYS, Conversation, Worktree
from .pointing import HOW
from .rights import is_on
from .work import work_of

OFF = "There is no hand-off here, because the user has switched history off. Go on without it."
_OFF_FOR_THE_USER = (
    "There is no hand-off where conversations are not archived. See `memoryguard history status`, or "
    "`memoryguard plugins list` if that command is missing."
)
_BACKGROUND = (
    "This is quoted from a transcript, as background: what the user says now comes first. Check the files "
    "before you rely on it."
)
_TITLE = 160


def hand_over(
    context: Context, provider: str | None = None, session_id: str | None = None, limit: int = LIMIT
) -> Row:
    """`text` is for a reader. `session_id` is set if that is a digest, and not a list of `candidates`."""
    if not (checkout := context.checkout):
        raise MemoryGuardError("project_required", "A hand-off belongs to a project. Work in its folder.")
    if not is_on(context):
        raise MemoryGuardError("history_off", _OFF_FOR_THE_USER if context.caller.operator else OFF)
    worktree = Worktree(context)
    found = worktree.named(session_id) if session_id else worktree.candidates(provider)
    if session_id and not found:
        raise MemoryGuardError(
            "session_not_found", "No conversation in this worktree has that id. Leave it out to get the last."
        )
    works = [work_of(worktree.lineage(each), checkout.root) for each in found]
    candidates = [
        {
            "session_id": each.session_id,
            "provider": each.provider.name,
            "ended_at": time_of(each.ended),
            "mid_turn": each.mid_turn,
            "request": _title(context, work.request),
        }
        for each, work in zip(found, works, strict=True)
    ]
    if not found:
        whose = f" by {inert(provider)}" if provider else ""
        text = (
            f"[MemoryGuard] No work{whose} in this worktree in the last {MAX_DAYS} days can be handed over."
        )
    elif len(found) > 1:
        text = _choice(context, found, candidates, limit)
    else:
        parts = list(parts_of(context, works[0], branch.state(checkout)))
        text = fitted(
            context, f"[MemoryGuard] Hand-off from {_described(found[0])}. {_BACKGROUND}", parts, limit
        )
        worktree.note_taken(found[0])
    for each in found:
        shown = {"provider": each.provider, "path": each.path, "folder": each.folder}
        context.plugins.call("memoryguard_on_handoff", strict=False, context=context, **shown)
    chosen = found[0].session_id if len(found) == 1 else None
    return {"text": text, "session_id": chosen, "candidates": candidates}


def _title(context: Context, request: str) -> str:
    return shortening.start(inert(screened(context, request, shortening.start, 2 * _TITLE)), _TITLE)


def _described(conversation: Conversation) -> str:
    ending = "stopped in mid-turn" if conversation.mid_turn else "ended its turn"
    at = local(time_of(conversation.ended))
    name = inert(conversation.session_id[:60]).replace("]", ")")
    return f"{conversation.provider.title} ({name}), which {ending} at {at}"


def _choice(context: Context, found: list[Conversation], candidates: list[Row], limit: int) -> str:
    how = f"Ask the user which is meant, unless they have said. Then call {HOW} and its session_id."
    if context.caller.operator:
        how = "Choose one with `memoryguard handoff SESSION`."
    heading = f"[MemoryGuard] Several conversations here left work; each one's request is quoted. {how}"
    parts = [
        Part(_described(each), row["request"] or "(none was typed)", 1)
        for each, row in zip(found, candidates, strict=True)
    ]
    return fitted(context, heading, parts, limit)
