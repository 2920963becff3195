"""A record's past, as the ledger has it."""

import json

from ..storage.database import Database
from ..storage.tables import Row


def as_of(db: Database, memory_id: str, decision_id: str) -> Row | None:
    """The record as a decision left it or found it. By time, because imported entries come out of order."""
    state = db.value(
        """SELECT after FROM changes JOIN decisions USING (decision_id) WHERE row_key = :memory
            AND (created_at, decisions.seq) <= (SELECT created_at, seq FROM decisions WHERE decision_id = :id)
        ORDER BY decision_id = :id DESC, created_at DESC, decisions.seq DESC LIMIT 1""",
        {"memory": memory_id, "id": decision_id},
    )
    return dict(json.loads(state)) if state else None


def author(db: Database, record: Row) -> Row:
    """Who gave a record its present text, and by which door."""
    edits = record["revision"] > 1 and db.run(
        """SELECT agent_instance_id, door FROM changes JOIN decisions USING (decision_id)
        WHERE row_key = ? AND operation IN ('memory_update', 'memory_rollback') AND undone_by IS NULL
            AND json_extract(before, '$.body') != json_extract(after, '$.body')
        ORDER BY created_at DESC, decisions.seq DESC LIMIT 1""",
        (record["memory_id"],),
    )
    return dict(edits[0] if edits else record["provenance"][0])


def withheld(db: Database, record: Row) -> bool:
    """Whether a record is in quarantine, or was when it was deleted. Its past may hold the original."""
    if record["status"] != "deleted":
        return bool(record["status"] == "quarantined")
    last = """SELECT json_extract(after, '$.status') AS status FROM changes
        WHERE row_key = ? AND status != 'deleted' ORDER BY seq DESC"""
    return bool(db.value(last, (record["memory_id"],)) == "quarantined")
