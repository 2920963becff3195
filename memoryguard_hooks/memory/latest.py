"""The notes that the latest conversations left.

What was just learnt is what the next task most often needs, and seldom in words that would recall it.
"""

from collections.abc import Container, Mapping
from itertools import islice

from ..storage import tables
from ..storage.schema import HEARD, LAST_SAID
from ..storage.tables import Row
from ..system.settings import LATEST_NOTES
from . import deliveries, notes, records, rules
from .bindings import ANY_GROUP
from .context import Context

HEADING = f"[MemoryGuard] The latest notes from this user's conversations. {notes.CAUTION}"
MAX_CHARACTERS = 4_000
MAX_BODY = 500
# A fix comes in time with its error, and a long note would take the room of several.
_NEWEST = f"""{HEARD} AND project_ref IS :project AND {LAST_SAID} <= :before AND {records.IS_LIVE}
    AND share_group_id IN (:group, '{ANY_GROUP}') AND errors = '[]' AND length(body) <= {MAX_BODY}
    ORDER BY {LAST_SAID} DESC, seq DESC LIMIT 200"""


def gather(
    context: Context,
    before: str,
    held: Mapping[str, object],
    room: int = MAX_CHARACTERS,
    *,
    besides: str = "",
    listed: Container[str] = (),
) -> notes.Notes:
    """Of those that were said by the time `before`, newest first, and not in the session `besides`.

    `listed` are the ids among `held` that came on this list, and so have taken of its budget.
    """
    most, where = max(0, context.settings[LATEST_NOTES]), {"group": context.viewer.group, "before": before}
    found = [
        record
        for project in context.projects
        for record in tables.select(context.db, "memories", _NEWEST, where | {"project": project})
    ]
    found.sort(key=lambda record: record["provenance"][-1]["at"], reverse=True)
    wrong = deliveries.called_wrong(context.db, "start", context.project)
    wanted = (
        record
        for record in found
        if record["memory_id"] not in wrong
        and record["provenance"][-1]["session_id"] != besides
        and record["priority"] >= 0
        and notes.is_served(context, record)
        and not any(map(rules.in_force, records.rivals(context, record)))
    )
    # Those that the reader holds keep their places, or asking again would dredge up older ones.
    newest = list(islice(wanted, most))
    unread = [record for record in newest if not notes.is_held(record, held)]
    if unread and listed:
        sharing = [record for record in newest if record in unread or record["memory_id"] in listed]
        whole = _packed(context, sharing, most, MAX_CHARACTERS, {})
        fitting = {record["memory_id"] for record in whole.records}
        unread = [record for record in unread if record["memory_id"] in fitting]
    return _packed(context, unread, most, min(room, MAX_CHARACTERS), held)


def _packed(
    context: Context, found: list[Row], most: int, limit: int, held: Mapping[str, object]
) -> notes.Notes:
    return notes.packed(
        context, found, "", most, lambda text: rules.units(text) <= limit, held, heading=HEADING, dated=True
    )
