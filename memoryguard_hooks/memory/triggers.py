"""The index of notes' triggers, and the notes that a call's moment brings.

The store itself marks a note whose words or cues change, with a row of no kind. The next reader indexes it,
so no write pays for deriving triggers. A release that derives differently marks all notes in a migration.
"""

from __future__ import annotations

import json
import time

from ..storage import tables
from ..system.errors import tolerated
from ..system.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from ..matching.cues.moment import Moment
    from ..matching.cues.trigger import Trigger
    from ..storage.tables import Row
    from .context import Context

KINDS = ("error", "command", "path")
# Indexing goes on at the next call, so a large store that has just been upgraded holds none up.
_SECONDS, _BATCH = 1.0, 50
_TRIED = 300
_HERE = "EXISTS (SELECT 1 FROM json_each(:projects) WHERE value IS project_ref)"


def of(record: Row) -> list[Trigger]:
    from ..matching.cues.finding import triggers

    # Any trigger would make a standing preference wait for it.
    keywords = () if record["kind"] == "preference" else record["keywords"]
    return triggers(record["body"], record["paths"], record["commands"], record["errors"], keywords)


def catch_up(context: Context, which: str = "1") -> None:
    """Index the marked notes here that the SQL condition `which` takes in, the newest first."""
    db, end = context.db, time.monotonic() + _SECONDS
    here = {"projects": json.dumps(context.projects)}
    marked = f"""SELECT seq FROM triggers CROSS JOIN memories USING (seq)
        WHERE cue = '' AND {_HERE} AND {which} ORDER BY triggers.seq DESC LIMIT {_BATCH}"""
    with tolerated("busy", "store_unwritable"):
        while time.monotonic() < end and db.run(marked, here):
            with db.waiting_at_most(0.3), db.transaction():
                for (number,) in db.run(marked, here):
                    (record,) = tables.select(db, "memories", "seq = ?", (number,))
                    db.run("DELETE FROM triggers WHERE seq = ?", (number,))
                    for trigger in of(record):
                        db.run("INSERT INTO triggers VALUES (?, ?, ?, ?, ?)", (number, *trigger))


def fired(context: Context, moment: Moment, *projects: str | None) -> list[tuple[Row, Trigger]]:
    """Each note of those projects with a trigger that fires, strongest first. It may come more than once."""
    haystacks = {kind: text for kind in KINDS if (text := moment.haystack(kind))}
    if not haystacks:
        return []
    catch_up(context)
    # A pattern opens with its trigger's weight.
    near = f"""SELECT seq, cue, needle, pattern, shown FROM triggers CROSS JOIN memories USING (seq)
        WHERE cue = :kind AND instr(:text, needle) AND {_HERE} AND status IN ('active', 'conflicted')
        ORDER BY CAST(pattern AS REAL) DESC, priority DESC, seq DESC LIMIT {_TRIED}"""
    rows = [
        row
        for kind, text in haystacks.items()
        for row in context.db.run(near, {"kind": kind, "text": text, "projects": json.dumps(projects)})
    ]
    if not rows:
        return []
    from ..matching.cues.firing import strength
    from ..matching.cues.trigger import Trigger

    scored = [(strength(trigger := Trigger(*row[1:]), moment), row[0], trigger) for row in rows]
    return [
        (record, trigger)
        for score, number, trigger in sorted(scored, key=lambda each: -each[0])
        if score
        for record in tables.select(context.db, "memories", "seq = ?", (number,))
    ]
