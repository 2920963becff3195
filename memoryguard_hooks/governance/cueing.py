"""A note's cues as they are given: its keywords, and the paths, commands and errors that bring it."""

from collections.abc import Sequence

from ..memory import preferences, records
from ..storage.tables import CUES, TRIGGERS, Row
from ..system.errors import MemoryGuardError
from . import authorize, quarantine
from .ledger import Decision


def normal(cues: dict[str, Sequence[str] | None]) -> Row:
    """Those that were given, with each command and error in its stored form. A bad one is refused."""
    given = {name: list(texts) for name, texts in cues.items() if texts is not None}
    for name, kind in (("commands", "command"), ("errors", "error")):
        if 0 < len(given.get(name, ())) <= authorize.MAX_ITEMS:  # More are refused with the rest.
            from ..matching.cues.finding import validated

            given[name] = list(dict.fromkeys(validated(kind, text) for text in given[name]))
    return given


def remark_on_paths(decision: Decision, paths: Sequence[str] | None) -> None:
    """A path that can never fire costs no memory, but its writer is told. `paths` must have been screened."""
    if paths:
        from ..matching.cues.finding import unusable

        decision.remarks += [f"One of its paths will never bring it. {why}" for why in unusable(paths)][:3]


def joined(decision: Decision, record: Row, given: Row) -> dict[str, list[str]]:
    """A note's cues with those given. Only the user's triggers keep a preference from every start."""
    by_user = decision.by_user and not decision.lacks_yes
    if not by_user and any(map(given.get, TRIGGERS)) and preferences.stands_until_cued(record):
        given = {"keywords": given.get("keywords")}
        decision.remarks.append(f"{record['memory_id']} comes at every start, so it takes only keywords.")
    return {name: list(dict.fromkeys([*record[name], *given[name]])) for name in CUES if given.get(name)}


def enrich(decision: Decision, memory_id: str, cues: dict[str, Sequence[str] | None]) -> None:
    """Add cues to a note. None that it was given is taken away, and its words stay."""
    context = decision.context
    record = records.changeable(context, memory_id)
    if record["status"] not in records.OPEN or not decision.may_change(record):
        raise MemoryGuardError("invalid_argument", f"{memory_id} takes no cues now. List what does again.")
    given = {name: [text for text in texts if text.strip()] for name, texts in normal(cues).items()}
    if not any(given.values()):
        raise MemoryGuardError("invalid_argument", f"Give {memory_id} keywords, paths, commands or errors.")
    merged = record | joined(decision, record, given)
    authorize.check_content(merged)
    if findings := quarantine.inspect(context.plugins, given)[1]:
        raise MemoryGuardError(
            "invalid_argument",
            f"Nothing was added: the cues for {memory_id} hold what may not be stored ({findings[0].label}). "
            "Send them again without it.",
        )
    remark_on_paths(decision, given.get("paths"))
    decision.put("memories", merged)
