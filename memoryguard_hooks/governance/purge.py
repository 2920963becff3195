"""Purging: the one change that erases, and so the one with no undo."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from ..errors import MemoryGuardError
from ..memory import records
from ..storage import backups, tables
from ..storage.database import Database
from ..storage.tables import Row
from . import quarantine
from .ledger import deciding

if TYPE_CHECKING:
    from ..context import Context

ELSEWHERE = (
    "The transcripts of conversations that wrote or recalled it, kept by each host and its model provider.",
    "The history archive, where a turn paraphrases it or is imported later (`memoryguard history search`).",
    "Exports, and any copy of the data directory made by other software.",
    "Free space on the disk, until it is reused.",
)


def purge(context: Context, memory_id: str, expected_revision: int | None = None) -> Row:
    from filelock import FileLock

    db = context.db
    with FileLock(backups.lock_path(context.home), timeout=60):
        with db.transaction():
            record = records.get(context, memory_id, expected_revision)
            context.plugins.call("memoryguard_on_purge", strict=True, context=context, memory_id=memory_id)
            with deciding(context, "memory_purge") as decision:
                decision.remove("memories", memory_id)
                for link in records.links(db, memory_id):
                    decision.remove("links", link["link_id"])
                decision.explain("purged", "Erased for good.", memory_id)
            _erase(db, memory_id)
        quarantine.discard(context.home, memory_id)
        copies = [_scrub(db, memory_id)]
        for path in backups.paths(context.home):
            with contextlib.closing(Database(path, None)) as backup:
                copies.append(_scrub(backup, memory_id))
    held = (row[0] for row in db.run("SELECT memory_id FROM memories WHERE status = 'quarantined'"))
    edits = [
        other
        for other in held
        if (quarantine.original(context.home, other) or {}).get("replaces") == memory_id
    ]
    relatives = filter(None, [*record["supersedes"], record["superseded_by"], *edits])
    copies += [f"{other}, a related memory that may say much the same." for other in relatives]
    return {
        "memory_id": memory_id,
        "decision_id": decision.id,
        "may_remain_in": [*filter(None, copies), *ELSEWHERE],
    }


def purged(db: Database) -> set[str]:
    return {row[0] for row in db.run("SELECT memory_id FROM decisions WHERE operation = 'memory_purge'")}


def _erase(db: Database, memory_id: str) -> None:
    tables.delete(db, "memories", memory_id)
    for statement in (
        # A reason can quote the record's words, so it goes too. Who did what, and when, stays.
        """UPDATE decisions SET reason = 'Erased by a purge.' WHERE operation != 'memory_purge' AND (
            memory_id = :id OR instr(reason, :id)
            OR decision_id IN (SELECT decision_id FROM changes WHERE row_key = :id))""",
        """UPDATE changes SET before = json_set(before, '$.reason', 'Erased by a purge.'),
            after = json_set(after, '$.reason', 'Erased by a purge.') WHERE table_name = 'decisions'
            AND row_key IN (SELECT decision_id FROM decisions WHERE reason = 'Erased by a purge.')""",
        """DELETE FROM changes WHERE row_key = :id
            OR (table_name IN ('links', 'feedback') AND instr(coalesce(before, after), :id))""",
        "DELETE FROM links WHERE :id IN (memory_id, other_id)",
        "DELETE FROM feedback WHERE memory_id = :id",
        # The receipt stays, or a retry would write the text again.
        """UPDATE receipts SET result = json_object('purged', json('true')) WHERE instr(result, :id)""",
    ):
        db.run(statement, {"id": memory_id})


def _scrub(db: Database, memory_id: str) -> str:
    """Erase the record from one file, down to its free pages and its log. Returns a warning on failure."""
    try:
        with db.transaction():
            _erase(db, memory_id)
        if not db.scrub():
            return f"{db.path}-wal, until the other programs that have the store open close it."
    except MemoryGuardError as error:
        return f"{db.path}, which could not be cleaned. {error}"
    return ""
