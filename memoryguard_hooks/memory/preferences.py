"""Standing preferences: those that bear on any task, and so would never come by a prompt's words."""

import json

from ..storage import tables
from ..storage.tables import Row
from ..text.framing import framed
from . import deliveries, expiry, origins, records, rules, team, triggers
from .audience import reaches
from .bindings import ANY_GROUP
from .context import Context

HEADING = "[MemoryGuard] Standing preferences. Keep to them unless a rule or the user says otherwise."
MAX_ITEMS = 8
MAX_CHARACTERS = 800  # Of their texts.
MAX_BODY = 300
# The condition of the index `memories_preferred`.
_PREFERENCE = "kind = 'preference' AND injection_policy = 'relevant'"
# A project's convention about certain code, files or commands comes at its own moment instead.
_STANDING = f"""{_PREFERENCE} AND {records.IS_LIVE} AND length(body) <= {MAX_BODY} AND (project_ref IS NULL
    OR project_ref IN (SELECT value FROM json_each(?)) AND (priority > 0
        OR NOT instr(body, '`') AND NOT EXISTS (SELECT 1 FROM triggers WHERE seq = memories.seq)))
    AND priority >= 0 AND share_group_id IN (?, '{ANY_GROUP}')
    ORDER BY agent_instance_id = '{team.TEAM}', locked DESC, priority DESC, project_ref IS NULL DESC,
        agent_instance_id = 'operator' AND json_extract(provenance, '$[0].door') = 'import',
        json_array_length(provenance) DESC, confidence DESC, length(body), seq DESC LIMIT 50"""


def standing(context: Context) -> list[Row]:
    """The viewer's, best first and within their budget."""
    triggers.catch_up(context, _PREFERENCE)
    viewer, room = context.viewer, MAX_CHARACTERS
    found = tables.select(context.db, "memories", _STANDING, (json.dumps(viewer.projects), viewer.group))
    wrong = deliveries.called_wrong(context.db, "start", viewer.project) if found else set()
    chosen: list[Row] = []
    for record in found:
        size = rules.units(record["body"])
        served = reaches(record, viewer) and not expiry.is_over(record) and record["memory_id"] not in wrong
        # What is only for some files comes with those.
        if served and size <= room and not (origins.only_for(record) or origins.is_loaded(context, record)):
            chosen.append(record)
            room -= size
    return chosen[:MAX_ITEMS]


def stands_until_cued(record: Row) -> bool:
    """Whether it is a project's standing preference, which any trigger would make wait for that instead."""
    ordinary = record["kind"] == "preference" and not (rules.in_force(record) or record["priority"])
    plain = len(record["body"]) <= MAX_BODY and "`" not in record["body"]
    return bool(ordinary and record["project_ref"] and plain and not triggers.of(record))


def render(context: Context, chosen: list[Row]) -> str:
    """With no ages, so that a host can tell that a resumed conversation has this text already."""
    labels = (
        each["memory_id"] + records.conflict_marks(each, records.rivals(context, each)) for each in chosen
    )
    lines = [framed(label, each["body"]) for label, each in zip(labels, chosen, strict=True)]
    return "\n".join([HEADING, *lines]) if chosen else ""
