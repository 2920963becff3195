"""What a search does about an index that an earlier release filled."""

from ..storage import reindexing
from ..storage.database import Database
from ..storage.tables import timestamp
from ..system.errors import log_error
from .context import Context

_PATIENT_SECONDS = 2


def catch_up(context: Context, db: Database, indexes: reindexing.Texts, *, patient: bool = False) -> None:
    """Do a little now, which is all that a small index needs, and leave the rest to a detached process.

    The user's search does more, and so does a `patient` one, whose misses would last.
    """
    if not reindexing.is_due(db, indexes):
        return
    with db.impatient():
        reindexing.advance(db, indexes, _PATIENT_SECONDS if patient or context.caller.operator else 0)
        if reindexing.is_due(db, indexes) and not context.probe:
            _hand_over(context)


def _hand_over(context: Context) -> None:
    from ..system.detach import detach

    if context.runtime.read("reindexing").get("started") != (ten_minutes := timestamp()[:15]):
        context.runtime.write("reindexing", {"started": ten_minutes}, seconds=600)
        try:
            detach("memoryguard_hooks.maintenance.reindexing", context.home)
        except OSError as error:
            log_error(context.home, "reindexing", error)
