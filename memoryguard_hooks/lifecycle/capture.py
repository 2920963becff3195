"""Governed writes from hooks, and the words that report them."""

from collections.abc import Sequence

from ..governance.write import write
from ..memory import records
from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import explained, log_error
from ..system.hints import NamedTuple
from ..text.framing import inert

_SHOWN = 300


class Saved(NamedTuple):
    for_model: str
    for_user: str
    record: Row | None = None


def save(context: Context, text: str, *, personal: bool = False, keywords: Sequence[str] = ()) -> Saved:
    """Put `text` through the write path. A failure is reported, and never costs the rest of the hook."""
    try:
        scope = "user" if personal or not context.checkout else "project"
        result = write(context, text, scope=scope, keywords=keywords)
        record = records.get(context, result["memory_id"])
    except Exception as error:  # noqa: BLE001 - the door of a hook's write
        failure = explained(error, context.home, "capture")
        if failure is error and failure.code != "invalid_argument":
            log_error(context.home, "capture", failure)
        cause = inert(str(failure))
        return Saved(f"The text was NOT saved. {cause}", f"MemoryGuard did not save that. {cause}")
    memory_id, kind, reason = record["memory_id"], result["mutation_kind"], inert(result["reason"])
    if kind == "quarantined":
        return Saved(
            f"The text was NOT saved for recall; it is held as {memory_id}. {reason}",
            f"MemoryGuard held that back as {memory_id}. {reason}",
        )
    body = inert(record["body"][:_SHOWN]) + "…" * (len(record["body"]) > _SHOWN)
    where = "this project" if record["project_ref"] else "every project"
    narrow = (
        f" No project is open here. To keep it to one, run this in that project: "
        f"`memoryguard memory edit {memory_id} --scope project`."
    ) * (not context.checkout)
    verb = "already had" if kind == "deduplicated" else "saved"
    detail = "" if kind in ("created", "deduplicated") else f" {reason}"
    close = ", ".join(each["memory_id"] for each in result["related"])
    return Saved(
        f"The text is saved in shared memory as {memory_id}; do not save it again.{detail[:500]}"
        + (f" It is close to {close}: check whether it corrects that." if close else ""),
        f'MemoryGuard {verb} "{body}" for {where} ({memory_id}).{narrow}{detail} '
        f"To undo: memoryguard undo {result['decision_id']}",
        record,
    )
